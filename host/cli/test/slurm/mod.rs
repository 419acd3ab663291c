//! `--slurm`: runs the suite's shards as a job array, and merges their reports.

mod array;
mod client;

use std::path::PathBuf;
use std::sync::mpsc;

use kernjob_events::Event;
use kernjob_job::Problem;
use kernjob_report::{Exit, Finding, Report};
use kernjob_runner::Runner;

use super::last_failed::LastFailed;
use crate::flags::{Flags, TestFlags};
use crate::reports::Reports;
use crate::{command_line, session};
use array::{Array, Unfinished};

const SHARDS: usize = 8;

pub fn run(paths: &[PathBuf], test: &TestFlags, flags: &Flags) -> Result<Exit, Problem> {
    // A mistake should not wait in a queue to be found.
    flags.reports.destinations()?;
    let runner = Runner::new(test.options(flags), None);
    let last_failed = LastFailed::load();
    let (cases, problems) = survey(paths, test, flags, &runner, &last_failed);
    let new_reports = |run| Reports::new(run, &flags.reports).map(|new| last_failed.observe(new));
    let run = test.run_of(runner.options());
    let give_up = |events: &[Event]| {
        let mut reports = new_reports(run)?;
        events.iter().for_each(|event| reports.record(event));
        Ok(reports.finish(false))
    };
    if cases == 0 || problems.iter().any(|event| matches!(event, Event::Invalid(_))) {
        return give_up(&problems);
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
            return give_up(&[Event::Unavailable(problem)]);
        }
    };
    let exit = match array.run(&interrupt).and_then(|()| Ok(Report::merge(&array.reports())?)) {
        Ok(whole) => new_reports(whole.run())?.replay(whole),
        Err(why) => report_parts(new_reports(run)?, cases, &array, why),
    };
    last_failed.save();
    Ok(exit)
}

/// How many cases there are, and what is amiss with them as far as shows without a driver.
fn survey(
    paths: &[PathBuf],
    test: &TestFlags,
    flags: &Flags,
    runner: &Runner,
    last_failed: &LastFailed,
) -> (usize, Vec<Event>) {
    let (found, problems) = mpsc::channel();
    let emit = &|event| {
        if matches!(event, Event::Invalid(_) | Event::Warning(_)) {
            let _ = found.send(event);
        }
    };
    let suite = last_failed.select(&session::jobs(paths, emit), test, flags, runner, emit);
    runner.run(&suite, &*test.mode(), emit);
    (suite.ids().count(), problems.try_iter().collect())
}

/// Reports the shards that finished, of a run that did not.
fn report_parts(mut reports: Reports, cases: usize, array: &Array, why: Unfinished) -> Exit {
    reports.record(&Event::Started { cases });
    let read = |path| serde_json::from_slice::<Report>(&std::fs::read(path).ok()?).ok();
    let parts = array.reports().into_iter().filter_map(read);
    parts.flat_map(|mut part| Finding::drain(&mut part)).for_each(|finding| reports.add(finding));
    let Unfinished::Failed(problems) = why else { return reports.finish(true) };
    problems.into_iter().for_each(|problem| reports.record(&Event::Unavailable(problem)));
    reports.finish(false)
}
