//! Keeps two jobs of one name from replacing each other's files in `out/JOB`.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

use kernjob_job::{Problem, file_name_for};
use kernjob_os::paths::{folder_of, resolve};
use kernjob_record::Receipt;
use kernjob_record::paths::way;
use kernjob_runner::scratch;

use crate::find;

/// The folder for the outputs of one job.
pub struct OutFolder {
    pub path: PathBuf,
    /// Locked while the job runs, since the folder may be empty until it ends.
    _note: Option<File>,
}

impl OutFolder {
    /// The folder that is `given`, or else `out/JOB` unless another job has its files there.
    pub fn claim(job: &Path, given: Option<PathBuf>) -> Result<Self, Problem> {
        let name = file_name_for(&find::job_name(job));
        let (path, is_given) = (Path::new("out").join(&name), given.is_some());
        if let Some(path) = given.filter(|given| resolve(given) != resolve(&path)) {
            return Ok(Self { path, _note: None });
        }
        // A job that is gone has most likely been moved.
        let is_rival =
            |other: &PathBuf| !is_given && other.is_file() && resolve(other) != resolve(job);
        let refusal = |other: PathBuf| {
            let (path, other) = (path.display(), way(Path::new("."), &other));
            Problem::new(format!("{path} is for the outputs of another job, {}", other.display()))
                .help(format!(
                    "choose another folder with `--out`, or replace them with `--out {path}`"
                ))
        };
        // A note names the job, since `build` leaves no receipt, and a receipt hides some paths.
        let note = scratch::path("out").join(name);
        let noted = || Some(OsString::from_vec(fs::read(&note).ok()?).into()).filter(is_rival);
        let recorded = || Some(path.join(Receipt::read(&path.join(Receipt::FILE)).ok()?.job));
        if let Some(other) = recorded().filter(is_rival) {
            return Err(refusal(other));
        }
        let has_files = fs::read_dir(&path).is_ok_and(|mut files| files.next().is_some());
        let lock = || -> io::Result<File> {
            scratch::create(folder_of(&note))?;
            let mut file = File::options().read(true).append(true).create(true).open(&note)?;
            let is_in_use = matches!(file.try_lock(), Err(fs::TryLockError::WouldBlock));
            if !is_in_use && (!has_files || noted().is_none()) {
                file.set_len(0)?;
                file.write_all(way(Path::new("."), job).as_os_str().as_encoded_bytes())?;
            }
            file.lock_shared().map(|()| file)
        };
        // A job that is not there saves nothing, and must not take the folder over.
        let _note = job.is_file().then(lock).and_then(Result::ok);
        match noted().filter(|_| job.is_file()) {
            Some(other) => Err(refusal(other)),
            None => Ok(Self { path, _note }),
        }
    }
}
