//! Finds results that a kernel has computed from poison.
//!
//! A reference of the job's own catches those. Another kernel's result, a verifier, a snapshot or a
//! file may take them for right. Poison leaves marks, NaNs or itself, which another poison removes.

use std::collections::{HashMap, HashSet};

use kernjob_events::{Cause, Failure};
use kernjob_expr::Span;
use kernjob_job::{Frame, Method, Plan};

use crate::observation::Observation;
use crate::poison::{poison, poisoned};

/// The marks in each leaf of such a check, and of each saved buffer. Their count does not depend on
/// the order in which work-items ran.
pub(crate) struct PoisonMarks(Vec<Count>);

struct Count {
    label: String,
    span: Span,
    marks: usize,
    /// Whether its values are so few that some equal the poison by chance.
    is_narrow: bool,
}

impl PoisonMarks {
    pub(crate) fn of(plan: &Plan<'_>, observation: &Observation) -> Self {
        let mut seen = observation.moments.values().flat_map(|moment| moment.0.values());
        if !seen.any(|seen| seen.may_hold_poison) {
            return Self(Vec::new());
        }
        let (referenced, others): (Vec<_>, Vec<_>) = plan.checks.iter().partition(|check| {
            matches!(check.method, Method::Expect(_)) && check.results_read().len() == 1
        });
        // A buffer that a reference judges whole needs no second look.
        let covered: HashSet<_> = (referenced.iter().filter(|check| check.is_of_all()))
            .map(|check| (check.part.label.as_str(), check.after.map(|after| &after.value)))
            .collect();
        let checked = others.into_iter().filter_map(|check| {
            let buffer = plan.names.buffer_named(&check.part.name.buffer, check.span).ok()?;
            let frame = Frame::running(&plan.names, &[], observation.moment(check));
            let parts = observation.parts(check, &check.target(&frame).ok()?, plan).ok()?;
            let place = (buffer.name.as_str(), check.after.map(|after| &after.value));
            (!covered.contains(&place)).then_some((buffer, check.span, parts))
        });
        let saved = plan
            .buffers()
            .filter(|buffer| buffer.save.is_some() && !covered.contains(&(&buffer.name, None)));
        let watched =
            checked.chain(saved.map(|buffer| (buffer, buffer.span, observation.whole(buffer))));
        let counts = watched.flat_map(|(buffer, span, parts)| {
            parts.into_iter().map(move |part| {
                let bits = poisoned(&part.array, &part.region, poison(&buffer.element, 0), true);
                let (scalar, marks) =
                    (part.array.scalar(), bits.iter().map(|word| word.count_ones() as usize).sum());
                Count {
                    label: part.label,
                    span,
                    marks,
                    is_narrow: !scalar.is_float() && scalar.size() < 4,
                }
            })
        });
        Self(counts.collect())
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.iter().all(|count| count.marks == 0)
    }

    /// The failure for the first leaf that has fewer marks `again`, under another poison.
    pub(crate) fn failure(&self, again: &Self, plan: &Plan<'_>) -> Option<Failure> {
        let again: HashMap<_, _> =
            again.0.iter().map(|count| ((&count.label, count.span), count.marks)).collect();
        self.0.iter().find_map(|Count { label, span, marks, is_narrow }| {
            let left = *again.get(&(label, *span))?;
            let by_chance = if *is_narrow { left.max(2) } else { 0 };
            let gone = marks.checked_sub(left).filter(|&gone| gone > by_chance)?;
            let cause = Cause::FromUnwritten { label: label.clone(), count: gone };
            Some(cause.at(plan.names.case.job.files.excerpt(*span), ""))
        })
    }
}
