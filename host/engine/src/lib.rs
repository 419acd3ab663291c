//! Builds, runs and judges one plan. It knows nothing of commands or options, and writes no file.
//!
//! ```text
//! Setup → Session::build → Session::run → Observation → Judge → Verdict
//! ```
//!
//! A [`Session`] has the `programs` built in a worker. It has `bind` match the steps with the kernels,
//! and `execute` run them. `judge` looks at each `part` of the results, and for `poison` in them.
//! To `sanitize` is to run them with checks added.
//! A [`Stop`] says why a case ends early, as past one of the device's `limits`.

mod bind;
mod describe;
mod execute;
mod judge;
mod limits;
mod observation;
mod part;
mod poison;
mod programs;
mod sanitize;
mod session;
mod setup;
mod stop;
#[cfg(test)]
mod tests;
mod threads;

pub use bind::{Parameter, Signature, Takes, Type};
pub use judge::{Disagreement, Judge, Pair, SnapshotResult, Snapshots, Unwritten, Verdict};
pub use observation::{Attempt, Keep, Observation, Timed};
pub use part::Part;
pub use programs::{Headers, SourceTypes, scan_headers};
pub use sanitize::Sanitized;
pub use session::Session;
pub use setup::{Observer, Setup};
pub use stop::{Result, Stop};
pub use threads::{STACK_BYTES, spawn};
