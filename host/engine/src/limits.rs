//! The limits of a device. A case that is past one is skipped, with the limit named.

use std::ops::Range;

use kernjob_job::{Buffer, Code};
use kernjob_protocol::{Access, Kernel, NdRange, Parameter, Space};
use kernjob_protocol::{DeviceInfo, Property};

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

/// What it takes to build `code`.
pub(crate) fn program(code: &Code, info: &DeviceInfo) -> Result<()> {
    let lack = match code {
        Code::Source(_) if info.device.denies("compiler_available") => {
            Some("the device has no compiler (compiler_available)".to_owned())
        }
        Code::Spirv(module) => lack_for_spirv(module, info),
        _ => None,
    };
    info.defect().map(str::to_owned).or(lack).map_or(Ok(()), |reason| Err(Stop::Skipped(reason)))
}

fn lack_for_spirv(module: &[u8], info: &DeviceInfo) -> Option<String> {
    let languages = info.device.list("il_version").iter().map(Property::to_string);
    let newest = languages.filter(|language| language.starts_with("SPIR-V_")).max();
    // Before 2.1 only an extension's own function takes a module.
    let Some(newest) = newest.filter(|_| info.platform.version("version") >= 2.1) else {
        return Some("the device takes no SPIR-V (il_version)".to_owned());
    };
    let [0x03, 0x02, 0x23, 0x07, _, minor, major, ..] = module else { return None };
    let needed = format!("SPIR-V_{major}.{minor}");
    (needed > newest)
        .then(|| format!("the module is {needed}, past the device's il_version of {newest}"))
}

/// Drivers take more than they promise, so these limits count only once a launch is refused.
pub(crate) fn refused_launch(kernel: &Kernel, range: &NdRange, device: &DeviceInfo) -> Result<()> {
    let (size, most) = (range.local.iter().flatten().product::<usize>(), kernel.work_group_size);
    if size > most {
        return Err(Stop::Skipped(format!(
            "the work-group size is {size}, past the work_group_size of {most} that `{}` has on this device",
            kernel.name
        )));
    }
    let limit_on = |parameter: &Parameter| match (parameter.space, parameter.access) {
        (Some(Space::Constant), _) => "max_constant_args",
        (_, Some(Access::ReadOnly)) => "max_read_image_args",
        (_, Some(Access::WriteOnly)) => "max_write_image_args",
        (_, Some(Access::ReadWrite)) => "max_read_write_image_args",
        _ if parameter.type_name == "sampler_t" => "max_samplers",
        _ => "",
    };
    let limits: Vec<_> = kernel.parameters.iter().flatten().map(limit_on).collect();
    for limit in &limits {
        let count = limits.iter().filter(|other| *other == limit).count();
        within(count, limit, device, || {
            format!("the count of such parameters of `{}`", kernel.name)
        })?;
    }
    let offsets = range.offset.iter().flatten().chain(std::iter::repeat(&0));
    let end = range.global.iter().zip(offsets).map(|(size, offset)| size.saturating_add(*offset));
    let bits = end.max().and_then(usize::checked_ilog2).map_or(0, |top| top as usize + 1);
    within(bits, "address_bits", device, || "the width of a work-item's id".to_owned())
}

pub(crate) fn work_group(range: &NdRange, kernel: &Kernel, device: &DeviceInfo) -> Result<()> {
    let Some(local) = &range.local else { return Ok(()) };
    let size = kernjob_array::count(local).unwrap_or(usize::MAX);
    // AMD gives its preferred size as the device's limit, and the true one for each kernel.
    if size > kernel.work_group_size {
        within(size, "max_work_group_size", device, || "the work-group size".to_owned())?;
    }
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
pub(crate) fn argument(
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

#[cfg(test)]
mod tests {
    use kernjob_protocol::Properties;

    use super::*;

    /// No driver at hand has these limits, or refuses what is past them.
    fn small_device() -> DeviceInfo {
        let properties = [
            ("max_constant_args", Property::Number(1)),
            ("address_bits", Property::Number(32)),
            ("il_version", Property::List(vec![Property::Text("SPIR-V_1.2".to_owned())])),
        ];
        DeviceInfo {
            device: Properties(properties.map(|(name, value)| (name.to_owned(), value)).into()),
            ..DeviceInfo::default()
        }
    }

    fn reason(outcome: Result<()>) -> String {
        outcome.err().map(|stop| stop.summary()).unwrap_or_default()
    }

    #[test]
    fn a_refused_launch_is_skipped_only_past_a_limit() {
        let refused = |constants: usize, global: usize| {
            let parameter = Parameter {
                name: String::new(),
                type_name: String::new(),
                space: Some(Space::Constant),
                is_const: true,
                access: None,
            };
            let kernel = Kernel {
                parameters: vec![Some(parameter); constants],
                work_group_size: 1,
                ..Kernel::default()
            };
            let range = NdRange { global: vec![global], local: None, offset: Some(vec![1]) };
            reason(refused_launch(&kernel, &range, &small_device()))
        };
        assert_eq!(refused(1, (1 << 32) - 2), "");
        assert!(refused(2, 1).contains("max_constant_args of 1"));
        assert!(refused(1, (1 << 32) - 1).contains("address_bits of 32"));
    }

    #[test]
    fn a_module_that_is_too_new_is_skipped() {
        let module = |minor| Code::Spirv(vec![0x03, 0x02, 0x23, 0x07, 0, minor, 1, 0]);
        assert_eq!(reason(program(&module(2), &small_device())), "");
        assert!(reason(program(&module(4), &small_device())).contains("the module is SPIR-V_1.4"));
    }
}
