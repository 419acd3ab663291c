//! A job and its files in one archive.

mod layout;
mod open;
mod write;

pub use open::Pack;
pub use write::Packing;
