//! Dense, row-major arrays of one scalar type.

use rayon::prelude::*;

use crate::storage::Storage;
use crate::{Native, Number, Region, Scalar, unravel, with_native};

/// The most axes that an array may have.
pub const MAX_RANK: usize = 16;

/// How many scalars one core takes at a time.
pub(crate) const PIECE: usize = 1 << 16;

/// Why an array could not be made.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum ArrayError {
    /// The system refused the memory.
    #[error("there is not enough memory for an array of {0} with shape {1:?}")]
    TooLarge(Scalar, Vec<usize>),
    /// A conversion would change a value.
    #[error("the value {value} at index {index:?} does not fit in {target}")]
    Lossy {
        /// The first such value.
        value: Number,
        /// Where it stands.
        index: Vec<usize>,
        /// The type that cannot hold it.
        target: Scalar,
    },
}

/// What a conversion between types may do to a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Conversion {
    /// Nothing.
    Exact,
    /// Round it to a floating-point type.
    Round,
}

/// The number of elements in `shape`, unless it overflows.
pub fn count(shape: &[usize]) -> Option<usize> {
    shape.iter().try_fold(1usize, |count, &size| count.checked_mul(size))
}

/// A dense, row-major array in host memory.
#[derive(Debug)]
pub struct Array {
    scalar: Scalar,
    shape: Vec<usize>,
    len: usize,
    storage: Storage,
}

impl Array {
    /// An array of zeros. Its memory is not touched until it is used.
    pub fn zeroed(scalar: Scalar, shape: &[usize]) -> Result<Self, ArrayError> {
        let allocate = || {
            let len = count(shape)?;
            let storage = Storage::zeroed(len.checked_mul(scalar.size())?)?;
            Some(Self { scalar, shape: shape.to_vec(), len, storage })
        };
        allocate().ok_or_else(|| ArrayError::TooLarge(scalar, shape.to_vec()))
    }

    /// A one-dimensional copy of `values`.
    pub fn from_slice<T: Native>(values: &[T]) -> Result<Self, ArrayError> {
        let mut array = Self::zeroed(T::SCALAR, &[values.len()])?;
        array.as_mut_slice().copy_from_slice(values);
        Ok(array)
    }

    /// The element type.
    pub fn scalar(&self) -> Scalar {
        self.scalar
    }

    /// The size of each axis.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The same elements under another shape, which must hold as many.
    #[must_use]
    pub fn reshaped(mut self, shape: &[usize]) -> Self {
        assert_eq!(count(shape), Some(self.len));
        self.shape = shape.to_vec();
        self
    }

    /// The elements in the machine's byte order.
    pub fn bytes(&self) -> &[u8] {
        &self.storage.bytes()[..self.len * self.scalar.size()]
    }

    /// The elements in the machine's byte order, to write.
    pub fn bytes_mut(&mut self) -> &mut [u8] {
        &mut self.storage.bytes_mut()[..self.len * self.scalar.size()]
    }

    /// The elements. `T` must be the array's type.
    pub fn as_slice<T: Native>(&self) -> &[T] {
        assert_eq!(T::SCALAR, self.scalar);
        bytemuck::cast_slice(self.bytes())
    }

    /// The elements, to write. `T` must be the array's type.
    pub fn as_mut_slice<T: Native>(&mut self) -> &mut [T] {
        assert_eq!(T::SCALAR, self.scalar);
        bytemuck::cast_slice_mut(self.bytes_mut())
    }

    /// The element at the row-major position `flat`.
    pub fn get(&self, flat: usize) -> Number {
        with_native!(self.scalar, T => self.as_slice::<T>()[flat].widen())
    }

    /// Sets the elements to those in `pattern`, repeated.
    pub fn fill_cycle(&mut self, pattern: &[u8]) {
        let tile = pattern.repeat((PIECE.min(self.bytes().len()) / pattern.len()).max(1));
        self.bytes_mut()
            .par_chunks_mut(tile.len())
            .with_min_len(32)
            .for_each(|piece| piece.copy_from_slice(&tile[..piece.len()]));
    }

