//! A private, checksummed store of build results, keyed by content.
//!
//! Entries hold machine code, so the folder must belong to the user alone. The cache only ever saves
//! time: an entry that is missing, damaged or cannot be written is built again.

mod eviction;

use std::fs::{self, DirBuilder};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use etcetera::BaseStrategy;
use serde::Serialize;

use eviction::SizeCap;

/// The digest of everything that a cached result depends on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Key(blake3::Hash);

impl Key {
    /// The key for a result of the given `kind` that `inputs` determine.
    pub fn new(kind: &str, inputs: &impl Serialize) -> Self {
        let described = (env!("CARGO_PKG_VERSION"), kind, inputs);
        let bytes = postcard::to_stdvec(&described).expect("keys are made of plain data");
        Self::of_bytes(&bytes)
    }

    /// The digest of `bytes`, as a part of a larger key.
    pub fn of_bytes(bytes: &[u8]) -> Self {
        Self(blake3::hash(bytes))
    }

    /// The digest of the regular file at `path`.
    pub fn of_file(path: &Path) -> io::Result<Self> {
        Ok(Self(blake3::Hasher::new().update_reader(fs::File::open(path)?)?.finalize()))
    }

    /// One of `count` numbers, each as likely as another.
    pub fn bucket(&self, count: usize) -> usize {
        (u64::from_le_bytes(*self.0.as_bytes().first_chunk().expect("a digest has 32 bytes"))
            % count as u64) as usize
    }

    /// The checksum of an entry covers its key, so an entry under another name is no entry.
    fn checksum(&self, contents: &[u8]) -> blake3::Hash {
        blake3::keyed_hash(self.0.as_bytes(), contents)
    }
}

impl Serialize for Key {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.as_bytes().serialize(serializer)
    }
}

impl std::fmt::Display for Key {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(f)
    }
}

/// The store. The default one keeps nothing.
#[derive(Clone, Debug, Default)]
pub struct Cache {
    folder: Option<PathBuf>,
    cap: Arc<SizeCap>,
}

impl Cache {
    /// Opens the cache under `root`, or under the user's cache folder.
    pub fn open(root: Option<&Path>) -> io::Result<Self> {
        let root = match root {
            Some(root) => root.to_owned(),
            None => etcetera::choose_base_strategy()
                .map_err(io::Error::other)?
                .cache_dir()
                .join("kernjob"),
        };
        let user = rustix::process::geteuid().as_raw();
        let folder = root.join(format!("user-{user}"));
        let with_path = |error| io::Error::other(format!("{}: {error}", folder.display()));
        DirBuilder::new().recursive(true).mode(0o700).create(&folder).map_err(with_path)?;
        let metadata = fs::symlink_metadata(&folder).map_err(with_path)?;
        if !is_private(&metadata) {
            return Err(with_path(io::Error::other("other users can write to it")));
        }
        Ok(Self { folder: Some(folder), cap: Arc::default() })
    }

    /// The same cache with another limit on its size than 1 GiB.
    #[must_use]
    pub fn with_max_bytes(self, bytes: u64) -> Self {
        Self { cap: Arc::new(SizeCap::new(bytes)), ..self }
    }

    /// Whether [`Self::put`] keeps anything.
    pub fn is_enabled(&self) -> bool {
        self.folder.is_some()
    }

    /// The entry for `key`, if there is an intact one that only this user could have written.
    pub fn get(&self, key: Key) -> Option<Vec<u8>> {
        let mut file = fs::File::open(self.folder.as_ref()?.join(key.to_string())).ok()?;
        eviction::note_use(&file, &file.metadata().ok().filter(is_private)?);
        let mut contents = Vec::new();
        io::Read::read_to_end(&mut file, &mut contents).ok()?;
        let checksum = contents.split_off(contents.len().checked_sub(blake3::OUT_LEN)?);
        (key.checksum(&contents) == checksum[..]).then_some(contents)
    }

    /// Stores `contents` under `key`. The entry appears whole or not at all.
    pub fn put(&self, key: Key, contents: &[u8]) {
        let Some(folder) = &self.folder else { return };
        if !self.cap.make_room(folder, (contents.len() + blake3::OUT_LEN) as u64) {
            return;
        }
        let write = || -> io::Result<()> {
            let mut file = tempfile::NamedTempFile::new_in(folder)?;
            file.write_all(contents)?;
            file.write_all(key.checksum(contents).as_bytes())?;
            file.persist(folder.join(key.to_string()))?;
            Ok(())
        };
        if let Err(error) = write() {
            tracing::warn!("could not write to the cache in {}: {error}", folder.display());
        }
    }

    /// Like [`Self::get`], for an entry stored with [`Self::save`].
    pub fn load<T: serde::de::DeserializeOwned>(&self, key: Key) -> Option<T> {
        postcard::from_bytes(&self.get(key)?).ok()
    }

    /// Like [`Self::put`], for structured data.
    pub fn save(&self, key: Key, value: &impl Serialize) {
        self.put(key, &postcard::to_stdvec(value).expect("entries are made of plain data"));
    }
}

fn is_private(metadata: &fs::Metadata) -> bool {
    metadata.uid() == rustix::process::geteuid().as_raw() && metadata.mode() & 0o022 == 0
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    #[test]
    fn damaged_renamed_and_shared_entries_are_misses() {
        let root = tempfile::tempdir().unwrap();
        let cache = Cache::open(Some(root.path())).unwrap();
        let path = |key: Key| cache.folder.as_ref().unwrap().join(key.to_string());
        let (key, other) = (Key::new("test", &1), Key::new("test", &2));
        cache.put(key, b"machine code");
        assert_eq!(cache.get(key).unwrap(), b"machine code");

        fs::copy(path(key), path(other)).unwrap();
        assert_eq!(cache.get(other), None);

        fs::set_permissions(path(key), fs::Permissions::from_mode(0o666)).unwrap();
        assert_eq!(cache.get(key), None);

        cache.put(key, b"machine code");
        fs::write(path(key), &fs::read(path(key)).unwrap()[1..]).unwrap();
        assert_eq!(cache.get(key), None);
    }

    #[test]
    fn a_full_cache_drops_what_was_used_longest_ago() {
        let root = tempfile::tempdir().unwrap();
        let cache = Cache::open(Some(root.path())).unwrap().with_max_bytes(4000);
        let (key, folder) = (|n: u64| Key::new("test", &n), cache.folder.clone().unwrap());
        fs::write(folder.join("notes"), [0; 5000]).unwrap();
        for n in 0..3 {
            cache.put(key(n), &[0; 1000]);
            let used = std::time::UNIX_EPOCH + std::time::Duration::from_secs(n);
            let times = fs::FileTimes::new().set_accessed(used);
            fs::File::open(folder.join(key(n).to_string())).unwrap().set_times(times).unwrap();
        }
        cache.get(key(0)).unwrap();
        cache.put(key(3), &[0; 1000]);
        cache.put(key(4), &[0; 5000]);
        let kept = [0, 1, 2, 3, 4].map(|n| cache.get(key(n)).is_some());
        assert_eq!(kept, [true, false, true, true, false]);
        assert!(folder.join("notes").exists());
    }

    #[test]
    fn a_folder_that_others_can_write_is_refused() {
        let root = tempfile::tempdir().unwrap();
        let folder = Cache::open(Some(root.path())).unwrap().folder.unwrap();
        fs::set_permissions(folder, fs::Permissions::from_mode(0o777)).unwrap();
        assert!(Cache::open(Some(root.path())).is_err());
    }
}
