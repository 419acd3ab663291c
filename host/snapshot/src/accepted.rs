//! The files that a job's snapshots are read from.

use std::path::{Path, PathBuf};

use crate::name;
use crate::slot::{self, Slot};

/// The accepted snapshots of the job at `job`, for every case and device, with their data.
pub fn accepted_files(job: &Path) -> Vec<PathBuf> {
    let (folder, part) = (name::folder_of(job), name::job_part(&name::file_name(job)));
    let files = slot::list(&folder).unwrap_or_default();
    let stems = files.iter().filter_map(|file| file.strip_suffix(name::ACCEPTED));
    let with_data = |stem| {
        let slot = Slot::new(&folder, stem);
        slot.data_of(&slot.accepted).unwrap_or_default().into_iter().chain([slot.accepted])
    };
    stems.filter(|stem| name::parts(stem)[0] == part).flat_map(with_data).collect()
}
