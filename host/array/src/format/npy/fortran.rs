//! Reorders column-major data.

use rayon::prelude::*;

use crate::{Array, ArrayError};

/// The side of the square that is moved at a time, so that both ends stay in the cache.
const TILE: usize = 64;

/// A row-major copy of `source`, whose leading axes `shape` lie in column-major order.
pub(super) fn to_row_major(source: &Array, shape: &[usize]) -> Result<Array, ArrayError> {
    let mut target = Array::zeroed(source.scalar(), source.shape())?;
    let source = source.bytes();
    let size = source.len() / shape.iter().product::<usize>();
    let bands = target.bytes_mut().par_chunks_mut(source.len() / shape[0] * TILE);
    bands.enumerate().for_each(|(index, band)| {
        let source = &source[index * TILE * size..];
        // A constant size turns each copy into one move.
        match size {
            1 => fill(band, source, shape, 1),
            2 => fill(band, source, shape, 2),
            4 => fill(band, source, shape, 4),
            8 => fill(band, source, shape, 8),
            _ => fill(band, source, shape, size),
        }
    });
    Ok(target)
}

/// Fills some slices along the first axis with items of `size` bytes.
#[inline(always)]
fn fill(band: &mut [u8], source: &[u8], shape: &[usize], size: usize) {
    let width: usize = shape[1..].iter().product();
    let mut starts = Vec::with_capacity(TILE);
    for first in (0..width).step_by(TILE) {
        starts.clear();
        starts.extend(
            (first..width.min(first + TILE)).map(|flat| shape[0] * reversed(flat, &shape[1..])),
        );
        for (row, bytes) in band.chunks_exact_mut(width * size).enumerate() {
            for (item, start) in bytes[first * size..].chunks_exact_mut(size).zip(&starts) {
                item.copy_from_slice(&source[(start + row) * size..][..size]);
            }
        }
    }
}

/// The column-major position of the row-major position `flat`.
fn reversed(mut flat: usize, shape: &[usize]) -> usize {
    let mut position = 0;
    for size in shape[1..].iter().rev() {
        position = position * size + flat % size;
        flat /= size;
    }
    position * shape[0] + flat
}
