//! The files that a job's snapshots are read from.

use std::path::{Path, PathBuf};

use crate::files::{self, SnapshotFiles};
use crate::name;

/// The accepted snapshots of the job at `job`, for every case and device, with their data.
pub fn accepted_files(job: &Path) -> Vec<PathBuf> {
    let (folder, part) = (name::folder_of(job), name::job_part(&name::file_name(job)));
    let names = files::list(&folder).unwrap_or_default();
    let stems = names.iter().filter_map(|file| file.strip_suffix(name::ACCEPTED));
    let with_data = |stem| {
        let files = SnapshotFiles::new(&folder, stem);
        files.data_of(&files.accepted).unwrap_or_default().into_iter().chain([files.accepted])
    };
    stems.filter(|stem| name::parts(stem)[0] == part).flat_map(with_data).collect()
}
