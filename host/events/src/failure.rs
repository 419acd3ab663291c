//! Why a case failed.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use kernjob_array::Array;
use kernjob_array::compare::{Tally, Tolerances};
use kernjob_job::Excerpt;
use kernjob_job::manifest::{FailureKind, FindingClass};
use kernjob_protocol::{Fault, WorkerError};

use crate::finding::Finding;
use crate::{Candidate, CandidateStatus, Estimate};

/// One reason why a case failed.
#[derive(Clone, Debug)]
pub struct Failure {
    /// What went wrong.
    pub cause: Cause,
    /// Places in the job or in a kernel, each with a few words on what is there.
    pub places: Vec<(Excerpt, String)>,
    /// The check that found it.
    pub check: Option<CheckName>,
    /// Under `--repeat`, the run that first differed from the first, and how many were planned.
    pub repeat: Option<(usize, usize)>,
    /// For a snapshot, what became of the new result.
    pub proposal: Option<Proposal>,
    /// The files left for inspection.
    pub files: Vec<PathBuf>,
    /// Those that could not be written, each with the reason.
    pub unwritten_files: Vec<(PathBuf, String)>,
}

/// Which check is meant.
#[derive(Clone, Debug)]
pub struct CheckName {
    /// Its position in the case.
    pub position: usize,
    /// Its `name`.
    pub name: Option<String>,
    /// The step after which it looks.
    pub after: Option<String>,
}

/// What became of a result that differs from its snapshot.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Proposal {
    /// It waits to be accepted.
    Pending,
    /// It is dropped, since the case is wrong in another way too.
    Untrusted,
    /// It is dropped, since `--set` has changed the case.
    OtherValues,
    /// It is dropped with the folder into which this pack was opened.
    InPack(PathBuf),
}

/// What went wrong. A `label` names a buffer or a field, as the job does.
#[derive(Clone, Debug)]
#[expect(missing_docs, reason = "the variants' comments cover their fields")]
pub enum Cause {
    /// A program did not build. The `log` is kept where none of its errors has a place.
    Build { program: String, first_error: Option<String>, log: Vec<String> },
    /// The worker was lost during a build, and printed `output`.
    BuildLost { program: String, error: WorkerError, output: Vec<String> },
    /// The worker was lost while nothing of the case was running.
    WorkerLost(WorkerError),
    /// The driver refused a buffer; without a name, a sub-buffer or a sampler.
    BufferRefused { buffer: Option<String>, fault: Fault },
    /// The driver refused a launch, whose size `is_uneven` if the work-group does not divide it.
    LaunchRefused { kernel: String, fault: Fault, is_uneven: bool },
    /// The worker died in one of these kernels.
    Crash { kernels: Vec<String>, error: WorkerError },
    /// One of these kernels ran past the limit.
    Timeout { kernels: Vec<String>, limit: Duration },
    /// A loop ended before its `until` held.
    OutOfRounds,
    /// A formula ran past the limit.
    SlowFormula,
    /// A plugin failed, for this reason.
    Plugin(String),
    /// A kernel wrote `count` elements in a guard of a buffer of length `len`.
    StrayWrite { buffer: String, len: usize, count: usize, first: isize, last: isize },
    /// A kernel wrote `count` elements in the gaps of a layout. The `first` lies `after` this index.
    GapWritten { buffer: String, count: usize, first: usize, after: Option<Vec<usize>> },
    /// Elements that nothing wrote: `count` of `total`, in one run if they `are_adjacent`.
    Unwritten {
        label: String,
        count: usize,
        total: usize,
        ends: [Vec<usize>; 2],
        are_adjacent: bool,
        is_checked: bool,
    },
    /// A reference reads an element that nothing wrote.
    ReadUnwritten { label: String, index: Vec<usize> },
    /// So many elements were computed from memory that nothing wrote.
    FromUnwritten { label: String, count: usize },
    /// Two arrays differ.
    Differs(Against, Box<Evidence>),
    /// Two runs check different parts of a result.
    OtherPart { against: Against, label: String, now: String, before: String },
    /// A result gives a slice that cannot be.
    BadSlice { message: String, help: Option<String> },
    /// A verifier rejected `actual`. It names some of its `count` offenders, by position and index.
    Rejected {
        label: String,
        verifier: String,
        reason: String,
        actual: Arc<Array>,
        shape: Vec<usize>,
        offenders: Vec<(usize, Vec<usize>)>,
        count: u64,
    },
    /// A result has no accepted snapshot.
    NoSnapshot { label: String },
    /// The accepted snapshot cannot be read, for this reason.
    BadSnapshot(String),
    /// A result and its snapshot have different types or shapes.
    SnapshotLayout { label: String, now: String, accepted: String },
    /// A later run passes the checks that the first fails.
    PassesLater,
    /// The sanitizer has found a fault.
    Finding(Box<Finding>),
    /// The sanitizer is required, and could not check the case's accesses, for this reason.
    NotChecked(String),
    /// A replay differs from its receipt.
    NotAsRecorded { difference: String, worst: Option<String> },
    /// A step takes `ratio` times as long as in a `baseline`, or else in another checkout.
    Slower { step: String, ratio: Estimate, baseline: Option<String>, threshold: f64 },
    /// None of the `tried` candidates passed. These are the first.
    NoCandidate { tried: usize, first: Vec<Candidate> },
    /// The case passed, and `[[xfail]]` expects this.
    UnexpectedPass { kind: FailureKind, reason: String },
}

