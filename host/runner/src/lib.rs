//! Schedules cases on devices, runs them and judges the results.
//!
//! A [`Runner`] hands the cases of a [`Suite`] to `threads`, by a `schedule` and within a memory
//! `budget`. Each `case` is planned, has its `programs` built in a worker from `devices`, its launches
//! bound by `bind`, its steps walked by `execute` and its results judged by `judge`; `stop` is why it
//! may end early, as past one of the device's `limits`.
//! By the [`Goal`] it is then shown by `explain`, timed by `timing` or saved by
//! `outputs`. All that happens leaves as an [`Event`].

mod bind;
mod budget;
mod case;
mod devices;
mod event;
mod execute;
mod explain;
mod judge;
mod limits;
mod options;
mod outputs;
mod packed;
mod programs;
mod runner;
mod schedule;
pub mod scratch;
mod stop;
mod suite;
mod threads;
mod times;
mod timing;

pub use bind::{Parameter, Signature, Takes, Type};
pub use devices::{Device, Devices, Discovery};
pub use event::{
    CaseId, CaseReport, Emit, Event, Evidence, Failure, Figure, Interval, Stage, Status, Track,
};
pub use explain::{ExplainedStep, Explanation};
pub use kernjob_job::manifest::FailureKind;
pub use options::{Against, Bench, Budget, Goal, Options, Rerun, Shard, Strategy, Tune};
pub use outputs::{Needs, Replay};
pub use runner::Runner;
pub use suite::Suite;
pub use threads::STACK_BYTES;
pub use times::{Candidate, CandidateStatus, Estimate, Reference, StepTiming, Tuning};
