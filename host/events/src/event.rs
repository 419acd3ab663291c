//! The one stream of events that every report is made from.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use kernjob_job::Problem;
use kernjob_record::Digest;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Failure, StepTiming, Tuning};

/// Something that happened in a run. Events come from several threads.
#[derive(Clone, Debug)]
pub enum Event {
    /// The cases are known. Each will end in one [`Event::Finished`] or [`Event::Abandoned`].
    Started {
        /// How many there are, counted once for each device asked for.
        cases: usize,
    },
    /// The run is one part of a suite.
    Sharded {
        /// Which part, from 1.
        index: usize,
        /// Of how many.
        count: usize,
        /// A digest that all the parts of one suite share.
        suite: String,
        /// For each job, a digest of all the files that it is known to need.
        sources: BTreeMap<String, Digest>,
    },
    /// A case would run.
    Listed(CaseId),
    /// A case of this job depends on these files, or on their absence.
    Read(PathBuf, Vec<PathBuf>),
    /// Says for whom the run waits.
    Waiting(String),
    /// A case has moved on.
    Progress(CaseId, Stage),
    /// A case's launches are bound.
    Explained(CaseId, Explanation),
    /// A case has its verdict.
    Finished(Box<CaseReport>),
    /// These files are in place: those of the case at this position, or else the receipt.
    Saved(Option<usize>, Vec<PathBuf>),
    /// A case ended without one, for a reason that another event gave.
    Abandoned(CaseId),
    /// A job or the command line has a mistake.
    Invalid(Problem),
    /// The machine cannot do what is asked.
    Unavailable(Problem),
    /// Something that changes no verdict.
    Warning(Problem),
}

/// Which case is meant.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct CaseId {
    /// Its position in the run.
    pub index: usize,
    /// Its job file.
    pub job: PathBuf,
    /// Its name in the job.
    pub name: String,
}

/// `path/to/saxpy.job.toml[n=64]`, which is what `--filter` searches.
impl fmt::Display for CaseId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}[{}]", self.job.display(), self.name)
    }
}

/// What a case is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// Waiting for memory or a worker.
    Waiting,
    /// Building programs.
    Building,
    /// Making inputs and running steps.
    Running,
    /// In its outermost loop, with this many rounds done out of that many.
    Looping(usize, usize),
    /// Judging results.
    Checking,
    /// Taking timed runs.
    Timing,
    /// Searching, with this many candidates tried out of that many.
    Tuning(usize, usize),
    /// Recording results and writing outputs, with this many bytes of a file written.
    Saving(usize),
}

/// A verdict.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    /// It has failures.
    Failed,
    /// It failed as `[[xfail]]` expects.
    Xfailed,
    /// No device could run it.
    Skipped,
    /// Every check held.
    Passed,
}

/// All that is known of a case that has ended.
#[derive(Clone, Debug)]
pub struct CaseReport {
    /// Which case.
    pub id: CaseId,
    /// The name of its device, if it got one.
    pub device: Option<String>,
    /// That device's id.
    pub device_id: Option<usize>,
    /// Its tags.
    pub tags: Vec<String>,
    /// The verdict.
    pub status: Status,
    /// What went wrong, expected or not.
    pub failures: Vec<Failure>,
    /// Why it was skipped or expected to fail, or how a replay compares with its receipt.
    pub reason: Option<String>,
    /// Whether it ran steps with no check on their results.
    pub unchecked: bool,
    /// Why the sanitizer could not check its accesses.
    pub not_checked: Option<String>,
    /// What deserves a look but changes no verdict.
    pub warnings: Vec<Problem>,
    /// What its verifiers measured.
    pub figures: Vec<Figure>,
    /// What `bench` measured.
    pub timings: Vec<StepTiming>,
    /// What `tune` found.
    pub tuning: Option<Tuning>,
    /// What its kernels and plugins printed.
    pub output: String,
    /// The files that it saved.
    pub saved: Vec<PathBuf>,
    /// For a failed case, the command that runs it alone.
    pub rerun: Option<String>,
    /// When it began.
    pub started: SystemTime,
    /// How long it took.
    pub time: Duration,
    /// Where the time went, if a trace is wanted.
    pub timeline: Vec<Interval>,
}

/// A stage of a case on the host, or a launch on a device.
#[derive(Clone, Debug)]
pub struct Interval {
    /// The stage or the kernel.
    pub name: String,
    /// Where it happened.
    pub track: Track,
    /// When it began.
    pub start: SystemTime,
    /// How long it took.
    pub time: Duration,
}

/// Where time is spent.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Track {
    /// In the coordinator.
    Host,
    /// On the device with this id and name.
    Device(usize, String),
}

/// A case's values, buffers and steps, as text.
#[derive(Clone, Debug, Default)]
pub struct Explanation {
    /// The device's name.
    pub device: String,
    /// Each value with its name.
    pub values: Vec<(String, String)>,
    /// Each program's name, with its macros and options.
    pub programs: Vec<(String, String)>,
    /// Each buffer's name, with its type, shape, size and initial contents.
    pub buffers: Vec<(String, String)>,
    /// The steps that can run, in order.
    pub steps: Vec<ExplainedStep>,
}

/// One step.
#[derive(Clone, Debug)]
pub struct ExplainedStep {
    /// How many loops are around it.
    pub depth: usize,
    /// What it does.
    pub summary: String,
    /// For a launch, each parameter's declaration with what it is bound to.
    pub arguments: Vec<(String, String)>,
}

/// A named measurement from a verifier.
#[derive(Clone, Debug, PartialEq)]
pub struct Figure {
    /// The check's name, or else its buffer.
    pub check: String,
    /// What was measured.
    pub name: String,
    /// The value.
    pub value: f64,
}

/// Where events go.
pub type Emit<'a> = &'a (dyn Fn(Event) + Sync);
