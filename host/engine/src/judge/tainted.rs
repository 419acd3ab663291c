//! Finds results that a kernel has computed from poison: they move when the poison does.
//!
//! A reference of the job's own catches those. Another kernel's result, a verifier, a snapshot or a
//! file may take them for right.

use std::collections::HashSet;

use kernjob_events::{Against, Cause, Failure};
use kernjob_job::{Method, Plan};

use super::{Disagreement, Pair};
use crate::observation::Observation;
use crate::stop::Result;

/// Whether some checked or saved buffer is not judged whole by a reference.
pub(crate) fn has_unreferenced_results(plan: &Plan<'_>) -> bool {
    let (referenced, others): (Vec<_>, Vec<_>) = plan.checks.iter().partition(|check| {
        matches!(check.method, Method::Expect(_)) && check.results_read().len() == 1
    });
    let covered: HashSet<_> = (referenced.iter().filter(|check| check.is_of_all()))
        .map(|check| (&check.part.label, check.after.map(|after| &after.value)))
        .collect();
    let checked =
        others.iter().map(|check| (&check.part.name.buffer, check.after.map(|after| &after.value)));
    let saved =
        plan.buffers().filter(|buffer| buffer.save.is_some()).map(|buffer| (&buffer.name, None));
    checked.chain(saved).any(|place| !covered.contains(&place))
}

/// How the results of `again`, under another `poison`, differ from the `first`, if that is the cause.
/// `run` runs the steps with a poison.
pub(crate) fn moved(
    plan: &Plan<'_>,
    [first, again]: [&Observation; 2],
    poison: usize,
    mut run: impl FnMut(usize) -> Result<Observation>,
) -> Result<Option<Failure>> {
    let differ = |first, second: &Observation| {
        Pair { plan, first, second, against: Against::FirstRun }.disagreement()
    };
    let Some(Disagreement { failure, label, .. }) = differ(first, again)? else { return Ok(None) };
    // Results may also differ through the order in which work-items ran.
    if differ(first, &run(0)?)?.is_some() || differ(again, &run(poison)?)?.is_some() {
        return Ok(None);
    }
    let count = failure.evidence().map_or(1, |evidence| evidence.tally.misses);
    Ok(Some(Failure { cause: Cause::FromUnwritten { label, count }, ..failure }))
}
