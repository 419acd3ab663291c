//! `bench`: samples a case until its times are known well enough.

mod baseline;
mod checkout;
mod timer;

use std::path::PathBuf;
use std::time::Duration;

use kernjob_engine::Result;
use kernjob_events::{Cause, Failure, FailureKind, Reference, Stage, StepTiming};
use kernjob_job::Problem;
use kernjob_runner::{Demands, Mode, Outcome, Prepared};

use crate::samples::Samples;
use crate::test::{Sanitize, Test};
use baseline::Baseline;
use timer::{Timer, uncompared};

/// How `bench` samples, and what it holds the times against.
#[derive(Clone, Debug, PartialEq)]
pub struct Bench {
    /// What to compare with, if anything.
    pub against: Option<Rival>,
    /// The baseline to save the times in.
    pub save: Option<String>,
    /// The slowdown, as a fraction, from which a case fails.
    pub threshold: f64,
    /// How long one case is sampled if its intervals stay wide.
    pub max_time: Duration,
}

/// Where earlier times come from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Rival {
    /// The saved baseline of this name.
    Baseline(String),
    /// Another checkout of the jobs, timed in alternation.
    Checkout(PathBuf),
}

impl Mode for Bench {
    fn demands(&self) -> Demands {
        Demands { quiet_machine: true, ..Test(Sanitize::Off).demands() }
    }

    fn looks_for(&self, kind: FailureKind) -> bool {
        kind == FailureKind::Slower && self.against.is_some() || Test(Sanitize::Off).looks_for(kind)
    }

    fn run(&self, case: &Prepared<'_>, outcome: &mut Outcome) -> Result<()> {
        let baseline = match &self.against {
            Some(Rival::Baseline(name)) if !case.plan.steps.is_empty() => {
                Baseline::named(name, case).load(&mut outcome.verdict.warnings)?
            }
            _ => Default::default(),
        };
        Test(Sanitize::Off).run(case, outcome)?;
        let verdict = &mut outcome.verdict;
        if outcome.observation.is_none()
            || !verdict.failures.is_empty()
            || case.plan.expected_failures.iter().any(|(kind, _)| *kind != FailureKind::Slower)
        {
            return Ok(());
        }
        let _memory = case.context.reserve_memory(case.id, case)?;
        let timer = Timer { setup: case, lock_timeout: case.context.options.lock_timeout };
        case.progress.enter(Stage::Timing);
        let measure = |warnings: &mut Vec<Problem>| match &self.against {
            Some(Rival::Checkout(path)) => self.time_against(path, case, &timer, warnings),
            _ => {
                let mut timings = timer.time(self.max_time)?;
                for timing in &mut timings {
                    timing.reference = baseline.get(&timing.step).map(|&seconds| Reference {
                        seconds,
                        samples: vec![],
                        ratio: timing.seconds.over(&seconds),
                    });
                }
                warnings.extend(uncompared(&timings).filter(|_| !baseline.is_empty()));
                Ok(timings)
            }
        };
        let is_slower = |timing: &&StepTiming| {
            timing
                .reference
                .as_ref()
                .is_some_and(|reference| reference.ratio.is_slowdown(self.threshold))
        };
        let mut timings = measure(&mut verdict.warnings)?;
        let suspects: Vec<_> =
            timings.iter().filter(is_slower).map(|timing| timing.step.clone()).collect();
        // A slowdown counts only if a second measurement shows it too.
        if !suspects.is_empty() {
            timings = measure(&mut Vec::new())?;
        }
        verdict.failures.extend(
            timings
                .iter()
                .filter(is_slower)
                .filter(|timing| suspects.contains(&timing.step))
                .map(|timing| self.slower(timing, case)),
        );
        if let Some(name) = self.save.as_ref().filter(|_| verdict.failures.is_empty()) {
            outcome.saved.push(Baseline::named(name, case).save(&timings)?);
        }
        outcome.timings = timings;
        Ok(())
    }
}

impl Bench {
    fn slower(&self, timing: &StepTiming, case: &Prepared<'_>) -> Failure {
        let cause = Cause::Slower {
            step: timing.step.clone(),
            ratio: timing.reference.as_ref().map_or(timing.seconds, |reference| reference.ratio),
            baseline: if let Some(Rival::Baseline(name)) = &self.against {
                Some(name.clone())
            } else {
                None
            },
            threshold: self.threshold,
        };
        match Samples::new(&case.plan).launch_named(&timing.step) {
            Some(launch) => {
                cause.at(case.plan.names.case.job.files.excerpt(launch.kernel.span), "")
            }
            None => cause.into(),
        }
    }
}
