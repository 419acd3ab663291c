//! A case with its verdict.

use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use kernjob_runner::{
    self as runner, CaseId, CaseReport, FailureKind, Status, StepTiming, Track, Tuning,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Place, Problem, Real};
use crate::picture::Picture;

/// One case on one device.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Case {
    /// Its job file.
    pub job: String,
    /// Its name in the job.
    pub name: String,
    /// The name of its device, if it got one.
    pub device: Option<String>,
    pub status: Status,
    /// What went wrong, expected or not.
    pub failures: Vec<Failure>,
    /// Why it was skipped, or expected to fail.
    pub reason: Option<String>,
    /// Whether it ran steps with no check on their results.
    pub unchecked: bool,
    pub warnings: Vec<Problem>,
    pub figures: Vec<Figure>,
    /// What `bench` measured, for each launch step.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub timings: Vec<StepTiming>,
    #[serde(flatten)]
    pub tuning: Option<Tuning>,
    /// What its kernels and plugins printed.
    pub output: String,
    /// The files that it saved.
    pub saved: Vec<String>,
    /// For a failed case, the command that runs it alone.
    pub rerun: Option<String>,
    /// How long it took.
    pub seconds: f64,
    /// When it began, in seconds since 1970.
    pub started: f64,
    /// Its position in the whole suite, whatever the shard.
    pub index: usize,
    /// The id of its device, as `kernjob devices` lists it.
    pub device_id: Option<usize>,
    pub tags: Vec<String>,
    /// Where its time went. Only a run with `--trace` records this.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub timeline: Vec<Interval>,
}

/// One reason why a case failed.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Failure {
    pub kind: FailureKind,
    /// A line that says what is wrong, then lines of evidence.
    pub message: String,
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

fn texts(paths: &[PathBuf]) -> Vec<String> {
    paths.iter().map(|path| path.display().to_string()).collect()
}

/// Without pictures, which are drawn only while there is room for them.
impl From<&CaseReport> for Case {
    fn from(case: &CaseReport) -> Self {
        let figure = |figure: &runner::Figure| Figure {
            check: figure.check.clone(),
            name: figure.name.clone(),
            value: Real(figure.value),
        };
        let interval = |interval: &runner::Interval| Interval {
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
            warnings: case.warnings.iter().map(Problem::from).collect(),
            figures: case.figures.iter().map(figure).collect(),
            timings: case.timings.clone(),
            tuning: case.tuning.clone(),
            output: case.output.clone(),
            saved: texts(&case.saved),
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

    /// Two devices may share a name.
    pub fn device_key(&self) -> Option<(Option<usize>, &str)> {
        Some((self.device_id, self.device.as_deref()?))
    }

    /// As much of the original as a terminal shows.
    pub fn restore(&self) -> CaseReport {
        let figure = |figure: &Figure| runner::Figure {
            check: figure.check.clone(),
            name: figure.name.clone(),
            value: figure.value.0,
        };
        CaseReport {
            id: CaseId { index: self.index, job: self.job.clone().into(), name: self.name.clone() },
            device: self.device.clone(),
            status: self.status,
            failures: self.failures.iter().map(Failure::restore).collect(),
            reason: self.reason.clone(),
            unchecked: self.unchecked,
            warnings: self.warnings.iter().map(Problem::restore).collect(),
            figures: self.figures.iter().map(figure).collect(),
            timings: self.timings.clone(),
            tuning: self.tuning.clone(),
            output: self.output.clone(),
            saved: self.saved.iter().map(PathBuf::from).collect(),
            rerun: self.rerun.clone(),
            time: duration(self.seconds),
            tags: self.tags.clone(),
            device_id: self.device_id,
            started: SystemTime::UNIX_EPOCH,
            timeline: Vec::new(),
        }
    }
}

impl From<&runner::Failure> for Failure {
    fn from(failure: &runner::Failure) -> Self {
        Self {
            kind: failure.kind,
            message: [std::slice::from_ref(&failure.message), &failure.details].concat().join("\n"),
            help: failure.help.clone(),
            places: failure
                .places
                .iter()
                .map(|(excerpt, label)| Place::new(excerpt, label))
                .collect(),
            indices: failure.indices.clone(),
            files: texts(&failure.files),
            picture: None,
        }
    }
}

impl Failure {
    pub fn headline(&self) -> &str {
        self.message.lines().next().unwrap_or_default()
    }

    fn restore(&self) -> runner::Failure {
        let place = |place: &Place| Some((place.restore()?, place.label.clone()));
        runner::Failure {
            kind: self.kind,
            message: self.headline().to_owned(),
            places: self.places.iter().filter_map(place).collect(),
            details: self.message.lines().skip(1).map(str::to_owned).collect(),
            help: self.help.clone(),
            indices: self.indices.clone(),
            files: self.files.iter().map(PathBuf::from).collect(),
            evidence: None,
        }
    }
}
