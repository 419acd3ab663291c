//! Gives the verdict on a case's results. It sees host arrays, and never the device.

mod agreement;
mod altered;
mod circular;
mod coverage;
mod evidence;
mod expect;
mod mismatch;
mod snapshot;
mod tainted;
mod unwritten;
mod verify;

use std::path::PathBuf;
use std::sync::Arc;

use kernjob_array::{Array, Element, Leaf, Region};
use kernjob_job::{Buffer, Check, Excerpt, Frame, Host, Method, Plan, Problem, Target};
use kernjob_opencl::DeviceInfo;

pub(crate) use agreement::{Disagreement, Pair};
pub(crate) use mismatch::Mismatch;
pub(crate) use tainted::Marks;
pub(crate) use unwritten::Unwritten;

use crate::execute::{Moment, Observation};
use crate::stop::Result;
use crate::{Failure, FailureKind, Figure, StepTiming, Tuning};

/// What a case has found.
#[derive(Default)]
pub(crate) struct Findings {
    pub failures: Vec<Failure>,
    pub warnings: Vec<Problem>,
    pub figures: Vec<Figure>,
    pub timings: Vec<StepTiming>,
    pub tuning: Option<Tuning>,
    /// The baselines and tuned values that were saved.
    pub written: Vec<PathBuf>,
    /// The accepted files that were looked for.
    pub snapshots_read: Vec<PathBuf>,
    snapshots: Vec<snapshot::Visit>,
}

/// Judges the checks of one case.
pub(crate) struct Judge<'a> {
    pub plan: &'a Plan<'a>,
    pub observation: &'a Observation,
    pub device: &'a DeviceInfo,
    pub host: &'a Host<'a>,
    /// The folder that takes the arrays of failed checks.
    pub evidence: Option<PathBuf>,
}

/// One leaf of a check's result, and the part of it that is checked.
pub(crate) struct Subject {
    /// How the job names it.
    pub label: String,
    pub array: Arc<Array>,
    pub region: Region,
    /// How many lanes its last axis holds; 1 if it has none.
    lanes: usize,
    is_image: bool,
}

impl Subject {
    /// Each leaf of `target`, given the arrays of `buffer` from its first leaf on.
    fn each(buffer: &Buffer, target: &Target, arrays: &[Arc<Array>]) -> Vec<Self> {
        let lanes = if let Element::Numeric(_, lanes) = target.element { lanes } else { 1 };
        let subject = |(leaf, array): (&Leaf, &Arc<Array>)| Self {
            label: leaf.name_in(&target.label),
            array: array.clone(),
            region: target.region(&leaf.shape_in(&target.shape)),
            lanes,
            is_image: buffer.image.is_some(),
        };
        target.element.leaves().iter().zip(arrays).map(subject).collect()
    }

    /// All of each leaf of `buffer`.
    pub(crate) fn whole(buffer: &Buffer, arrays: &[Arc<Array>]) -> Vec<Self> {
        Self::each(buffer, &Target::of_buffer(buffer), arrays)
    }

    /// The checked elements.
    fn selected(&self) -> Result<Arc<Array>> {
        if self.region.is_whole() {
            return Ok(self.array.clone());
        }
        Ok(Arc::new(
            self.array.select(&self.region).map_err(|error| Problem::new(error.to_string()))?,
        ))
    }
}

impl Observation {
    fn moment(&self, check: &Check<'_>) -> &Moment {
        &self.moments[&check.after.map(|after| after.value.clone())]
    }

    /// The leaves that `check` looks at.
    fn subjects(
        &self,
        check: &Check<'_>,
        target: &Target,
        plan: &Plan<'_>,
    ) -> Result<Vec<Subject>> {
        let buffer = plan.names.buffer_named(&check.part.name.buffer, check.span)?;
        let arrays = &self.moment(check).0[&buffer.index].leaves[check.part.name.leaf..];
        Ok(Subject::each(buffer, target, arrays))
    }

    /// The leaves of `buffer` at the end; none if it was not brought back.
    pub(crate) fn whole(&self, buffer: &Buffer) -> Vec<Subject> {
        let seen = self.moments.get(&None).and_then(|moment| moment.0.get(&buffer.index));
        seen.map(|seen| Subject::whole(buffer, &seen.leaves)).unwrap_or_default()
    }
}

impl Judge<'_> {
    /// Judges the check at `position`.
    pub(crate) fn check(&self, position: usize, findings: &mut Findings) -> Result<()> {
        let check = &self.plan.checks[position];
        let (moment, variables) =
            (self.observation.moment(check), self.observation.handed.variables());
        let frame = Frame::running(&self.plan.names, &variables, moment);
        let target = match check.target(&Frame::running(&self.plan.names, &[], moment)) {
            Err(_) if self.is_rightly_empty(check) => return Ok(()),
            // The plan has tried every bound but those that the kernels computed.
            Err(kernjob_expr::Error::Invalid(mistake)) => {
                let failure = Failure {
                    help: mistake.help,
                    ..Failure::new(FailureKind::Mismatch, mistake.message)
                };
                findings.failures.push(failure.at(self.place(mistake.span), "comes from a result"));
                return Ok(());
            }
            target => target?,
        };
        let subjects = self.observation.subjects(check, &target, self.plan)?;
        let before = findings.failures.len();
        match check.method {
            Method::Expect(source) => {
                for (subject, reference) in
                    subjects.iter().zip(check.references(source, &target, &frame)?)
                {
                    self.expect(position, subject, &reference, source.span(), &frame, findings)?;
                }
            }
            Method::Snapshot(kind) => {
                self.snapshot(position, kind, &target, &subjects, findings)?
            }
            Method::Verify(call) => self.verify(
                position,
                &subjects[0],
                &check.verifier(call, &target, &frame)?,
                &frame,
                findings,
            )?,
        }
        if findings.failures.len() == before {
            self.require_able_to_fail(check, &target)?;
        }
        let context = [
            check.name.as_ref().map(|name| format!("check `{name}`")),
            check.after.map(|after| format!("after `{}`", after.value)),
        ];
        let context = context.into_iter().flatten().collect::<Vec<_>>().join(", ");
        for failure in findings.failures[before..].iter_mut().filter(|_| !context.is_empty()) {
            failure.message += &format!(" ({context})");
        }
        Ok(())
    }

    /// The warning for a tolerance that lets too much pass.
    fn too_wide(&self, label: &str, span: kernjob_expr::Span) -> Problem {
        let message =
            format!("this tolerance is so wide that `{label}` would pass if it were all zeros");
        Problem {
            excerpt: Some(self.place(span)),
            ..Problem::new(message).help("narrow it, or use larger inputs")
        }
    }

    fn place(&self, span: kernjob_expr::Span) -> Excerpt {
        self.plan.names.case.job.files.excerpt(span)
    }
}

/// An element as a formula would name it: `z[3, 4]`.
fn element_name(label: &str, index: &[usize]) -> String {
    format!("{label}{index:?}")
}
