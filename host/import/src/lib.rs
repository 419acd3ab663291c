//! Converts piglit and Oclgrind tests into jobs.
//!
//! `piglit` and `oclgrind` each read their format into a `job`, which [`write`](mod@write) lays out as TOML. Both
//! ask `program` for the files and [`kernels`] for the signatures, since neither format tells a parameter's
//! name or address space. No driver is needed.

mod job;
pub mod kernels;
mod oclgrind;
mod piglit;
mod program;
#[cfg(test)]
mod tests;
mod words;
pub mod write;

use std::path::{Path, PathBuf};

use kernjob_job::{Excerpt, Problem, read_text};

use kernels::{Kernels, Settings};

/// Why a test was not imported.
#[derive(Debug)]
pub enum Error<Mistake = kernjob_expr::Error> {
    /// The test has a mistake.
    Invalid(Mistake),
    /// The test needs Clang, which does not run.
    NoClang(Problem),
}

impl<Mistake> From<Mistake> for Error<Mistake> {
    fn from(mistake: Mistake) -> Self {
        Self::Invalid(mistake)
    }
}

/// Gives the kernels of a source, as [`kernels::read`] does.
type Reader<'a> = &'a dyn Fn(&str, &Settings) -> Result<Kernels, Problem>;

/// A job with the files that it needs.
#[derive(Debug)]
pub struct Imported {
    /// The text of the job file.
    pub job: String,
    /// The kernel and its headers, with paths that are relative to the job and stay below its folder.
    pub files: Vec<(PathBuf, Vec<u8>)>,
    /// Whether a test launches a kernel and checks nothing, as in the original.
    pub is_unchecked: bool,
}

/// The kinds of file that can be imported.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Format {
    Kernel,
    ProgramTest,
    Simulation,
}

impl Format {
    fn of(path: &Path) -> Option<Self> {
        match path.extension()?.to_str()?.to_lowercase().as_str() {
            "cl" => Some(Self::Kernel),
            "program_test" => Some(Self::ProgramTest),
            "sim" => Some(Self::Simulation),
            _ => None,
        }
    }
}

/// Whether a file that is found in a folder is a test, rather than the kernel of one.
pub fn is_test(path: &Path) -> bool {
    match Format::of(path) {
        // One that cannot be read is reported by `import`.
        Some(Format::Kernel) => read_text(path).map_or(true, |text| piglit::has_config(&text)),
        other => other.is_some(),
    }
}

/// Converts the test at `path`.
pub fn import(path: &Path) -> Result<Imported, Error<Problem>> {
    import_with(path, &kernels::read)
}

fn import_with(path: &Path, read: Reader<'_>) -> Result<Imported, Error<Problem>> {
    let format = Format::of(path).ok_or_else(|| {
        Problem::new(format!("cannot import {}", path.display())).help(
            "import takes piglit's `.cl` and `.program_test` files, and Oclgrind's `.sim` files",
        )
    })?;
    let text = read_text(path).map_err(|error| Problem::cannot("read", path, error))?;
    let job = match format {
        Format::Kernel => piglit::from_kernel(path, &text, read),
        Format::ProgramTest => piglit::from_program_test(path, &text, read),
        Format::Simulation => oclgrind::convert(path, &text, read),
    };
    job.map(job::Job::finish).map_err(|error| match error {
        Error::Invalid(kernjob_expr::Error::Invalid(mistake)) => {
            let range = mistake.span.start..mistake.span.end;
            let excerpt = Excerpt { path: path.to_owned(), text: text.into(), range };
            Problem { message: mistake.message, excerpt: Some(excerpt), help: mistake.help }.into()
        }
        Error::Invalid(other) => {
            Problem::new(format!("cannot import {}: {other:?}", path.display())).into()
        }
        Error::NoClang(problem) => Error::NoClang(problem),
    })
}
