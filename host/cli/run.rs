//! `check`, `explain`, `build` and `run`: each takes its jobs through the runner once.

use std::path::PathBuf;

use kernjob_job::Problem;
use kernjob_report::Exit;
use kernjob_runner::{Goal, Runner, Suite};

use crate::flags::{Flags, run_of};
use crate::out_folder::OutFolder;
use crate::{find, session};

pub fn jobs(goal: Goal, paths: &[PathBuf], flags: &Flags) -> Result<Exit, Problem> {
    // Drivers take longer to load than all else before the first launch, so they go first.
    let discovery = (goal != Goal::Check).then(|| flags.devices.discover(false)).transpose()?;
    let runner = Runner::new(flags.options(goal), discovery);
    let options = runner.options();
    session::reporting(run_of(options), &flags.reports, |emit| {
        runner.run(&Suite::load(&session::jobs(paths, emit), options, emit), emit)
    })
}

/// Takes one job to a `goal` that saves files in a folder.
pub fn saving(
    goal: fn(PathBuf) -> Goal,
    job: PathBuf,
    out: Option<PathBuf>,
    flags: &Flags,
) -> Result<Exit, Problem> {
    let job = find::one_job(job)?;
    let out = OutFolder::claim(&job, out)?;
    jobs(goal(out.path.clone()), &[job], flags)
}
