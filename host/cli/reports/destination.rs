//! Where a report goes, and what it may replace.

use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use kernjob_job::Problem;
use kernjob_os::linux::OUTPUT_PATHS;
use kernjob_os::paths::resolve;
use kernjob_os::write_file;

/// How much of a file is read to see whether it is a report.
const HEAD_BYTES: u64 = 256;

/// A file that is new, empty or an earlier report; or a stream.
pub struct Destination {
    flag: &'static str,
    path: PathBuf,
    mark: &'static str,
}

impl Destination {
    /// Refuses a file that holds something other than an earlier report, which begins with `mark`,
    /// white space aside. A forgotten file name, as in `--json a.job.toml`, must not destroy a job.
    pub fn new(flag: &'static str, path: &Path, mark: &'static str) -> Result<Self, Problem> {
        let destination = Self { flag, path: path.to_owned(), mark };
        destination.check()?;
        Ok(destination)
    }

    pub fn is_stdout(&self) -> bool {
        self.is_any(&["-", "/dev/stdout", "/dev/fd/1", OUTPUT_PATHS[0]])
    }

    pub fn is_stderr(&self) -> bool {
        self.is_any(&["/dev/stderr", "/dev/fd/2", OUTPUT_PATHS[1]])
    }

    fn is_any(&self, names: &[&str]) -> bool {
        names.iter().any(|name| self.path == Path::new(name))
    }

    /// Whether this is the file at `path`, by whatever name.
    pub fn is(&self, path: &Path) -> bool {
        !self.is_stdout() && resolve(&self.path) == resolve(path)
    }

    /// Whether both are one file, or one would have to be a folder for the other.
    pub fn collides_with(&self, other: &Self) -> bool {
        if self.is_stdout() || other.is_stdout() {
            return self.is_stdout() && other.is_stdout();
        }
        let (this, other) = (resolve(&self.path), resolve(&other.path));
        this != Path::new("/dev/null") && (this.starts_with(&other) || other.starts_with(&this))
    }

    fn check(&self) -> Result<(), Problem> {
        let Self { flag, path, mark } = self;
        if self.is_stdout() || self.is_stderr() {
            return Ok(());
        }
        let mut head = Vec::new();
        if path.is_file() {
            let read =
                File::open(path).and_then(|file| file.take(HEAD_BYTES).read_to_end(&mut head));
            read.map_err(|error| self.unwritable(&error))?;
        }
        let bare = |text: &[u8]| -> Vec<u8> {
            text.iter().copied().filter(|byte| !byte.is_ascii_whitespace()).collect()
        };
        let is_free = head.is_empty() || bare(&head).starts_with(&bare(mark.as_bytes()));
        if is_free && !path.is_dir() && !crate::find::is_job(path) {
            return Ok(());
        }
        let message = format!(
            "`--{flag}` would replace {}, which is not a report of that kind",
            path.display()
        );
        Err(Problem::new(message).help(match *flag {
            "html" => "name another folder",
            _ => "name a new file, or `-` for standard output",
        }))
    }

    fn unwritable(&self, error: &io::Error) -> Problem {
        Problem::cannot("write", &self.path, error)
    }

    pub fn write(
        &self,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<(), Problem> {
        // The run may have saved something under this name since.
        self.check()?;
        let written = self.stream().and_then(|stream| match stream {
            Some(stream) => {
                let mut out = BufWriter::new(stream);
                write(&mut out).and_then(|()| out.flush())
            }
            None => {
                fs::create_dir_all(self.path.parent().unwrap_or(Path::new("")))?;
                write_file(&self.path, |file| write(file))
            }
        });
        match written {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(self.unwritable(&error)),
            _ => Ok(()),
        }
    }

    /// What has to be written in place, since a rename would replace it.
    fn stream(&self) -> io::Result<Option<Box<dyn Write>>> {
        Ok(if self.is_stdout() {
            Some(Box::new(io::stdout().lock()))
        } else if self.is_stderr() {
            Some(Box::new(io::stderr().lock()))
        } else if self.path.is_symlink() || self.path.exists() && !self.path.is_file() {
            Some(Box::new(File::create(&self.path)?))
        } else {
            None
        })
    }
}
