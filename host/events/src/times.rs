//! What `bench` and `tune` find. The comments are the descriptions in the report's schema.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// A median with its 99% confidence interval.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Estimate {
    /// The median.
    pub median: f64,
    /// The lower end of the interval.
    pub low: f64,
    /// The upper end of the interval.
    pub high: f64,
}

/// The device time of one launch step in one run of the case, over all the rounds that it is in.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct StepTiming {
    /// The step's name, or else its kernel's.
    pub step: String,
    /// How often it launches in one run.
    pub launches: usize,
    /// Its time in seconds.
    pub seconds: Estimate,
    /// How many runs were timed.
    pub runs: usize,
    /// Its time in each of those runs; in evenly chosen ones, if they are many.
    pub samples: Vec<f64>,
    /// From the step's `bytes`.
    pub bytes_per_second: Option<f64>,
    /// From the step's `flops`.
    pub flops_per_second: Option<f64>,
    /// The same step in the baseline or the other checkout.
    pub reference: Option<Reference>,
}

/// What a step is held against.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Reference {
    /// Its time in seconds.
    pub seconds: Estimate,
    /// Its samples; none for a baseline.
    pub samples: Vec<f64>,
    /// The time now, divided by that time.
    pub ratio: Estimate,
}

/// The outcome of a search.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Tuning {
    /// The winning values; absent if no candidate passed its checks.
    pub best: Option<Map<String, Value>>,
    /// The winner's time in seconds, from timing the leaders again.
    pub best_seconds: Option<Estimate>,
    /// `exhaustive`, `random` or `local`.
    pub strategy: String,
    /// How many of the candidates an interrupted search had tried already.
    pub resumed: usize,
    /// Every candidate, in the order tried.
    pub candidates: Vec<Candidate>,
}

/// One choice of the tuned values.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Candidate {
    /// The values.
    pub values: Map<String, Value>,
    /// How it fared.
    pub status: CandidateStatus,
    /// Why it did not pass; or, if it did, why the sanitizer could not check it.
    pub message: Option<String>,
    /// The median device time of all its launches in one run, if it passed.
    pub seconds: Option<f64>,
    /// That time in each timed run.
    pub samples: Vec<f64>,
    /// How long its programs took to build.
    pub build_seconds: f64,
    /// How long running and checking it once took.
    pub check_seconds: f64,
    /// When it was tried, in RFC 3339 form.
    pub timestamp: String,
}

/// How a candidate fared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum CandidateStatus {
    /// Its checks hold, and it was timed.
    Passed,
    /// It ran, and failed a check or a guard.
    Wrong,
    /// It did not build.
    Unbuilt,
    /// The driver refused it or crashed.
    Crashed,
    /// It ran past the timeout.
    Hung,
    /// It is past a limit of the device, or the job is invalid with these values.
    Unfit,
}
