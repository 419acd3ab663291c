//! The files of a case's snapshots: the accepted ones that it reads, and the pending ones that it writes.

use std::path::PathBuf;

use kernjob_engine::{Result, Setup, SnapshotResult, Snapshots, Verdict};
use kernjob_events::{FailureKind, Proposal};
use kernjob_job::{Check, Method, manifest};
use kernjob_snapshot::{Contents, Snapshot};

use crate::prepared::Prepared;

/// The snapshots of one case, beside its job.
pub struct SnapshotFiles<'s, 'a>(pub &'s Setup<'a>);

impl Snapshots for SnapshotFiles<'_, '_> {
    fn accepted(&self, check: &Check<'_>) -> Result<Option<Contents>, String> {
        self.locate(check).load(self.0.host.max_bytes).map_err(|error| error.message)
    }
}

impl SnapshotFiles<'_, '_> {
    fn locate(&self, check: &Check<'_>) -> Snapshot {
        let is_per_device = matches!(check.method, Method::Snapshot(manifest::Snapshot::PerDevice));
        let (case, model) =
            (self.0.plan.names.case, is_per_device.then(|| self.0.devices[0].info.model()));
        Snapshot::locate(&case.job.path, &case.name(), &check.identity, model.as_deref())
    }

    /// The accepted files that were looked for on the way to `verdict`.
    pub fn read_for(&self, verdict: &Verdict) -> Vec<PathBuf> {
        let checks = verdict.snapshots.iter().map(|result| &self.0.plan.checks[result.check]);
        checks.map(|check| self.locate(check).path().to_owned()).collect()
    }
}

impl Prepared<'_> {
    /// Writes or removes the pending files, once it is known how the whole case went.
    pub fn propose_snapshots(
        &self,
        Verdict { failures, snapshots, .. }: &mut Verdict,
    ) -> Result<()> {
        let is_trusted = self.plan.expected_failures.is_empty()
            && failures.iter().all(|failure| failure.kind() == FailureKind::Snapshot);
        for SnapshotResult { check, changed } in snapshots {
            let snapshot = SnapshotFiles(self).locate(&self.plan.checks[*check]);
            let mut proposed =
                self.context.proposed.lock().expect("writing a snapshot does not panic");
            let (proposal, written) = match changed.take().filter(|_| is_trusted) {
                // Under `--set` a case is not the one that its snapshots are about.
                _ if !self.context.options.settings.is_empty() => (Proposal::OtherValues, Ok(None)),
                // A match on another device must not remove what this run has proposed.
                _ if proposed.contains(snapshot.path()) && is_trusted => continue,
                _ if proposed.contains(snapshot.path()) => (Proposal::Untrusted, Ok(None)),
                None => (Proposal::Untrusted, snapshot.withdraw().map(|()| None)),
                Some(contents) => {
                    proposed.insert(snapshot.path().to_owned());
                    (Proposal::Pending, snapshot.propose(&contents).map(Some))
                }
            };
            let pending = written?;
            let mut of_checks =
                failures.iter_mut().filter(|failure| failure.kind() == FailureKind::Snapshot);
            if let Some(failure) = of_checks
                .find(|failure| failure.check.as_ref().is_some_and(|name| name.position == *check))
            {
                failure.proposal = Some(proposal);
                failure.files.extend(pending);
            }
        }
        Ok(())
    }
}
