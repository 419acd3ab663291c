//! `--compare`: one case on several devices, with their results held against the first's.

use kernjob_engine::{Attempt, Disagreement, Keep, Observation, Pair, Result, Session};
use kernjob_events::{Against, Cause, Event, Failure, FailureKind, Parting};
use kernjob_job::{Excerpt, Problem};
use kernjob_runner::{Demands, Mode, Outcome, Prepared};

/// Up to here every step is tried. Beyond, the search takes it that a difference stays.
const STEPS_ONE_BY_ONE: usize = 16;

/// Another mode, on each of the selected devices.
pub struct Compare(pub Box<dyn Mode>);

impl Mode for Compare {
    fn demands(&self) -> Demands {
        Demands { devices_together: true, ..self.0.demands() }
    }

    fn looks_for(&self, kind: FailureKind) -> bool {
        self.0.looks_for(kind)
    }

    fn run(&self, case: &Prepared<'_>, outcome: &mut Outcome) -> Result<()> {
        self.0.run(case, outcome)
    }

    fn compare(&self, runs: &mut [(&Prepared<'_>, &mut Outcome)]) {
        // The reference is a device that passes its checks, where there is one.
        runs.sort_by_key(|(_, run)| (run.observation.is_none(), !run.verdict.failures.is_empty()));
        let [(theirs, reference), others @ ..] = runs else { return };
        for (ours, run) in others {
            let Some((first, second)) =
                reference.observation.as_ref().zip(run.observation.as_ref())
            else {
                continue;
            };
            match difference([theirs, ours], [first, second]) {
                Ok(failure) => run.verdict.failures.extend(failure),
                Err(stop) => run.stop = Some(stop),
            }
        }
    }
}

fn difference(
    [theirs, ours]: [&Prepared<'_>; 2],
    [first, second]: [&Observation; 2],
) -> Result<Option<Failure>> {
    let mut buffers = theirs.plan.buffers().zip(ours.plan.buffers());
    if buffers.any(|(a, b)| (&a.element, &a.shape) != (&b.element, &b.shape)) {
        let message = format!("{} is not compared: its buffers depend on the device", ours.id);
        (ours.context.emit)(Event::Warning(Problem::new(message)));
        return Ok(None);
    }
    let against =
        Against::Device { names: [ours, theirs].map(|case| case.devices[0].name()), parting: None };
    let Some(found) = Pair { plan: &ours.plan, first, second, against }.disagreement()? else {
        return Ok(None);
    };
    let search = parting_step(theirs, ours, first.steps.min(second.steps), &found);
    let mut failure = found.failure;
    // The verdict stands even if the search for the step goes wrong.
    if let Ok(Some((step, place))) = search
        && let Cause::Differs(against, _) | Cause::OtherPart { against, .. } = &mut failure.cause
        && let Against::Device { parting, .. } = against
    {
        *parting = Some(step);
        failure = failure.at(place, "the first step after which they differ");
    }
    Ok(Some(failure))
}

/// Runs both again, stopping ever closer to the first step after which any buffer differs.
fn parting_step(
    theirs: &Prepared<'_>,
    ours: &Prepared<'_>,
    steps: usize,
    found: &Disagreement,
) -> Result<Option<(Parting, Excerpt)>> {
    let differs_after = |number| -> Result<_> {
        let (first, second) = (&stopped(theirs, number)?, &stopped(ours, number)?);
        let pair = Pair { plan: &ours.plan, first, second, against: Against::FirstRun };
        let disagreement = pair.disagreement_midway(found.tolerance)?;
        Ok(disagreement.zip(second.last_step.clone()).map(
            |(Disagreement { label, .. }, (span, round))| {
                let place = ours.plan.names.case.job.files.excerpt(span);
                (
                    Parting {
                        number,
                        step: place.text[place.range.clone()].to_owned(),
                        round,
                        label,
                    },
                    place,
                )
            },
        ))
    };
    let (mut agreeing, mut parting) = (0, None::<(Parting, _)>);
    loop {
        let next = match &parting {
            None if agreeing == steps => return Ok(None),
            None if agreeing < STEPS_ONE_BY_ONE => agreeing + 1,
            None => steps.min(2 * agreeing),
            Some((found, _)) if found.number == agreeing + 1 => return Ok(parting),
            Some((found, _)) => agreeing.midpoint(found.number),
        };
        match differs_after(next)? {
            None => agreeing = next,
            found => parting = found,
        }
    }
}

fn stopped(case: &Prepared<'_>, steps: usize) -> Result<Observation> {
    let observation = Session::build(case).and_then(|mut session| {
        session.lock(false, case.context.options.lock_timeout)?;
        session.is_logged = false;
        session.run(Attempt { keep: Keep::AllAfter(steps), ..Attempt::default() })
    });
    case.release_workers();
    observation
}
