//! The bytes around a buffer that show a stray write.

use kernjob_array::{Element, Scalar};
use kernjob_job::Buffer;
use kernjob_protocol::DeviceInfo;

const FRONT_BYTES: usize = 4 << 10;
/// Room for a work-group of 1024 items that each write 16 bytes too far.
const BACK_BYTES: usize = 16 << 10;

/// The sizes of the guards before and after `buffer`. They never make a legal buffer too large.
pub(super) fn sizes(buffer: &Buffer, device: &DeviceInfo) -> (usize, usize) {
    if buffer.image.is_some() {
        return (0, 0);
    }
    let room = device.limit("max_mem_alloc_size").saturating_sub(buffer.bytes());
    let front = Some(FRONT_BYTES.next_multiple_of(device.alignment()))
        .filter(|front| front + BACK_BYTES <= room);
    (front.unwrap_or(0), BACK_BYTES.min(room))
}

/// What a scalar in a guard holds. Whatever a kernel does in place changes some of these, and most
/// operations change the first, which is nearest to the data. An odd count meets every stride.
const KINDS: [Kind; 7] = [
    Kind { is_negative: true, size: Size::Large },
    Kind { is_negative: true, size: Size::Nan },
    Kind { is_negative: false, size: Size::Large },
    Kind { is_negative: true, size: Size::Small },
    Kind { is_negative: false, size: Size::Small },
    Kind { is_negative: false, size: Size::Huge },
    Kind { is_negative: true, size: Size::Huge },
];

/// After this many elements a guard repeats itself, which is quicker to make.
const PERIOD: usize = 37 * KINDS.len();

#[derive(Clone, Copy)]
struct Kind {
    is_negative: bool,
    size: Size,
}

#[derive(Clone, Copy, PartialEq)]
enum Size {
    Small,
    Large,
    Huge,
    /// A signalling one, so that arithmetic changes its bits. For an integer it is any value.
    Nan,
}

impl Kind {
    /// The bits of a scalar of this kind, with the rest taken from `noise`.
    fn bits(self, scalar: Scalar, noise: u64) -> u64 {
        let width = 8 * scalar.size();
        let low = |bits: usize| noise & ((1 << bits) - 1);
        if !scalar.is_float() {
            let magnitude = match self.size {
                Size::Small => 2 + low(5),
                Size::Large => 1 << (width - 3) | low(width - 3),
                Size::Huge | Size::Nan => 1 << (width - 2) | low(width - 2),
            };
            return if self.is_negative { !magnitude } else { magnitude };
        }
        let exponent_bits = [5, 8, 11][scalar.size().ilog2() as usize - 1];
        let (fraction_bits, one) = (width - 1 - exponent_bits, (1 << (exponent_bits - 1)) - 1);
        let exponent = match self.size {
            Size::Small => one - 7,
            Size::Large => one + 8,
            Size::Huge => 2 * one - 1,
            Size::Nan => 2 * one + 1,
        };
        let fraction = low(fraction_bits - usize::from(self.size == Size::Nan)) | 1;
        u64::from(self.is_negative) << (width - 1) | exponent << fraction_bits | fraction
    }
}

/// `len` guard bytes for one side of the buffer at position `index`.
///
/// They differ by buffer and offset, or copying one guard into another would go unseen.
pub(super) fn pattern(index: usize, element: &Element, is_back: bool, len: usize) -> Vec<u8> {
    let mut state = (2 * index as u64 + u64::from(is_back) + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let (leaves, size) = (element.leaves(), element.size());
    let count = len.div_ceil(size).min(PERIOD);
    let mut bytes = vec![0x5c; count * size];
    for distance in 0..count {
        let start = size * if is_back { distance } else { count - 1 - distance };
        for leaf in &leaves {
            for (lane, offset) in leaf.offsets.iter().enumerate() {
                state = state.wrapping_mul(0x5851_f42d_4c95_7f2d).wrapping_add(1);
                let kind = KINDS[(distance + lane) % KINDS.len()];
                let bits = kind.bits(leaf.scalar, state.rotate_left(24)).to_le_bytes();
                let width = leaf.scalar.size();
                bytes[start + offset..][..width].copy_from_slice(&bits[..width]);
            }
        }
    }
    let mut bytes = bytes.repeat(len.div_ceil(bytes.len().max(1)));
    bytes.drain(if is_back { len..bytes.len() } else { 0..bytes.len() - len });
    bytes
}

/// Guard bytes for all the memory of `buffer`, unlike those around any buffer.
pub(super) fn gaps(buffer: &Buffer) -> Vec<u8> {
    pattern(buffer.index + (1 << 30), &buffer.element, true, buffer.bytes())
}
