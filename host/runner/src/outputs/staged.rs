//! Writes files so that each appears whole or not at all.

use std::fs::{File, Permissions};
use std::io::{self, BufWriter, Seek, SeekFrom, Write};
use std::os::fd::AsRawFd;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use kernjob_record::paths::folder_of;
use rustix::fs::{AtFlags, CWD, Mode, OFlags};
use rustix::process::{Resource, getrlimit};
use tempfile::{Builder, TempPath};

const PREFIX: &str = ".kernjob-";
/// How much is written between two reports of progress.
const STRIDE: usize = 16 << 20;

/// A finished file that has yet to take its name.
///
/// It has no name at all where the file system allows, so that not even `kill -9` leaves it behind.
pub(super) struct Staged {
    /// Open until it is shelved under a temporary name.
    file: Option<File>,
    temporary: Option<TempPath>,
    pub path: PathBuf,
}

/// The one name of an open file that can be given another.
fn handle(file: &File) -> PathBuf {
    format!("/proc/self/fd/{}", file.as_raw_fd()).into()
}

fn create(folder: &Path) -> io::Result<(File, Option<TempPath>)> {
    let flags = OFlags::TMPFILE | OFlags::RDWR | OFlags::CLOEXEC;
    match rustix::fs::open(folder, flags, Mode::from_raw_mode(0o666)).map(File::from) {
        Ok(file) if handle(&file).exists() => Ok((file, None)),
        _ => {
            let permissions = Permissions::from_mode(0o666);
            let named =
                Builder::new().prefix(PREFIX).permissions(permissions).tempfile_in(folder)?;
            let (file, path) = named.into_parts();
            Ok((file, Some(path)))
        }
    }
}

impl Staged {
    pub(super) fn new(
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

    pub(super) fn file(&self) -> &File {
        self.file.as_ref().expect("it is read before it is shelved")
    }

    /// Closes the file if descriptors run short, as they do in a job with thousands of outputs.
    pub(super) fn shelve(&mut self) -> io::Result<()> {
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
        let named =
            Builder::new().prefix(PREFIX).make_in(folder_of(&self.path), |name| self.link(name));
        Ok(named?.into_temp_path())
    }

    fn link(&self, name: &Path) -> io::Result<()> {
        Ok(rustix::fs::linkat(CWD, handle(self.file()), CWD, name, AtFlags::SYMLINK_FOLLOW)?)
    }

    /// Gives the file its name. Only a rename can replace an old file at a stroke.
    pub(super) fn commit(&mut self) -> io::Result<()> {
        if self.temporary.is_none() && self.link(&self.path).is_ok() {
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

/// A writer that tells, now and then, how many bytes it has taken.
pub(super) struct Counted<W, F> {
    inner: W,
    tell: F,
    written: usize,
}

impl<W, F: Fn(usize)> Counted<W, F> {
    pub(super) fn new(inner: W, tell: F) -> Self {
        Self { inner, tell, written: 0 }
    }
}

impl<W: Write, F: Fn(usize)> Write for Counted<W, F> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let taken = self.inner.write(&bytes[..bytes.len().min(STRIDE)])?;
        self.written += taken;
        if self.written % STRIDE < taken {
            (self.tell)(self.written);
        }
        Ok(taken)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.inner.flush()
    }
}

impl<W: Seek, F> Seek for Counted<W, F> {
    fn seek(&mut self, position: SeekFrom) -> io::Result<u64> {
        self.inner.seek(position)
    }
}
