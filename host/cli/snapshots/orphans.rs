//! Reports and removes the snapshot files that nothing uses.

use std::path::{Path, PathBuf};

use kernjob_job::Problem;
use kernjob_report::Exit;

use super::places::{Place, Places};
use super::say;

/// How many files a warning names.
const LISTED: usize = 10;

/// Warns of the orphans of `jobs`, and of the files beside them whose job is gone.
pub fn orphan_warnings(jobs: &[PathBuf]) -> Vec<Problem> {
    let mut places = Places::default();
    jobs.iter().for_each(|job| places.add_job(job));
    let of_place = |place: &Place| {
        let is_wanted = |job: Option<&Path>| job.is_none_or(|job| place.names(job));
        let found = kernjob_snapshot::orphans(&place.folder, &is_wanted);
        found.map_or_else(Some, |orphans| warning(&orphans))
    };
    places.iter().filter_map(of_place).collect()
}

fn is_meant(place: &Place, job: Option<&Path>) -> bool {
    place.is_whole || job.is_some_and(|job| place.names(job))
}

/// The orphans in `places`, sorted.
pub fn find(places: &Places) -> Result<Vec<PathBuf>, Problem> {
    let mut found = Vec::new();
    for place in places.iter() {
        let orphans = kernjob_snapshot::orphans(&place.folder, &|job| is_meant(place, job));
        found.extend(orphans?);
    }
    found.sort();
    Ok(found)
}

pub fn warning(orphans: &[PathBuf]) -> Option<Problem> {
    let mut files: Vec<_> =
        orphans.iter().take(LISTED).map(|path| path.display().to_string()).collect();
    let message = match orphans.len() {
        0 => return None,
        1 => "1 snapshot file is an orphan: no job, case or check uses it".to_owned(),
        count => format!("{count} snapshot files are orphans: no job, case or check uses them"),
    };
    files.extend((orphans.len() > LISTED).then(|| format!("and {} more", orphans.len() - LISTED)));
    Some(Problem::new(message).help(format!("`kernjob prune` removes\n{}", files.join("\n"))))
}

pub fn prune(paths: &[PathBuf], dry_run: bool) -> Result<Exit, Problem> {
    let places = Places::below(paths)?;
    if let Some(file) = places.iter().find_map(|place| place.snapshots.first()) {
        return Err(Problem::new(format!("{} is a snapshot", file.display()))
            .help("name a folder or a job file"));
    }
    if let Some(place) = places.iter().find(|place| place.folder.is_symlink()) {
        let message = format!("{} is a link, so other jobs may use it", place.folder.display());
        return Err(Problem::new(message).help("remove the unused snapshots in it yourself"));
    }
    let mut count = 0;
    for place in places.iter() {
        let is_wanted = |job: Option<&Path>| is_meant(place, job);
        let (verb, orphans) = match dry_run {
            true => ("would remove", kernjob_snapshot::orphans(&place.folder, &is_wanted)),
            false => ("removed", kernjob_snapshot::prune(&place.folder, &is_wanted)),
        };
        for path in orphans? {
            say(&format!("{verb} {}", path.display()));
            count += 1;
        }
    }
    if count == 0 {
        say("no snapshot file is an orphan");
    }
    Ok(Exit::Success)
}
