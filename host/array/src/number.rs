//! Numbers at full width, and the rules for storing them in narrower types.

use std::fmt;

use half::{bf16, f16};

use crate::{Scalar, with_native};

/// A value of any scalar type, widened without loss.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    /// Any integer type but `ulong`.
    Int(i64),
    /// A `ulong`.
    Uint(u64),
    /// Any floating-point type.
    Float(f64),
}

impl Number {
    /// The nearest `double`.
    #[inline]
    pub fn to_f64(self) -> f64 {
        f64::cast(self)
    }

    /// The exact integer, if this is a whole number below 2^127.
    #[inline]
    pub fn to_integer(self) -> Option<i128> {
        match self {
            Self::Int(value) => Some(value.into()),
            Self::Uint(value) => Some(value.into()),
            Self::Float(value) => {
                (value.fract() == 0.0 && value.abs() < 1e38).then_some(value as i128)
            }
        }
    }

    /// The bytes of this number as a `scalar`, if it [fits](Native::fit).
    pub fn to_bytes(self, scalar: Scalar) -> Option<Vec<u8>> {
        with_native!(scalar, T => T::fit(self).map(|value| bytemuck::bytes_of(&value).to_vec()))
    }

    /// The shortest text that reads back as this value of type `scalar`.
    pub fn show_as(self, scalar: Scalar) -> String {
        match self {
            Self::Float(value) if scalar != Scalar::Double && value.is_finite() => {
                format!("{:?}", value as f32)
            }
            _ => self.to_string(),
        }
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Int(value) => write!(f, "{value}"),
            Self::Uint(value) => write!(f, "{value}"),
            Self::Float(value) if value.is_nan() => f.write_str("nan"),
            Self::Float(value) => write!(f, "{value:?}"),
        }
    }
}

/// The Rust type that holds a [`Scalar`].
pub trait Native: bytemuck::Pod + PartialOrd + Send + Sync {
    /// The OpenCL type.
    const SCALAR: Scalar;

    /// This value at full width.
    fn widen(self) -> Number;

    /// A cast: integers wrap, floats round, and a float becomes an integer by dropping its fraction.
    fn cast(number: Number) -> Self;

    /// A store: floats round, but nothing wraps, overflows or loses a fraction.
    fn fit(number: Number) -> Option<Self>;

    /// The position among the values of the type, so that neighbours differ by one.
    fn ordinal(self) -> u64;
}

macro_rules! integer {
    ($($native:ty: $scalar:ident as $wide:ident),*) => {$(
        impl Native for $native {
            const SCALAR: Scalar = Scalar::$scalar;

            #[inline]
            fn widen(self) -> Number {
                Number::$wide(self as _)
            }

            #[inline]
            fn cast(number: Number) -> Self {
                match number {
                    Number::Int(value) => value as Self,
                    Number::Uint(value) => value as Self,
                    Number::Float(value) if value < 0.0 => value as i64 as Self,
                    Number::Float(value) => value as u64 as Self,
                }
            }

            #[inline]
            fn fit(number: Number) -> Option<Self> {
                match number {
                    Number::Int(value) => value.try_into().ok(),
                    Number::Uint(value) => value.try_into().ok(),
                    Number::Float(value) => {
                        // The cast saturates, so only one past the maximum could pass for it.
                        let whole = value as Self;
                        (whole as f64 == value && value < Self::MAX as f64 + 1.0).then_some(whole)
                    }
                }
            }

            #[inline]
            fn ordinal(self) -> u64 {
                self.abs_diff(Self::MIN).into()
            }
        }
    )*};
}

integer!(
    i8: Char as Int, u8: Uchar as Int, i16: Short as Int, u16: Ushort as Int,
    i32: Int as Int, u32: Uint as Int, i64: Long as Int, u64: Ulong as Uint
);