    /// A copy of the elements inside `region`.
    pub fn select(&self, region: &Region) -> Result<Self, ArrayError> {
        let mut part = Self::zeroed(self.scalar, &region.extent())?;
        let size = self.scalar.size();
        part.bytes_mut().par_chunks_mut(PIECE * size).enumerate().for_each(|(index, mut piece)| {
            for run in region.runs(index * PIECE..index * PIECE + piece.len() / size) {
                let (head, rest) = piece.split_at_mut(run.len() * size);
                head.copy_from_slice(&self.bytes()[run.start * size..run.end * size]);
                piece = rest;
            }
        });
        Ok(part)
    }

    /// A copy with elements of type `target`.
    pub fn convert(&self, target: Scalar, conversion: Conversion) -> Result<Self, ArrayError> {
        let mut converted = Self::zeroed(target, &self.shape)?;
        let misfit = with_native!(self.scalar, S => with_native!(target, T => {
            convert::<S, T>(self.as_slice(), converted.as_mut_slice(), conversion)
        }));
        match misfit {
            None => Ok(converted),
            Some(flat) => Err(ArrayError::Lossy {
                value: self.get(flat),
                index: unravel(flat, &self.shape),
                target,
            }),
        }
    }
}

/// Converts every element, or finds the first that does not fit.
fn convert<S: Native, T: Native>(
    from: &[S],
    to: &mut [T],
    conversion: Conversion,
) -> Option<usize> {
    let may_round = conversion == Conversion::Round || !T::SCALAR.is_float();
    let convert_piece = |start: usize, bytes: &mut [u8]| {
        let piece = bytemuck::cast_slice_mut::<u8, T>(bytes);
        piece.iter_mut().zip(&from[start..]).position(|(to, from)| {
            let value = from.widen();
            let Some(stored) = T::fit(value) else { return true };
            *to = stored;
            !(may_round || is_same(value, stored.widen()))
        })
    };
    first_in_pieces(bytemuck::cast_slice_mut(to), size_of::<T>(), &convert_piece)
}

/// Takes a `dyn` so that all pairs of types share one copy of the parallel machinery.
fn first_in_pieces(
    bytes: &mut [u8],
    size: usize,
    find: &(dyn Fn(usize, &mut [u8]) -> Option<usize> + Sync),
) -> Option<usize> {
    bytes.par_chunks_mut(PIECE * size).enumerate().find_map_first(|(index, piece)| {
        find(index * PIECE, piece).map(|offset| index * PIECE + offset)
    })
}

#[inline]
fn is_same(a: Number, b: Number) -> bool {
    match (a, b) {
        (Number::Float(a), Number::Float(b)) => a == b || a.is_nan(),
        _ => a.to_integer() == b.to_integer(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn exact_conversions_name_the_first_loss() {
        let doubles = Array::from_slice(&[0.5, f64::NAN, 0.1, 0.2]).unwrap().reshaped(&[2, 2]);
        let error = doubles.convert(Scalar::Float, Conversion::Exact).unwrap_err();
        assert_eq!(error.to_string(), "the value 0.1 at index [1, 0] does not fit in float");
        let rounded = doubles.convert(Scalar::Float, Conversion::Round).unwrap();
        assert_eq!(rounded.as_slice::<f32>()[2], 0.1);

        let odd = Array::from_slice(&[(1i64 << 53) + 1]).unwrap();
        assert!(odd.convert(Scalar::Double, Conversion::Exact).is_err());
    }

    #[test]
    fn an_impossible_size_is_an_error() {
        assert!(Array::zeroed(Scalar::Double, &[usize::MAX / 2, 3]).is_err());
        assert!(Array::zeroed(Scalar::Char, &[1 << 60]).is_err());
    }
}
