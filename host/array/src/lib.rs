//! Element types, arrays, file formats and the comparison.
//!
//! On the host everything is a dense [`Array`] of one [`Scalar`] type: a vector's lanes are a last
//! axis and a struct is one array for each field. [`Element`] maps them to the device's layout,
//! which `interleave` copies to and from. A [`Region`] is a part of an array, and a [`Number`] one value.
//! [`compare`] judges arrays, and [`format`](mod@format) reads and writes them.

mod array;
pub mod compare;
mod element;
pub mod format;
mod interleave;
mod layout;
mod number;
mod region;
mod scalar;
mod storage;
#[cfg(test)]
mod testing;

pub use array::{Array, ArrayError, Conversion, MAX_RANK, count};
pub use element::{Element, Field, Leaf, Struct};
pub use half::{bf16, f16};
pub use layout::{Layout, LayoutError};
pub use number::{Native, Number};
pub use region::{Region, unravel};
pub use scalar::Scalar;
