//! The one search of a report, at its top level.

use kernjob_events::Candidate;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::case::Case;

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Search {
    /// Where exactly one case was tuned, its `best`.
    best: Option<Map<String, Value>>,
    /// Where exactly one case was tuned, its `candidates`.
    candidates: Vec<Candidate>,
}

impl Search {
    pub fn only_one_among(cases: &[Case]) -> Option<Self> {
        let mut searches = cases.iter().filter_map(|case| case.tuning.as_ref());
        let only = searches.next().filter(|_| searches.next().is_none())?;
        Some(Self { best: only.best.clone(), candidates: only.candidates.clone() })
    }
}
