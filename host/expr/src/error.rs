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

    /// Changes the description of a mistake, and leaves other errors alone.
    #[must_use]
    pub fn amend(mut self, change: impl FnOnce(&mut Diagnostic)) -> Self {
        if let Self::Invalid(diagnostic) = &mut self {
            change(diagnostic);
        }
        self
    }
}

/// Help for a name that is not among the `known` ones: the nearest, or else all of them if few.
pub fn suggest<S: AsRef<str>>(name: &str, known: impl IntoIterator<Item = S>) -> Option<String> {
    const LISTED: usize = 24;
    let known: Vec<S> = known.into_iter().collect();
    let known: Vec<&str> = known.iter().map(AsRef::as_ref).collect();
    let typed: String = name.to_lowercase().chars().take(64).collect();
    let distance = |known: &str| strsim::damerau_levenshtein(&typed, &known.to_lowercase());
    let nearest =
        known.iter().map(|known| (distance(known), known)).min_by_key(|(edits, _)| *edits)?;
    if nearest.0 <= (typed.len() + 1) / 3 {
        return Some(format!("did you mean `{}`?", nearest.1));
    }
    // Such as `global_size` for `global`.
    if let Some(part) = known
        .iter()
        .filter(|known| known.len() > 2 && typed.split(['_', '-']).any(|part| part == **known))
        .max_by_key(|known| known.len())
    {
        return Some(format!("did you mean `{part}`?"));
    }
    (known.len() <= LISTED).then(|| format!("known here: `{}`", known.join("`, `")))
}
