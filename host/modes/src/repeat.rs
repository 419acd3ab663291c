//! `--repeat`: runs a case several times, and holds each run against the first.

use kernjob_engine::{Attempt, Judge, Observation, Pair, Result, Session, Stop};
use kernjob_events::{Against, Cause, Failure, FailureKind};
use kernjob_runner::{Demands, Mode, Outcome, Prepared, SnapshotFiles};

use crate::test::{Sanitize, Test, judge};

/// A test with this many runs of each case.
pub struct Repeat(pub usize, pub Sanitize);

impl Mode for Repeat {
    fn demands(&self) -> Demands {
        Test(self.1).demands()
    }

    fn looks_for(&self, kind: FailureKind) -> bool {
        kind == FailureKind::Nondeterministic || Test(self.1).looks_for(kind)
    }

    fn run(&self, case: &Prepared<'_>, outcome: &mut Outcome) -> Result<()> {
        judge(case, self.1, outcome, |session, first, verdict| {
            if verdict.failures.is_empty() {
                verdict.failures.extend(self.first_difference(case, session, first)?);
            }
            Ok(())
        })?;
        case.propose_snapshots(&mut outcome.verdict)
    }
}

impl Repeat {
    fn first_difference(
        &self,
        case: &Prepared<'_>,
        session: &mut Session<'_, '_>,
        first: &Observation,
    ) -> Result<Option<Failure>> {
        let mut first_passes = None;
        for run in 2..=self.0 {
            let difference = match session.run(Attempt::default()) {
                Ok(again) => difference(case, first, again, &mut first_passes)?,
                Err(Stop::Failed(failure)) => Some(*failure),
                Err(stop) => return Err(stop),
            };
            if let Some(failure) = difference {
                return Ok(Some(Failure { repeat: Some((run, self.0)), ..failure }));
            }
        }
        Ok(None)
    }
}

fn difference(
    case: &Prepared<'_>,
    first: &Observation,
    mut again: Observation,
    first_passes: &mut Option<bool>,
) -> Result<Option<Failure>> {
    if let Some(violation) = again.violations.pop() {
        return Ok(Some(violation));
    }
    let (plan, snapshots) = (&case.plan, &SnapshotFiles(case));
    let pair = Pair { plan, first, second: &again, against: Against::FirstRun };
    if pair.is_identical() {
        return Ok(None);
    }
    if let Some(disagreement) = pair.disagreement()? {
        return Ok(Some(disagreement.failure));
    }
    // Two results within a tolerance of each other can still fall on either side of a check.
    let failure_of =
        |observation| Judge { plan, host: case.host, observation, snapshots }.last_failure();
    let passes = match *first_passes {
        Some(passes) => passes,
        None => *first_passes.insert(failure_of(first)?.is_none()),
    };
    Ok(match (passes, failure_of(&again)?) {
        (true, failure) => failure,
        (false, None) => Some(Cause::PassesLater.into()),
        (false, Some(_)) => None,
    })
}
