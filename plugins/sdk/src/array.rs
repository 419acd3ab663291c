//! Arrays that a function reads.

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut, Range};

use crate::host::Source;
use crate::{Element, Error, Result, Scalar, Verdict};

/// A good number of elements for a piece of quick work.
pub const PIECE: u64 = 1 << 16;

/// The figure by which the pieces ask for the run that concludes them.
pub(crate) const UNCONCLUDED: &str = "(unconcluded)";

/// Cuts `range` into parts that fit in the processor's cache.
pub fn chunks(range: Range<u64>) -> impl Iterator<Item = Range<u64>> {
    const CHUNK: u64 = 1 << 13;
    range.clone().step_by(CHUNK as usize).map(move |start| start..range.end.min(start + CHUNK))
}

/// A dense, row-major array. Its elements stay with kernjob until they are read, so it can be
/// larger than a plugin's memory.
#[derive(Clone, Debug)]
pub struct Array {
    pub(crate) scalar: Scalar,
    pub(crate) shape: Vec<u64>,
    /// Absent while the job is planned.
    pub(crate) source: Option<Source>,
    /// The elements that this run of a verifier judges.
    pub(crate) piece: Range<u64>,
    /// The verdict on all pieces, in the run that follows them.
    pub(crate) merged: Option<Verdict>,
}

impl Array {
    pub(crate) fn with_source(scalar: Scalar, shape: Vec<u64>, source: Option<Source>) -> Self {
        Self { scalar, piece: 0..shape.iter().product(), shape, source, merged: None }
    }

    /// The element type.
    pub fn scalar(&self) -> Scalar {
        self.scalar
    }

    /// The size of each axis, with a vector's lanes last.
    pub fn shape(&self) -> &[u64] {
        &self.shape
    }

    /// The number of elements.
    pub fn len(&self) -> u64 {
        self.shape.iter().product()
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The elements at the flat indices in `range`, converted to `T`.
    pub fn read<T: Element>(&self, range: Range<u64>) -> Result<Elements<T>> {
        let source = self.source.as_ref().ok_or(Error::NO_DATA)?;
        source.read(range, T::SCALAR).map(Elements::new)
    }

    /// Every element, converted to `T`.
    pub fn read_all<T: Element>(&self) -> Result<Elements<T>> {
        self.read(0..self.len())
    }

    /// Spreads a verifier over all cores: it runs once for each piece of (a multiple of) `piece`
    /// elements, which this returns, and kernjob merges the verdicts.
    pub fn split(&self, piece: u64) -> Result<Range<u64>> {
        self.source.as_ref().map(|_| self.piece.clone()).ok_or(Error::Planned { piece })
    }

    /// Lets a verifier that has [`split`](Self::split) decide from all pieces together: `last_word`
    /// gets the merge of each piece's `verdict`. For that the verifier runs once more, on no elements.
    pub fn conclude(
        &self,
        verdict: Verdict,
        last_word: impl FnOnce(Verdict) -> Result<Verdict>,
    ) -> Result<Verdict> {
        match &self.merged {
            Some(merged) => last_word(merged.clone()),
            None if self.piece == (0..self.len()) => last_word(verdict),
            None => Ok(verdict.figure(UNCONCLUDED, 1.0)),
        }
    }

    /// Judges each element on its own, on all cores. `explain` tells what is wrong with the first
    /// that `is_right` turns down.
    pub fn each<T: Element>(
        &self,
        is_right: impl Fn(T) -> bool,
        explain: impl Fn(T) -> String,
    ) -> Result<Verdict> {
        let mut verdict = Verdict::pass();
        for chunk in chunks(self.split(PIECE)?) {
            let values = self.read::<T>(chunk.clone())?;
            // Without an early exit, this loop becomes vector instructions.
            if values.iter().fold(true, |all, &value| all & is_right(value)) {
                continue;
            }
            for (index, &value) in chunk.zip(&*values).filter(|&(_, &value)| !is_right(value)) {
                verdict.blame(index, || explain(value));
            }
        }
        Ok(verdict)
    }
}

/// Elements that have been read: a slice that the function owns.
#[derive(Debug)]
pub struct Elements<T> {
    bytes: Vec<u8>,
    /// Where in `bytes` the elements start.
    offset: usize,
    element: PhantomData<T>,
}

impl<T: Element> Elements<T> {
    fn new(mut bytes: Vec<u8>) -> Self {
        let mut offset = 0;
        // Common allocators align every block, but an empty vector has none.
        if !bytes.as_ptr().cast::<T>().is_aligned() {
            bytes.reserve(align_of::<T>());
            offset = bytes.as_ptr().addr().wrapping_neg() % align_of::<T>();
            let len = bytes.len();
            bytes.resize(offset + len, 0);
            bytes.copy_within(..len, offset);
        }
        Self { bytes, offset, element: PhantomData }
    }
}

impl<T: Element> Deref for Elements<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        bytemuck::cast_slice(&self.bytes[self.offset..])
    }
}

impl<T: Element> DerefMut for Elements<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        bytemuck::cast_slice_mut(&mut self.bytes[self.offset..])
    }
}
