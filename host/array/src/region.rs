//! Rectangular parts of arrays.

use std::ops::Range;

/// The index on each axis of the element at the row-major position `flat`.
pub fn unravel(mut flat: usize, shape: &[usize]) -> Vec<usize> {
    let mut index = vec![0; shape.len()];
    for (index, &size) in index.iter_mut().zip(shape).rev() {
        *index = flat % size;
        flat /= size;
    }
    index
}

/// A box inside an array. Positions count the box's own elements in row-major order.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Region {
    shape: Vec<usize>,
    ranges: Vec<Range<usize>>,
}

impl Region {
    /// All of an array.
    pub fn whole(shape: &[usize]) -> Self {
        Self::new(shape, &[])
    }

    /// `ranges` on the leading axes of `shape`, and all of the other axes.
    pub fn new(shape: &[usize], ranges: &[Range<usize>]) -> Self {
        let rest = shape[ranges.len()..].iter().map(|&size| 0..size);
        Self { shape: shape.to_vec(), ranges: ranges.iter().cloned().chain(rest).collect() }
    }

    /// The shape of the surrounding array.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The indices covered on each axis.
    pub fn ranges(&self) -> &[Range<usize>] {
        &self.ranges
    }

    /// The shape of the box.
    pub fn extent(&self) -> Vec<usize> {
        self.ranges.iter().map(Range::len).collect()
    }

    /// The number of elements in the box.
    pub fn count(&self) -> usize {
        self.ranges.iter().map(Range::len).product()
    }

    /// Whether the box is all of the array.
    pub fn is_whole(&self) -> bool {
        self.ranges.iter().zip(&self.shape).all(|(range, &size)| range.len() == size)
    }

    /// The array's flat index for the box's element at `position`.
    pub fn flat(&self, mut position: usize) -> usize {
        let (mut flat, mut stride) = (0, 1);
        for (range, size) in self.ranges.iter().zip(&self.shape).rev() {
            flat += (range.start + position % range.len()) * stride;
            position /= range.len();
            stride *= size;
        }
        flat
    }

    /// The array's index on each axis for the box's element at `position`.
    pub fn index(&self, position: usize) -> Vec<usize> {
        unravel(self.flat(position), &self.shape)
    }

    /// The unbroken runs of the array's flat indices that `positions` cover, in order.
    pub fn runs(&self, mut positions: Range<usize>) -> impl Iterator<Item = Range<usize>> {
        let mut run = 1;
        for (range, &size) in self.ranges.iter().zip(&self.shape).rev() {
            run *= range.len();
            if range.len() < size {
                break;
            }
        }
        std::iter::from_fn(move || {
            if positions.is_empty() {
                return None;
            }
            let len = (run - positions.start % run).min(positions.len());
            let start = self.flat(positions.start);
            positions.start += len;
            Some(start..start + len)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn runs_join_whole_trailing_axes() {
        let region = Region::new(&[3, 4, 2], &[1..3, 1..3]);
        assert_eq!(region.runs(1..8).collect::<Vec<_>>(), [11..14, 18..22]);
        assert_eq!(region.index(5), [2, 1, 1]);
    }
}
