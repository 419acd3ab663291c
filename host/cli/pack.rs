//! `kernjob pack`.

use std::io::Write;
use std::path::{Path, PathBuf};

use bytesize::ByteSize;
use kernjob_job::{Job, Problem, Setting, file_name_for};
use kernjob_os::paths;
use kernjob_os::write_file;
use kernjob_record::{Digest, Pack, Packing, Receipt};
use kernjob_report::{Exit, print_error, print_warning};
use kernjob_runner::Needs;

use crate::flags::DeviceFlags;
use crate::{find, replay};

#[derive(clap::Args)]
pub struct Arguments {
    /// A job file, or a receipt. A receipt is packed with its job and outputs, for `replay`
    job: PathBuf,
    /// The archive to write [default: JOB.kernjob.zip]
    #[arg(long, short, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Also pack the files that the job reads with this value; repeatable
    #[arg(long, value_name = "NAME=VALUE")]
    set: Vec<Setting>,
    /// The receipt's job file, if it has moved
    #[arg(long = "job", value_name = "JOB")]
    moved: Option<PathBuf>,
    #[command(flatten)]
    devices: DeviceFlags,
}

type Problems = Vec<Problem>;

pub fn run(arguments: &Arguments) -> Exit {
    pack(arguments).unwrap_or_else(|problems| {
        problems.iter().for_each(print_error);
        Exit::Invalid
    })
}

fn pack(arguments: &Arguments) -> Result<Exit, Problems> {
    let one = |problem| vec![problem];
    let given = find::one_job(arguments.job.clone()).map_err(one)?;
    let is_receipt = given.extension().is_some_and(|end| end.eq_ignore_ascii_case("json"));
    let receipt = is_receipt.then(|| Receipt::read(&given)).transpose().map_err(one)?;
    let job = match (&receipt, &arguments.moved) {
        (Some(_), Some(moved)) => moved.clone(),
        (Some(receipt), None) => replay::job_of(receipt, &given).map_err(one)?,
        (None, Some(_)) => {
            return Err(one(Problem::new("`--job` works only when you pack a receipt")));
        }
        (None, None) => given.clone(),
    };
    let default = || (file_name_for(&find::job_name(&job)) + Pack::EXTENSION).into();
    let out = arguments.out.clone().unwrap_or_else(default);
    let unpacked = Pack::is_archive(&job).then(|| Pack::open(&job, u64::MAX));
    let unpacked = unpacked.transpose().map_err(one)?;
    // From a relative path, only what the job names absolutely is absolute.
    let job = kernjob_record::paths::way(
        Path::new("."),
        unpacked.as_ref().map_or(&job, |pack| &pack.job),
    );
    let mut settings = vec![Vec::new(), arguments.set.clone()];
    settings.extend(receipt.iter().flat_map(|receipt| &receipt.cases).map(|case| {
        let kept = case
            .repeatable
            .settings
            .iter()
            .filter(|text| !text.contains(kernjob_record::paths::HIDDEN));
        kept.flat_map(|text| text.parse()).collect()
    }));
    settings.dedup();
    let needs = needs(&job, &settings, arguments)?;
    let mut packing = Packing::new(&job, &needs.files, &needs.folders).map_err(one)?;
    if let Some(receipt) = &receipt {
        add_results(&mut packing, receipt, &given, &job)?;
    }
    needs.doubts.iter().for_each(print_warning);
    write(&packing, receipt.as_ref(), &out).map_err(one)
}

