//! The files that share a stem: the accepted snapshot, the pending one, and their data.
//!
//! Data is written before the snapshot that names it, and removed after. So wherever a change is
//! cut off, no snapshot lacks its data.

use std::fs::{self, File};
use std::io::BufWriter;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::data::{self, Packed};
use crate::header::Header;
use crate::{Contents, Problem, REMEDY, Result, body, name};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SnapshotFiles {
    pub folder: PathBuf,
    pub stem: String,
    pub accepted: PathBuf,
    pub pending: PathBuf,
}

impl SnapshotFiles {
    pub fn new(folder: &Path, stem: &str) -> Self {
        Self {
            folder: folder.to_owned(),
            stem: stem.to_owned(),
            accepted: folder.join(format!("{stem}{}", name::ACCEPTED)),
            pending: folder.join(format!("{stem}{}", name::PENDING)),
        }
    }

    pub fn data(&self, digest: &blake3::Hash) -> PathBuf {
        self.folder.join(name::data(&self.stem, digest))
    }

    pub fn load_accepted(&self, max_bytes: usize) -> Result<Option<Contents>> {
        let text = read(&self.accepted)?;
        text.map(|text| self.parse(&self.accepted, &text, max_bytes)).transpose()
    }

    /// The contents of `text`, which was read from `path`.
    pub fn parse(&self, path: &Path, text: &str, max_bytes: usize) -> Result<Contents> {
        let unreadable = |reason| Problem::cannot("read", path, reason);
        let (header, skip) = read_header(text).map_err(unreadable)?;
        let mut arrays = body::read(text, skip, max_bytes).map_err(unreadable)?;
        if let Some(digest) = body::digest(text) {
            let path = self.data(&digest);
            let missing = || format!("the snapshot's data file is missing; {REMEDY}");
            (read_bytes(&path)?.ok_or_else(missing))
                .and_then(|file| data::unpack(&file, &mut arrays, &digest))
                .map_err(|reason| Problem::cannot("read", &path, reason))?;
        }
        let arrays = arrays.into_iter().map(|(label, array)| (label, Arc::new(array))).collect();
        Ok(Contents { element: header.element, arrays, tolerance: header.tolerance })
    }

    pub fn propose(&self, text: &str, data: Option<&Packed>) -> Result<()> {
        fs::create_dir_all(&self.folder)
            .map_err(|error| Problem::cannot("create", &self.folder, error))?;
        self.change(|| {
            // The accepted snapshot's data is not a run's to rewrite, even with the same elements.
            let accepted = self.data_of(&self.accepted).unwrap_or_default();
            if let Some(data) = data.filter(|data| !accepted.contains(&self.data(&data.digest))) {
                write(&self.data(&data.digest), |file| data.write(file))?;
            }
            write(&self.pending, |file| file.write_all(text.as_bytes()))
        })
    }

    /// Makes a change, then removes the data that only the snapshots from before it named.
    pub fn change(&self, change: impl FnOnce() -> Result<()>) -> Result<()> {
        let _lock = lock(&self.folder);
        let before = [&self.pending, &self.accepted].map(|path| self.data_of(path));
        change()?;
        let Some(used) = self.data_in_use() else { return Ok(()) };
        let before = before.into_iter().flatten().flatten();
        before.filter(|path| !used.contains(path)).try_for_each(|path| remove(&path))
    }

    /// The data files that the two snapshots name, unless one of them cannot be understood.
    pub fn data_in_use(&self) -> Option<Vec<PathBuf>> {
        // The pending one first, so that a rename in between hides nothing.
        Some([self.data_of(&self.pending)?, self.data_of(&self.accepted)?].concat())
    }

    pub fn data_of(&self, path: &Path) -> Option<Vec<PathBuf>> {
        let Some(text) = read(path).ok()? else { return Some(Vec::new()) };
        let (_, skip) = read_header(&text).ok()?;
        match body::digest(&text) {
            Some(digest) => Some(vec![self.data(&digest)]),
            None => body::read(&text, skip, usize::MAX).ok().map(|_| Vec::new()),
        }
    }
}

fn write(path: &Path, fill: impl FnOnce(&mut BufWriter<&File>) -> io::Result<()>) -> Result<()> {
    kernjob_os::write_file(path, fill).map_err(|error| Problem::cannot("write", path, error))
}

pub fn read_header(text: &str) -> Result<(Header, usize), String> {
    if text.lines().any(|line| line.starts_with("<<<<<<<")) {
        return Err("it has a merge conflict; keep one side, and run the job again".to_owned());
    }
    Header::read(text)
}

/// Keeps other threads and processes from changing `folder`, if its file system has locks.
pub fn lock(folder: &Path) -> Option<File> {
    File::open(folder).ok().filter(|folder| folder.lock().is_ok())
}

/// The text of the file at `path`, if there is one.
pub fn read(path: &Path) -> Result<Option<String>> {
    Ok(read_bytes(path)?.map(|bytes| String::from_utf8_lossy(&bytes).into_owned()))
}

fn read_bytes(path: &Path) -> Result<Option<Vec<u8>>> {
    match kernjob_os::read(path, u64::MAX) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        bytes => bytes.map(Some).map_err(|error| Problem::cannot("read", path, error)),
    }
}

pub fn remove(path: &Path) -> Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() != ErrorKind::NotFound => {
            Err(Problem::cannot("remove", path, error))
        }
        _ => Ok(()),
    }
}

/// The names of the files in `folder`, in order.
pub fn list(folder: &Path) -> Result<Vec<String>> {
    let names = |entries: fs::ReadDir| {
        entries.map(|entry| Ok(name::file_name(&entry?.path()))).collect::<io::Result<Vec<_>>>()
    };
    let mut names = fs::read_dir(folder)
        .and_then(names)
        .map_err(|error| Problem::cannot("read", folder, error))?;
    names.sort();
    Ok(names)
}
