//! A run as data. This is the JSON report, and every other report is rendered from it.
//! The comments on the types are the descriptions in the schema.

mod case;
mod failure;
mod place;
mod real;
mod search;

use std::collections::BTreeMap;

use kernjob_events::Status;
use kernjob_record::Digest;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use case::Case;
pub(crate) use case::{Figure, duration, unix_seconds};
pub(crate) use failure::Failure;
pub(crate) use place::{Place, Problem, Source};
pub(crate) use real::Real;
pub(crate) use search::Search;

use crate::exit::Exit;
use crate::run::{Purpose, Run};

pub(crate) const FORMAT: u32 = 1;

/// What a run of kernjob found.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[schemars(title = "kernjob report")]
pub struct Report {
    /// The version of this format. Fields may be added without a new one.
    #[schemars(extend("const" = FORMAT))]
    pub(crate) format: u32,
    /// Whether the run was interrupted.
    pub(crate) incomplete: bool,
    /// The exit code of the run.
    pub(crate) exit_code: u8,
    /// How far the cases were taken.
    pub(crate) goal: Depth,
    /// Whether a skipped case fails the run.
    pub(crate) deny_skips: bool,
    /// The part of a suite that ran, under `--shard`.
    pub(crate) shard: Option<Shard>,
    /// When the run began, in seconds since 1970.
    pub(crate) started: f64,
    /// How long it took. For merged shards, the longest.
    pub(crate) seconds: f64,
    /// How many cases have no verdict, and so are not in `cases`.
    pub not_run: usize,
    /// What was left out to keep the report small.
    pub(crate) omitted: Omitted,
    /// Each case on each device, in the order of the suite.
    pub(crate) cases: Vec<Case>,
    #[serde(flatten)]
    pub(crate) search: Option<Search>,
    /// What kept cases from running.
    pub(crate) errors: Vec<Error>,
    /// What deserves a look but changes no verdict.
    pub(crate) warnings: Vec<Problem>,
}

/// How far cases are taken.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Depth {
    /// Validated, with no driver.
    Check,
    /// Built, but not launched.
    Build,
    /// Launched and judged.
    #[default]
    Test,
}

/// One part of a suite.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Shard {
    /// Which part, counted from 1.
    pub index: usize,
    /// How many parts there are.
    pub count: usize,
    /// A digest of the whole suite, the same in every part.
    pub suite: String,
    /// A digest for each job, which covers the files that it needs, and for each file that a case
    /// has read. Parts agree on those that they share.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub sources: BTreeMap<String, Digest>,
}

/// What a large run's report leaves out. Every case and verdict is always there.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Omitted {
    /// Cases whose output was left out.
    pub outputs: usize,
    /// Failures of which only the first line and the places were kept.
    pub details: usize,
    /// Mismatches with no picture.
    pub pictures: usize,
    /// Intervals left out of timelines.
    pub intervals: usize,
}

/// Something that kept cases from running.
#[derive(Debug, PartialEq, Eq, Hash, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Error {
    pub(crate) kind: ErrorKind,
    #[serde(flatten)]
    pub(crate) problem: Problem,
}

/// Where the fault lies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum ErrorKind {
    /// A job or the command line has a mistake.
    Invalid,
    /// The machine cannot do what is asked.
    Unavailable,
}

impl From<Purpose> for Depth {
    fn from(purpose: Purpose) -> Self {
        match purpose {
            Purpose::Check => Self::Check,
            Purpose::Init | Purpose::Explain | Purpose::Build => Self::Build,
            _ => Self::Test,
        }
    }
}

impl Omitted {
    /// A sentence for readers, if anything is missing.
    pub fn note(&self) -> Option<String> {
        let parts = [
            (self.outputs, "the output of", "case"),
            (self.details, "the details of", "failure"),
            (self.pictures, "the pictures of", "failure"),
            (self.intervals, "the times of", "interval"),
        ];
        let parts: Vec<_> = (parts.iter().filter(|(count, ..)| *count > 0))
            .map(|(count, what, noun)| format!("{what} {}", counted(*count, noun)))
            .collect();
        (!parts.is_empty()).then(|| {
            format!(
                "To stay small, this report leaves out {}. Rerun a case to see all of it.",
                parts.join(", ")
            )
        })
    }
}

impl Report {
    /// The kind of run that it tells of.
    pub fn run(&self) -> Run {
        let purpose = match self.goal {
            Depth::Check => Purpose::Check,
            Depth::Build => Purpose::Build,
            Depth::Test => Purpose::Test,
        };
        Run { purpose, deny_skips: self.deny_skips, several_devices: self.has_several_devices() }
    }

    /// How long the run took; for merged shards, the longest.
    pub fn time(&self) -> std::time::Duration {
        duration(self.seconds)
    }

    pub(crate) fn count(&self, status: Status) -> usize {
        self.cases.iter().filter(|case| case.status == status).count()
    }

    /// Why the run is no success, where no failure or error says so.
    pub(crate) fn shortfall(&self) -> Option<String> {
        let skipped = self.count(Status::Skipped);
        if self.incomplete {
            let left = counted(self.not_run, "case");
            Some(format!(
                "This report is incomplete: the run was interrupted, with {left} not run."
            ))
        } else if self.deny_skips && skipped > 0 {
            Some(format!(
                "The run has {}, which --deny-skips forbids.",
                counted(skipped, "skipped case")
            ))
        } else {
            (self.exit_code == Exit::NothingRan as u8).then(|| "Nothing ran.".to_owned())
        }
    }

    /// Whether any case ran more than once, or cases ran on different devices.
    pub(crate) fn has_several_devices(&self) -> bool {
        let mut devices = self.cases.iter().filter_map(Case::device_key);
        devices.next().is_some_and(|first| devices.any(|device| device != first))
    }
}

/// `1 case`, `2 cases`.
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_committed_schema_is_current() {
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../schemas/report.schema.json");
        let settings = schemars::generate::SchemaSettings::default().for_serialize();
        let schema = settings.into_generator().into_root_schema_for::<super::Report>();
        let schema = format!("{:#}\n", schema.as_value());
        if std::env::var_os("UPDATE_SCHEMA").is_some() {
            std::fs::write(path, &schema).unwrap();
        }
        let is_current = std::fs::read_to_string(path).unwrap() == schema;
        assert!(is_current, "run this test with UPDATE_SCHEMA=1");
    }
}
