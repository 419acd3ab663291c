//! A pack is a zip archive: `pack.json`, the job's files under `job/` as they lay to one another,
//! and perhaps a receipt with its outputs under `result/`.

mod open;
mod write;

use serde::{Deserialize, Serialize};

pub use open::Pack;
pub use write::Packing;

const INDEX: &str = "pack.json";
const JOB_FOLDER: &str = "job";
const RESULT_FOLDER: &str = "result";
const MAX_ENTRIES: usize = 200_000;

/// `pack.json`.
#[derive(Debug, Serialize, Deserialize)]
struct Index {
    format: u32,
    /// The entry that is the job file.
    job: String,
}
