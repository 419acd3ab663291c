//! What happens in a run, as data. Every report is made from this, and from nothing else.
//!
//! An [`Event`] tells each step of a run, and a [`CaseReport`] the end of a case. A [`Failure`] has a
//! typed [`Cause`], which `wording` turns into text last of all. `times` is what timing finds.

mod event;
mod failure;
pub mod finding;
pub mod statistics;
mod times;
mod wording;

pub use event::*;
pub use failure::*;
pub use kernjob_job::manifest::{FailureKind, FindingClass};
pub use times::*;
