//! The bytes that fill memory which nothing has written, and the search for them.

use std::ops::Range;

use kernjob_array::{Array, Element, Region, with_native};
use rayon::prelude::*;

/// The number of different poisons.
pub(crate) const POISONS: usize = 4;

/// The byte that fills a buffer without `init`. For floats the first is a NaN, which spreads. Among
/// the first three are a large and a small value, since `max` drops one and `min` the other.
pub(crate) fn poison(element: &Element, attempt: usize) -> u8 {
    let has_float = element.leaves().iter().any(|leaf| leaf.scalar.is_float());
    if has_float { [0xff, 0x5a, 0xda, 0x00][attempt] } else { variable_poison(attempt) }
}

/// The same for integers, and for a checked run's local and private memory.
pub(crate) fn variable_poison(attempt: usize) -> u8 {
    [0xa5, 0x5a, 0x00, 0xda][attempt]
}

/// One bit for each element of `region` that has `byte` throughout; empty if none does.
pub(crate) fn poisoned(array: &Array, region: &Region, byte: u8) -> Vec<u64> {
    const PIECE: usize = 1 << 16;
    let piece = |start: usize| region.runs(start..region.count().min(start + PIECE));
    with_native!(array.scalar(), T => {
        const SIZE: usize = size_of::<T>();
        let scalars = array.as_slice::<T>();
        let is_poison = |scalar: &T| bytemuck::cast::<_, [u8; SIZE]>(*scalar) == [byte; SIZE];
        let holds = |run: Range<usize>| scalars[run].iter().map(|scalar| u8::from(is_poison(scalar)));
        let has_any = |start| piece(start).any(|run| holds(run).fold(0, |any, holds| any | holds) == 1);
        if !(0..region.count()).into_par_iter().step_by(PIECE).any(has_any) {
            return Vec::new();
        }
        let mut bits = vec![0; region.count().div_ceil(64)];
        bits.par_chunks_mut(PIECE / 64).enumerate().for_each(|(index, words)| {
            let mut flags = Vec::with_capacity(64 * words.len());
            piece(index * PIECE).for_each(|run| flags.extend(holds(run)));
            pack_bits(flags, words);
        });
        bits
    })
}

/// Turns each flag, 0 or 1, into a bit.
fn pack_bits(mut flags: Vec<u8>, words: &mut [u64]) {
    /// Multiplying by this gathers the low bit of each byte in the top byte.
    const GATHER: u64 = 0x0102_0408_1020_4080;
    flags.resize(64 * words.len(), 0);
    for (byte, flags) in
        bytemuck::cast_slice_mut::<_, u8>(words).iter_mut().zip(flags.as_chunks().0)
    {
        *byte = (u64::from_le_bytes(*flags).wrapping_mul(GATHER) >> 56) as u8;
    }
}
