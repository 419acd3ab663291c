//! `kernjob test`.

mod last_failed;
mod slurm;
mod watch;

use std::path::PathBuf;
use std::sync::Mutex;

use kernjob_job::Problem;
use kernjob_report::Exit;
use kernjob_runner::{Emit, Event, Runner, Suite};

use crate::flags::{Flags, TestFlags};
use crate::{session, snapshots};
use last_failed::LastFailed;
pub use slurm::SlurmFlags;

pub fn run(paths: &[PathBuf], test: &TestFlags, flags: &Flags) -> Result<Exit, Problem> {
    if test.slurm.slurm {
        return slurm::run(paths, test, flags);
    }
    // Drivers take longer to load than all else before the first launch, so they go first.
    let discovery = (!test.list).then(|| flags.devices.discover(test.sanitize)).transpose()?;
    let runner = Runner::new(test.options(flags), discovery);
    if test.watch {
        return watch::run(paths, &runner, &flags.reports);
    }
    let last_failed = Mutex::new(LastFailed::load());
    let last = || last_failed.lock().expect("noting a verdict does not panic");
    let exit = session::reporting(runner.options(), &flags.reports, |emit| {
        let jobs = session::jobs(paths, emit);
        let suite = select(&jobs, test, &runner, &last(), emit);
        runner.run(&suite, &|event| {
            last().record(&event);
            emit(event);
        });
        if test.failed {
            last().unsettled().map(Event::Warning).for_each(emit);
        }
        if !test.list {
            snapshots::orphan_warnings(&jobs).into_iter().map(Event::Warning).for_each(emit);
        }
    });
    // Shards run at once from one folder, and would overwrite each other's lists.
    if test.shard.is_none() {
        last().save();
    }
    exit
}

/// The cases of `jobs` that the flags ask for.
fn select(
    jobs: &[PathBuf],
    test: &TestFlags,
    runner: &Runner,
    last_failed: &LastFailed,
    emit: Emit<'_>,
) -> Suite {
    let mut suite = Suite::load(jobs, runner.options(), emit);
    if test.failed {
        suite.retain(|id| last_failed.contains(id));
        // A shard's share may be empty while others have cases.
        if suite.ids().next().is_none() && test.shard.is_none() {
            emit(Event::Warning(Problem::new("no case here failed when it last ran")));
        }
    }
    suite
}
