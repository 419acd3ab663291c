//! Keeps the cache under its size. An entry's time of access tells when it was last used.

use std::fs::{self, DirEntry, File, FileTimes, Metadata};
use std::path::Path;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, SystemTime};

/// Uses that are closer together count as one, so that most reads write nothing.
const USE_STEP: Duration = Duration::from_mins(1);

/// File systems are often mounted to update the time of access late, or never.
pub(crate) fn note_use(entry: &File, metadata: &Metadata) {
    if metadata.accessed().is_ok_and(|used| used.elapsed().is_ok_and(|age| age > USE_STEP)) {
        let _ = entry.set_times(FileTimes::new().set_accessed(SystemTime::now()));
    }
}

#[derive(Debug)]
pub(crate) struct SizeCap {
    max_bytes: u64,
    /// What this process may add before it lists the folder again.
    room: Mutex<u64>,
}

impl Default for SizeCap {
    fn default() -> Self {
        Self::new(1 << 30)
    }
}

impl SizeCap {
    pub(crate) fn new(max_bytes: u64) -> Self {
        Self { max_bytes, room: Mutex::new(0) }
    }

    /// Removes old entries so that `bytes` more fit. False if they never could.
    pub(crate) fn make_room(&self, folder: &Path, bytes: u64) -> bool {
        let Some(for_others) = self.max_bytes.checked_sub(bytes) else { return false };
        let mut room = self.room.lock().unwrap_or_else(PoisonError::into_inner);
        *room = room.checked_sub(bytes).unwrap_or_else(|| {
            let spare = for_others.min(self.max_bytes / 16);
            shrink(folder, for_others - spare);
            spare
        });
        true
    }
}

/// Keeps the entries that were used last, up to `bytes`.
fn shrink(folder: &Path, bytes: u64) {
    let describe = |file: DirEntry| {
        blake3::Hash::from_hex(file.file_name().as_encoded_bytes()).ok()?;
        let metadata = file.metadata().ok()?;
        Some((metadata.accessed().ok()?, metadata.len(), file.path()))
    };
    let files = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut entries: Vec<_> = files.filter_map(describe).collect();
    entries.sort_unstable();
    let mut total = 0;
    for (_, size, path) in entries.into_iter().rev() {
        total += size;
        if total > bytes {
            let _ = fs::remove_file(path);
        }
    }
}
