//! The one comparison between actual and expected values.

mod differences;
#[cfg(test)]
mod tests;
mod varying;

pub use differences::{Differences, for_each_miss};
pub use varying::{Tolerances, Tolerant};

use rayon::prelude::*;

use crate::array::PIECE;
use crate::{Array, Native, Scalar, with_native};

/// How many elements the fast test takes at a time. Only a block that fails it is looked into.
const BLOCK: usize = 512;

/// How far an actual value may lie from the expected one. The default is equality.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tolerance {
    /// An absolute distance.
    pub abs: f64,
    /// A further distance, as a fraction of the expected value.
    pub rel: f64,
    /// Alternatively, a number of representable values.
    pub ulp: u64,
    /// How many finite elements may miss.
    pub outliers: usize,
    /// Compare bit patterns instead, which tells zeros and NaN payloads apart.
    pub bits: bool,
}

impl Tolerance {
    /// Whether both values are finite and within `abs` and `rel`. Branch-free, so it vectorises.
    #[inline]
    fn is_near<T: Native>(&self, actual: T, expected: T) -> bool {
        let reference = expected.widen().to_f64();
        let allowed = self.abs + self.rel * reference.abs();
        if T::SCALAR.is_float() {
            let distance = (actual.widen().to_f64() - reference).abs();
            (distance <= allowed) & (distance <= f64::MAX)
        } else {
            steps(actual, expected) <= allowed as u64
        }
    }

    #[inline]
    fn accepts<T: Native>(&self, actual: T, expected: T) -> bool {
        if self.bits {
            bytemuck::bytes_of(&actual) == bytemuck::bytes_of(&expected)
        } else {
            let is_nan = |value: T| value.widen().to_f64().is_nan();
            let is_few_steps =
                is_finite(actual) & is_finite(expected) & (steps(actual, expected) <= self.ulp);
            self.is_near(actual, expected)
                | is_few_steps
                | (actual == expected)
                | is_nan(actual) & is_nan(expected)
        }
    }
}

#[inline]
fn is_finite<T: Native>(value: T) -> bool {
    value.widen().to_f64().is_finite()
}

fn bytes<T: Native>(values: &[T]) -> &[u8] {
    bytemuck::cast_slice(values)
}

/// The distance in representable values, which always fits 64 bits.
#[inline]
fn steps<T: Native>(a: T, b: T) -> u64 {
    a.ordinal().abs_diff(b.ordinal())
}

/// The counts that decide a verdict. Tallies of pieces add up to the tally of the whole.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    /// Elements outside the tolerance.
    pub misses: usize,
    /// The misses where either side is NaN or infinite, which are never outliers.
    pub non_finite: usize,
    /// A lower bound on the misses of an all-zero result; the maximum if one cannot be an outlier.
    misses_of_zeros: usize,
    expects_non_zero: bool,
}

impl Tally {
    /// Compares two equally long, aligned runs of `scalar`.
    pub fn of(scalar: Scalar, actual: &[u8], expected: &[u8], tolerance: &Tolerance) -> Self {
        with_native!(scalar, T => {
            Self::of_native::<T>(bytemuck::cast_slice(actual), bytemuck::cast_slice(expected), tolerance)
        })
    }

    /// Compares two arrays of the same type and length, on all cores.
    pub fn of_arrays(actual: &Array, expected: &Array, tolerance: &Tolerance) -> Self {
        let piece = PIECE * actual.scalar().size();
        (actual.bytes().par_chunks(piece).zip(expected.bytes().par_chunks(piece)))
            .map(|(a, e)| Self::of(actual.scalar(), a, e, tolerance))
            .reduce(Self::default, Self::merge)
    }

    fn of_native<T: Native>(actual: &[T], expected: &[T], tolerance: &Tolerance) -> Self {
        assert_eq!(actual.len(), expected.len());
        let mut tally = Self::default();
        for (actual, expected) in actual.chunks(BLOCK).zip(expected.chunks(BLOCK)) {
            tally.try_zeros(expected, tolerance);
            let pairs = || actual.iter().copied().zip(expected.iter().copied());
            let all_near = || pairs().fold(true, |all, (a, e)| all & tolerance.is_near(a, e));
            if bytes(actual) == bytes(expected) || !tolerance.bits && all_near() {
                continue;
            }
            for (a, e) in pairs() {
                let misses = !tolerance.accepts(a, e);
                tally.misses += usize::from(misses);
                tally.non_finite += usize::from(misses & !(is_finite(a) & is_finite(e)));
            }
        }
        tally
    }

    /// Compares zeros with `expected`, until it is clear that they fail a non-zero reference.
    fn try_zeros<T: Native>(&mut self, expected: &[T], tolerance: &Tolerance) {
        let settled = self.expects_non_zero && self.misses_of_zeros > tolerance.outliers;
        if settled || bytes(expected).iter().fold(0, |any, byte| any | byte) == 0 {
            return;
        }
        for &e in expected {
            self.expects_non_zero |= e != T::zeroed();
            if !tolerance.accepts(T::zeroed(), e) {
                let weight = if is_finite(e) { 1 } else { usize::MAX };
                self.misses_of_zeros = self.misses_of_zeros.saturating_add(weight);
            }
        }
    }

    /// The tally of two pieces together.
    #[must_use]
    pub fn merge(self, other: Self) -> Self {
        Self {
            misses: self.misses + other.misses,
            non_finite: self.non_finite + other.non_finite,
            misses_of_zeros: self.misses_of_zeros.saturating_add(other.misses_of_zeros),
            expects_non_zero: self.expects_non_zero || other.expects_non_zero,
        }
    }

    /// The verdict.
    pub fn passes(&self, tolerance: &Tolerance) -> bool {
        self.non_finite == 0 && self.misses <= tolerance.outliers
    }

    /// Whether the tolerance is so wide that all zeros would pass a non-zero reference.
    pub fn is_vacuous(&self, tolerance: &Tolerance) -> bool {
        self.expects_non_zero && self.misses_of_zeros <= tolerance.outliers
    }
}
