//! The counts of a run, and the exit code that they give.

use std::collections::{BTreeMap, HashSet};

use kernjob_events::{Event, Status};

use crate::exit::Exit;
use crate::finding::Finding;
use crate::model::{Error, ErrorKind, Problem};

/// What has happened so far.
#[derive(Debug, Default)]
pub struct Summary {
    pub(crate) passed: usize,
    /// Those of `passed` that had no check.
    pub(crate) unchecked: usize,
    /// Cases of any status whose accesses the sanitizer could not check.
    pub(crate) not_checked: usize,
    pub(crate) failed: usize,
    pub(crate) skipped: usize,
    pub(crate) xfailed: usize,
    /// Cases that ended without a verdict.
    pub abandoned: usize,
    pub(crate) invalid: usize,
    pub(crate) unavailable: usize,
    listed: usize,
    /// Whether a skipped case fails the run.
    pub deny_skips: bool,
    /// Whether the run is one shard of a suite that has cases, so that it may have none.
    is_shard: bool,
    /// Whether the run was cut short.
    pub interrupted: bool,
    /// Whether any case of each job has run.
    ran: BTreeMap<String, bool>,
    seen: HashSet<Problem>,
}

impl Summary {
    /// Counts an event that is no [`Finding`].
    pub fn record(&mut self, event: &Event) {
        match event {
            Event::Listed(_) => self.listed += 1,
            Event::Sharded { .. } => self.is_shard = true,
            Event::Abandoned(_) => self.abandoned += 1,
            _ => {}
        }
    }

    /// Counts `finding`. False for a problem that another case has reported already.
    pub fn add(&mut self, finding: &Finding) -> bool {
        match finding {
            Finding::Error(Error { problem, .. }) | Finding::Warning(problem)
                if !self.seen.insert(problem.clone()) =>
            {
                return false;
            }
            Finding::Error(Error { kind: ErrorKind::Invalid, .. }) => self.invalid += 1,
            Finding::Error(_) => self.unavailable += 1,
            Finding::Warning(_) => {}
            Finding::Case(case) => {
                *match case.status {
                    Status::Passed => &mut self.passed,
                    Status::Failed => &mut self.failed,
                    Status::Skipped => &mut self.skipped,
                    Status::Xfailed => &mut self.xfailed,
                } += 1;
                self.unchecked += usize::from(case.unchecked && case.status == Status::Passed);
                self.not_checked += usize::from(case.not_checked.is_some());
                *self.ran.entry(case.job.clone()).or_default() |= case.status != Status::Skipped;
            }
        }
        true
    }

    /// How many cases have a verdict.
    pub(crate) fn finished(&self) -> usize {
        self.passed + self.failed + self.skipped + self.xfailed
    }

    /// The jobs of which every case was skipped.
    pub(crate) fn all_skipped(&self) -> impl Iterator<Item = &str> {
        self.ran.iter().filter(|(_, ran)| !**ran).map(|(job, _)| job.as_str())
    }

    /// How the process should end.
    pub fn exit(&self) -> Exit {
        let applies = [
            (self.interrupted, Exit::Interrupted),
            (self.invalid > 0, Exit::Invalid),
            (self.failed > 0 || self.deny_skips && self.skipped > 0, Exit::Failed),
            (self.unavailable > 0, Exit::Unavailable),
            (self.passed + self.xfailed + self.listed == 0 && !self.is_shard, Exit::NothingRan),
        ];
        applies.into_iter().find(|(applies, _)| *applies).map_or(Exit::Success, |(_, exit)| exit)
    }
}
