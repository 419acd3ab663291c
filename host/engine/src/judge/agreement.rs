//! Holds two runs of one case against each other: a repeat, or another device's.

use kernjob_array::compare::{Tolerance, Tolerances};
use kernjob_events::{Against, Cause, Failure};
use kernjob_job::manifest::Snapshot;
use kernjob_job::{Buffer, Check, Frame, Method, Plan};

use crate::observation::{Moment, Observation};
use crate::part::Part;
use crate::stop::Result;

/// Two observations of the case `plan`.
pub struct Pair<'a> {
    /// The case.
    pub plan: &'a Plan<'a>,
    /// What the second is held against.
    pub first: &'a Observation,
    /// What is at fault if they differ.
    pub second: &'a Observation,
    /// What the first is.
    pub against: Against,
}

/// Where they differ, with the tolerance that they were held to.
pub struct Disagreement {
    /// How they differ.
    pub failure: Failure,
    /// The buffer or field.
    pub label: String,
    /// The tolerance; of a formula, the widest.
    pub tolerance: Tolerance,
}

impl Pair<'_> {
    /// The first checked or saved result in which they differ by more than its check allows.
    pub fn disagreement(&self) -> Result<Option<Disagreement>> {
        for check in self.plan.checks.iter().filter(|check| self.is_compared(check)) {
            // The check of its count tells if only one of them is empty.
            let is_emptied = |run: &Observation| {
                check.is_emptied(&Frame::running(&self.plan.names, &[], run.moment(check)))
            };
            if is_emptied(self.first) || is_emptied(self.second) {
                continue;
            }
            let [first, second] = [self.first, self.second].map(|observation| {
                observation.parts(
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
            if let Some(found) =
                self.differ(&first?, &second?, |part| part.tolerances(check, self.plan))?
            {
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
    pub fn disagreement_midway(&self, fallback: Tolerance) -> Result<Option<Disagreement>> {
        self.first_among(self.plan.buffers(), fallback)
    }

    /// Whether every result has the same bits in both.
    pub fn is_identical(&self) -> bool {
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
    fn is_compared(&self, check: &Check<'_>) -> bool {
        let says_how_close = |check: &Check<'_>| {
            !matches!(check.method, Method::Verify(_)) || check.tolerance.is_given()
        };
        let after = |check: &Check<'_>| check.after.map(|after| after.value.clone());
        let is_covered = || {
            self.plan.checks.iter().any(|other| {
                says_how_close(other)
                    && other.part.name.buffer == check.part.name.buffer
                    && after(other) == after(check)
            })
        };
        let may_differ = matches!(self.against, Against::Device { .. })
            && matches!(check.method, Method::Snapshot(Snapshot::PerDevice));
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
            let own = self.checks_of(buffer).find(|check| check.tolerance.is_given());
            // A formula may fit only its check's slice or field.
            let tolerances = |part: &Part| {
                let own = own.and_then(|check| part.tolerances(check, self.plan).ok());
                Ok(own.unwrap_or_else(|| fallback.into()))
            };
            if let Some(found) = self.differ(&first, &second, tolerances)? {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }

    fn differ(
        &self,
        first: &[Part],
        second: &[Part],
        tolerances: impl Fn(&Part) -> Result<Tolerances>,
    ) -> Result<Option<Disagreement>> {
        for (first, second) in first.iter().zip(second) {
            let tolerances = tolerances(second)?;
            let tolerance = tolerances.widest();
            let (label, against) = (first.label.clone(), self.against.clone());
            let cause = if first.region == second.region {
                let evidence = second.compare(&second.selected()?, &first.selected()?, tolerances);
                evidence.map(|evidence| Cause::Differs(against, evidence))
            } else {
                let [now, before] =
                    [second, first].map(|part| format!("{:?}", part.region.ranges()));
                Some(Cause::OtherPart { against, label: label.clone(), now, before })
            };
            if let Some(cause) = cause {
                return Ok(Some(Disagreement { failure: cause.into(), label, tolerance }));
            }
        }
        Ok(None)
    }
}
