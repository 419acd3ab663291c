//! Remembers which cases failed, for `--failed`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};

use kernjob_events::{Emit, Event, Status};
use kernjob_job::Problem;
use kernjob_os::write_file;
use kernjob_report::Case;
use kernjob_runner::{Runner, Suite, scratch};

use crate::command_line;
use crate::flags::{Flags, TestFlags};
use crate::reports::Reports;

const FILE: &str = "failed.json";

/// The device of a case, if it got one, and the flags that change what is tested.
type Conditions = (Option<String>, String);
type Failures = BTreeMap<String, BTreeSet<Conditions>>;

pub struct LastFailed {
    /// As the last run left them.
    before: Failures,
    verdicts: Arc<Mutex<Verdicts>>,
    flags: String,
}

/// Those of this run.
#[derive(Default)]
struct Verdicts {
    passed: Failures,
    failed: Failures,
}

/// The same whichever path led to the job.
fn key(job: &str, name: &str) -> String {
    format!("{}[{name}]", Path::new(job).canonicalize().unwrap_or_else(|_| job.into()).display())
}

fn lock(verdicts: &Mutex<Verdicts>) -> MutexGuard<'_, Verdicts> {
    verdicts.lock().expect("noting a verdict does not panic")
}

impl LastFailed {
    pub fn load() -> Self {
        let before = kernjob_os::read(&scratch::path(FILE), u64::MAX)
            .ok()
            .and_then(|list| serde_json::from_slice(&list).ok())
            .unwrap_or_default();
        Self { before, verdicts: Arc::default(), flags: command_line::conditions() }
    }

    /// The cases of `jobs` that the flags ask for.
    pub fn select(
        &self,
        jobs: &[PathBuf],
        test: &TestFlags,
        flags: &Flags,
        runner: &Runner,
        emit: Emit<'_>,
    ) -> Suite {
        let mut suite = Suite::load(jobs, runner.options(), &test.selection(flags), emit);
        if test.failed {
            suite.retain(|id| self.before.contains_key(&key(&id.job.to_string_lossy(), &id.name)));
            // A shard's share may be empty while others have cases.
            if suite.ids().next().is_none() && test.shard.is_none() {
                emit(Event::Warning(Problem::new("none of these cases failed when it last ran")));
            }
        }
        suite
    }

    /// Takes note of each verdict that `reports` get.
    pub fn observe(&self, mut reports: Reports) -> Reports {
        let (verdicts, flags) = (self.verdicts.clone(), self.flags.clone());
        let needs_passes = !self.before.is_empty();
        reports.observer = Some(Box::new(move |case: &Case| {
            let mut verdicts = lock(&verdicts);
            let list = match case.status {
                Status::Failed => &mut verdicts.failed,
                Status::Passed | Status::Xfailed if needs_passes => &mut verdicts.passed,
                _ => return,
            };
            let conditions = (case.device.clone(), flags.clone());
            list.entry(key(&case.job, &case.name)).or_default().insert(conditions);
        }));
        reports
    }

    /// A failure stays on the list until its case passes under the same conditions.
    fn now(&self) -> Failures {
        let (mut now, verdicts) = (self.before.clone(), lock(&self.verdicts));
        for (case, passes) in &verdicts.passed {
            let Some(failures) = now.get_mut(case) else { continue };
            failures.retain(|failure @ (device, flags)| {
                !passes.contains(failure) && (device.is_some() || *flags != self.flags)
            });
        }
        for (case, failures) in &verdicts.failed {
            now.entry(case.clone()).or_default().extend(failures.iter().cloned());
        }
        now.retain(|_, failures| !failures.is_empty());
        now
    }

    /// A warning for each case that has passed, but not as it failed.
    pub fn unsettled(&self) -> impl Iterator<Item = Problem> {
        let has_passed = |case: &_| {
            let verdicts = lock(&self.verdicts);
            verdicts.passed.contains_key(case) && !verdicts.failed.contains_key(case)
        };
        self.now().into_iter().filter(move |(case, _)| has_passed(case)).filter_map(
            |(case, all)| {
                let (device, flags) = all.first()?;
                let device = device.as_ref().map(|name| format!(" on {name}")).unwrap_or_default();
                let flags = if flags.is_empty() { "no flags".into() } else { format!("`{flags}`") };
                let message = format!("{case} passed now, but it failed{device} with {flags}");
                Some(
                    Problem::new(message).help(
                        "`--failed` keeps it until it passes on that device with those flags",
                    ),
                )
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
