//! Unpacks into a temporary folder, and nowhere else.

use std::fs::{self, File, Permissions};
use std::io::{self, BufReader, Read};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use bytesize::ByteSize;
use kernjob_job::Problem;
use kernjob_os::paths;
use tempfile::TempDir;
use zip::ZipArchive;

use super::layout::{INDEX, Index, MAX_ENTRIES, RESULT_FOLDER};
use crate::format;
use crate::receipt::Receipt;

const MAX_INDEX_BYTES: u64 = 1 << 20;

type Archive = ZipArchive<BufReader<File>>;

/// An unpacked pack. Its folder goes when it is dropped.
#[derive(Debug)]
pub struct Pack {
    /// The archive, as the user named it.
    pub path: PathBuf,
    /// The unpacked job file.
    pub job: PathBuf,
    folder: TempDir,
}

fn folders() -> MutexGuard<'static, Vec<PathBuf>> {
    static FOLDERS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());
    FOLDERS.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Pack {
    /// How the name of a pack ends by default.
    pub const EXTENSION: &str = ".kernjob.zip";

    /// Whether the file at `path` starts as a zip archive does, and so is no job file.
    pub fn is_archive(path: &Path) -> bool {
        let mut start = [0; 4];
        kernjob_os::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
            && start == *b"PK\x03\x04"
    }

    /// Whether the file at `path` is a pack, of any format.
    pub fn is_pack(path: &Path) -> bool {
        archive(path).is_ok_and(|archive| archive.index_for_name(INDEX).is_some())
    }

    /// If the pack at `path` holds results, the job as their receipt names it.
    pub fn job_of_results(path: &Path) -> Option<String> {
        let mut archive = archive(path).ok()?;
        let entry = archive.by_name(&format!("{RESULT_FOLDER}/{}", Receipt::FILE)).ok()?;
        let receipt = serde_json::from_reader(BufReader::new(entry.take(Receipt::MAX_BYTES)));
        Some(receipt.map_or(String::new(), |receipt: Receipt| receipt.job))
    }

    /// Unpacks the archive at `path`, unless it holds more than `max_bytes`.
    pub fn open(path: &Path, max_bytes: u64) -> Result<Self, Problem> {
        let name = path.display().to_string();
        let failed = |error: io::Error| Problem::new(format!("cannot unpack {name}: {error}"));
        let mut archive = archive(path).map_err(failed)?;
        let mut index = Vec::new();
        let entry = archive.by_name(INDEX).map_err(|_| {
            Problem::new(format!("{name} is not a pack: it has no {INDEX}"))
                .help("`kernjob pack JOB` makes one")
        })?;
        entry.take(MAX_INDEX_BYTES).read_to_end(&mut index).map_err(failed)?;
        let Index { job, .. } = format::parse_versioned(&index, &name, "pack", format::FORMAT)?;
        let bytes = inspect(&mut archive, &job).map_err(failed)?;
        if bytes > max_bytes {
            let (bytes, limit) = (ByteSize(bytes), ByteSize(max_bytes));
            let message = format!("{name} unpacks to {bytes}, past the limit of {limit}");
            return Err(Problem::new(message).help("raise the limit with `--max-memory`"));
        }
        let private = Permissions::from_mode(0o700);
        let folder =
            tempfile::Builder::new().prefix("kernjob-pack-").permissions(private).tempdir();
        let folder = folder.map_err(failed)?;
        folders().push(folder.path().to_owned());
        extract(&mut archive, folder.path()).map_err(failed)?;
        Ok(Self { path: path.to_owned(), job: folder.path().join(job), folder })
    }

    /// The folder that it is unpacked in.
    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// The unpacked receipt, if it has one.
    pub fn receipt(&self) -> Option<PathBuf> {
        Some(self.folder().join(RESULT_FOLDER).join(Receipt::FILE)).filter(|path| path.is_file())
    }

    /// `text`, with the unpacked files named as parts of the archive.
    pub fn rename_in(&self, text: &str) -> String {
        let here = std::env::current_dir().unwrap_or_default();
        let names = [self.folder(), self.folder().strip_prefix(here).unwrap_or(self.folder())];
        let archive = self.path.to_string_lossy();
        names
            .iter()
            .fold(text.to_owned(), |text, name| text.replace(&*name.to_string_lossy(), &archive))
    }

    /// Removes the folder of every pack, for a process that ends without dropping them.
    pub fn remove_all() {
        folders().drain(..).for_each(|folder| _ = fs::remove_dir_all(folder));
    }
}

fn archive(path: &Path) -> io::Result<Archive> {
    Ok(ZipArchive::new(BufReader::new(kernjob_os::open(path)?))?)
}

/// Refuses what does not belong in a pack, and gives the size of the rest.
fn inspect(archive: &mut Archive, job: &str) -> io::Result<u64> {
    if archive.len() > MAX_ENTRIES {
        return Err(io::Error::other(format!(
            "it has more entries than the limit of {MAX_ENTRIES}"
        )));
    }
    if archive.index_for_name(job).is_none() {
        return Err(io::Error::other(format!("its job {job:?} is not in it")));
    }
    (0..archive.len()).try_fold(0u64, |bytes, index| {
        let entry = archive.by_index_raw(index)?;
        let fault = match entry.name() {
            name if !crate::paths::stays_inside(name) => "would leave the pack's folder",
            _ if entry.is_symlink() => "is a link",
            _ => return Ok(bytes.saturating_add(entry.size())),
        };
        Err(io::Error::other(format!("its entry {:?} {fault}", entry.name())))
    })
}

fn extract(archive: &mut Archive, folder: &Path) -> io::Result<()> {
    for index in 0..archive.len() {
        let mut entry = archive.by_index(index)?;
        let (path, size) = (folder.join(entry.name()), entry.size());
        if entry.is_dir() {
            fs::create_dir_all(path)?;
            continue;
        }
        fs::create_dir_all(paths::folder_of(&path))?;
        // Reading on to the end tests the checksum.
        let mut contents = entry.by_ref().take(size.saturating_add(1));
        if io::copy(&mut contents, &mut File::create_new(path)?)? != size {
            return Err(io::Error::other(format!(
                "{:?} is not the size that the archive lists",
                entry.name()
            )));
        }
    }
    Ok(())
}
