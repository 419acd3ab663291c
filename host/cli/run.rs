//! The commands that take their jobs through one mode once.

use std::path::PathBuf;
use std::time::SystemTime;

use kernjob_events::Emit;
use kernjob_job::Problem;
use kernjob_modes::{Build, Run, Sanitize};
use kernjob_report::{Exit, Purpose};
use kernjob_runner::{Mode, Runner, Suite};

use crate::flags::{Flags, SanitizeFlags, run_of};
use crate::out_folder::OutFolder;
use crate::{find, session};

/// Loads the jobs at or below `paths`, and reports what `work` does with them.
pub fn with_suite(
    purpose: Purpose,
    paths: &[PathBuf],
    flags: &Flags,
    work: impl FnOnce(&Runner, &Suite, Emit<'_>),
) -> Result<Exit, Problem> {
    // Drivers take longer to load than all else before the first launch, so they go first.
    let discovery = (purpose != Purpose::Check).then(|| flags.devices.discover()).transpose()?;
    let runner = Runner::new(flags.options(), discovery);
    session::reporting(run_of(purpose, runner.options()), &flags.reports, |emit| {
        let jobs = session::jobs(paths, emit);
        work(&runner, &Suite::load(&jobs, runner.options(), &flags.selection(), emit), emit)
    })
}

pub fn jobs(
    purpose: Purpose,
    mode: &dyn Mode,
    paths: &[PathBuf],
    flags: &Flags,
) -> Result<Exit, Problem> {
    with_suite(purpose, paths, flags, |runner, suite, emit| runner.run(suite, mode, emit))
}

pub fn run(
    job: PathBuf,
    out: Option<PathBuf>,
    sanitize: &SanitizeFlags,
    flags: &Flags,
) -> Result<Exit, Problem> {
    let (started, job) = (SystemTime::now(), find::one_job(job)?);
    let out = OutFolder::claim(&job, out)?;
    with_suite(Purpose::Run, &[job], flags, |runner, suite, emit| {
        let sanitize = sanitize.or(Sanitize::Off);
        runner.run(suite, &Run::new(&out.path, suite, runner.options(), started, sanitize), emit)
    })
}

pub fn build(job: PathBuf, out: Option<PathBuf>, flags: &Flags) -> Result<Exit, Problem> {
    let job = find::one_job(job)?;
    let out = OutFolder::claim(&job, out)?;
    jobs(Purpose::Build, &Build::new(out.path.clone()), &[job], flags)
}
