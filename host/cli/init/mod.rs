//! `kernjob init`: a first job for the kernels in a file.

mod draft;

use std::fs::File;
use std::io::Write;
use std::path::PathBuf;

use kernjob_import::kernels::{self, Settings};
use kernjob_job::{EXTENSION, Job, Problem, read_text};
use kernjob_modes::Signatures;
use kernjob_report::{Exit, Purpose, print_error};
use kernjob_runner::{Options, Runner, Suite};

use crate::flags::{DeviceFlags, Flags, run_of};

#[derive(clap::Args)]
pub struct Arguments {
    /// A file of OpenCL C. The job is written beside it
    #[arg(value_name = "KERNEL.cl")]
    source: PathBuf,
    /// A macro that the source needs to build; repeatable
    #[arg(long, short = 'D', value_name = "NAME=VALUE")]
    define: Vec<String>,
    #[command(flatten)]
    devices: DeviceFlags,
}

pub fn run(Arguments { source, define, devices }: &Arguments) -> Result<Exit, Problem> {
    let text = read_text(source).map_err(|error| Problem::cannot("read", source, error))?;
    let stem = source.file_stem().unwrap_or_default().to_string_lossy();
    let path = source.with_file_name(format!("{stem}{EXTENSION}"));
    let program =
        draft::program(&stem, &source.file_name().unwrap_or_default().to_string_lossy(), define);

    let flags = Flags { devices: devices.clone(), ..Flags::default() };
    let runner = Runner::new(Options { rerun: None, ..flags.options() }, Some(devices.discover()?));
    let signatures = Signatures::default();
    let exit = crate::session::reporting(
        run_of(Purpose::Init, runner.options()),
        &flags.reports,
        |emit| {
            let job = Job::parse(&path, program.clone(), &[]);
            runner.run(
                &Suite::of(vec![job], vec![], &[], &flags.selection(), emit),
                &signatures,
                emit,
            );
        },
    )?;
    let Some(signatures) = signatures.0.into_inner() else { return Ok(exit) };
    if signatures.is_empty() {
        return Err(Problem::new(format!("{} has no kernel", source.display())));
    }

    let folder = source.with_file_name(".");
    let settings = Settings { folders: vec![folder], defines: define.clone() };
    let Ok(kernels) = kernels::read(&text, &settings).inspect_err(print_error) else {
        return Ok(Exit::Unavailable);
    };
    let draft::Job { text: job, is_checked } = draft::job(&program, &signatures, &kernels);
    File::create_new(&path).and_then(|mut file| file.write_all(job.as_bytes())).map_err(
        |error| {
            Problem::cannot("write", &path, error)
                .help("kernjob never replaces a job: move the old one away first")
        },
    )?;
    let mut text = format!("wrote {0}\nrun it with: kernjob run {0}\n", path.display());
    if !is_checked {
        text +=
            "`kernjob test` needs a check for each kernel: complete those that are commented out\n";
    }
    let _ = std::io::stdout().write_all(text.as_bytes());
    Ok(Exit::Success)
}
