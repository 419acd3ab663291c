//! OpenCL's scalar types.

use std::fmt;

use serde::{Deserialize, Serialize};

/// One of OpenCL's scalar types under its OpenCL name, or `bfloat16`. New ones go last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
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
    Bfloat16,
}

/// Evaluates `$body` with `$T` naming the [`Native`](crate::Native) type of a [`Scalar`].
#[macro_export]
macro_rules! with_native {
    ($scalar:expr, $T:ident => $body:expr) => {
        $crate::with_native!(@arms $scalar, $T, $body;
            Char i8, Uchar u8, Short i16, Ushort u16, Int i32, Uint u32, Long i64, Ulong u64,
            Half $crate::f16, Float f32, Double f64, Bfloat16 $crate::bf16)
    };
    (@arms $scalar:expr, $T:ident, $body:expr; $($variant:ident $native:ty),*) => {
        match $scalar {
            $($crate::Scalar::$variant => {
                type $T = $native;
                $body
            })*
        }
    };
}

impl Scalar {
    /// Every scalar type.
    pub const ALL: [Self; 12] = [
        Self::Char,
        Self::Uchar,
        Self::Short,
        Self::Ushort,
        Self::Int,
        Self::Uint,
        Self::Long,
        Self::Ulong,
        Self::Half,
        Self::Float,
        Self::Double,
        Self::Bfloat16,
    ];

    /// Those that OpenCL C has.
    pub const OPENCL: [Self; 11] = *Self::ALL.first_chunk().expect("they come first");

    /// The type that a kernel declares for it.
    #[must_use]
    pub fn in_kernels(self) -> Self {
        if self == Self::Bfloat16 { Self::Ushort } else { self }
    }

    /// The type that stands for it in NumPy and in plugins, which holds each of its values.
    #[must_use]
    pub fn portable(self) -> Self {
        if self == Self::Bfloat16 { Self::Float } else { self }
    }

    /// The type with this OpenCL name.
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|scalar| scalar.name() == name)
    }

    /// The OpenCL name.
    pub fn name(self) -> &'static str {
        match self {
            Self::Char => "char",
            Self::Uchar => "uchar",
            Self::Short => "short",
            Self::Ushort => "ushort",
            Self::Int => "int",
            Self::Uint => "uint",
            Self::Long => "long",
            Self::Ulong => "ulong",
            Self::Half => "half",
            Self::Float => "float",
            Self::Double => "double",
            Self::Bfloat16 => "bfloat16",
        }
    }

    /// The size in bytes.
    pub fn size(self) -> usize {
        with_native!(self, T => size_of::<T>())
    }

    /// Whether this is a floating-point type.
    pub fn is_float(self) -> bool {
        matches!(self, Self::Half | Self::Float | Self::Double | Self::Bfloat16)
    }

    /// The integer type of this size without a sign; a float stays as it is.
    #[must_use]
    pub fn unsigned(self) -> Self {
        let twin =
            |other: &Self| !self.is_float() && other.is_unsigned() && other.size() == self.size();
        Self::ALL.into_iter().find(twin).unwrap_or(self)
    }

    /// Whether this is an integer type without a sign.
    pub fn is_unsigned(self) -> bool {
        matches!(self, Self::Uchar | Self::Ushort | Self::Uint | Self::Ulong)
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
