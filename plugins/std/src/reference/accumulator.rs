//! The wide types that references compute in.

use kernjob_sdk::{Array, Element, Scalar};

/// `f64`, or a 64-bit integer that wraps as it does in formulas.
pub(crate) trait Accumulator: Element {
    fn plus(self, other: Self) -> Self;
    fn times(self, other: Self) -> Self;
    /// The nearest whole number.
    fn whole(self) -> Self {
        self
    }
}

impl Accumulator for f64 {
    fn plus(self, other: Self) -> Self {
        self + other
    }

    fn times(self, other: Self) -> Self {
        self * other
    }

    fn whole(self) -> Self {
        self.round_ties_even()
    }
}

macro_rules! wrapping {
    ($($ty:ty),*) => {$(
        impl Accumulator for $ty {
            fn plus(self, other: Self) -> Self {
                self.wrapping_add(other)
            }

            fn times(self, other: Self) -> Self {
                self.wrapping_mul(other)
            }
        }
    )*};
}

wrapping!(i64, u64);

/// The type that C would do arithmetic on `a` and `b` in, short of widening to `int`.
pub(crate) fn common_type(a: &Array, b: &Array) -> Scalar {
    std::cmp::max_by_key(a.scalar(), b.scalar(), |&scalar| scalar as u8)
}

/// Calls the generic `$function` with the accumulator for elements of type `$scalar`.
macro_rules! accumulate {
    ($scalar:expr, $function:ident $arguments:tt) => {
        match $scalar {
            kernjob_sdk::Scalar::Ulong => $function::<u64> $arguments,
            scalar if scalar.is_float() => $function::<f64> $arguments,
            _ => $function::<i64> $arguments,
        }
    };
}

pub(crate) use accumulate;

/// Adds `factor * values` to `sums`.
pub(crate) fn add_scaled<T: Accumulator>(sums: &mut [T], factor: T, values: &[T]) {
    sums.iter_mut().zip(values).for_each(|(sum, &value)| *sum = sum.plus(factor.times(value)));
}
