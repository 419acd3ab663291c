//! The array that a generator or a reference writes.

use std::ops::Range;

use crate::host::Sink;
use crate::{Element, Error, PIECE, Result, Scalar, chunks};

/// An array to write. Its elements go straight to kernjob, so it can be larger than a plugin's
/// memory, and every one of them must be written.
#[derive(Debug, Default)]
pub struct Output {
    pub(crate) scalar: Option<Scalar>,
    pub(crate) shape: Option<Vec<u64>>,
    /// Absent while the job is planned.
    pub(crate) sink: Option<Sink>,
    /// The elements that this run writes.
    pub(crate) piece: Range<u64>,
}

impl Output {
    /// The element type. If the job names none it becomes `default`.
    pub fn scalar_or(&mut self, default: Scalar) -> Scalar {
        *self.scalar.get_or_insert(default)
    }

    /// The element type, which the job must name.
    pub fn scalar(&self) -> Result<Scalar> {
        self.scalar.ok_or(Error::NO_DATA)
    }

    /// Tells the shape of the result. The job may then leave it out, and is refused if it gives one
    /// that differs in more than the grouping of axes.
    pub fn set_shape(&mut self, shape: &[u64]) {
        self.shape = Some(shape.to_vec());
    }

    /// The size of each axis, with a vector's lanes last.
    pub fn shape(&self) -> Result<&[u64]> {
        self.shape.as_deref().ok_or(Error::NO_DATA)
    }

    /// The number of elements.
    pub fn count(&self) -> Result<u64> {
        Ok(self.shape()?.iter().product())
    }

    /// Spreads the function over all cores: it runs once for each piece of (a multiple of) `piece`
    /// elements, which this returns, and writes only those. A `piece` of 0 is the whole array.
    pub fn split(&self, piece: u64) -> Result<Range<u64>> {
        self.sink.as_ref().map(|_| self.piece.clone()).ok_or(Error::Planned { piece })
    }

    /// Sets the elements from the flat index `start` on, converted to the output's type.
    pub fn write<T: Element>(&mut self, start: u64, elements: &[T]) -> Result {
        let sink = self.sink.as_mut().ok_or(Error::NO_DATA)?;
        sink.write(start, T::SCALAR, bytemuck::cast_slice(elements))
    }

    /// Writes the whole array on all cores, from a function that gives the elements at some indices.
    pub fn fill<T: Element>(&mut self, mut elements: impl FnMut(Range<u64>) -> Vec<T>) -> Result {
        chunks(self.split(PIECE)?).try_for_each(|chunk| self.write(chunk.start, &elements(chunk)))
    }
}
