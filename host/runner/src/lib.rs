//! Schedules cases on devices, runs them and judges the results.
//!
//! A [`Suite`] hands its cases to threads. Each case is planned, has its `programs` built in a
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
mod programs;
mod schedule;
mod stop;
mod suite;

pub use bind::{Parameter, Signature, Takes, Type};
pub use devices::{Device, Devices, Discovery};
pub use event::{CaseId, CaseReport, Event, Failure, Figure, Stage, Status};
pub use explain::{ExplainedStep, Explanation};
pub use kernjob_job::manifest::FailureKind;
pub use options::{Goal, Options};
pub use outputs::write_file;
pub use suite::{STACK_BYTES, Suite};
