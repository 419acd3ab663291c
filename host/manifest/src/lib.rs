//! Reads job files into typed keys.
//!
//! [`Files`] holds the text, and `node` parses it into a tree with places. `extends` loads the files
//! beneath a job, which `merge` joins. [`read`] turns the tree into the `keys` of a [`Manifest`].
//! Each step collects its mistakes as [`Problems`].

mod extends;
mod files;
mod keys;
mod merge;
mod node;
mod problems;
pub mod read;

pub use extends::{MAX_NESTING, parse};
pub use files::{Files, read_text};
pub use keys::*;
pub use merge::merge;
pub use node::{Data, Node, Table};
pub use problems::{Excerpt, Problem, Problems};
pub use read::{At, Named, OneOrMany, Read};
