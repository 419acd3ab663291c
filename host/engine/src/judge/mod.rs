//! Gives the verdict on a case's results. It sees host arrays, and never the device.

mod agreement;
mod altered;
mod circular;
mod coverage;
mod expect;
mod snapshot;
mod tainted;
mod unwritten;
mod verify;

use kernjob_events::{Cause, CheckName, Failure, FailureKind, Figure};
use kernjob_job::{Excerpt, Frame, Host, Method, Plan, Problem};

pub use agreement::{Disagreement, Pair};
pub use snapshot::{SnapshotResult, Snapshots};
pub(crate) use tainted::{has_unreferenced_results, moved};
pub use unwritten::Unwritten;

use crate::observation::Observation;
use crate::stop::Result;

/// What has been found in a case.
#[derive(Default)]
pub struct Verdict {
    /// What is wrong.
    pub failures: Vec<Failure>,
    /// What deserves a look.
    pub warnings: Vec<Problem>,
    /// What verifiers measured.
    pub figures: Vec<Figure>,
    /// How each snapshot compares.
    pub snapshots: Vec<SnapshotResult>,
}

/// Judges the checks of one case.
pub struct Judge<'a> {
    /// The case.
    pub plan: &'a Plan<'a>,
    /// Its memory limit, and the references that it shares with others.
    pub host: &'a Host<'a>,
    /// Its results.
    pub observation: &'a Observation,
    /// Its accepted snapshots.
    pub snapshots: &'a dyn Snapshots,
}

impl Judge<'_> {
    /// Judges every check that does not look at an `unwritten` element.
    pub fn judge(&self, unwritten: &Unwritten<'_>, verdict: &mut Verdict) -> Result<()> {
        (0..self.plan.checks.len())
            .filter(|&position| !unwritten.spoils(position))
            .try_for_each(|position| self.check(position, verdict))?;
        if verdict.failures.iter().all(|failure| failure.kind() == FailureKind::Snapshot) {
            verdict.failures.extend(unwritten.tainted.clone());
            self.require_checked_output()?;
        }
        Ok(())
    }

    /// The failure of the last check that fails, whatever is unwritten.
    pub fn last_failure(&self) -> Result<Option<Failure>> {
        let mut verdict = Verdict::default();
        (0..self.plan.checks.len()).try_for_each(|position| self.check(position, &mut verdict))?;
        Ok(verdict.failures.pop())
    }

    fn check(&self, position: usize, verdict: &mut Verdict) -> Result<()> {
        let check = &self.plan.checks[position];
        let (moment, variables) =
            (self.observation.moment(check), self.observation.usage.variables());
        let frame = Frame::running(&self.plan.names, &variables, moment);
        let target = match check.target(&Frame::running(&self.plan.names, &[], moment)) {
            Err(_) if self.is_rightly_empty(check) => return Ok(()),
            // The plan has tried every bound but those that the kernels computed.
            Err(kernjob_expr::Error::Invalid(mistake)) => {
                let (place, help) = (self.place(mistake.span), mistake.help);
                let cause = Cause::BadSlice { message: mistake.message, help };
                verdict.failures.push(cause.at(place, "comes from a result"));
                return Ok(());
            }
            target => target?,
        };
        let parts = self.observation.parts(check, &target, self.plan)?;
        let before = verdict.failures.len();
        match check.method {
            Method::Expect(source) => {
                for (part, reference) in
                    parts.iter().zip(check.references(source, &target, &frame)?)
                {
                    self.expect(position, part, &reference, source.span(), &frame, verdict)?;
                }
            }
            Method::Snapshot(_) => self.snapshot(position, &target, &parts, verdict)?,
            Method::Verify(call) => self.verify(
                position,
                &parts[0],
                &check.verifier(call, &target, &frame)?,
                &frame,
                verdict,
            )?,
        }
        if verdict.failures.len() == before {
            self.require_able_to_fail(check, &target)?;
        }
        for failure in &mut verdict.failures[before..] {
            let (name, after) = (check.name.clone(), check.after.map(|after| after.value.clone()));
            failure.check = Some(CheckName { position, name, after });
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
