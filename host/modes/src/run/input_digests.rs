//! Gives the digest of an input only if the file is still what the run has read.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::SystemTime;

use kernjob_os::Stamp;
use kernjob_record::Digest;
use kernjob_runner::Suite;

pub(crate) struct InputDigests {
    started: SystemTime,
    /// By absolute path, from before the files were read.
    before: HashMap<PathBuf, Option<Stamp>>,
    /// Cases share most of their files.
    digests: Mutex<HashMap<Stamp, Digest>>,
}

impl InputDigests {
    /// Looks at those of `files` that `suite` has not read. Others are judged by the clock, from `started`.
    pub(crate) fn new(files: Vec<PathBuf>, suite: &Suite, started: SystemTime) -> Self {
        // A pack's files are newer than the run, and nobody else's to change.
        let unread = files.into_iter().filter(|file| {
            suite.packs.iter().any(|pack| file.starts_with(pack.folder()))
                || suite.jobs.iter().flat_map(|job| job.files.paths()).all(|read| read != file)
        });
        let before =
            unread.filter_map(|path| Some((std::path::absolute(&path).ok()?, Stamp::of(&path))));
        Self { started, before: before.collect(), digests: Mutex::default() }
    }

    /// Whether the file is there, or was when the run began.
    pub(super) fn has_seen(&self, path: &Path) -> bool {
        path.exists() || self.stamp_before(path).flatten().is_some()
    }

    fn stamp_before(&self, path: &Path) -> Option<Option<Stamp>> {
        self.before.get(&std::path::absolute(path).ok()?).copied()
    }

    /// Nothing if the file has changed since the run began.
    pub(super) fn digest(&self, path: &Path) -> Option<Digest> {
        let stamp = Stamp::of(path)?;
        let has_changed = match self.stamp_before(path) {
            Some(before) => before != Some(stamp),
            None => (self.started..SystemTime::now()).contains(&stamp.changed),
        };
        if has_changed {
            return None;
        }
        let mut digests = self.digests.lock().expect("hashing does not panic");
        if let Some(known) = digests.get(&stamp) {
            return Some(known.clone());
        }
        let digest = Digest::of_path(path).ok().filter(|_| Stamp::of(path) == Some(stamp))?;
        digests.insert(stamp, digest.clone());
        Some(digest)
    }
}
