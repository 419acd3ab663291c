//! The bytes around a buffer that show a stray write, and the poison that shows a missing one.

use kernjob_array::{Element, Scalar};
use kernjob_job::Buffer;
use kernjob_opencl::DeviceInfo;

const FRONT_BYTES: usize = 4 << 10;
/// Room for a work-group of 1024 items that each write 16 bytes too far.
const BACK_BYTES: usize = 16 << 10;

/// The number of different poisons.
pub(crate) const POISONS: usize = 4;

/// The byte that fills a buffer without `init`. For floats the first is a NaN, which spreads.
pub(crate) fn poison(element: &Element, attempt: usize) -> u8 {
    let has_float = element.leaves().iter().any(|leaf| leaf.scalar.is_float());
    let bytes: [u8; POISONS] =
        if has_float { [0xff, 0xa5, 0x5a, 0xc3] } else { [0xa5, 0x5a, 0xc3, 0x3c] };
    bytes[attempt]
}

/// The sizes of the guards before and after `buffer`. They never make a legal buffer too large.
pub(super) fn sizes(buffer: &Buffer, device: &DeviceInfo) -> (usize, usize) {
    if buffer.image.is_some() || device.is_simulator() {
        return (0, 0);
    }
    let room = device.limit("max_mem_alloc_size").saturating_sub(buffer.bytes());
    let front = Some(FRONT_BYTES.next_multiple_of(device.alignment()))
        .filter(|front| front + BACK_BYTES <= room);
    (front.unwrap_or(0), BACK_BYTES.min(room))
}

/// `len` guard bytes for one side of the buffer at position `index`.
///
/// They differ by buffer and offset, or copying one guard into another would go unseen. No byte is
/// 0 or 255, and floats are near 1, so that adding to one or scaling it changes it.
pub(super) fn pattern(index: usize, element: &Element, is_back: bool, len: usize) -> Vec<u8> {
    let shift = ((2 * index + usize::from(is_back)) * 37 % 254) as u16;
    let noise = |offset: usize| ((offset as u32).wrapping_mul(0x9e37_79b1) >> 24) as u16;
    let mut bytes: Vec<u8> =
        (0..len).map(|offset| 1 + ((noise(offset) + shift) % 254) as u8).collect();
    let float_size = match element {
        Element::Numeric(scalar, _) => scalar.is_float().then(|| scalar.size()),
        Element::Struct(_) => {
            element.leaves().iter().any(|leaf| leaf.scalar.is_float()).then(|| Scalar::Float.size())
        }
    };
    if let Some(size) = float_size {
        bytes.chunks_exact_mut(size).for_each(|float| float[size - 1] = 0x3f);
    }
    bytes
}
