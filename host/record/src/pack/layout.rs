//! A pack is a zip archive: `pack.json`, the job's files under `job/` as they lay to one another,
//! and perhaps a receipt with its outputs under `result/`.

use serde::{Deserialize, Serialize};

pub(super) const INDEX: &str = "pack.json";
pub(super) const JOB_FOLDER: &str = "job";
pub(super) const RESULT_FOLDER: &str = "result";
pub(super) const MAX_ENTRIES: usize = 200_000;

/// `pack.json`.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Index {
    pub format: u32,
    /// The entry that is the job file.
    pub job: String,
}
