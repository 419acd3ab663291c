//! Where the elements of a dense array lie in memory that has gaps.

use crate::{Array, unravel};

/// An offset and strides, in elements.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Layout {
    /// Where the first element lies.
    pub offset: usize,
    /// The distance between neighbours on each axis, slowest first. With 0, they are one element.
    pub strides: Vec<usize>,
    shape: Vec<usize>,
    extent: usize,
}

/// Why there is no such layout.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LayoutError {
    /// The stride of this `axis` must be at least `least`, or its elements fall among the others.
    Overlap {
        /// The axis.
        axis: usize,
        /// The smallest stride that keeps them apart.
        least: usize,
    },
    /// It reaches past any address.
    TooLarge,
}

impl Layout {
    /// The strides of `shape` with no gap.
    pub fn dense_strides(shape: &[usize]) -> Vec<usize> {
        (1..=shape.len()).map(|next| shape[next..].iter().product()).collect()
    }

    /// For a `shape` that is not empty, with one of the `strides` for each axis.
    pub fn new(shape: &[usize], offset: usize, strides: Vec<usize>) -> Result<Self, LayoutError> {
        let mut axes: Vec<_> =
            (0..shape.len()).filter(|&axis| shape[axis] > 1 && strides[axis] > 0).collect();
        axes.sort_by_key(|&axis| strides[axis]);
        let (mut reach, mut padded) = (1, 1);
        for axis in axes {
            if strides[axis] < reach {
                return Err(LayoutError::Overlap { axis, least: reach });
            }
            // The last row has its padding too, as hosts allocate it.
            padded = strides[axis].checked_mul(shape[axis]).ok_or(LayoutError::TooLarge)?;
            reach += padded - strides[axis];
        }
        let extent = offset.checked_add(padded).ok_or(LayoutError::TooLarge)?;
        Ok(Self { offset, strides, shape: shape.to_vec(), extent })
    }

    /// How many elements its memory has room for.
    pub fn extent(&self) -> usize {
        self.extent
    }

    /// Where the element at the position `flat` of the dense array lies.
    pub fn place(&self, flat: usize) -> usize {
        unravel(flat, &self.shape)
            .iter()
            .zip(&self.strides)
            .fold(self.offset, |place, (index, stride)| place + index * stride)
    }

    /// Calls `each` with the dense position, the place and the length of every unbroken run, in bytes
    /// for elements of `size`.
    fn runs(&self, size: usize, mut each: impl FnMut(usize, usize, usize)) {
        let (width, step) = (
            self.shape.last().map_or(1, |&width| width),
            self.strides.last().map_or(1, |&step| step),
        );
        let len = if step == 1 { width } else { 1 };
        for row in (0..self.shape.iter().product()).step_by(width) {
            let start = self.place(row);
            (0..width)
                .step_by(len)
                .for_each(|at| each((row + at) * size, (start + at * step) * size, len * size));
        }
    }

    /// Puts the `dense` elements of `size` bytes in their places in `memory`.
    pub fn scatter(&self, dense: &[u8], memory: &mut [u8], size: usize) {
        self.runs(size, |from, to, len| {
            memory[to..to + len].copy_from_slice(&dense[from..from + len])
        });
    }

    /// The reverse of [`Self::scatter`].
    pub fn gather(&self, memory: &[u8], size: usize) -> Vec<u8> {
        let mut dense = Vec::with_capacity(self.shape.iter().product::<usize>() * size);
        self.runs(size, |_, from, len| dense.extend_from_slice(&memory[from..from + len]));
        dense
    }

    /// Sets the elements in `memory` to what `other` has in their places, which leaves only the gaps.
    pub fn overlay(&self, other: &[u8], memory: &mut [u8], size: usize) {
        self.runs(size, |_, at, len| memory[at..at + len].copy_from_slice(&other[at..at + len]));
    }

    /// Whether some elements share a place.
    pub fn broadcasts(&self) -> bool {
        self.strides.iter().zip(&self.shape).any(|(&stride, &size)| stride == 0 && size > 1)
    }

    /// Gives the elements of `array` that share a place the value of the first. It may have further axes.
    pub fn broadcast(&self, array: &mut Array) {
        for axis in (0..self.shape.len()).filter(|&axis| self.strides[axis] == 0) {
            let block = array.bytes().len() / self.shape[..axis].iter().product::<usize>();
            let item = block / self.shape[axis];
            for block in array.bytes_mut().chunks_mut(block) {
                let (first, rest) = block.split_at_mut(item);
                rest.chunks_mut(item).for_each(|other| other.copy_from_slice(first));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_layout_is_taken_only_if_its_elements_come_back_from_it() {
        let dense: Vec<u8> = (1..=48).collect();
        let mut taken = 0;
        for strides in (0..14 * 14 * 14)
            .map(|flat| unravel(flat, &[14; 3]))
            .filter(|strides| !strides.contains(&0))
        {
            let Ok(layout) = Layout::new(&[2, 3, 4], 5, strides) else { continue };
            let mut memory = vec![0; 2 * layout.extent()];
            layout.scatter(&dense, &mut memory, 2);
            assert_eq!(layout.gather(&memory, 2), dense, "{layout:?}");
            assert_eq!(memory[2 * layout.place(17)], dense[34]);
            taken += 1;
        }
        assert!(taken > 20);
        assert_eq!(
            Layout::new(&[2, 4], 0, vec![3, 1]),
            Err(LayoutError::Overlap { axis: 0, least: 4 })
        );
    }
}
