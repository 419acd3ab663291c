//! The command that runs a case again.

use super::Trial;
use crate::Rerun;

impl Trial<'_> {
    pub(super) fn rerun_command(&self) -> Option<String> {
        let (options, id) = (self.context.options, &self.timeline.id);
        let device = match self.devices[..] {
            [only] if !options.compare => Some(only.id),
            _ => None,
        };
        let case = (self.case.job.case_count() > 1).then_some(id.name.as_str());
        Some(options.rerun?(options, Rerun { job: &id.job, case, device }))
    }
}
