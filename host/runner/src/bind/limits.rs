//! The limits of a device. A case that is past one is skipped, with the limit named.

use std::ops::Range;

use kernjob_job::Buffer;
use kernjob_opencl::protocol::NdRange;
use kernjob_opencl::{DeviceInfo, Property};

use crate::stop::{Result, Stop};

/// Skips the case if `needed` is more than the device's property `limit`.
pub(crate) fn within(
    needed: usize,
    limit: &str,
    device: &DeviceInfo,
    what: impl FnOnce() -> String,
) -> Result<()> {
    match device.limit(limit) {
        most if needed > most => Err(Stop::Skipped(format!(
            "{} is {needed}, past the device's {limit} of {most}",
            what()
        ))),
        _ => Ok(()),
    }
}

pub(super) fn work_group(range: &NdRange, device: &DeviceInfo) -> Result<()> {
    let Some(local) = &range.local else { return Ok(()) };
    within(
        kernjob_array::count(local).unwrap_or(usize::MAX),
        "max_work_group_size",
        device,
        || "the work-group size".to_owned(),
    )?;
    let limits = device.device.list("max_work_item_sizes");
    if local
        .iter()
        .zip(limits)
        .any(|(&size, limit)| matches!(limit, Property::Number(most) if size as u64 > *most))
    {
        return Err(Stop::Skipped(format!(
            "the work-group {local:?} is past the device's max_work_item_sizes of [{}]",
            Property::List(limits.to_vec())
        )));
    }
    Ok(())
}

/// What a buffer, or these `bytes` of it, needs as an argument.
pub(super) fn argument(
    buffer: &Buffer,
    bytes: Option<&Range<usize>>,
    is_constant: bool,
    device: &DeviceInfo,
) -> Result<()> {
    allocation(buffer, device)?;
    let Range { start, end } = bytes.cloned().unwrap_or(0..buffer.bytes());
    if !start.is_multiple_of(device.alignment()) {
        let (name, alignment) = (&buffer.name, device.alignment());
        return Err(Stop::Skipped(format!(
            "a sub-buffer of `{name}` starts at byte {start}, but the device's mem_base_addr_align asks for a multiple of {alignment}"
        )));
    }
    if is_constant {
        within(end - start, "max_constant_buffer_size", device, || {
            format!("the size of the constant `{}` in bytes", buffer.name)
        })?;
    }
    Ok(())
}

pub(crate) fn allocation(buffer: &Buffer, device: &DeviceInfo) -> Result<()> {
    within(buffer.bytes(), "max_mem_alloc_size", device, || {
        format!("the size of `{}` in bytes", buffer.name)
    })?;
    if buffer.image.is_none() {
        return Ok(());
    }
    if device.device.get("image_support") != Some(&Property::Bool(true)) {
        return Err(Stop::Skipped("the device has no image_support".to_owned()));
    }
    let limits: &[&str] = match buffer.shape.len() {
        3 => &["image3d_max_width", "image3d_max_height", "image3d_max_depth"],
        _ => &["image2d_max_width", "image2d_max_height"],
    };
    (buffer.shape.iter().rev().zip(limits)).try_for_each(|(&size, limit)| {
        within(size, limit, device, || format!("a side of `{}`", buffer.name))
    })
}
