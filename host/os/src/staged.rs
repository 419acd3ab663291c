//! Writes files so that each appears whole or not at all.

use std::fs::{File, Permissions};
use std::io::{self, BufWriter};
use std::os::fd::AsRawFd;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use rustix::process::{Resource, getrlimit};
use tempfile::{Builder, TempPath};

use crate::linux;
use crate::paths::folder_of;

/// How the name of a file starts until it is complete.
pub const UNFINISHED: &str = ".kernjob-";

/// Held while several files take their names. A process takes it before it ends on a signal, so
/// that it leaves all of them or none.
pub fn commit_lock() -> MutexGuard<'static, ()> {
    static LOCK: Mutex<()> = Mutex::new(());
    LOCK.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A finished file that has yet to take its name.
///
/// It has no name at all where the file system allows, so that not even `kill -9` leaves it behind.
pub struct Staged {
    /// Open until it is shelved under a temporary name.
    file: Option<File>,
    temporary: Option<TempPath>,
    /// The name that it is to take.
    pub path: PathBuf,
}

fn create(folder: &Path) -> io::Result<(File, Option<TempPath>)> {
    if let Some(file) = linux::unnamed_file(folder) {
        return Ok((file, None));
    }
    let permissions = Permissions::from_mode(0o666);
    let named = Builder::new().prefix(UNFINISHED).permissions(permissions).tempfile_in(folder)?;
    let (file, path) = named.into_parts();
    Ok((file, Some(path)))
}

impl Staged {
    /// Has `write` write the file that is to be at `path`.
    pub fn new(
        path: &Path,
        write: impl FnOnce(&mut BufWriter<&File>) -> io::Result<()>,
    ) -> io::Result<Self> {
        if path.is_dir() && !path.is_symlink() {
            return Err(io::ErrorKind::IsADirectory.into());
        }
        let (file, temporary) = create(folder_of(path))?;
        let mut writer = BufWriter::new(&file);
        write(&mut writer)?;
        writer.into_inner().map_err(io::IntoInnerError::into_error)?;
        if temporary.is_some() {
            // A network file system tells only now that the disk is full.
            file.sync_data()?;
        }
        Ok(Self { file: Some(file), temporary, path: path.to_owned() })
    }

    /// The contents, until it is shelved.
    pub fn file(&self) -> &File {
        self.file.as_ref().expect("it is read before it is shelved")
    }

    /// Closes the file if descriptors run short, as they do in a job with thousands of outputs.
    pub fn shelve(&mut self) -> io::Result<()> {
        let limit = getrlimit(Resource::Nofile).current.unwrap_or(u64::MAX);
        if self.temporary.is_some() || self.file().as_raw_fd() as u64 > limit / 2 {
            self.temporary = Some(self.named()?);
            self.file = None;
        }
        Ok(())
    }

    fn named(&mut self) -> io::Result<TempPath> {
        if let Some(temporary) = self.temporary.take() {
            return Ok(temporary);
        }
        let named = Builder::new()
            .prefix(UNFINISHED)
            .make_in(folder_of(&self.path), |name| linux::link(self.file(), name));
        Ok(named?.into_temp_path())
    }

    /// Gives the file its name. Only a rename can replace an old file at a stroke.
    pub fn commit(&mut self) -> io::Result<()> {
        if self.temporary.is_none() && linux::link(self.file(), &self.path).is_ok() {
            return Ok(());
        }
        Ok(self.named()?.persist(&self.path)?)
    }
}

/// Writes the file at `path`, which keeps its old contents until the new ones are complete.
pub fn write_file(
    path: &Path,
    write: impl FnOnce(&mut BufWriter<&File>) -> io::Result<()>,
) -> io::Result<()> {
    Staged::new(path, write)?.commit()
}
