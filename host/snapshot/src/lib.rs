//! Accepted and pending snapshots, in insta's format.
//!
//! A snapshot is a `header` and a `body`. Large arrays go to a `data` file that is named after its
//! digest, so that renaming `.snap.new` to `.snap` is all that accepting takes. `name` says what
//! the files are called, and `files` reads and changes them. `pending` and `orphans` serve
//! the commands, which show a `diff`.

mod accepted;
mod body;
mod data;
mod diff;
mod files;
mod header;
mod name;
mod orphans;
mod pending;
#[cfg(test)]
mod tests;
mod value;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use kernjob_array::Array;
use kernjob_array::compare::Tolerance;
use kernjob_job::Problem;

pub use accepted::accepted_files;
pub use name::{FOLDER, folder_of};
pub use orphans::{orphans, prune};
pub use pending::Pending;

use files::SnapshotFiles;
use header::{Header, Subject};

/// What to do about a damaged file.
const REMEDY: &str = "restore it from version control, or delete the snapshot and record it again";

type Result<T, E = Problem> = std::result::Result<T, E>;

/// What a snapshot holds.
#[derive(Clone, Debug)]
pub struct Contents {
    /// The element type as the job names it, such as `float3` or `Body`.
    pub element: String,
    /// One array for each leaf of that type, with its label, such as `z` or `bodies.pos`.
    pub arrays: Vec<(String, Arc<Array>)>,
    /// The check's tolerance when it was written, for `review` to judge by.
    pub tolerance: Tolerance,
}

/// The place of one check's snapshot, which may or may not exist.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Snapshot {
    files: SnapshotFiles,
    subject: Subject,
}

impl Snapshot {
    /// The snapshot of `check` in `case` of the job at `job`; for one model of `device`, if given.
    pub fn locate(job: &Path, case: &str, check: &str, device: Option<&str>) -> Self {
        let subject = Subject {
            job: name::file_name(job),
            case: case.to_owned(),
            check: check.to_owned(),
            device: device.map(str::to_owned),
        };
        Self { files: SnapshotFiles::new(&folder_of(job), &name::stem(&subject)), subject }
    }

    /// The accepted file.
    pub fn path(&self) -> &Path {
        &self.files.accepted
    }

    /// What is accepted, if anything. Contents of more than `max_bytes` are refused.
    pub fn load(&self, max_bytes: usize) -> Result<Option<Contents>> {
        self.files.load_accepted(max_bytes)
    }

    /// Writes or replaces the pending snapshot, and gives its path.
    pub fn propose(&self, contents: &Contents) -> Result<PathBuf> {
        let header = Header {
            subject: self.subject.clone(),
            element: contents.element.clone(),
            tolerance: contents.tolerance,
        };
        let arrays: Vec<&Array> = contents.arrays.iter().map(|(_, array)| &**array).collect();
        let data = (!body::is_small(&arrays)).then(|| data::Packed::of(&arrays));
        let body = body::write(&contents.arrays, data.as_ref().map(|data| &data.digest));
        self.files.propose(&format!("{header}{body}"), data.as_ref())?;
        Ok(self.files.pending.clone())
    }

    /// Removes the pending snapshot, if there is one.
    pub fn withdraw(&self) -> Result<()> {
        if !self.files.pending.exists() {
            return Ok(());
        }
        self.files.change(|| files::remove(&self.files.pending))
    }
}
