//! Accepted and pending snapshots, in insta's format.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use kernjob_array::Array;
use kernjob_array::compare::Tolerance;

/// Why a snapshot could not be read or written. The message names the file.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct SnapshotError(pub String);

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
    path: PathBuf,
}

impl Snapshot {
    /// The snapshot of `check` in `case` of the job at `job`; for one model of `device`, if given.
    pub fn locate(_job: &Path, _case: &str, _check: &str, _device: Option<&str>) -> Self {
        todo!()
    }

    /// The accepted file.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// What is accepted, if anything. Contents of more than `max_bytes` are refused.
    pub fn load(&self, _max_bytes: usize) -> Result<Option<Contents>, SnapshotError> {
        todo!()
    }

    /// Writes or replaces the pending snapshot, and gives its path.
    pub fn propose(&self, _contents: &Contents) -> Result<PathBuf, SnapshotError> {
        todo!()
    }

    /// Removes the pending snapshot, if there is one.
    pub fn withdraw(&self) -> Result<(), SnapshotError> {
        todo!()
    }
}
