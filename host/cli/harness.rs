//! Jobs as tests of a Rust project.

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::{Arc, LazyLock, Mutex};

use kernjob_events::{Emit, Event, Status};
use kernjob_job::Problem;
use kernjob_modes::{Sanitize, Test};
use kernjob_report::{Case, plain_failures, plain_problem, print_warning};
use kernjob_runner::{Runner, Selection, Suite};
use libtest_mimic::{Arguments, Completion, Failed, Trial};

use crate::find::JOB_NAMES;
use crate::flags::{DeviceFlags, Flags};

/// The `main` of a test target with `harness = false`: each case below `paths` is one test.
///
/// `cargo test` and nextest list, filter and run them. `KERNJOB_DEVICE` chooses the device as
/// `--device` does, `KERNJOB_SANITIZE=0` turns the sanitizer off, and `KERNJOB_ALLOW_PYTHON=1`
/// allows Python plugins. Paths are relative to the package.
///
/// ```no_run
/// fn main() -> std::process::ExitCode {
///     kernjob::test_jobs(["jobs"])
/// }
/// ```
pub fn test_jobs(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> ExitCode {
    kernjob_sandbox::host_compiler();
    // Workers are this same executable, and `worker` could be a test filter.
    if std::env::var_os(kernjob_devices::WORKER_VARIABLE).is_some() {
        kernjob_opencl::serve();
    }
    crate::process::set_up();
    let paths: Vec<PathBuf> = paths.into_iter().map(|path| path.as_ref().to_owned()).collect();
    let device = std::env::var("KERNJOB_DEVICE")
        .into_iter()
        .filter(|selector| !selector.is_empty())
        .collect();
    let flags = Flags { devices: DeviceFlags { device, remote: Vec::new() }, ..Flags::default() };
    let sanitize = match std::env::var("KERNJOB_SANITIZE").as_deref() {
        Ok("0") => Sanitize::Off,
        _ => Sanitize::On,
    };
    let options = flags.options();
    // Listing the tests loads no driver.
    let runner = Arc::new(LazyLock::new({
        let options = options.clone();
        move || flags.devices.discover().map(|discovery| Runner::new(options, Some(discovery)))
    }));
    let mut trials = Vec::new();
    let jobs = match crate::find::jobs_below(&paths) {
        Ok(jobs) if jobs.is_empty() => vec![Err(Problem::new("no job was found").help(JOB_NAMES))],
        Ok(jobs) => jobs.into_iter().map(Ok).collect(),
        Err(problem) => vec![Err(problem)],
    };
    for job in jobs {
        let name = job.as_ref().map_or("jobs".to_owned(), |job| job.display().to_string());
        let mut suite = None;
        let loaded = outcome(|emit| match job {
            Ok(job) => suite = Some(Suite::load(&[job], &options, &Selection::default(), emit)),
            Err(problem) => emit(Event::Invalid(problem)),
        });
        trials.extend(loaded.err().map(|failure| Trial::test(name, || Err(failure))));
        for (id, case) in suite.iter().flat_map(Suite::split) {
            let runner = runner.clone();
            trials.push(Trial::ignorable_test(id.to_string(), move || {
                let runner = (**runner).as_ref().map_err(plain_problem)?;
                outcome(|emit| runner.run(&case, &Test(sanitize), emit))
            }));
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

/// What the events of `work` come to. A skipped case is an ignored test.
fn outcome(work: impl FnOnce(Emit<'_>)) -> Result<Completion, Failed> {
    let events = Mutex::new(Vec::new());
    work(&|event| events.lock().expect("pushing does not panic").push(event));
    let (mut errors, mut skipped, mut has_run) = (String::new(), None, false);
    for event in events.into_inner().expect("pushing does not panic") {
        match event {
            Event::Invalid(problem) | Event::Unavailable(problem) => {
                errors += &plain_problem(&problem)
            }
            Event::Finished(case) => match Case::from(&*case) {
                case if case.status == Status::Failed => errors += &plain_failures(&case),
                case if case.status == Status::Skipped => skipped = case.reason,
                case => {
                    has_run = true;
                    if let Some(note) = case.not_checked_note() {
                        print_warning(&Problem::new(format!("{}: {note}", case.id())));
                    }
                }
            },
            _ => {}
        }
    }
    match skipped.filter(|_| !has_run) {
        _ if !errors.is_empty() => Err(errors.into()),
        Some(reason) => Ok(Completion::ignored_with(reason)),
        None => Ok(Completion::Completed),
    }
}
