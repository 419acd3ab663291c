//! Element types and their values.

use std::fmt;
use std::ops::RangeInclusive;

/// One of OpenCL's scalar types.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names are OpenCL's")]
pub enum Scalar {
    Char,
    Uchar,
    Short,
    Ushort,
    Int,
    Uint,
    Long,
    Ulong,
    Half,
    Float,
    Double,
}

impl Scalar {
    /// The size in bytes.
    pub fn size(self) -> usize {
        [1, 1, 2, 2, 4, 4, 8, 8, 2, 4, 8][self as usize]
    }

    /// Whether this is `half`, `float` or `double`.
    pub fn is_float(self) -> bool {
        matches!(self, Self::Half | Self::Float | Self::Double)
    }

    /// The least and the greatest value of an integer type.
    pub fn integers(self) -> Option<RangeInclusive<i128>> {
        let count = 1i128 << (8 * self.size());
        match self {
            Self::Char | Self::Short | Self::Int | Self::Long => Some(-count / 2..=count / 2 - 1),
            Self::Uchar | Self::Ushort | Self::Uint | Self::Ulong => Some(0..=count - 1),
            Self::Half | Self::Float | Self::Double => None,
        }
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_ascii_lowercase())
    }
}

/// Any number that a job can write, without loss.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    /// A `long` or a `ulong`.
    Integer(i128),
    /// A `double`.
    Float(f64),
}

impl Number {
    /// The nearest `f64`.
    pub fn to_f64(self) -> f64 {
        f64::cast(self)
    }

    /// The exact integer, if this is a whole number.
    pub fn to_integer(self) -> Option<i128> {
        match self {
            Self::Integer(value) => Some(value),
            Self::Float(value) => (value.fract() == 0.0).then_some(value as i128),
        }
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Integer(value) => write!(f, "{value}"),
            Self::Float(value) => write!(f, "{value:?}"),
        }
    }
}

/// A Rust type that elements can be read or written as, whatever the array's own type.
pub trait Element: bytemuck::Pod + PartialOrd + fmt::Debug {
    /// The same type in OpenCL.
    const SCALAR: Scalar;

    /// This value, without loss.
    fn widen(self) -> Number;

    /// Converts as `as` does.
    fn cast(number: Number) -> Self;
}

macro_rules! elements {
    ($($native:ty: $scalar:ident as $wide:ident),*) => {$(
        impl Element for $native {
            const SCALAR: Scalar = Scalar::$scalar;

            #[inline]
            fn widen(self) -> Number {
                Number::$wide(self.into())
            }

            #[inline]
            fn cast(number: Number) -> Self {
                match number {
                    Number::Integer(value) => value as Self,
                    Number::Float(value) => value as Self,
                }
            }
        }
    )*};
}

elements!(
    i8: Char as Integer, u8: Uchar as Integer, i16: Short as Integer, u16: Ushort as Integer,
    i32: Int as Integer, u32: Uint as Integer, i64: Long as Integer, u64: Ulong as Integer,
    f32: Float as Float, f64: Double as Float
);

/// Evaluates `$body` with `$T` naming the [`Element`] type that holds a [`Scalar`]: `f32` for `half`.
#[macro_export]
macro_rules! with_element {
    ($scalar:expr, $T:ident => $body:expr) => {
        $crate::with_element!(@arms $scalar, $T, $body; Char: i8, Uchar: u8, Short: i16, Ushort: u16,
            Int: i32, Uint: u32, Long: i64, Ulong: u64, Half | Float: f32, Double: f64)
    };
    (@arms $scalar:expr, $T:ident, $body:expr; $($($variant:ident)|+: $native:ty),*) => {
        match $scalar {
            $($($crate::Scalar::$variant)|+ => {
                type $T = $native;
                $body
            })*
        }
    };
}
