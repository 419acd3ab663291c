//! Places in files, and problems that point at them.

use kernjob_job::Excerpt;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The most bytes of source kept before, in and after a place.
const MOST_BYTES: usize = 400;
/// How many whole lines are kept on each side.
const CONTEXT_LINES: usize = 2;

/// A mistake or a warning.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Problem {
    /// What is wrong.
    pub message: String,
    /// What to do about it.
    pub help: Option<String>,
    /// Where, if in a file.
    pub(crate) places: Vec<Place>,
}

/// A place in a job or a kernel.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Place {
    pub file: String,
    /// Counted from 1.
    pub line: usize,
    /// Counted in characters, from 1.
    pub column: usize,
    /// What is wrong there. It may be empty.
    pub label: String,
    /// The text around it, unless that was omitted.
    pub source: Option<Source>,
}

/// A few lines of a file, in three consecutive parts.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Source {
    pub before: String,
    /// The text meant.
    pub marked: String,
    pub after: String,
}

impl From<&kernjob_job::Problem> for Problem {
    fn from(problem: &kernjob_job::Problem) -> Self {
        Self {
            message: problem.message.clone(),
            help: problem.help.clone(),
            places: problem.excerpt.iter().map(|excerpt| Place::new(excerpt, "")).collect(),
        }
    }
}

impl Place {
    pub fn new(excerpt: &Excerpt, label: &str) -> Self {
        let Excerpt { path, text, range } = excerpt;
        let (line, column) = excerpt.position();
        let end = range.end.min(text.floor_char_boundary(range.start + MOST_BYTES));
        let before =
            &text[text.ceil_char_boundary(range.start.saturating_sub(MOST_BYTES))..range.start];
        let after = &text[end..text.floor_char_boundary(end + MOST_BYTES)];
        let first = before.rmatch_indices('\n').nth(CONTEXT_LINES).map_or(0, |(at, _)| at + 1);
        let last = after.match_indices('\n').nth(CONTEXT_LINES).map_or(after.len(), |(at, _)| at);
        let source = Source {
            before: before[first..].replace('\r', ""),
            marked: text[range.start..end].replace('\r', ""),
            after: after[..last].trim_end().replace('\r', ""),
        };
        Self {
            file: path.display().to_string(),
            line,
            column,
            label: label.to_owned(),
            source: Some(source),
        }
    }

    pub fn bytes(&self) -> usize {
        self.source
            .as_ref()
            .map_or(0, |Source { before, marked, after }| before.len() + marked.len() + after.len())
    }
}
