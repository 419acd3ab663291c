//! `snapshot`: a comparison with what was accepted.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Mutex;

use kernjob_array::Array;
use kernjob_array::compare::{Tally, Tolerance};
use kernjob_job::manifest;
use kernjob_job::{Problem, Target};
use kernjob_snapshot::{Contents, Snapshot};

use super::{Findings, Judge, Mismatch, Subject};
use crate::stop::Result;
use crate::{Failure, FailureKind};

/// A snapshot that a case looked at, with what it would put in its place.
pub(crate) struct Visit {
    snapshot: Snapshot,
    /// Absent on a match; otherwise with the position of the failure.
    proposal: Option<(Contents, usize)>,
}

impl Judge<'_> {
    pub(super) fn snapshot(
        &self,
        position: usize,
        kind: manifest::Snapshot,
        target: &Target,
        subjects: &[Subject],
        findings: &mut Findings,
    ) -> Result<()> {
        let (check, case) = (&self.plan.checks[position], self.plan.names.case);
        let model = (kind == manifest::Snapshot::PerDevice).then(|| self.device.model());
        let snapshot =
            Snapshot::locate(&case.job.path, &case.name(), &check.identity, model.as_deref());
        let shaped = |subject: &Subject| Ok((subject.label.clone(), subject.selected()?));
        let arrays = subjects.iter().map(shaped).collect::<Result<_>>()?;
        let now =
            Contents { element: target.element.to_string(), arrays, tolerance: check.tolerance };
        let accepted = snapshot.load(self.host.max_bytes);
        let reference = accepted.as_ref().ok().and_then(Option::as_ref).unwrap_or(&now);
        for (label, array) in
            reference.arrays.iter().filter(|_| check.tolerance != Tolerance::default())
        {
            if Tally::of_arrays(array, array, &check.tolerance).is_vacuous(&check.tolerance) {
                findings.warnings.push(self.too_wide(label, check.span));
            }
        }
        let failure = match accepted {
            Err(error) => Some(Failure::new(FailureKind::Snapshot, error.to_string())),
            Ok(None) => Some(Failure::new(
                FailureKind::Snapshot,
                format!("`{}` has no accepted snapshot yet", target.label),
            )),
            Ok(Some(accepted)) => self.change(position, subjects, &now, &accepted),
        };
        let proposal = failure.map(|failure| {
            findings.failures.push(
                Failure { kind: FailureKind::Snapshot, ..failure }.at(self.place(check.span), ""),
            );
            (now, findings.failures.len() - 1)
        });
        findings.snapshots_read.push(snapshot.path().to_owned());
        findings.snapshots.push(Visit { snapshot, proposal });
        Ok(())
    }

    fn change(
        &self,
        position: usize,
        subjects: &[Subject],
        now: &Contents,
        accepted: &Contents,
    ) -> Option<Failure> {
        let layout = |contents: &Contents| {
            let array =
                |(label, array): &(String, std::sync::Arc<Array>)| match label.split_once('.') {
                    Some((_, field)) => format!("{field}: {}{:?}", array.scalar(), array.shape()),
                    None => format!("{}{:?}", array.scalar(), array.shape()),
                };
            let arrays = contents.arrays.iter().map(array).collect::<Vec<_>>().join(", ");
            let is_scalar = arrays.starts_with(&format!("{}[", contents.element));
            if is_scalar { arrays } else { format!("{} ({arrays})", contents.element) }
        };
        if layout(now) != layout(accepted) {
            let message = format!(
                "`{}` is {}, but its snapshot is {}",
                self.plan.checks[position].part.label,
                layout(now),
                layout(accepted)
            );
            return Some(Failure::new(FailureKind::Snapshot, message));
        }
        let tolerance = &now.tolerance;
        subjects.iter().zip(now.arrays.iter().zip(&accepted.arrays)).find_map(
            |(subject, ((_, actual), (_, expected)))| {
                let tally = Some(Tally::of_arrays(actual, expected, tolerance))
                    .filter(|tally| !tally.passes(tolerance))?;
                let mut failure =
                    Mismatch { subject, actual, expected, tolerance, other: "accepted" }
                        .failure(tally);
                self.leave(
                    position,
                    subject,
                    &[("actual", actual), ("expected", expected)],
                    &mut failure,
                );
                Some(failure)
            },
        )
    }
}

impl Findings {
    /// Tells why a failed snapshot leaves nothing to accept.
    pub(crate) fn advise_on_snapshots(&mut self, help: &str) {
        let failures =
            self.failures.iter_mut().filter(|failure| failure.kind == FailureKind::Snapshot);
        failures.for_each(|failure| failure.help = Some(help.to_owned()));
    }

    /// Writes or removes the pending files, once it is known how the whole case went.
    ///
    /// `proposed` holds those of this run, which a match on another device must not remove.
    pub(crate) fn settle_snapshots(
        &mut self,
        may_propose: bool,
        proposed: &Mutex<HashSet<PathBuf>>,
    ) -> Result<()> {
        let is_sound = may_propose
            && self.failures.iter().all(|failure| failure.kind == FailureKind::Snapshot);
        if !is_sound {
            self.advise_on_snapshots("none is proposed from a case that fails another way, has `[[xfail]]`, or runs on a simulator");
        }
        for Visit { snapshot, proposal } in std::mem::take(&mut self.snapshots) {
            let mut proposed = proposed.lock().expect("writing a snapshot does not panic");
            let outcome = match proposal.filter(|_| is_sound) {
                _ if proposed.contains(snapshot.path()) => Ok(()),
                None => snapshot.withdraw(),
                Some((contents, failure)) => snapshot.propose(&contents).map(|pending| {
                    proposed.insert(snapshot.path().to_owned());
                    self.failures[failure].files.push(pending);
                    self.failures[failure].help = Some(
                        "if the result is right, take it with `kernjob review` or `kernjob accept`"
                            .to_owned(),
                    );
                }),
            };
            outcome.map_err(|error| Problem::new(error.to_string()))?;
        }
        Ok(())
    }
}
