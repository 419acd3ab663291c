//! Headers that came over a link, laid out as they are on the coordinator's machine.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{fs, io};

use serde_bytes::ByteBuf;
use tempfile::TempDir;

pub(crate) struct Mirror(TempDir);

impl Mirror {
    pub(crate) fn new(folders: &[OsString], files: &[(OsString, ByteBuf)]) -> io::Result<Self> {
        let mirror = Self(tempfile::tempdir()?);
        folders.iter().try_for_each(|folder| fs::create_dir_all(mirror.path(folder)))?;
        for (path, contents) in files {
            // The compiler walks through every folder that a path names, even one that `..` leaves.
            Path::new(path)
                .ancestors()
                .skip(1)
                .try_for_each(|folder| fs::create_dir_all(mirror.path(folder)))?;
            fs::write(mirror.path(path), contents)?;
        }
        Ok(mirror)
    }

    /// Where `original` is in the mirror, which no `..` can leave.
    pub(crate) fn path(&self, original: impl AsRef<Path>) -> PathBuf {
        let normal = kernjob_os::paths::normalize(original.as_ref());
        self.0.path().join(normal.strip_prefix("/").unwrap_or(&normal))
    }
}
