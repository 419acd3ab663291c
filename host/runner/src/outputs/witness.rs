//! Gives the digest of an input only if the file is still what the run has read.

use std::collections::HashMap;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::{Duration, SystemTime};

use kernjob_record::Digest;

/// What any write to a file changes, and any other file in its place.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Stamp {
    file: (u64, u64),
    bytes: u64,
    /// Unlike the time of modification, no tool can set it back.
    changed: SystemTime,
}

impl Stamp {
    fn of(path: &Path) -> Option<Self> {
        let metadata = path.metadata().ok()?;
        let since = Duration::new(metadata.ctime().max(0) as u64, metadata.ctime_nsec() as u32);
        let (file, changed) = ((metadata.dev(), metadata.ino()), SystemTime::UNIX_EPOCH + since);
        Some(Self { file, bytes: metadata.len(), changed })
    }
}

pub(super) struct Witness {
    started: SystemTime,
    /// By absolute path, from before the files were read.
    before: HashMap<PathBuf, Option<Stamp>>,
    /// Cases share most of their files.
    digests: Mutex<HashMap<Stamp, Digest>>,
}

impl Witness {
    /// Looks at the files that are `unread` so far. Others are judged by the clock, from `started`.
    pub(super) fn new(unread: impl Iterator<Item = PathBuf>, started: SystemTime) -> Self {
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
        let mut digests = super::lock(&self.digests);
        if let Some(known) = digests.get(&stamp) {
            return Some(known.clone());
        }
        let digest = Digest::of_path(path).ok().filter(|_| Stamp::of(path) == Some(stamp))?;
        digests.insert(stamp, digest.clone());
        Some(digest)
    }
}
