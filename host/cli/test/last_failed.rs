//! Remembers which cases failed, for `--failed`.

use std::collections::{BTreeMap, BTreeSet};

use kernjob_job::Problem;
use kernjob_os::write_file;
use kernjob_runner::scratch;
use kernjob_runner::{CaseId, Event, Status};

use crate::command_line;

const FILE: &str = "failed.json";

/// The device of a case, if it got one, and the flags that change what is tested.
type Conditions = (Option<String>, String);
type Failures = BTreeMap<String, BTreeSet<Conditions>>;

pub struct LastFailed {
    /// As the last run left them.
    before: Failures,
    passed: Failures,
    failed: Failures,
    flags: String,
}

/// The same whichever path led to the job.
fn key(id: &CaseId) -> String {
    CaseId { job: id.job.canonicalize().unwrap_or_else(|_| id.job.clone()), ..id.clone() }
        .to_string()
}

impl LastFailed {
    pub fn load() -> Self {
        let before = kernjob_os::read(&scratch::path(FILE), u64::MAX)
            .ok()
            .and_then(|list| serde_json::from_slice(&list).ok())
            .unwrap_or_default();
        let flags = command_line::conditions();
        Self { before, passed: Failures::new(), failed: Failures::new(), flags }
    }

    pub fn contains(&self, id: &CaseId) -> bool {
        self.before.contains_key(&key(id))
    }

    pub fn record(&mut self, event: &Event) {
        let Event::Finished(case) = event else { return };
        let list = match case.status {
            Status::Failed => &mut self.failed,
            Status::Passed | Status::Xfailed if !self.before.is_empty() => &mut self.passed,
            _ => return,
        };
        list.entry(key(&case.id)).or_default().insert((case.device.clone(), self.flags.clone()));
    }

    /// A failure stays on the list until its case passes under the same conditions.
    fn now(&self) -> Failures {
        let mut now = self.before.clone();
        for (case, passes) in &self.passed {
            let Some(failures) = now.get_mut(case) else { continue };
            failures.retain(|failure @ (device, flags)| {
                !passes.contains(failure) && (device.is_some() || *flags != self.flags)
            });
        }
        for (case, failures) in &self.failed {
            now.entry(case.clone()).or_default().extend(failures.iter().cloned());
        }
        now.retain(|_, failures| !failures.is_empty());
        now
    }

    /// A warning for each case that has passed, but not as it failed.
    pub fn unsettled(&self) -> impl Iterator<Item = Problem> {
        let has_passed =
            |case: &_| self.passed.contains_key(case) && !self.failed.contains_key(case);
        self.now().into_iter().filter(move |(case, _)| has_passed(case)).filter_map(
            |(case, all)| {
                let (device, flags) = all.first()?;
                let device = device.as_ref().map(|name| format!(" on {name}")).unwrap_or_default();
                let flags = if flags.is_empty() { "no flags".into() } else { format!("`{flags}`") };
                let message = format!("{case} passed here, but it failed{device} with {flags}");
                Some(Problem::new(message).help("it stays on the list until it passes that way"))
            },
        )
    }

    /// Losing the list changes no verdict.
    pub fn save(&self) {
        let now = self.now();
        if now != self.before {
            let _ = scratch::create(&scratch::path("")).and_then(|()| {
                write_file(&scratch::path(FILE), |file| Ok(serde_json::to_writer(file, &now)?))
            });
        }
    }
}
