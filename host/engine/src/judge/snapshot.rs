//! `snapshot`: a comparison with what was accepted.

use std::sync::Arc;

use kernjob_array::Array;
use kernjob_array::compare::Tolerances;
use kernjob_events::{Against, Cause};
use kernjob_job::{Check, Target};
use kernjob_snapshot::Contents;

use super::{Judge, Verdict};
use crate::part::Part;
use crate::stop::Result;

/// Where accepted snapshots come from.
pub trait Snapshots {
    /// What was accepted for `check`, if anything; or why that cannot be read.
    fn accepted(&self, check: &Check<'_>) -> Result<Option<Contents>, String>;
}

/// A snapshot that a case has looked at.
pub struct SnapshotResult {
    /// The position of its check.
    pub check: usize,
    /// The result, unless it matches.
    pub changed: Option<Contents>,
}

impl Judge<'_> {
    pub(super) fn snapshot(
        &self,
        position: usize,
        target: &Target,
        parts: &[Part],
        verdict: &mut Verdict,
    ) -> Result<()> {
        let check = &self.plan.checks[position];
        let shaped = |part: &Part| Ok((part.label.clone(), part.selected()?));
        let arrays = parts.iter().map(shaped).collect::<Result<_>>()?;
        let now = Contents {
            element: target.element.to_string(),
            arrays,
            tolerance: check.tolerance.fixed,
        };
        let accepted = self.snapshots.accepted(check);
        let reference = accepted.as_ref().ok().and_then(Option::as_ref).unwrap_or(&now);
        let tolerances = parts.iter().map(|part| part.tolerances(check, self.plan));
        let tolerances = tolerances.collect::<Result<Vec<_>>>()?;
        let may_be_wide = check.tolerance.is_given() && layout(reference) == layout(&now);
        for ((label, array), allowed) in reference.arrays.iter().zip(&tolerances) {
            if may_be_wide && allowed.tally(array, array).is_vacuous(&allowed.fixed) {
                verdict.warnings.push(self.too_wide(label, check.span));
            }
        }
        let cause = match accepted {
            Err(why) => Some(Cause::BadSnapshot(why)),
            Ok(None) => Some(Cause::NoSnapshot { label: target.label.clone() }),
            Ok(Some(accepted)) => change(&check.part.label, parts, tolerances, &now, &accepted),
        };
        let changed = cause.is_some().then_some(now);
        verdict.snapshots.push(SnapshotResult { check: position, changed });
        verdict.failures.extend(cause.map(|cause| cause.at(self.place(check.span), "")));
        Ok(())
    }
}

fn change(
    label: &str,
    parts: &[Part],
    tolerances: Vec<Tolerances>,
    now: &Contents,
    accepted: &Contents,
) -> Option<Cause> {
    if layout(now) != layout(accepted) {
        let (label, now, accepted) = (label.to_owned(), layout(now), layout(accepted));
        return Some(Cause::SnapshotLayout { label, now, accepted });
    }
    let mut pairs = parts.iter().zip(tolerances).zip(now.arrays.iter().zip(&accepted.arrays));
    let evidence = pairs.find_map(|((part, tolerances), ((_, actual), (_, expected)))| {
        part.compare(actual, expected, tolerances)
    });
    evidence.map(|evidence| Cause::Differs(Against::Snapshot, evidence))
}

/// The types and shapes of `contents`.
fn layout(contents: &Contents) -> String {
    let array = |(label, array): &(String, Arc<Array>)| match label.split_once('.') {
        Some((_, field)) => format!("{field}: {}{:?}", array.scalar(), array.shape()),
        None => format!("{}{:?}", array.scalar(), array.shape()),
    };
    let arrays = contents.arrays.iter().map(array).collect::<Vec<_>>().join(", ");
    let is_scalar =
        contents.arrays.iter().all(|(_, array)| array.scalar().name() == contents.element);
    if is_scalar { arrays } else { format!("{} ({arrays})", contents.element) }
}
