//! Holds two runs of one case against each other: a repeat, or another device's.

use kernjob_array::compare::{Tally, Tolerance};
use kernjob_job::manifest::Snapshot;
use kernjob_job::{Buffer, Check, Frame, Method, Plan};

use super::{Mismatch, Subject};
use crate::Failure;
use crate::execute::{Moment, Observation};
use crate::stop::Result;

/// Two observations of the case `plan`.
pub(crate) struct Pair<'a> {
    pub plan: &'a Plan<'a>,
    pub first: &'a Observation,
    pub second: &'a Observation,
}

/// Where they differ, with the tolerance that they were held to.
pub(crate) struct Disagreement {
    pub failure: Failure,
    pub label: String,
    pub tolerance: Tolerance,
}

impl Pair<'_> {
    /// The first checked or saved result in which they differ by more than its check allows.
    pub(crate) fn disagreement(&self, across_devices: bool) -> Result<Option<Disagreement>> {
        for check in self.plan.checks.iter().filter(|check| self.is_compared(check, across_devices))
        {
            // The check of its count tells if only one of them is empty.
            let is_emptied = |run: &Observation| {
                check.is_emptied(&Frame::running(&self.plan.names, &[], run.moment(check)))
            };
            if is_emptied(self.first) || is_emptied(self.second) {
                continue;
            }
            let [first, second] = [self.first, self.second].map(|observation| {
                observation.subjects(
                    check,
                    &check.target(&Frame::running(
                        &self.plan.names,
                        &[],
                        observation.moment(check),
                    ))?,
                    self.plan,
                )
            });
            let place = self.plan.names.case.job.files.excerpt(check.span);
            if let Some(found) = differ(&first?, &second?, check.tolerance)? {
                return Ok(Some(Disagreement { failure: found.failure.at(place, ""), ..found }));
            }
        }
        let only_saved = self
            .plan
            .buffers()
            .filter(|buffer| buffer.save.is_some() && self.checks_of(buffer).next().is_none());
        self.first_among(only_saved, Tolerance::default())
    }

    /// The same for runs that were stopped part-way. A buffer with no check is held to `fallback`.
    pub(crate) fn disagreement_midway(&self, fallback: Tolerance) -> Result<Option<Disagreement>> {
        self.first_among(self.plan.buffers(), fallback)
    }

    /// Whether every result has the same bits in both.
    pub(crate) fn is_identical(&self) -> bool {
        let same = |a: &Moment, b: &Moment| {
            a.0.iter().all(|(buffer, seen)| {
                b.0.get(buffer).is_some_and(|other| {
                    seen.leaves.iter().zip(&other.leaves).all(|(a, b)| a.bytes() == b.bytes())
                })
            })
        };
        self.first.moments.iter().all(|(after, moment)| {
            self.second.moments.get(after).is_some_and(|other| same(moment, other))
        })
    }

    fn checks_of(&self, buffer: &Buffer) -> impl Iterator<Item = &Check<'_>> {
        self.plan.checks.iter().filter(move |check| check.part.name.buffer == buffer.name)
    }

    /// A verifier with no tolerance of its own leaves it to another check of the same result.
    fn is_compared(&self, check: &Check<'_>, across_devices: bool) -> bool {
        let says_how_close = |check: &Check<'_>| {
            !matches!(check.method, Method::Verify(_)) || check.tolerance != Tolerance::default()
        };
        let after = |check: &Check<'_>| check.after.map(|after| after.value.clone());
        let is_covered = || {
            self.plan.checks.iter().any(|other| {
                says_how_close(other)
                    && other.part.name.buffer == check.part.name.buffer
                    && after(other) == after(check)
            })
        };
        let may_differ =
            across_devices && matches!(check.method, Method::Snapshot(Snapshot::PerDevice));
        !may_differ && (says_how_close(check) || !is_covered())
    }

    fn first_among<'b>(
        &self,
        buffers: impl Iterator<Item = &'b Buffer>,
        fallback: Tolerance,
    ) -> Result<Option<Disagreement>> {
        for buffer in buffers {
            let [first, second] =
                [self.first, self.second].map(|observation| observation.whole(buffer));
            let own = self
                .checks_of(buffer)
                .map(|check| check.tolerance)
                .find(|tolerance| *tolerance != Tolerance::default());
            if let Some(found) = differ(&first, &second, own.unwrap_or(fallback))? {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }
}

fn differ(
    first: &[Subject],
    second: &[Subject],
    tolerance: Tolerance,
) -> Result<Option<Disagreement>> {
    for (first, second) in first.iter().zip(second) {
        let label = first.label.clone();
        if first.region != second.region {
            let message = format!(
                "the checked part of `{label}` is {:?}, not {:?}",
                second.region.ranges(),
                first.region.ranges()
            );
            return Ok(Some(Disagreement {
                failure: Failure::new(crate::FailureKind::Mismatch, message),
                label,
                tolerance,
            }));
        }
        let (expected, actual) = (first.selected()?, second.selected()?);
        let tally = Tally::of_arrays(&actual, &expected, &tolerance);
        if !tally.passes(&tolerance) {
            let failure = Mismatch {
                subject: second,
                actual: &actual,
                expected: &expected,
                tolerance: &tolerance,
                other: "before",
            }
            .failure(tally);
            return Ok(Some(Disagreement { failure, label, tolerance }));
        }
    }
    Ok(None)
}
