//! One run's reports, which Ctrl-C completes.

use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, Once, PoisonError};

use kernjob_events::{Emit, Event};
use kernjob_job::Problem;
use kernjob_report::{Exit, Run};

use crate::find;
use crate::reports::{ReportFlags, Reports};

/// How long the reports of an interrupted run may take.
const LAST_CHANCE: std::time::Duration = std::time::Duration::from_secs(5);

static CURRENT: Mutex<Option<Reports>> = Mutex::new(None);

fn current() -> MutexGuard<'static, Option<Reports>> {
    CURRENT.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Calls `work` with somewhere to send events, and reports them as `flags` ask.
pub fn reporting(
    run: Run,
    flags: &ReportFlags,
    work: impl FnOnce(Emit<'_>),
) -> Result<Exit, Problem> {
    Ok(reporting_to(Reports::new(run, flags)?, work))
}

/// The same, for `reports` that the caller has set up.
pub fn reporting_to(reports: Reports, work: impl FnOnce(Emit<'_>)) -> Exit {
    static HANDLER: Once = Once::new();
    *current() = Some(reports);
    HANDLER.call_once(|| {
        // Workers end when this process does. Holding the lock keeps later events from following.
        let _ = ctrlc::set_handler(|| {
            let _no_commit = kernjob_os::commit_lock();
            // A report may be stuck on a pipe that nobody reads.
            std::thread::spawn(|| {
                std::thread::sleep(LAST_CHANCE);
                std::process::exit(Exit::Interrupted as i32)
            });
            let mut reports = current();
            reports.iter_mut().for_each(|reports| _ = reports.finish(true));
            kernjob_record::Pack::remove_all();
            std::process::exit(Exit::Interrupted as i32)
        });
    });
    work(&|event| current().iter_mut().for_each(|reports| reports.record(&event)));
    current().take().map_or(Exit::NothingRan, |mut reports| reports.finish(false))
}

/// The jobs at or below `paths`. That there are none, or that a path is wrong, is reported.
pub fn jobs(paths: &[PathBuf], emit: Emit<'_>) -> Vec<PathBuf> {
    let jobs = find::jobs_below(paths).inspect_err(|problem| emit(Event::Invalid(problem.clone())));
    if jobs.as_ref().is_ok_and(Vec::is_empty) {
        let help = format!("{}; `kernjob init KERNEL.cl` writes one", find::JOB_NAMES);
        emit(Event::Warning(Problem::new("no job was found").help(help)));
    }
    jobs.unwrap_or_default()
}
