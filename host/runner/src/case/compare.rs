//! `--compare`: one case on several devices, with their results held against the first's.

use std::cell::OnceCell;

use kernjob_job::Case;

use super::{Context, Prepared, Timeline, Trial};
use crate::execute::{Attempt, Keep, Observation};
use crate::judge::{Disagreement, Pair};
use crate::stop::Result;
use crate::{CaseId, Device, Failure};

/// Up to here every step is tried. Beyond, the search takes it that a difference stays.
const STEPS_ONE_BY_ONE: usize = 16;

pub(super) fn run(context: &Context<'_>, id: &CaseId, case: &Case<'_>, targets: &[Vec<&Device>]) {
    let timeline =
        |position| Timeline::new(CaseId { index: id.index + position, ..id.clone() }, context);
    let (hosts, timelines): (Vec<_>, Vec<_>) =
        (0..targets.len()).map(|position| (context.host(), timeline(position))).unzip();
    let tuned: Vec<_> = targets.iter().map(|_| OnceCell::new()).collect();
    let trial = |position: usize| {
        Trial::new(context, case, &tuned[position], &hosts[position], &timelines[position])
    };
    let mut trials: Vec<_> = (0..targets.len()).map(trial).collect();
    let mut outcomes = Vec::new();
    for (trial, candidates) in trials.iter_mut().zip(targets) {
        outcomes.push(trial.run(candidates));
        trial.prepared.iter().for_each(Prepared::tidy);
    }
    // The reference is a device that passes its checks, where there is one.
    let has_results = |position: &usize| trials[*position].observation.is_some();
    let reference = (0..trials.len())
        .filter(has_results)
        .min_by_key(|&position| !trials[position].findings.failures.is_empty());
    for position in (0..trials.len()).filter(|&position| Some(position) != reference) {
        match reference.map_or(Ok(None), |reference| against(&trials[reference], &trials[position]))
        {
            Ok(failure) => trials[position].findings.failures.extend(failure),
            Err(stop) => outcomes[position] = Err(stop),
        }
    }
    trials.into_iter().zip(outcomes).for_each(|(trial, outcome)| trial.conclude(outcome));
}

fn against(reference: &Trial<'_>, other: &Trial<'_>) -> Result<Option<Failure>> {
    let (Some((theirs, first)), Some((ours, second))) = (reference.results(), other.results())
    else {
        return Ok(None);
    };
    let same_buffers = theirs
        .plan
        .buffers()
        .zip(ours.plan.buffers())
        .all(|(a, b)| (&a.element, &a.shape) == (&b.element, &b.shape));
    if !same_buffers {
        let message =
            format!("{} is not compared: its buffers depend on the device", ours.timeline.id);
        (ours.context.emit)(crate::Event::Warning(kernjob_job::Problem::new(message)));
        return Ok(None);
    }
    let Some(found) = (Pair { plan: &ours.plan, first, second }).disagreement(true)? else {
        return Ok(None);
    };
    let parting = parting_step(theirs, ours, first.steps.min(second.steps), &found);
    let mut failure = found.failure;
    let there = theirs.devices[0].name();
    failure.message = format!(
        "`{}` differs between {} and {there}: {}",
        found.label,
        ours.devices[0].name(),
        failure.message.replace(" from before", "")
    );
    failure.details.iter_mut().for_each(|line| *line = line.replace(", before ", ", there "));
    // The verdict stands even if the search for the step goes wrong.
    if let Ok(Some(Parting { number, step: (span, variables), label })) = parting {
        let round =
            if variables.is_empty() { String::new() } else { format!(", with {variables}") };
        let place = ours.plan.names.case.job.files.excerpt(span);
        failure.details.push(format!(
            "they part at step {number} of the run, {}{round}, in `{label}`",
            &place.text[place.range.clone()]
        ));
        failure = failure.at(place, "the first step after which they differ");
    }
    Ok(Some(failure.help("if this much is rounding, give the check a `tolerance`")))
}

impl<'a> Trial<'a> {
    fn results(&self) -> Option<(&Prepared<'a>, &Observation)> {
        self.prepared.as_ref().zip(self.observation.as_ref())
    }
}

struct Parting {
    number: usize,
    step: (kernjob_expr::Span, String),
    /// The buffer that differs first.
    label: String,
}

/// Runs both again, stopping ever closer to the first step after which any buffer differs.
fn parting_step(
    theirs: &Prepared<'_>,
    ours: &Prepared<'_>,
    steps: usize,
    found: &Disagreement,
) -> Result<Option<Parting>> {
    let differs_after = |number| -> Result<Option<Parting>> {
        let (first, second) = (stopped(theirs, number)?, stopped(ours, number)?);
        let disagreement = Pair { plan: &ours.plan, first: &first, second: &second }
            .disagreement_midway(found.tolerance)?;
        Ok(disagreement.zip(second.last_step).map(|(disagreement, step)| Parting {
            number,
            step,
            label: disagreement.label,
        }))
    };
    let (mut agreeing, mut parting) = (0, None::<Parting>);
    loop {
        let next = match &parting {
            None if agreeing == steps => return Ok(None),
            None if agreeing < STEPS_ONE_BY_ONE => agreeing + 1,
            None => steps.min(2 * agreeing),
            Some(found) if found.number == agreeing + 1 => return Ok(parting),
            Some(found) => agreeing.midpoint(found.number),
        };
        match differs_after(next)? {
            None => agreeing = next,
            found => parting = found,
        }
    }
}

fn stopped(prepared: &Prepared<'_>, steps: usize) -> Result<Observation> {
    let observation = prepared.rig().and_then(|mut rig| {
        rig.lock(false)?;
        rig.is_logged = false;
        rig.observe(Attempt { keep: Keep::AllAfter(steps), ..Attempt::default() })
    });
    prepared.tidy();
    observation
}
