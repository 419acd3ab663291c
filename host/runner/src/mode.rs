//! What a command does with each case.

use std::path::PathBuf;

use kernjob_devices::Device;
use kernjob_engine::{Observation, Result, Stop, Verdict};
use kernjob_events::{CaseReport, Emit, FailureKind, StepTiming, Tuning};
use kernjob_job::Case;

use crate::prepared::Prepared;

/// What a mode asks of the runner.
#[derive(Clone, Copy, Debug, Default)]
pub struct Demands {
    /// Cases are only searched for mistakes, and pass without a device.
    pub no_device: bool,
    /// A case with steps must have a check.
    pub checks: bool,
    /// Cases are judged as they stand, so one that `[[xfail]]` expects to fail must do so.
    pub verdict: bool,
    /// Only one case runs at a time, as its kernels are timed.
    pub quiet_machine: bool,
    /// A case runs on all the selected devices, and then [`Mode::compare`] sees them together.
    pub devices_together: bool,
}

/// What a mode has found out about a case.
#[derive(Default)]
pub struct Outcome {
    /// Its failures, warnings and figures.
    pub verdict: Verdict,
    /// What its checks were judged on.
    pub observation: Option<Observation>,
    /// A few words to go with a pass.
    pub note: Option<String>,
    /// Whether it ran steps with no check on their results.
    pub is_unchecked: bool,
    /// Why the sanitizer could not check its accesses.
    pub not_checked: Option<String>,
    /// The times of its steps.
    pub timings: Vec<StepTiming>,
    /// The result of a search.
    pub tuning: Option<Tuning>,
    /// The files that were saved.
    pub saved: Vec<PathBuf>,
    /// Why it went no further.
    pub stop: Option<Stop>,
}

/// What is done with each case of a run. Cases come from several threads.
pub trait Mode: Sync {
    /// What it asks of the runner.
    fn demands(&self) -> Demands {
        Demands::default()
    }

    /// Whether it can find a failure of `kind`. If not, `[[xfail]]` does not expect one.
    fn looks_for(&self, kind: FailureKind) -> bool {
        !matches!(
            kind,
            FailureKind::Sanitizer | FailureKind::Nondeterministic | FailureKind::Slower
        )
    }

    /// Reorders the devices that the case at `position` in the suite may take, best first.
    fn prefer(&self, _position: usize, _devices: &mut [&Device]) {}

    /// The case at `position` with other values, where the mode has some.
    fn adapt<'a>(&self, _position: usize, case: Case<'a>) -> Result<Case<'a>> {
        Ok(case)
    }

    /// Does the work. What is in `outcome` still counts if it ends early.
    fn run(&self, case: &Prepared<'_>, outcome: &mut Outcome) -> Result<()>;

    /// Holds the runs of one case on several devices against each other.
    fn compare(&self, _runs: &mut [(&Prepared<'_>, &mut Outcome)]) {}

    /// Learns how a case has ended.
    fn conclude(&self, _report: &CaseReport) {}

    /// Ends the run, after the last case.
    fn finish(&self, _emit: Emit<'_>) {}
}
