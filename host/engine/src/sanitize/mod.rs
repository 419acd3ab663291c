//! Runs a case's steps with every access checked, as often as it takes to be sure.

mod sightings;

use std::time::Duration;

use kernjob_array::compare::{Tally, Tolerance};
use kernjob_events::{Against, Failure, FailureKind};

pub(crate) use sightings::{Launch, Sightings};

use crate::judge::{Judge, Pair, moved};
use crate::observation::{Attempt, Observation};
use crate::poison::POISONS;
use crate::session::Session;
use crate::stop::{Result, Stop};

/// What the checked runs of a case have shown.
#[derive(Default)]
pub struct Sanitized {
    /// The findings that the job does not allow.
    pub failures: Vec<Failure>,
    /// Why some accesses were not checked.
    pub not_checked: Option<String>,
    /// Whether that is because a checked run took too long.
    pub has_timed_out: bool,
    /// Whether the kernels as written could crash or hang the device.
    pub is_unsafe: bool,
    /// The results, if the kernels as written must give the same.
    results: Option<Observation>,
}

impl Session<'_, '_> {
    /// Each checked run may take `timeout`. Only a machine that cannot check at all is an error.
    pub fn sanitize(&mut self, timeout: Duration) -> Result<Sanitized> {
        let (mut sightings, mut output, mut sanitized) =
            (Sightings::default(), Vec::new(), Sanitized::default());
        let ran = self.execute(Attempt::default(), Some(&sightings), timeout, &mut output);
        let ran = ran.and_then(|first| {
            self.follow_other_bytes(&mut sightings, timeout)?;
            sightings.unset_matters = self.depends_on_unset(&first, &sightings, timeout)?;
            Ok(first)
        });
        match ran {
            Ok(first) => sanitized.results = sightings.is_harmless().then_some(first),
            Err(stop @ Stop::Unavailable(_)) if sightings.lacks_clang.get() => return Err(stop),
            Err(stop) => {
                sanitized.has_timed_out = matches!(&stop, Stop::Failed(failure) if failure.kind() == FailureKind::Timeout);
                sightings.miss(format!("in the checked run, {}", stop.summary()));
            }
        }
        sanitized.is_unsafe = sightings.is_unsafe();
        (sanitized.failures, sanitized.not_checked) = sightings.conclude();
        if sanitized.is_unsafe {
            self.setup.host.log.append(&output);
        }
        Ok(sanitized)
    }

    fn run_checked(
        &mut self,
        poison: usize,
        sightings: &Sightings,
        timeout: Duration,
    ) -> Result<Observation> {
        self.execute(
            Attempt { poison, ..Attempt::default() },
            Some(sightings),
            timeout,
            &mut Vec::new(),
        )
    }

    /// A run follows one byte of each cell of shadow, which is not enough where accesses are narrower.
    fn follow_other_bytes(&mut self, sightings: &mut Sightings, timeout: Duration) -> Result<()> {
        let Some((narrowest, cell)) = sightings.phases.get() else { return Ok(()) };
        (narrowest..cell).step_by(narrowest as usize).try_for_each(|phase| {
            let other = Sightings { phase, watches_bytes: true, ..Sightings::default() };
            self.run_checked(0, &other, timeout).map(|_| sightings.add_all(other))
        })
    }

    /// Whether what was read of the poison changes a result, or an address.
    fn depends_on_unset(
        &mut self,
        first: &Observation,
        sightings: &Sightings,
        timeout: Duration,
    ) -> Result<bool> {
        let plan = &self.setup.plan;
        for poison in 1..POISONS {
            if !sightings.has_unset() {
                break;
            }
            let other = Sightings {
                watches_bytes: sightings.phases.get().is_some(),
                ..Sightings::default()
            };
            let again = self.run_checked(poison, &other, timeout)?;
            // A value may equal one poison by chance.
            sightings.keep_unset_of(&other);
            let run = |poison| self.run_checked(poison, &Sightings::default(), timeout);
            // Where an access was refused, that may be why memory is unset.
            let matters = match sightings.is_unsafe() {
                _ if !sightings.has_unset() => false,
                true => !sightings.strays_like(&other),
                false => moved(plan, [first, &again], poison, run)?.is_some(),
            };
            if matters {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

impl Sanitized {
    /// Notes it if the checked program is another than the one whose results the `judge` has passed.
    /// Rounding may differ, and so may the order of work-items.
    pub fn hold_against(&mut self, judge: &Judge<'_>) -> Result<()> {
        let Some(checked) = &self.results.take() else { return Ok(()) };
        let pair = Pair {
            plan: judge.plan,
            first: judge.observation,
            second: checked,
            against: Against::FirstRun,
        };
        if pair.is_identical() {
            return Ok(());
        }
        let Some(difference) = pair.disagreement()? else { return Ok(()) };
        let is_close = difference.failure.evidence().is_some_and(|evidence| {
            let loosely = Tolerance {
                rel: 1e-3,
                outliers: evidence.actual.len() / 10,
                bits: false,
                ..difference.tolerance
            };
            Tally::of_arrays(&evidence.actual, &evidence.expected, &loosely).passes(&loosely)
        });
        if !is_close && (Judge { observation: checked, ..*judge }).last_failure()?.is_some() {
            self.not_checked = Some(format!(
                "with the checks added, the kernels give another `{}`",
                difference.label
            ));
        }
        Ok(())
    }
}
