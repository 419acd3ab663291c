//! Why a case failed.

use kernjob_events::Evidence;
use kernjob_job::manifest::{FailureKind, FindingClass};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::place::Place;
use crate::picture::Picture;

/// One reason why a case failed.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Failure {
    pub kind: FailureKind,
    /// For a finding of the sanitizer, its class.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub finding: Option<FindingClass>,
    /// A line that says what is wrong, then lines of evidence.
    #[schemars(with = "String")]
    pub message: Message,
    /// What to try.
    pub help: Option<String>,
    pub places: Vec<Place>,
    /// The indices of the first offending elements.
    pub indices: Vec<Vec<usize>>,
    /// The arrays left for inspection.
    pub files: Vec<String>,
    /// For a failed comparison, where its errors lie.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub picture: Option<Box<Picture>>,
    /// The arrays of a failed comparison, until the picture is drawn.
    #[serde(skip)]
    pub evidence: Option<Evidence>,
}

/// In JSON it is one text, whose first line is the title.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub(crate) struct Message {
    pub title: String,
    pub details: Vec<String>,
}

impl From<&kernjob_events::Failure> for Failure {
    fn from(failure: &kernjob_events::Failure) -> Self {
        let (details, indices) = failure.details();
        Self {
            kind: failure.kind(),
            finding: failure.finding(),
            message: Message { title: failure.message(), details },
            help: failure.help(),
            places: failure.places.iter().map(|(at, label)| Place::new(at, label)).collect(),
            indices,
            files: failure.files.iter().map(|path| path.display().to_string()).collect(),
            picture: None,
            evidence: failure.evidence().cloned(),
        }
    }
}

impl Failure {
    /// One line, even if a plugin's or a driver's words make the title longer.
    pub fn headline(&self) -> &str {
        self.message.title.lines().next().unwrap_or_default()
    }
}

impl From<Message> for String {
    fn from(message: Message) -> Self {
        [vec![message.title], message.details].concat().join("\n")
    }
}

impl From<String> for Message {
    fn from(text: String) -> Self {
        let mut lines = text.split('\n').map(str::to_owned);
        Self { title: lines.next().unwrap_or_default(), details: lines.collect() }
    }
}