macro_rules! float {
    ($native:ty: $scalar:ident, $signed:ty, $value:ident => $round:expr) => {
        impl Native for $native {
            const SCALAR: Scalar = Scalar::$scalar;

            #[inline]
            fn widen(self) -> Number {
                Number::Float(self.into())
            }

            #[inline]
            fn cast(number: Number) -> Self {
                match number {
                    Number::Int($value) => $round,
                    Number::Uint($value) => $round,
                    Number::Float($value) => $round,
                }
            }

            #[inline]
            fn fit(number: Number) -> Option<Self> {
                let rounded = Self::cast(number);
                (!rounded.is_infinite() | number.to_f64().is_infinite()).then_some(rounded)
            }

            #[inline]
            fn ordinal(self) -> u64 {
                let bits = self.to_bits() as $signed;
                let magnitude = bits & <$signed>::MAX;
                (if bits < 0 { -magnitude } else { magnitude }).ordinal()
            }
        }
    };
}

float!(f16: Half, i16, value => round_to_half(value as f64));
float!(bf16: Bfloat16, i16, value => round_to_bfloat16(value as f64));
float!(f32: Float, i32, value => value as f32);
float!(f64: Double, i64, value => value as f64);

/// Rounds once. `f16::from_f64` rounds twice on processors with F16C, so machines would disagree.
#[inline]
fn round_to_half(value: f64) -> f16 {
    const DROPPED: u64 = (1 << 29) - 1;
    // Rounding to odd at float's precision keeps the information that the final rounding needs.
    let bits = value.to_bits();
    let sticky = u64::from(bits & DROPPED != 0) << 29;
    f16::from_f32(f64::from_bits(bits & !DROPPED | sticky) as f32)
}

/// Rounds once, in the same way. Its denormals are those of `float`, so a mask would not do.
#[inline]
fn round_to_bfloat16(value: f64) -> bf16 {
    let near = value as f32;
    let towards_zero = near.to_bits() - u32::from(f64::from(near).abs() > value.abs());
    let is_inexact = f64::from(near) != value && !value.is_nan();
    bf16::from_f32(f32::from_bits(towards_zero | u32::from(is_inexact)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stores_refuse_what_does_not_fit() {
        assert_eq!(i32::fit(Number::Float(2.0)), Some(2));
        assert_eq!(i32::fit(Number::Float(2.5)), None);
        assert_eq!(i32::fit(Number::Float(f64::NAN)), None);
        assert_eq!(u32::fit(Number::Int(-1)), None);
        assert_eq!(i64::fit(Number::Float(2f64.powi(63))), None);
        assert_eq!(i64::fit(Number::Float(-(2f64.powi(63)))), Some(i64::MIN));
        assert_eq!(u64::fit(Number::Float(2f64.powi(64))), None);
        assert_eq!(f32::fit(Number::Float(1e39)), None);
        assert_eq!(f32::fit(Number::Float(f64::INFINITY)), Some(f32::INFINITY));
        assert_eq!(f16::fit(Number::Int(70_000)), None);
    }

    #[test]
    fn bfloat16_rounds_once_between_any_two_neighbours() {
        for low in 0..0x7f7f {
            let tie = f64::from(bf16::from_bits(low)).midpoint(bf16::from_bits(low + 1).into());
            let rounded = [tie.next_down(), tie, tie.next_up(), -tie.next_up()];
            let expected = [low, low + low % 2, low + 1, 0x8001 + low];
            assert_eq!(rounded.map(|value| round_to_bfloat16(value).to_bits()), expected);
        }
        assert_eq!(bf16::fit(Number::Float(1e300)), None);
    }

    #[test]
    fn half_rounds_once() {
        let just_past_a_tie = 1.0 + 2f64.powi(-11) + 2f64.powi(-40);
        assert_eq!(round_to_half(just_past_a_tie).to_bits(), 0x3c01);
        assert_eq!(round_to_half(1.0 + 2f64.powi(-11)).to_bits(), 0x3c00);
    }
}
