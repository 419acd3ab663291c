//! Turns the events of a run into a [`Report`].

use std::collections::HashMap;
use std::collections::btree_map::Entry;
use std::path::PathBuf;
use std::time::{Instant, SystemTime};

use kernjob_record::Digest;
use kernjob_runner::{CaseReport, Event, Options, Status};

use crate::allowance::Allowance;
use crate::model::{Case, Error, ErrorKind, FORMAT, Search, Shard, unix_seconds};
use crate::picture::Picture;
use crate::{Report, Summary};

/// A report in the making.
#[derive(Debug)]
pub struct Recorder {
    report: Report,
    allowance: Allowance,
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
    pub fn new(options: &Options, wants_pictures: bool) -> Self {
        let report = Report {
            format: FORMAT,
            goal: (&options.goal).into(),
            deny_skips: options.deny_skips,
            started: unix_seconds(SystemTime::now()),
            ..Report::default()
        };
        Self { wants_pictures, clock: Some(Instant::now()), ..report.into() }
    }

    /// Takes note of `event`.
    pub fn record(&mut self, event: &Event) {
        let error = |kind, problem: &kernjob_job::Problem| Error { kind, problem: problem.into() };
        match event {
            Event::Started { cases } => self.planned += cases,
            Event::Sharded { index, count, suite, sources } => {
                let (suite, sources) = (suite.clone(), sources.clone());
                self.report.shard = Some(Shard { index: *index, count: *count, suite, sources });
            }
            Event::Read(_, files) => self.add_sources(files),
            Event::Finished(case) => self.add(case),
            Event::Saved(Some(index), files) => {
                self.saved
                    .insert(*index, files.iter().map(|file| file.display().to_string()).collect());
            }
            Event::Invalid(problem) => self.report.errors.push(error(ErrorKind::Invalid, problem)),
            Event::Unavailable(problem) => {
                self.report.errors.push(error(ErrorKind::Unavailable, problem))
            }
            Event::Warning(problem) => self.report.warnings.push(problem.into()),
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

    fn add(&mut self, original: &CaseReport) {
        let mut case = Case::from(original);
        if self.wants_pictures && case.status == Status::Failed {
            for (failure, original) in case.failures.iter_mut().zip(&original.failures) {
                let Some(evidence) = &original.evidence else { continue };
                if self.allowance.has_room_for_picture() {
                    failure.picture = Picture::of(evidence).map(Box::new);
                } else {
                    self.report.omitted.pictures += 1;
                }
            }
        }
        self.allowance.admit(&mut case, &mut self.report.omitted);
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
        Self {
            report,
            allowance: Allowance::default(),
            wants_pictures: false,
            saved: HashMap::new(),
            planned: 0,
            clock: None,
        }
    }
}
