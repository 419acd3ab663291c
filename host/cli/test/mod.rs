//! `kernjob test`.

mod last_failed;
mod slurm;
mod watch;

use std::path::PathBuf;

use kernjob_events::Event;
use kernjob_job::Problem;
use kernjob_report::Exit;
use kernjob_runner::Runner;

use crate::flags::{Flags, TestFlags};
use crate::reports::Reports;
use crate::{session, snapshots};
use last_failed::LastFailed;

pub fn run(paths: &[PathBuf], test: &TestFlags, flags: &Flags) -> Result<Exit, Problem> {
    if test.slurm.slurm {
        return slurm::run(paths, test, flags);
    }
    // Drivers take longer to load than all else before the first launch, so they go first.
    let discovery = (!test.list).then(|| flags.devices.discover()).transpose()?;
    let runner = Runner::new(test.options(flags), discovery);
    if test.watch {
        return watch::run(paths, &runner, test, flags);
    }
    let last_failed = LastFailed::load();
    let reports = last_failed.observe(Reports::new(test.run_of(runner.options()), &flags.reports)?);
    let exit = session::reporting_to(reports, |emit| {
        let jobs = session::jobs(paths, emit);
        let suite = last_failed.select(&jobs, test, flags, &runner, emit);
        if test.list {
            return suite.ids().map(Event::Listed).for_each(emit);
        }
        runner.run(&suite, &*test.mode(), emit);
        if test.failed {
            last_failed.unsettled().map(Event::Warning).for_each(emit);
        }
        snapshots::orphan_warnings(&jobs).into_iter().map(Event::Warning).for_each(emit);
    });
    // Shards run at once from one folder, and would overwrite each other's lists.
    if test.shard.is_none() {
        last_failed.save();
    }
    Ok(exit)
}