/// What a result was held against.
#[derive(Clone, Debug)]
pub enum Against {
    /// The check's `expect`.
    Reference,
    /// The accepted snapshot.
    Snapshot,
    /// What a read-only buffer held before.
    Initial,
    /// The first of several runs.
    FirstRun,
    /// Another device's result.
    Device {
        /// The names of this device and the other.
        names: [String; 2],
        /// The first step after which they differ.
        parting: Option<Parting>,
    },
}

/// Where two runs begin to differ.
#[derive(Clone, Debug)]
pub struct Parting {
    /// How many steps had run.
    pub number: usize,
    /// The last of them, as the job has it.
    pub step: String,
    /// The values of the loop variables.
    pub round: String,
    /// What differs first.
    pub label: String,
}

/// The arrays of a failed comparison. They may be huge, so a report digests them at once.
#[derive(Clone, Debug)]
pub struct Evidence {
    /// The buffer or field.
    pub label: String,
    /// The shape of the checked slice, with a vector's lanes last.
    pub shape: Vec<usize>,
    /// The slice's corner.
    pub origin: Vec<usize>,
    /// The number of lanes; 1 for scalars.
    pub lanes: usize,
    /// Whether the buffer is an image.
    pub is_image: bool,
    /// What the device gave.
    pub actual: Arc<Array>,
    /// What it was held against.
    pub expected: Arc<Array>,
    /// How far they might differ.
    pub tolerance: Tolerances,
    /// How many elements differ by more.
    pub tally: Tally,
}

impl From<Cause> for Failure {
    fn from(cause: Cause) -> Self {
        let (places, files, unwritten_files) = (Vec::new(), Vec::new(), Vec::new());
        Self { cause, places, check: None, repeat: None, proposal: None, files, unwritten_files }
    }
}

impl Cause {
    /// A failure at `place`.
    pub fn at(self, place: Excerpt, label: impl Into<String>) -> Failure {
        Failure::from(self).at(place, label)
    }

    /// The texts in it that come from elsewhere, and may hold paths.
    pub fn quotes_mut(&mut self) -> Vec<&mut String> {
        match self {
            Self::Build { first_error, log, .. } => first_error.iter_mut().chain(log).collect(),
            Self::Plugin(text)
            | Self::BadSnapshot(text)
            | Self::NotChecked(text)
            | Self::NotAsRecorded { difference: text, .. } => vec![text],
            _ => Vec::new(),
        }
    }
}

impl Failure {
    /// The same with one more place.
    #[must_use]
    pub fn at(mut self, place: Excerpt, label: impl Into<String>) -> Self {
        self.places.push((place, label.into()));
        self
    }

    /// For a failed comparison, its two sides.
    pub fn evidence(&self) -> Option<&Evidence> {
        if let Cause::Differs(_, evidence) = &self.cause { Some(evidence) } else { None }
    }

    /// For a finding of the sanitizer, its class.
    pub fn finding(&self) -> Option<FindingClass> {
        if let Cause::Finding(finding) = &self.cause { Some(finding.class) } else { None }
    }

    /// Whether an `[[xfail]]` of the `expected` kind covers it.
    pub fn meets(&self, expected: FailureKind) -> bool {
        match (expected, self.finding()) {
            // The sanitizer finds the cause first, so the plain run's symptom may never show.
            (FailureKind::OutOfBounds | FailureKind::Crash, Some(FindingClass::Bounds))
            | (FailureKind::Unwritten, Some(FindingClass::Unset)) => true,
            _ => expected == self.kind() && !matches!(self.cause, Cause::NotChecked(_)),
        }
    }

    /// The kind by which reports and `[[xfail]]` know it.
    pub fn kind(&self) -> FailureKind {
        use {Cause::*, FailureKind as Kind};
        match &self.cause {
            _ if self.repeat.is_some() => Kind::Nondeterministic,
            PassesLater => Kind::Nondeterministic,
            Build { .. } => Kind::Build,
            BuildLost { error: WorkerError::TimedOut, .. } => Kind::Timeout,
            Timeout { .. } | OutOfRounds | SlowFormula => Kind::Timeout,
            BuildLost { .. } | WorkerLost(_) | Crash { .. } => Kind::Crash,
            BufferRefused { .. } | LaunchRefused { .. } => Kind::Launch,
            Plugin(_) => Kind::Plugin,
            StrayWrite { .. } | GapWritten { .. } => Kind::OutOfBounds,
            Unwritten { .. } | ReadUnwritten { .. } | FromUnwritten { .. } => Kind::Unwritten,
            Differs(Against::Snapshot, _) => Kind::Snapshot,
            NoSnapshot { .. } | BadSnapshot(_) | SnapshotLayout { .. } => Kind::Snapshot,
            Differs(..) | OtherPart { .. } | BadSlice { .. } => Kind::Mismatch,
            Rejected { .. } | NotAsRecorded { .. } => Kind::Mismatch,
            Finding(_) | NotChecked(_) => Kind::Sanitizer,
            Slower { .. } => Kind::Slower,
            UnexpectedPass { .. } => Kind::UnexpectedPass,
            NoCandidate { first, .. } => match first.first().map(|candidate| candidate.status) {
                Some(CandidateStatus::Passed | CandidateStatus::Wrong) => Kind::Mismatch,
                Some(CandidateStatus::Unbuilt) => Kind::Build,
                Some(CandidateStatus::Crashed) => Kind::Crash,
                Some(CandidateStatus::Hung) => Kind::Timeout,
                Some(CandidateStatus::Unfit) | None => Kind::Launch,
            },
        }
    }
}
