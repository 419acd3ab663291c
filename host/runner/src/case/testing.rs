//! Runs a case's steps as often as it takes to judge them.

use super::Prepared;
use super::rig::Rig;
use super::stale;
use crate::execute::{Attempt, Observation, POISONS};
use crate::judge::{Findings, Judge, Marks, Pair, Unwritten};
use crate::outputs::Outputs;
use crate::stop::{Result, Stop};
use crate::{Failure, FailureKind, Stage};

impl<'a> Prepared<'a> {
    /// Runs and judges the case, and gives what it was judged on.
    pub(crate) fn test(&self, findings: &mut Findings) -> Result<Observation> {
        let options = self.context.options;
        let _memory = self.reserve_memory()?;
        findings.warnings.extend(stale::plugins(&self.plan));
        let (observation, unwritten) = self.making_inputs(|| {
            let mut rig = self.rig()?;
            findings.warnings.extend(rig.warnings());
            rig.lock(false)?;
            let (observation, unwritten) = self.observe(&mut rig, findings)?;
            // After the run, since a misspelt argument or kernel is the better explanation.
            let is_parameter =
                |name: &str| rig.kernels().iter().any(|kernels| kernels.has_parameter(name));
            findings.warnings.extend(self.plan.names.case.check_unread(&is_parameter)?);
            if options.repeat.get() > 1 && findings.failures.is_empty() {
                self.repeat(&mut rig, &observation, findings)?;
            }
            Ok::<_, Stop>((observation, unwritten))
        })?;
        self.judge(&observation, &unwritten, findings)?;
        // Under `--set` a case is not the one that its snapshots are about.
        if !options.settings.is_empty() {
            findings.advise_on_snapshots("`--set` has changed the case that the snapshot is of, so none is proposed: put the snapshot's check in a case of its own, and leave that out with `--filter`");
        } else if !self.context.outputs.is_some_and(Outputs::is_replay) {
            findings.settle_snapshots(
                self.plan.expected_failures.is_empty() && !self.devices[0].info.is_simulator(),
                &self.context.proposed,
            )?;
        }
        Ok(observation)
    }

    /// Runs the steps; and again with other poisons, while it is unclear what they left unwritten.
    pub(crate) fn observe(
        &self,
        rig: &mut Rig<'_, 'a>,
        findings: &mut Findings,
    ) -> Result<(Observation, Unwritten<'_>)> {
        let mut observation = rig.observe(Attempt::default())?;
        findings.failures.append(&mut observation.violations);
        let mut unwritten = Unwritten::new(&self.plan, &observation)?;
        let marks = Marks::of(&self.plan, &observation);
        for poison in 1..POISONS {
            if unwritten.is_empty() && (poison > 1 || marks.is_empty()) {
                break;
            }
            if !rig.is_sound() {
                // A stray write has failed the case, and nothing more can be asked of its worker.
                unwritten.acquit();
                break;
            }
            let again = rig.observe(Attempt { poison, ..Attempt::default() })?;
            if poison == 1 && !marks.is_empty() {
                unwritten.tainted = marks.failure(&Marks::of(&self.plan, &again), &self.plan);
            }
            let has_narrowed = unwritten.narrow(&again, poison);
            if findings.failures.is_empty() {
                findings.failures = again.violations;
            }
            if !has_narrowed {
                break;
            }
        }
        unwritten.drop_unread(&observation);
        findings.failures.extend(unwritten.failures());
        Ok((observation, unwritten))
    }

    /// Judges every check that does not look at an unwritten element.
    pub(crate) fn judge(
        &self,
        observation: &Observation,
        unwritten: &Unwritten<'_>,
        findings: &mut Findings,
    ) -> Result<()> {
        self.timeline.enter(Stage::Checking);
        let judge = self.judge_of(observation);
        (0..self.plan.checks.len())
            .filter(|&position| !unwritten.spoils(position))
            .try_for_each(|position| judge.check(position, findings))?;
        if findings.failures.iter().all(|failure| failure.kind == FailureKind::Snapshot) {
            findings.failures.extend(unwritten.tainted.clone());
            judge.require_checked_output()?;
        }
        Ok(())
    }

    fn judge_of<'j>(&'j self, observation: &'j Observation) -> Judge<'j> {
        Judge {
            plan: &self.plan,
            observation,
            device: &self.devices[0].info,
            host: self.host,
            // Wrong candidates of a search are many, and of no interest.
            evidence: self.host.shared.is_none().then(|| self.evidence_folder()),
        }
    }

    /// Runs the steps again, until a run differs from the `first`.
    fn repeat(
        &self,
        rig: &mut Rig<'_, 'a>,
        first: &Observation,
        findings: &mut Findings,
    ) -> Result<()> {
        let runs = self.context.options.repeat.get();
        let mut first_verdict = None;
        for run in 2..=runs {
            let difference = match rig.observe(Attempt::default()) {
                Ok(again) => self.difference(first, again, &mut first_verdict)?,
                Err(Stop::Failed(failure)) => Some(*failure),
                Err(stop) => return Err(stop),
            };
            if let Some(failure) = difference {
                let message =
                    format!("run {run} of {runs} differs from the first: {}", failure.message);
                let help = "look for a race, or a read of unset memory: `--sanitize` finds both. If the order of a sum may vary, give the check a `tolerance`";
                findings.failures.push(
                    Failure { kind: FailureKind::Nondeterministic, message, ..failure }.help(help),
                );
                break;
            }
        }
        Ok(())
    }

    fn difference(
        &self,
        first: &Observation,
        mut again: Observation,
        first_passes: &mut Option<bool>,
    ) -> Result<Option<Failure>> {
        if let Some(violation) = again.violations.pop() {
            return Ok(Some(violation));
        }
        let pair = Pair { plan: &self.plan, first, second: &again };
        if pair.is_identical() {
            return Ok(None);
        }
        if let Some(disagreement) = pair.disagreement(false)? {
            return Ok(Some(disagreement.failure));
        }
        // Two results within a tolerance of each other can still fall on either side of a check.
        let failure_of = |observation| {
            let (judge, mut findings) = (self.judge_of(observation), Findings::default());
            (0..self.plan.checks.len())
                .try_for_each(|position| judge.check(position, &mut findings))
                .map(|()| findings.failures.pop())
        };
        let passes = match *first_passes {
            Some(passes) => passes,
            None => *first_passes.insert(failure_of(first)?.is_none()),
        };
        Ok(match (passes, failure_of(&again)?) {
            (true, failure) => failure,
            (false, None) => Some(Failure::new(
                FailureKind::Nondeterministic,
                "it passes its checks, which the first fails",
            )),
            (false, Some(_)) => None,
        })
    }
}
