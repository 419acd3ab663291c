//! `kernjob replay`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use kernjob_job::Problem;
use kernjob_modes::{Replay, Sanitize, Test};
use kernjob_os::paths;
use kernjob_record::{Pack, Receipt};
use kernjob_report::{Exit, Purpose, print_warning};
use kernjob_runner::Runner;

use crate::flags::{Flags, run_of};
use crate::{find, run, session};

#[derive(clap::Args)]
pub struct Arguments {
    /// A receipt.json, its folder, or a pack
    receipt: PathBuf,
    /// The receipt's job file or pack, if it has moved
    #[arg(long, value_name = "JOB")]
    job: Option<PathBuf>,
    #[command(flatten)]
    flags: Flags,
}

pub fn run(Arguments { receipt: given, job, flags }: &Arguments) -> Result<Exit, Problem> {
    let mut options = flags.options();
    let open = |path: &Path| {
        let pack = Pack::is_archive(path).then(|| Pack::open(path, options.max_memory as u64));
        pack.transpose().map(|pack| pack.map(Arc::new))
    };
    let outer = open(given)?;
    let path = match outer.as_deref().map(Pack::receipt) {
        Some(Some(receipt)) => receipt,
        Some(None) => return without_receipt(given, flags),
        None if given.is_dir() => given.join(Receipt::FILE),
        None => given.clone(),
    };
    let receipt = Receipt::read(&path)?;
    let job = match (job, &outer) {
        (Some(job), _) => find::one_job(job.clone())?,
        (None, Some(pack)) => pack.job.clone(),
        (None, None) => job_of(&receipt, &path)?,
    };
    let inner = open(&job)?;
    let job = inner.as_ref().map_or(job, |pack| pack.job.clone());
    let packs = outer.into_iter().chain(inner).collect();
    // A command for one case would name its job, where `replay` takes a receipt.
    options.rerun = None;
    let runner = Runner::new(options, Some(flags.devices.discover()?));
    session::reporting(run_of(Purpose::Run, runner.options()), &flags.reports, |emit| {
        let (receipt, settings) =
            ((receipt, paths::folder_of(&path)), (runner.options(), &flags.selection()));
        let (mode, suite) = Replay::new(receipt, (job, packs), settings, emit);
        runner.run(&suite, &mode, emit);
    })
}

fn without_receipt(pack: &Path, flags: &Flags) -> Result<Exit, Problem> {
    let message = format!("{} holds no receipt, so only the job's checks are run", pack.display());
    print_warning(
        &Problem::new(message).help("`kernjob pack RECEIPT` packs a job with its results"),
    );
    run::jobs(Purpose::Test, &Test(Sanitize::Off), &[pack.to_owned()], flags)
}

/// The job of the receipt at `path`.
pub fn job_of(receipt: &Receipt, path: &Path) -> Result<PathBuf, Problem> {
    let places = [paths::folder_of(path).join(&receipt.job), PathBuf::from(&receipt.job)];
    let job = places.iter().find(|job| job.is_file()).ok_or_else(|| {
        Problem::new(format!("cannot find {}, the job of {}", receipt.job, path.display()))
            .help("name the job file, or a pack of it, with `--job`")
    })?;
    Ok(kernjob_record::paths::way(Path::new("."), job))
}
