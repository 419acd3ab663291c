//! Runs OpenCL kernels from TOML job files, and checks their results.
//!
//! [`main`] is the command line. [`test_jobs`] runs jobs as the tests of a Rust project.
//!
//! `args` and `flags` declare the command line, and most other modules are one command each. They
//! `find` their jobs, and report through a `session` to the terminal and to `reports`.

mod args;
mod command_line;
mod devices;
mod find;
mod flags;
mod harness;
mod help;
mod import;
mod init;
mod merge;
mod out_folder;
mod pack;
mod plugin;
mod process;
mod replay;
mod reports;
mod run;
mod session;
mod slurm_flags;
mod snapshots;
mod test;
mod timing;

use std::process::ExitCode;

use kernjob_job::Problem;
use kernjob_modes::{Check, Explain};
use kernjob_report::{Exit, Purpose, print_error};

use args::{Cli, Command};
pub use harness::test_jobs;

/// The command line: arguments in, exit code out.
pub fn main() -> ExitCode {
    kernjob_sandbox::host_compiler();
    let Cli { command } = command_line::parse();
    if let Command::Worker { .. } = command {
        kernjob_opencl::serve();
    }
    // Past `ulimit -f` a write then fails as on a full disk, rather than killing the process.
    // SAFETY: ignoring a signal installs no handler.
    unsafe { libc::signal(libc::SIGXFSZ, libc::SIG_IGN) };
    process::set_up();
    let exit = execute(command).unwrap_or_else(|problem| {
        print_error(&problem);
        Exit::Invalid
    });
    ExitCode::from(exit as u8)
}

/// An error is a mistake on the command line.
fn execute(command: Command) -> Result<Exit, Problem> {
    match command {
        Command::Run { job, out, sanitize, flags } => run::run(job, out, &sanitize, &flags),
        Command::Build { job, out, flags } => run::build(job, out, &flags),
        Command::Test { paths, test, flags } => test::run(&paths, &test, &flags),
        Command::Snapshots(command) => snapshots::run(command),
        Command::Check { paths, flags } => run::jobs(Purpose::Check, &Check, &paths, &flags),
        Command::Explain { job, flags } => {
            run::jobs(Purpose::Explain, &Explain, &[find::one_job(job)?], &flags)
        }
        Command::Replay(arguments) => replay::run(&arguments),
        Command::Pack(arguments) => Ok(pack::run(&arguments)),
        Command::Devices(arguments) => devices::list(&arguments),
        Command::Init(arguments) => init::run(&arguments),
        Command::Plugin { command, cache } => {
            plugin::run(command, cache.open()).map(|()| Exit::Success).map_err(Problem::new)
        }
        Command::Import(arguments) => import::run(&arguments),
        Command::Merge(arguments) => merge::run(&arguments),
        Command::Bench(arguments) => timing::bench(arguments),
        Command::Tune(arguments) => timing::tune(arguments),
        Command::Schema => Ok(help::schema()),
        Command::Completions { shell } => Ok(help::completions(shell)),
        Command::Man { out } => help::man(&out),
        Command::Worker { .. } => unreachable!("a worker never gets here"),
    }
}
