//! `kernjob init`: a first job for the kernels in a file.

mod draft;

use std::fs::File;
use std::io::Write;
use std::path::PathBuf;
use std::sync::{Mutex, OnceLock, PoisonError};

use kernjob_job::{EXTENSION, Job, Problem, read_text};
use kernjob_report::Exit;
use kernjob_runner::{Event, Goal, Suite};

use crate::args::Flags;
use crate::reports::Reports;

#[derive(clap::Args)]
pub struct Arguments {
    /// A file of OpenCL C. The job is written beside it
    #[arg(value_name = "KERNEL.cl")]
    source: PathBuf,
    /// A macro that the source needs to build; repeatable
    #[arg(long, short = 'D', value_name = "NAME=VALUE")]
    define: Vec<String>,
    /// The device whose compiler reads the signatures
    #[arg(long, short, value_name = "SELECTOR")]
    device: Option<String>,
}

pub fn run(Arguments { source, define, device }: &Arguments) -> Result<Exit, Problem> {
    let text = read_text(source)
        .map_err(|error| Problem::new(format!("cannot read {}: {error}", source.display())))?;
    let stem = source.file_stem().unwrap_or_default().to_string_lossy();
    let path = source.with_file_name(format!("{stem}{EXTENSION}"));
    let program =
        draft::program(&stem, &source.file_name().unwrap_or_default().to_string_lossy(), define);

    let flags = Flags { device: device.iter().cloned().collect(), ..Flags::default() };
    let options = crate::run::options(Goal::Describe, &flags);
    let reports = Mutex::new(Reports::new(&options.goal, &flags, false)?);
    let signatures = OnceLock::new();
    let emit = |event| match event {
        Event::Described(kernels) => _ = signatures.set(kernels),
        event => reports.lock().unwrap_or_else(PoisonError::into_inner).record(&event),
    };
    Suite::of(vec![Job::parse(&path, program.clone(), &[])], &options, &emit)
        .run(Some(crate::run::discover()?), &emit);
    let exit = reports.into_inner().unwrap_or_else(PoisonError::into_inner).finish(false);
    let Some(signatures) = signatures.into_inner() else { return Ok(exit) };
    if signatures.is_empty() {
        return Err(Problem::new(format!("{} has no kernel", source.display())));
    }

    let job = draft::job(&program, &signatures, &text);
    File::create_new(&path).and_then(|mut file| file.write_all(job.as_bytes())).map_err(
        |error| {
            Problem::new(format!("cannot write {}: {error}", path.display()))
                .help("kernjob never replaces a job: move the old one away first")
        },
    )?;
    let _ = writeln!(std::io::stdout(), "wrote {0}\nrun it with: kernjob run {0}", path.display());
    Ok(Exit::Success)
}
