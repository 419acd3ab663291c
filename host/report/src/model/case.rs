//! A case with its verdict.

use std::time::{Duration, SystemTime};

use kernjob_events::{CaseReport, Status, StepTiming, Track, Tuning};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::failure::Failure;
use super::place::Problem;
use super::real::Real;

/// One case on one device.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Case {
    /// Its job file.
    pub job: String,
    /// Its name in the job.
    pub name: String,
    /// The name of its device, if it got one.
    pub device: Option<String>,
    /// Its verdict.
    pub status: Status,
    /// What went wrong, expected or not.
    pub(crate) failures: Vec<Failure>,
    /// Why it was skipped, or expected to fail.
    pub reason: Option<String>,
    /// Whether it ran steps with no check on their results.
    pub(crate) unchecked: bool,
    /// Why the sanitizer could not check its accesses.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) not_checked: Option<String>,
    pub(crate) warnings: Vec<Problem>,
    pub(crate) figures: Vec<Figure>,
    /// What `bench` measured, for each launch step.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) timings: Vec<StepTiming>,
    #[serde(flatten)]
    pub(crate) tuning: Option<Tuning>,
    /// What its kernels and plugins printed.
    pub(crate) output: String,
    /// The files that it saved.
    pub(crate) saved: Vec<String>,
    /// For a failed case, the command that runs it alone.
    pub(crate) rerun: Option<String>,
    /// How long it took.
    pub(crate) seconds: f64,
    /// When it began, in seconds since 1970.
    pub(crate) started: f64,
    /// Its position in the whole suite, whatever the shard.
    pub(crate) index: usize,
    /// The id of its device, as `kernjob devices` lists it.
    pub(crate) device_id: Option<usize>,
    pub(crate) tags: Vec<String>,
    /// Where its time went. Only a run with `--trace` records this.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) timeline: Vec<Interval>,
}

/// A measurement from a verifier.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Figure {
    /// The check's name, or else its buffer.
    pub check: String,
    pub name: String,
    pub value: Real,
}

/// A stretch of work on the host or on a device.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Interval {
    pub name: String,
    /// The id and name of the device, or null for the host.
    pub device: Option<(usize, String)>,
    /// When it began, in seconds after the case did.
    pub offset: f64,
    pub seconds: f64,
}

pub(crate) fn unix_seconds(time: SystemTime) -> f64 {
    seconds_between(SystemTime::UNIX_EPOCH, time)
}

fn seconds_between(from: SystemTime, to: SystemTime) -> f64 {
    to.duration_since(from)
        .map_or_else(|early| -early.duration().as_secs_f64(), |late| late.as_secs_f64())
}

/// Zero for what is no length of time, which only an edited report can hold.
pub(crate) fn duration(seconds: f64) -> Duration {
    Duration::try_from_secs_f64(seconds).unwrap_or_default()
}

impl From<&CaseReport> for Case {
    fn from(case: &CaseReport) -> Self {
        let figure = |figure: &kernjob_events::Figure| Figure {
            check: figure.check.clone(),
            name: figure.name.clone(),
            value: Real(figure.value),
        };
        let interval = |interval: &kernjob_events::Interval| Interval {
            name: interval.name.clone(),
            device: match &interval.track {
                Track::Host => None,
                Track::Device(id, name) => Some((*id, name.clone())),
            },
            offset: seconds_between(case.started, interval.start),
            seconds: interval.time.as_secs_f64(),
        };
        Self {
            job: case.id.job.display().to_string(),
            name: case.id.name.clone(),
            device: case.device.clone(),
            status: case.status,
            failures: case.failures.iter().map(Failure::from).collect(),
            reason: case.reason.clone(),
            unchecked: case.unchecked,
            not_checked: case.not_checked.clone(),
            warnings: case.warnings.iter().map(Problem::from).collect(),
            figures: case.figures.iter().map(figure).collect(),
            timings: case.timings.clone(),
            tuning: case.tuning.clone(),
            output: case.output.clone(),
            saved: case.saved.iter().map(|path| path.display().to_string()).collect(),
            rerun: case.rerun.clone(),
            seconds: case.time.as_secs_f64(),
            started: unix_seconds(case.started),
            index: case.id.index,
            device_id: case.device_id,
            tags: case.tags.clone(),
            timeline: case.timeline.iter().map(interval).collect(),
        }
    }
}

impl Case {
    /// `path/to/saxpy.job.toml[n=64]`
    pub fn id(&self) -> String {
        format!("{}[{}]", self.job, self.name)
    }

    /// That its accesses were not checked, and why.
    pub fn not_checked_note(&self) -> Option<String> {
        self.not_checked.as_ref().map(|why| format!("accesses not checked: {why}"))
    }

    /// Two devices may share a name.
    pub(crate) fn device_key(&self) -> Option<(Option<usize>, &str)> {
        Some((self.device_id, self.device.as_deref()?))
    }
}
