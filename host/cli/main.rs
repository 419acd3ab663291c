//! The command line: arguments in, exit code out.

mod args;
mod devices;
mod find;
mod import;
mod init;
mod plugin;
mod reports;
mod run;

use std::process::ExitCode;

use clap::Parser;
use kernjob_job::Problem;
use kernjob_report::{Exit, print_error};
use kernjob_runner::{Goal, STACK_BYTES};
use tracing_subscriber::EnvFilter;

use args::{Cli, Command};

fn main() -> ExitCode {
    let command = Cli::parse().command;
    if let Command::Worker = command {
        // Its stream breaks when the coordinator goes, which is no error.
        return kernjob_opencl::serve().map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS);
    }
    let filter = EnvFilter::builder()
        .with_env_var("KERNJOB_LOG")
        .with_default_directive(tracing_subscriber::filter::LevelFilter::WARN.into());
    tracing_subscriber::fmt()
        .with_env_filter(filter.from_env_lossy())
        .with_writer(anstream::stderr)
        .init();
    rayon::ThreadPoolBuilder::new()
        .stack_size(STACK_BYTES)
        .build_global()
        .expect("the system gives threads");
    let exit = execute(command).unwrap_or_else(|problem| {
        print_error(&problem);
        Exit::Invalid
    });
    ExitCode::from(exit as u8)
}

/// An error is a mistake on the command line.
fn execute(command: Command) -> Result<Exit, Problem> {
    match command {
        Command::Run { job, out, flags } => {
            let out = out.unwrap_or_else(|| find::default_out(&job));
            run::jobs(Goal::Run(out), &[find::one_job(job)?], flags)
        }
        Command::Build { job, out, flags } => {
            let out = out.unwrap_or_else(|| find::default_out(&job));
            run::jobs(Goal::Build(out), &[find::one_job(job)?], flags)
        }
        Command::Test { paths, flags } => run::jobs(Goal::Test, &paths, flags),
        Command::Check { paths, flags } => run::jobs(Goal::Check, &paths, flags),
        Command::Explain { job, flags } => run::jobs(Goal::Explain, &[find::one_job(job)?], flags),
        Command::Devices(arguments) => devices::list(&arguments),
        Command::Init(arguments) => init::run(&arguments),
        Command::Plugin { command, cache } => {
            plugin::run(command, &kernjob_sandbox::Sandbox::new(cache.open()))
                .map(|()| Exit::Success)
                .map_err(Problem::new)
        }
        Command::Import(arguments) => import::run(&arguments),
        Command::Schema => {
            let _ =
                std::io::Write::write_all(&mut std::io::stdout(), kernjob_job::schema().as_bytes());
            Ok(Exit::Success)
        }
        Command::Worker => unreachable!("a worker has returned by now"),
    }
}
