//! Turns the events of a run into a [`Report`].

use std::collections::HashMap;
use std::collections::btree_map::Entry;
use std::path::PathBuf;
use std::time::{Instant, SystemTime};

use kernjob_events::{Event, Status};
use kernjob_record::Digest;

use crate::finding::Finding;
use crate::limits::ReportLimits;
use crate::model::{Case, FORMAT, Report, Search, Shard, unix_seconds};
use crate::picture::Picture;
use crate::run::Run;
use crate::summary::Summary;

/// A report in the making.
#[derive(Debug, Default)]
pub struct Recorder {
    report: Report,
    limits: ReportLimits,
    wants_pictures: bool,
    /// The files of each case, which come after its verdict.
    saved: HashMap<usize, Vec<String>>,
    /// How many cases the run set out with.
    planned: usize,
    /// None for a run that is over already.
    clock: Option<Instant>,
}

impl Recorder {
    /// Starts the clock. Pictures take time to draw, and not every report shows them.
    pub fn new(run: Run, wants_pictures: bool) -> Self {
        let report = Report {
            format: FORMAT,
            goal: run.purpose.into(),
            deny_skips: run.deny_skips,
            started: unix_seconds(SystemTime::now()),
            ..Report::default()
        };
        Self { wants_pictures, clock: Some(Instant::now()), ..report.into() }
    }

    /// Takes note of an event that is no [`Finding`].
    pub fn record(&mut self, event: &Event) {
        match event {
            Event::Started { cases } => self.planned += cases,
            Event::Sharded { index, count, suite, sources } => {
                let (suite, sources) = (suite.clone(), sources.clone());
                self.report.shard = Some(Shard { index: *index, count: *count, suite, sources });
            }
            Event::Read(_, files) => self.add_sources(files),
            Event::Saved(Some(index), files) => {
                self.saved
                    .insert(*index, files.iter().map(|file| file.display().to_string()).collect());
            }
            _ => {}
        }
    }

    /// The digest of a job misses the files whose names depend on the device or on data.
    fn add_sources(&mut self, files: &[PathBuf]) {
        let Some(shard) = &mut self.report.shard else { return };
        for file in files {
            if let Entry::Vacant(entry) = shard.sources.entry(file.display().to_string())
                && let Ok(digest) = Digest::of_path(file)
            {
                entry.insert(digest);
            }
        }
    }

    /// Keeps as much of `finding` as there is room for.
    pub fn add(&mut self, finding: Finding) {
        match finding {
            Finding::Case(case) => self.add_case(*case),
            Finding::Error(error) => self.report.errors.push(error),
            Finding::Warning(problem) => self.report.warnings.push(problem),
        }
    }

    fn add_case(&mut self, mut case: Case) {
        let wants_pictures = self.wants_pictures && case.status == Status::Failed;
        for failure in &mut case.failures {
            let Some(evidence) = failure.evidence.take().filter(|_| wants_pictures) else {
                continue;
            };
            if self.limits.has_room_for_picture() {
                failure.picture = Picture::of(&evidence).map(Box::new);
            } else {
                self.report.omitted.pictures += 1;
            }
        }
        self.limits.admit(&mut case, &mut self.report.omitted);
        self.report.cases.push(case);
    }

    /// The report of the run, were it to end now.
    pub fn report(&mut self, summary: &Summary) -> &Report {
        let report = &mut self.report;
        report.cases.sort_unstable_by_key(|case| case.index);
        for case in &mut report.cases {
            case.saved.extend(self.saved.remove(&case.index).unwrap_or_default());
        }
        report.search = Search::only_one_among(&report.cases);
        report.incomplete = summary.interrupted;
        report.exit_code = summary.exit() as u8;
        report.not_run = summary.abandoned.max(self.planned.saturating_sub(summary.finished()));
        if let Some(clock) = self.clock {
            report.seconds = clock.elapsed().as_secs_f64();
        }
        report
    }
}

/// Takes up a finished report again.
impl From<Report> for Recorder {
    fn from(report: Report) -> Self {
        Self { report, ..Self::default() }
    }
}
