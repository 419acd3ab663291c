//! Remembers which cases failed, for `--failed`.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use kernjob_runner::{CaseId, Event, Status, write_file};

const FILE: &str = ".kernjob/failed.json";

pub struct LastFailed {
    /// As the last run left them.
    before: BTreeSet<String>,
    passed: BTreeSet<String>,
    failed: BTreeSet<String>,
}

/// The same whichever path led to the job.
fn key(id: &CaseId) -> String {
    CaseId { job: id.job.canonicalize().unwrap_or_else(|_| id.job.clone()), ..id.clone() }
        .to_string()
}

impl LastFailed {
    pub fn load() -> Self {
        let before = fs::read(FILE)
            .ok()
            .and_then(|list| serde_json::from_slice(&list).ok())
            .unwrap_or_default();
        Self { before, passed: BTreeSet::new(), failed: BTreeSet::new() }
    }

    pub fn contains(&self, id: &CaseId) -> bool {
        self.before.contains(&key(id))
    }

    pub fn record(&mut self, event: &Event) {
        let Event::Finished(case) = event else { return };
        match case.status {
            Status::Failed => _ = self.failed.insert(key(&case.id)),
            Status::Passed | Status::Xfailed if !self.before.is_empty() => {
                self.passed.extend(self.before.get(&key(&case.id)).cloned())
            }
            _ => {}
        }
    }

    /// A case stays on the list until it passes. Losing the list changes no verdict.
    pub fn save(&self) {
        let now = &(&self.before - &self.passed) | &self.failed;
        if now != self.before {
            let path = Path::new(FILE);
            let _ = fs::create_dir_all(path.parent().unwrap_or(path))
                .and_then(|()| write_file(path, |file| Ok(serde_json::to_writer(file, &now)?)));
            let _ = fs::write(path.with_file_name(".gitignore"), "*\n");
        }
    }
}
