//! `--slurm`: runs the suite's shards as a job array, and merges their reports.

mod arguments;
mod array;
mod client;

use std::path::PathBuf;
use std::sync::mpsc;

use kernjob_job::Problem;
use kernjob_report::{Exit, Report};
use kernjob_runner::{Event, Options, Runner};

use super::last_failed::LastFailed;
use crate::flags::{Flags, TestFlags};
use crate::reports::{ReportFlags, Reports};
use crate::{command_line, session};
pub use arguments::SlurmFlags;
use array::{Array, Cut};

const SHARDS: usize = 8;

pub fn run(paths: &[PathBuf], test: &TestFlags, flags: &Flags) -> Result<Exit, Problem> {
    // A mistake should not wait in a queue to be found.
    flags.reports.destinations()?;
    let runner = Runner::new(test.options(flags), None);
    let mut last_failed = LastFailed::load();
    let (cases, findings) = survey(paths, test, &runner, &last_failed);
    let report =
        |events, interrupted| partial(runner.options(), &flags.reports, events, interrupted);
    if cases == 0 || findings.iter().any(|event| matches!(event, Event::Invalid(_))) {
        return report(findings, false);
    }

    let (notify, interrupt) = mpsc::channel();
    let _ = ctrlc::set_handler(move || _ = notify.send(()));
    let shards = test.slurm.shards.map_or(SHARDS, usize::from).min(cases);
    let options = test.slurm.sbatch.iter().flat_map(|words| words.0.clone()).collect();
    let arguments = command_line::for_tasks(paths, flags.reports.wants_trace());
    let mut array = match Array::new(shards, options, arguments) {
        Ok(array) => array,
        Err(error) => {
            let problem = Problem::new(format!("cannot prepare the tasks in .kernjob: {error}"));
            return report(vec![Event::Unavailable(problem)], false);
        }
    };
    let cut = match array.run(&interrupt).and_then(|()| Ok(Report::merge(&array.reports())?)) {
        Ok(whole) => {
            whole.events().for_each(|event| last_failed.record(&event));
            last_failed.save();
            return Reports::replay(whole, &flags.reports);
        }
        Err(cut) => cut,
    };
    let mut events = vec![Event::Started { cases }];
    let read = |path| serde_json::from_slice::<Report>(&std::fs::read(path).ok()?).ok();
    array.reports().into_iter().filter_map(read).for_each(|part| events.extend(part.events()));
    events.iter().for_each(|event| last_failed.record(event));
    last_failed.save();
    match cut {
        Cut::Interrupted => report(events, true),
        Cut::Failed(problems) => {
            events.extend(problems.into_iter().map(Event::Unavailable));
            report(events, false)
        }
    }
}

/// How many cases there are, and what is amiss with them as far as shows without a driver.
fn survey(
    paths: &[PathBuf],
    test: &TestFlags,
    runner: &Runner,
    last_failed: &LastFailed,
) -> (usize, Vec<Event>) {
    let (found, findings) = mpsc::channel();
    let emit = &|event| {
        if matches!(event, Event::Invalid(_) | Event::Warning(_)) {
            let _ = found.send(event);
        }
    };
    let suite = super::select(&session::jobs(paths, emit), test, runner, last_failed, emit);
    runner.run(&suite, emit);
    (suite.ids().count(), findings.try_iter().collect())
}

/// Reports a run that did not come to its end.
fn partial(
    options: &Options,
    flags: &ReportFlags,
    events: Vec<Event>,
    interrupted: bool,
) -> Result<Exit, Problem> {
    let mut reports = Reports::new(options, flags)?;
    events.iter().for_each(|event| reports.record(event));
    Ok(reports.finish(interrupted))
}