/// What the job needs under each of the `settings`. Drivers are asked only if a name needs them.
fn needs(path: &Path, settings: &[Vec<Setting>], arguments: &Arguments) -> Result<Needs, Problems> {
    let jobs = settings.iter().map(|settings| Job::load(path, settings));
    let jobs = jobs.collect::<Result<Vec<_>, _>>()?;
    if let Some(stray) = arguments.set.iter().find(|set| !jobs[0].settable().contains(&set.name)) {
        return Err(vec![Problem::new(format!("`--set {stray}`: the job has no such value"))]);
    }
    let blind = union(jobs.iter().map(|job| Needs::of(job, None)));
    if blind.unknown.is_empty() {
        return Ok(blind);
    }
    let found = arguments.devices.discover().map_err(|problem| vec![problem])?.finish();
    let devices = match found.select(&arguments.devices.device) {
        Ok(targets) => targets.iter().map(|candidates| candidates[0]).collect::<Vec<_>>(),
        Err(problem) => return Err([blind.unknown, vec![problem]].concat()),
    };
    let on = |&device| jobs.iter().map(move |job| Needs::of(job, Some(device)));
    let mut needs = union(devices.iter().flat_map(on));
    let names = devices.iter().map(|device| device.name()).collect::<Vec<_>>().join(", ");
    found.dismiss();
    if !needs.unknown.is_empty() {
        return Err(needs.unknown);
    }
    needs.doubts.extend(blind.unknown.into_iter().map(|problem| Problem {
        message: format!("this name depends on the device, so only the file for {names} is packed"),
        ..problem.help("add `--device` to pack the files for other devices")
    }));
    Ok(needs)
}

fn union(parts: impl Iterator<Item = Needs>) -> Needs {
    let add = |all: &mut Problems, more: Problems| {
        let new: Vec<_> = more.into_iter().filter(|problem| !all.contains(problem)).collect();
        all.extend(new);
    };
    parts.fold(Needs::default(), |mut all, part| {
        all.files.extend(part.files);
        all.folders.extend(part.folders);
        add(&mut all.unknown, part.unknown);
        add(&mut all.doubts, part.doubts);
        all
    })
}

/// Adds the receipt at `path` and its outputs, provided that they and the inputs are as it says.
fn add_results(
    packing: &mut Packing,
    receipt: &Receipt,
    path: &Path,
    job: &Path,
) -> Result<(), Problems> {
    let mut changes = receipt.changed_files(job);
    for output in receipt.outputs() {
        let file = path.with_file_name(&output.path);
        packing.add_result(&output.path, &file).map_err(|problem| vec![problem])?;
        if !Digest::of_path(&file).is_ok_and(|digest| digest == output.digest) {
            changes.push(format!("the output {} has changed", file.display()));
        }
    }
    if !changes.is_empty() {
        let help = "run the job again, or pack the job without its receipt";
        return Err(changes.into_iter().map(|change| Problem::new(change).help(help)).collect());
    }
    packing.add_result(Receipt::FILE, path).map_err(|problem| vec![problem])
}

fn write(packing: &Packing, receipt: Option<&Receipt>, out: &Path) -> Result<Exit, Problem> {
    let target = paths::resolve(out);
    let is_input = packing.files().any(|file| paths::resolve(file) == target);
    if is_input || target.exists() && !Pack::is_pack(&target) {
        let why = if is_input { "belongs in the pack" } else { "exists and is not a pack" };
        let message = format!("{} {why}, so it was not replaced", out.display());
        return Err(Problem::new(message).help("name a new file with `--out`"));
    }
    // Only newer results of the same job take the place of results.
    if Pack::job_of_results(&target).is_some_and(|job| receipt.is_none_or(|new| new.job != job)) {
        let message = format!("{} holds results, so it was not replaced", out.display());
        return Err(Problem::new(message).help("name a new file with `--out`, or delete this one"));
    }
    let written = std::fs::create_dir_all(paths::folder_of(out))
        .and_then(|()| write_file(out, |file| packing.write(file)))
        .and_then(|()| out.metadata())
        .inspect_err(|error| print_error(&Problem::cannot("write", out, error)));
    let Ok(size) = written else { return Ok(Exit::Unavailable) };
    let (files, size) = (packing.files().len(), ByteSize(size.len()));
    let files = if files == 1 { "1 file".to_owned() } else { format!("{files} files") };
    let _ = writeln!(std::io::stdout(), "wrote {} ({files}, {size})", out.display());
    Ok(Exit::Success)
}
