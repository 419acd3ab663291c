//! Writes a pack. Its bytes depend only on the names and contents of its files.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Seek, Write};
use std::path::{Component, Path, PathBuf};

use kernjob_job::Problem;
use kernjob_os::paths;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, DateTime, ZipWriter};

use super::layout::{INDEX, Index, JOB_FOLDER, MAX_ENTRIES, RESULT_FOLDER};
use crate::format;

/// Larger files are mostly numbers, on which more effort gains nothing.
const THOROUGH_BYTES: u64 = 1 << 20;
/// With room for what deflating can add to a file of almost 4 GiB.
const LARGE_BYTES: u64 = 1 << 31;

/// The entries of a pack that is yet to be written.
#[derive(Debug)]
pub struct Packing {
    job: String,
    /// Each entry with the file that it is read from.
    files: BTreeMap<String, PathBuf>,
    folders: BTreeSet<String>,
}

impl Packing {
    /// Lays out `job` with the `files` and `folders` that it names. All paths are relative, and
    /// start with the job's folder unless the job named them by an absolute path.
    pub fn new(
        job: &Path,
        files: &BTreeSet<PathBuf>,
        folders: &BTreeSet<PathBuf>,
    ) -> Result<Self, Problem> {
        let (beside, start) = (job.parent().unwrap_or(job), paths::resolve(paths::folder_of(job)));
        // Every folder on a way must exist, or a `..` after it leads nowhere.
        let mut passed = BTreeSet::from([start.clone()]);
        let mut follow = |path: &Path| {
            let way = path.strip_prefix(beside).ok().filter(|way| way.is_relative());
            let way = way.ok_or_else(|| {
                Problem::cannot("pack", path, "the job names it by an absolute path").help(
                    "use a path relative to the job's folder, or put a link to the file there",
                )
            })?;
            Ok(way.components().fold(start.clone(), |mut place, part| {
                passed.insert(place.clone());
                match part {
                    Component::ParentDir => _ = place.pop(),
                    _ => place.push(part),
                }
                place.components().collect()
            }))
        };
        let job = follow(job)?;
        let files = files.iter().map(|file| Ok((follow(file)?, file)));
        let files = files.collect::<Result<Vec<_>, Problem>>()?;
        let folders = folders.iter().map(|folder| follow(folder));
        let folders = folders.collect::<Result<Vec<_>, Problem>>()?;
        passed.extend(folders);
        let root = passed.first().expect("the job's folder is there");
        let entry = |place: &Path| {
            let name = Path::new(JOB_FOLDER).join(place.strip_prefix(root).unwrap_or(place));
            let name =
                name.to_str().filter(|name| crate::paths::stays_inside(name)).map(str::to_owned);
            name.ok_or_else(|| {
                Problem::cannot("pack", place, "its name is not UTF-8, or has a backslash")
            })
        };
        let folders = passed.iter().map(|folder| entry(folder)).collect::<Result<_, _>>()?;
        let mut packing = Self { job: entry(&job)?, files: BTreeMap::new(), folders };
        for (place, file) in files {
            packing.add(entry(&place)?, file)?;
        }
        Ok(packing)
    }

    /// Adds the receipt, or one of its outputs, under `name`.
    pub fn add_result(&mut self, name: &str, file: &Path) -> Result<(), Problem> {
        self.add(format!("{RESULT_FOLDER}/{name}"), file)
    }

    fn add(&mut self, name: String, file: &Path) -> Result<(), Problem> {
        kernjob_os::open(file).map_err(|error| Problem::cannot("pack", file, error))?;
        if self.files.len() + self.folders.len() + 1 >= MAX_ENTRIES {
            return Err(Problem::cannot(
                "pack",
                file,
                format!("a pack holds at most {MAX_ENTRIES} entries"),
            ));
        }
        match self.files.insert(name, file.to_owned()) {
            Some(other) if paths::resolve(&other) != paths::resolve(file) => {
                let reason =
                    format!("in the pack it would have the same path as {}", other.display());
                Err(Problem::cannot("pack", file, &reason)
                    .help("use a path in which no `..` follows a link"))
            }
            _ => Ok(()),
        }
    }

    /// The files that go into it.
    pub fn files(&self) -> impl ExactSizeIterator<Item = &PathBuf> {
        self.files.values()
    }

    /// Writes the archive.
    pub fn write(&self, out: impl Write + Seek) -> io::Result<()> {
        let options = SimpleFileOptions::default()
            .last_modified_time(DateTime::default())
            .compression_method(CompressionMethod::Deflated)
            .unix_permissions(0o644);
        let mut archive = ZipWriter::new(out);
        archive.start_file(INDEX, options)?;
        let index = Index { format: format::FORMAT, job: self.job.clone() };
        serde_json::to_writer_pretty(&mut archive, &index)?;
        for folder in &self.folders {
            archive.add_directory(folder, options.unix_permissions(0o755))?;
        }
        for (name, path) in &self.files {
            let mut file = kernjob_os::open(path)?;
            let size = file.metadata()?.len();
            let level = if size > THOROUGH_BYTES { 1 } else { 6 };
            let options = options.compression_level(Some(level)).large_file(size > LARGE_BYTES);
            archive.start_file(name, options)?;
            io::copy(&mut file, &mut archive)?;
        }
        archive.finish()?.flush()
    }
}
