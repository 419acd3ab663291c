//! Collects errors, so that users see several at once.

use std::fmt::Display;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use kernjob_expr::{Error, Result};

/// A part of a file, with the text to show it in.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Excerpt {
    /// The file.
    pub path: PathBuf,
    /// All of its text.
    pub text: Arc<str>,
    /// The bytes meant.
    pub range: Range<usize>,
}

impl Excerpt {
    /// The line and column at which it starts, counted from 1.
    pub fn position(&self) -> (usize, usize) {
        let before = &self.text[..self.range.start];
        let line = before.rsplit('\n').next().unwrap_or_default();
        (before.matches('\n').count() + 1, line.chars().count() + 1)
    }
}

impl std::hash::Hash for Excerpt {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        (&self.path, &self.range).hash(state);
    }
}

/// A mistake in what the user gave, ready to show.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Problem {
    /// What is wrong.
    pub message: String,
    /// Where, if in a file.
    pub excerpt: Option<Excerpt>,
    /// What to do about it.
    pub help: Option<String>,
}

impl Problem {
    /// A problem with no place in a file.
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), excerpt: None, help: None }
    }

    /// That the system did not let kernjob `act` on `path`: read it, or write it.
    pub fn cannot(act: &str, path: &Path, why: impl Display) -> Self {
        Self::new(format!("cannot {act} {}: {why}", path.display()))
    }

    /// Adds what to do about it, unless it already says.
    pub fn or_help(self, help: &str) -> Self {
        if self.help.is_some() { self } else { self.help(help) }
    }

    /// Adds what to do about it.
    #[must_use]
    pub fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }
}

/// The errors found so far.
#[derive(Clone, Debug, Default)]
pub struct Problems {
    errors: Vec<Error>,
}

impl Problems {
    /// More than anyone reads.
    const KEPT: usize = 50;

    /// The value of `result`; or nothing, with its error noted.
    pub fn keep<T>(&mut self, result: Result<T>) -> Option<T> {
        result.map_err(|error| self.push(error)).ok()
    }

    /// Like [`Self::keep`], for a trial of what is evaluated again once everything is known.
    pub fn tried<T>(&mut self, result: Result<T>) -> Option<T> {
        if let Err(Error::Deferred) = result { None } else { self.keep(result) }
    }

    /// Notes an error, unless it is noted already.
    pub fn push(&mut self, error: Error) {
        let is_same = |known: &Error| match (known, &error) {
            (Error::Invalid(known), Error::Invalid(new)) => known == new,
            (known, new) => std::mem::discriminant(known) == std::mem::discriminant(new),
        };
        if !self.is_full() && !self.errors.iter().any(is_same) {
            self.errors.push(error);
        }
    }

    /// Looking for more is then in vain, and suggesting a name for each is slow.
    pub fn is_full(&self) -> bool {
        self.errors.len() == Self::KEPT
    }

    /// Whether the only obstacle is something not known yet, such as the device.
    pub fn is_deferred(&self) -> bool {
        matches!(self.errors[..], [Error::Deferred])
    }

    /// `value`, unless there were errors.
    pub fn or<T>(self, value: T) -> Result<T, Self> {
        if self.errors.is_empty() { Ok(value) } else { Err(self) }
    }

    /// The errors, in the order found.
    pub fn errors(&self) -> &[Error] {
        &self.errors
    }
}

impl From<Error> for Problems {
    fn from(error: Error) -> Self {
        Self { errors: vec![error] }
    }
}
