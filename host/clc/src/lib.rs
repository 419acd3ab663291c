//! Reads OpenCL C, through Clang.
//!
//! [`Clang::parse`] preprocesses a [`Source`] as a device's [`Dialect`] would, and gives a [`Unit`]: the
//! text with no macro left in it, its `tree` of [`Node`]s, and the `lines` that it came from.

mod clang;
mod declared;
mod dialect;
mod lines;
mod tree;
mod types;

pub use clang::{Clang, Error, Source, Unit};
pub use declared::{Declared, Types};
pub use dialect::{Dialect, Macro, tested_macros};
pub use lines::Lines;
pub use tree::{Declaration, Kind, Node};
pub use types::{Space, Type};
