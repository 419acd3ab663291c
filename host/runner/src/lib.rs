//! Schedules cases on devices, runs them and judges the results.
//!
//! A [`Runner`] hands the cases of a [`Suite`] to threads. Each case is planned, has its `programs` built in a
//! worker from `devices`, its launches bound by `bind`, its steps walked by `execute` and its
//! results judged by `judge`. All that happens leaves as an [`Event`].

mod bind;
mod budget;
mod case;
mod devices;
mod event;
mod execute;
mod explain;
mod judge;
mod options;
mod outputs;
mod packed;
mod programs;
mod runner;
mod schedule;
mod stop;
mod suite;
mod timing;

pub use bind::{Parameter, Signature, Takes, Type};
pub use devices::{Device, Devices, Discovery};
pub use event::{
    CaseId, CaseReport, Event, Evidence, Failure, Figure, Interval, Stage, Status, Track,
};
pub use explain::{ExplainedStep, Explanation};
pub use kernjob_job::manifest::FailureKind;
pub use options::{Goal, Options, Shard};
pub use outputs::{Needs, Replay, write_file};
pub use runner::{Emit, Runner, STACK_BYTES};
pub use suite::Suite;
pub use timing::{
    Against, Bench, Budget, Candidate, CandidateStatus, Estimate, Reference, StepTiming, Strategy,
    Tune, Tuning,
};
