//! Takes the cases of a suite through a [`Mode`], which says what is done with each.
//!
//! A [`Runner`] hands the cases of a [`Suite`] to threads, by a `schedule` and within a `memory` limit.
//! In a `trial`, a case gets its `placement` on devices and its [`tuned`] values. The mode then takes it
//! [`Prepared`], and the `conclusion` is an event. `snapshots` and `evidence` are the files of a verdict.

mod conclusion;
mod context;
mod evidence;
mod memory;
mod mode;
mod needs;
mod options;
mod packed;
mod placement;
mod plugins;
mod prepared;
mod runner;
mod schedule;
pub mod scratch;
mod snapshots;
mod store;
mod suite;
mod timeline;
mod trial;
pub mod tuned;

pub use context::Context;
pub use mode::{Demands, Mode, Outcome};
pub use needs::Needs;
pub use options::{Options, Rerun, Selection, Shard};
pub use plugins::Plugins;
pub use prepared::Prepared;
pub use runner::Runner;
pub use snapshots::SnapshotFiles;
pub use store::Store;
pub use suite::{Selected, Suite};
