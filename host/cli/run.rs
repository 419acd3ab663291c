//! The commands that take jobs through the runner.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use kernjob_job::Problem;
use kernjob_report::Exit;
use kernjob_runner::{Discovery, Event, Goal, Options, Suite};

use crate::args::Flags;
use crate::find;
use crate::reports::Reports;

/// Starts loading the drivers in a worker, which is this same program.
pub fn discover() -> Result<Discovery, Problem> {
    let program = std::env::current_exe()
        .map_err(|error| Problem::new(format!("cannot find kernjob's own executable: {error}")))?;
    Ok(Discovery::start(&program))
}

pub fn jobs(goal: Goal, paths: &[PathBuf], flags: Flags) -> Result<Exit, Problem> {
    // Drivers take longer to load than all else before the first launch, so they go first.
    let discovery = (goal != Goal::Check).then(discover).transpose()?;
    let options = options(goal, &flags);
    if options.has_several_devices() && matches!(options.goal, Goal::Run(_) | Goal::Build(_)) {
        return Err(Problem::new("this command writes files, so it takes one device")
            .help("use `kernjob test` for several"));
    }
    let reports =
        Arc::new(Mutex::new(Reports::new(&options.goal, &flags, options.has_several_devices())?));
    let interrupted = reports.clone();
    // Workers end when this process does. Holding the lock keeps later events from following.
    let on_interrupt = move || {
        let mut reports = interrupted.lock().unwrap_or_else(PoisonError::into_inner);
        std::process::exit(reports.finish(true) as i32)
    };
    ctrlc::set_handler(on_interrupt)
        .map_err(|error| Problem::new(format!("cannot handle Ctrl-C: {error}")))?;
    let emit = |event| reports.lock().unwrap_or_else(PoisonError::into_inner).record(&event);
    match find::jobs_below(paths) {
        Err(problem) => emit(Event::Invalid(problem)),
        Ok(jobs) if jobs.is_empty() => {
            emit(Event::Warning(Problem::new("no job was found").help(
                "the name of a job file ends in `.job.toml`; `kernjob init KERNEL.cl` writes one",
            )));
        }
        Ok(jobs) => Suite::load(&jobs, &options, &emit).run(discovery, &emit),
    }
    Ok(reports.lock().unwrap_or_else(PoisonError::into_inner).finish(false))
}

pub fn options(goal: Goal, flags: &Flags) -> Options {
    let defaults = Options::new(goal);
    Options {
        devices: flags.device.clone(),
        settings: flags.set.clone(),
        filters: flags.filter.clone(),
        threads: flags.jobs.unwrap_or(defaults.threads),
        cache: flags.cache.open(),
        max_memory: flags.max_memory.map_or(defaults.max_memory, |size| size.0 as usize),
        ..defaults
    }
}
