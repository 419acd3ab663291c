//! Finds the files that nothing would use. In any doubt a file is no orphan.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use kernjob_job::{Job, manifest};

use crate::files::{self, SnapshotFiles};
use crate::{Result, name};

/// The orphans in `folder`, of the jobs that `is_wanted`. It is asked about `None` for the files
/// that have no job.
pub fn orphans(folder: &Path, is_wanted: &dyn Fn(Option<&Path>) -> bool) -> Result<Vec<PathBuf>> {
    let _lock = files::lock(folder);
    find(folder, is_wanted)
}

/// Removes the [`orphans`], and gives their paths.
pub fn prune(folder: &Path, is_wanted: &dyn Fn(Option<&Path>) -> bool) -> Result<Vec<PathBuf>> {
    let _lock = files::lock(folder);
    let mut found = find(folder, is_wanted)?;
    // Data goes last, so that no snapshot is ever without it.
    found.sort_by_key(|path| name::file_name(path).ends_with(name::DATA));
    found.iter().try_for_each(|path| files::remove(path))?;
    Ok(found)
}

fn find(folder: &Path, is_wanted: &dyn Fn(Option<&Path>) -> bool) -> Result<Vec<PathBuf>> {
    let beside = name::beside(folder);
    let jobs: HashMap<_, _> = files::list(&beside)?
        .iter()
        .map(|file| (name::job_part(file), beside.join(file)))
        .collect();
    let mut uses = HashMap::new();
    let mut is_orphan = |file: &str| {
        // Writers hold the lock, so this one's is dead.
        if file.starts_with(kernjob_os::UNFINISHED) {
            return is_wanted(None);
        }
        let Some(stem) = name::stem_of(file) else { return false };
        let parts = name::parts(stem);
        let job = jobs.get(parts[0]).map(PathBuf::as_path);
        if !is_wanted(job) {
            return false;
        }
        let is_used = job
            .is_some_and(|job| uses.entry(job).or_insert_with(|| Uses::of(job)).has(&parts[1..]));
        let (files, path) = (SnapshotFiles::new(folder, stem), folder.join(file));
        if !file.ends_with(name::DATA) {
            return !is_used && is_understood(&path);
        }
        files.data_in_use().is_some_and(|named| !is_used || !named.contains(&path))
    };
    let names = files::list(folder)?;
    Ok(names.iter().filter(|file| is_orphan(file)).map(|file| folder.join(file)).collect())
}

/// Snapshots of other tools and of later formats follow rules that we do not know.
fn is_understood(path: &Path) -> bool {
    let text = files::read(path).ok().flatten();
    text.is_some_and(|text| files::read_header(&text).is_ok())
}

/// The snapshots of one job, by the parts of their names.
enum Uses {
    /// The job does not load.
    Unknown,
    /// For each case its checks and whether each is per device, where that can be told.
    Cases(HashMap<String, Option<HashSet<(String, bool)>>>),
}

impl Uses {
    fn of(job: &Path) -> Self {
        let Ok(job) = Job::load(job, &[]) else { return Self::Unknown };
        let check = |(check, kind): (String, manifest::Snapshot)| {
            (name::part(&check), matches!(kind, manifest::Snapshot::PerDevice))
        };
        let cases = (0..job.case_count()).map(|index| job.case(index)).map(|case| {
            let checks =
                case.snapshots().ok().map(|checks| checks.into_iter().map(check).collect());
            (name::part(&case.name()), checks)
        });
        Self::Cases(cases.collect())
    }

    fn has(&self, parts: &[&str]) -> bool {
        let Self::Cases(cases) = self else { return true };
        let [case, check, device @ ..] = parts else { return false };
        let check = (check.to_string(), !device.is_empty());
        cases
            .get(*case)
            .is_some_and(|checks| checks.as_ref().is_none_or(|all| all.contains(&check)))
    }
}
