//! What kernjob asks of the operating system.
//!
//! All that is particular to Linux is in [`linux`]; the other crates need only a Unix. `read` opens
//! files that cannot block, `staged` writes files that appear whole, and [`paths`] resolves names.

pub mod linux;
pub mod paths;
mod read;
mod staged;

pub use read::{Stamp, open, read};
pub use staged::{Staged, UNFINISHED, commit_lock, write_file};
