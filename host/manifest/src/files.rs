//! The files of a job, and the way from a span back to one of them.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use kernjob_expr::{Diagnostic, Error, Span};

use crate::{Excerpt, Problem, Problems};

/// The largest job file, kernel source or header.
const MAX_FILE_BYTES: u64 = 16 << 20;

/// A job file or kernel source. A comment in a legacy encoding does no harm.
pub fn read_text(path: &Path) -> io::Result<String> {
    let bytes = kernjob_os::read(path, MAX_FILE_BYTES)?;
    if bytes.contains(&0) {
        return Err(io::Error::other("it is not UTF-8 text; if it is UTF-16, save it as UTF-8"));
    }
    Ok(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').to_owned())
}

/// A job file and those that it extends.
#[derive(Debug, Default)]
pub struct Files {
    /// Each file with the offset at which its spans start.
    files: Vec<(usize, PathBuf, Arc<str>)>,
}

impl Files {
    /// Adds a file, and gives the offset of its first byte.
    pub(crate) fn add(&mut self, path: &Path, text: String) -> (usize, Arc<str>) {
        let start = self.files.last().map_or(0, |(start, _, text)| start + text.len() + 1);
        let text = Arc::<str>::from(text);
        self.files.push((start, path.to_owned(), text.clone()));
        (start, text)
    }

    /// The files' paths, the job's own first.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.files.iter().map(|(_, path, _)| path.as_path())
    }

    /// The place that `span` means.
    pub fn excerpt(&self, span: Span) -> Excerpt {
        let (start, path, text) =
            &self.files[self.files.partition_point(|(start, ..)| *start <= span.start) - 1];
        let range = text.floor_char_boundary(span.start - start)
            ..text.ceil_char_boundary(span.end.max(span.start) - start);
        Excerpt { path: path.clone(), text: text.clone(), range }
    }

    /// The path `name`, relative to the file that has it at `span`.
    pub fn resolve(&self, name: &str, span: Span) -> PathBuf {
        self.excerpt(span).path.parent().unwrap_or(Path::new("")).join(name)
    }

    /// A mistake with its place looked up.
    pub fn problem(&self, diagnostic: &Diagnostic) -> Problem {
        let Diagnostic { span, message, help } = diagnostic.clone();
        Problem { message, excerpt: Some(self.excerpt(span)), help }
    }

    /// The mistakes among `problems`, in the order of the files.
    pub fn problems(&self, problems: &Problems) -> Vec<Problem> {
        let mut mistakes: Vec<_> = (problems.errors().iter())
            .filter_map(|error| if let Error::Invalid(it) = error { Some(&**it) } else { None })
            .collect();
        mistakes.sort();
        mistakes.into_iter().map(|mistake| self.problem(mistake)).collect()
    }
}
