//! Errors that point at a place in the user's files.

use std::sync::Arc;

/// A range of bytes. Every file of a job has its own stretch of one space of offsets.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    /// The first byte.
    pub start: usize,
    /// One past the last byte.
    pub end: usize,
}

impl Span {
    /// From the start of this span to the end of `last`.
    #[must_use]
    pub fn to(self, last: Self) -> Self {
        Self { start: self.start, end: last.end }
    }

    /// A mistake at this place.
    pub fn error(self, message: impl Into<String>) -> Error {
        Error::Invalid(Box::new(Diagnostic { span: self, message: message.into(), help: None }))
    }

    /// An error for the `name` of a `what` that is not among the `known` ones.
    pub fn unknown<S: AsRef<str>>(
        self,
        what: &str,
        name: &str,
        known: impl IntoIterator<Item = S>,
    ) -> Error {
        self.error(format!("unknown {what} `{name}`")).help_if(suggest(name, known))
    }
}

/// A mistake in a job.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Diagnostic {
    /// Where it is.
    pub span: Span,
    /// What is wrong.
    pub message: String,
    /// What to do about it.
    pub help: Option<String>,
}

/// Why something has no value.
#[derive(Clone, Debug)]
pub enum Error {
    /// The job is wrong.
    Invalid(Box<Diagnostic>),
    /// It rests on something not known yet, such as the device, or on an error already reported.
    Deferred,
    /// A formula ran past its time limit.
    TimedOut(Span),
    /// Whatever was to provide an array failed.
    Host(Arc<dyn std::error::Error + Send + Sync>),
}

/// The result of anything that reads a job.
pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    /// Adds what to do about a mistake.
    #[must_use]
    pub fn help(self, help: impl Into<String>) -> Self {
        self.help_if(Some(help.into()))
    }

    /// Adds what to do about a mistake, if anything is known.
    #[must_use]
    pub fn help_if(self, help: Option<String>) -> Self {
        self.amend(|diagnostic| diagnostic.help = help.or(diagnostic.help.take()))
    }

    /// Replaces the help with the [`nearest`] name, if there is one.
    #[must_use]
    pub fn did_you_mean(self, name: Option<String>) -> Self {
        self.help_if(name.map(did_you_mean))
    }

    /// Changes the description of a mistake, and leaves other errors alone.
    #[must_use]
    pub fn amend(mut self, change: impl FnOnce(&mut Diagnostic)) -> Self {
        if let Self::Invalid(diagnostic) = &mut self {
            change(diagnostic);
        }
        self
    }
}

/// The `known` name that `name` is probably a misspelling of.
pub fn nearest<S: AsRef<str>>(name: &str, known: impl IntoIterator<Item = S>) -> Option<String> {
    let known: Vec<S> = known.into_iter().collect();
    let known = || known.iter().map(AsRef::as_ref);
    let typed: String = name.to_lowercase().chars().take(64).collect();
    let distance = |known: &str| strsim::damerau_levenshtein(&typed, &known.to_lowercase());
    let closest = known().min_by_key(|known| distance(known));
    // Such as `global_size` for `global`.
    let is_part = |known: &&str| known.len() > 2 && typed.split(['_', '-']).any(|it| it == *known);
    (closest.filter(|closest| distance(closest) <= (typed.len() + 1) / 3))
        .or_else(|| known().filter(is_part).max_by_key(|known| known.len()))
        .map(str::to_owned)
}

/// Help for a name that is not among the `known` ones: the nearest, or else all of them if few.
pub fn suggest<S: AsRef<str>>(name: &str, known: impl IntoIterator<Item = S>) -> Option<String> {
    let known: Vec<S> = known.into_iter().collect();
    let known: Vec<&str> = known.iter().map(AsRef::as_ref).collect();
    let list = || format!("known here: `{}`", known.join("`, `"));
    nearest(name, &known).map(did_you_mean).or_else(|| (1..=24).contains(&known.len()).then(list))
}

fn did_you_mean(name: String) -> String {
    format!("did you mean `{name}`?")
}
