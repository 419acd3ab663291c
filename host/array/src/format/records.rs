//! Moves leaves in and out of a stream of fixed-size records.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::os::unix::fs::FileExt;

use rayon::prelude::*;

use super::fit::MemoryBudget;
use super::{Result, Saved};
use crate::{Array, Element, Leaf};

/// About how many bytes are interleaved at a time, so that they stay in the processor's cache.
const BATCH: usize = 2 << 20;
/// How much of a file one core reads at a time.
const READ: usize = 1 << 20;

/// Where records come from.
pub(super) trait Input: Read {
    /// Like [`Read::read_exact`].
    fn fill(&mut self, bytes: &mut [u8]) -> io::Result<()> {
        self.read_exact(bytes)
    }
}

impl Input for &[u8] {}
impl<R: Read> Input for zip::read::ZipFile<'_, R> {}

impl Input for File {
    /// Copying and first touching memory are most of the work, so all cores share it.
    fn fill(&mut self, bytes: &mut [u8]) -> io::Result<()> {
        let start = self.stream_position()?;
        let read = |(index, piece)| self.read_exact_at(piece, start + (index * READ) as u64);
        bytes.par_chunks_mut(READ).enumerate().try_for_each(read)?;
        self.seek_relative(bytes.len() as i64)
    }
}

/// Where the leaves lie in each record.
pub(super) struct Records {
    pub leaves: Vec<Leaf>,
    pub stride: usize,
}

impl Records {
    /// Whether the records are exactly the bytes of one array.
    fn is_dense(&self) -> bool {
        matches!(&self.leaves[..], [leaf] if leaf.offsets.len() * leaf.scalar.size() == self.stride)
    }

    /// Calls `each` with the first index and zeroed or reused room for each batch of records.
    fn in_batches(
        &self,
        shape: &[usize],
        mut each: impl FnMut(usize, &mut [u8]) -> Result<()>,
    ) -> Result<()> {
        let count: usize = shape.iter().product();
        let step = (BATCH / self.stride.max(1)).min(count).max(1);
        let mut room = vec![0; step * self.stride];
        (0..count)
            .step_by(step)
            .try_for_each(|first| each(first, &mut room[..step.min(count - first) * self.stride]))
    }

    pub fn read(
        &self,
        input: &mut dyn Input,
        shape: &[usize],
        budget: &mut MemoryBudget,
    ) -> Result<Vec<Array>> {
        let allocate = |leaf: &Leaf| budget.allocate(leaf.scalar, &leaf.shape_in(shape));
        let mut arrays = self.leaves.iter().map(allocate).collect::<Result<Vec<_>>>()?;
        if self.is_dense() {
            input.fill(arrays[0].bytes_mut())?;
            return Ok(arrays);
        }
        self.in_batches(shape, |first, batch| {
            input.fill(batch)?;
            for (leaf, array) in self.leaves.iter().zip(&mut arrays) {
                leaf.unpack(array, first, batch, self.stride);
            }
            Ok(())
        })?;
        Ok(arrays)
    }

    pub fn write(&self, out: &mut dyn Write, saved: Saved<'_>) -> Result<()> {
        if self.is_dense() {
            return Ok(out.write_all(saved.leaves[0].bytes())?);
        }
        self.in_batches(saved.shape, |first, batch| {
            for (leaf, array) in self.leaves.iter().zip(saved.leaves) {
                leaf.pack(array, first, batch, self.stride);
            }
            Ok(out.write_all(batch)?)
        })
    }
}

impl From<&Element> for Records {
    /// The device's layout.
    fn from(element: &Element) -> Self {
        Self { leaves: element.leaves(), stride: element.size() }
    }
}

/// Turns big-endian elements into little-endian ones, or back.
pub(super) fn swap_bytes(array: &mut Array) {
    fn swap<T: bytemuck::Pod>(array: &mut Array, swapped: impl Fn(T) -> T) {
        for value in bytemuck::cast_slice_mut(array.bytes_mut()) {
            *value = swapped(*value);
        }
    }
    match array.scalar().size() {
        2 => swap(array, u16::swap_bytes),
        4 => swap(array, u32::swap_bytes),
        8 => swap(array, u64::swap_bytes),
        _ => {}
    }
}
