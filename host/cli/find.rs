//! Finds job files.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use kernjob_job::{EXTENSION, Job, Problem};

pub const JOB_NAMES: &str = "the name of a job file ends in `.job.toml`";

/// The jobs at or below `paths`, each once. Hidden and git-ignored folders are passed over.
pub fn jobs_below(paths: &[PathBuf]) -> Result<Vec<PathBuf>, Problem> {
    let here = [PathBuf::from(".")];
    let (mut jobs, mut empty) = (Vec::new(), Vec::new());
    for root in if paths.is_empty() { &here } else { paths } {
        let metadata = root.metadata().map_err(|error| Problem::cannot("read", root, error))?;
        if !metadata.is_dir() {
            jobs.push(root.clone());
            continue;
        }
        let before = jobs.len();
        for entry in walk(root) {
            match entry {
                Ok(entry) if is_job(entry.path()) && !entry.path().is_dir() => {
                    jobs.push(entry.into_path())
                }
                Err(error) if hides_jobs(&error) => {
                    return Err(Problem::new(format!("cannot search for jobs: {error}")));
                }
                Ok(_) | Err(_) => {}
            }
        }
        empty.extend((jobs.len() == before).then_some(root));
    }
    // If no path has a job, nothing runs, which has an exit code of its own.
    if let Some(root) = empty.first().filter(|_| !jobs.is_empty()) {
        return Err(Problem::new(format!("{} holds no job", root.display()))
            .help(format!("remove this path from the command; {JOB_NAMES}")));
    }
    let mut seen = HashSet::new();
    jobs.retain(|job| seen.insert(job.canonicalize().unwrap_or_else(|_| job.clone())));
    Ok(jobs
        .into_iter()
        .map(|job| job.strip_prefix(".").map_or(job.clone(), Path::to_owned))
        .collect())
}

/// The folders in which [`jobs_below`] would look.
pub fn folders_below(root: &Path) -> impl Iterator<Item = PathBuf> {
    walk(root)
        .flatten()
        .filter(|entry| entry.file_type().is_some_and(|kind| kind.is_dir()))
        .map(ignore::DirEntry::into_path)
}

/// What a folder above ignores does not hide a folder that is asked for by name.
fn walk(root: &Path) -> ignore::Walk {
    ignore::WalkBuilder::new(root)
        .parents(false)
        .git_global(false)
        .follow_links(true)
        .sort_by_file_name(Ord::cmp)
        .build()
}

pub fn is_job(path: &Path) -> bool {
    path.to_string_lossy().to_lowercase().ends_with(EXTENSION)
}

/// A link that leads in a circle, or to nothing, hides no job unless it is named like one.
fn hides_jobs(error: &ignore::Error) -> bool {
    match error {
        ignore::Error::WithPath { path, .. } if is_job(path) => true,
        _ => error.io_error().is_some_and(|error| error.kind() != std::io::ErrorKind::NotFound),
    }
}

/// The job file `path`, for a command that takes one.
pub fn one_job(path: PathBuf) -> Result<PathBuf, Problem> {
    if path.is_dir() {
        return Err(Problem::new(format!("{} is a folder", path.display()))
            .help("name one job file, or use `kernjob test` for all of them"));
    }
    Ok(path)
}

/// The name of a job file or a pack, without its ending.
pub fn job_name(job: &Path) -> String {
    let name = Job::name_of(job);
    let endings = [kernjob_record::Pack::EXTENSION, ".zip"];
    endings.iter().find_map(|ending| name.strip_suffix(ending)).unwrap_or(&name).to_owned()
}
