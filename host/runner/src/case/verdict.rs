//! Turns how a case ended into events.

use kernjob_expr::Error;
use kernjob_job::{PluginFailure, Problems};

use super::Trial;
use crate::stop::{Result, Stop};
use crate::{CaseReport, Event, Failure, FailureKind, Goal, Status};

impl Trial<'_> {
    pub(super) fn conclude(mut self, outcome: Result<()>) {
        let emit = self.context.emit;
        self.tell_reads();
        let mut obstacles = Vec::new();
        let mut skipped = None;
        let mut pending: Vec<_> = outcome.err().into_iter().collect();
        while let Some(stop) = pending.pop() {
            match stop {
                Stop::Job(problems) => {
                    obstacles.extend(
                        self.case.job.files.problems(&problems).into_iter().map(Event::Invalid),
                    );
                    pending.extend(self.other_stops(&problems));
                }
                Stop::Failed(failure) => self.findings.failures.push(*failure),
                Stop::Worker(error) => self
                    .findings
                    .failures
                    .push(Failure::new(FailureKind::Crash, format!("the driver failed: {error}"))),
                Stop::Invalid(problem) => obstacles.push(Event::Invalid(*problem)),
                Stop::Skipped(reason) => skipped = Some(reason),
                Stop::Unavailable(problem) => obstacles.push(Event::Unavailable(*problem)),
            }
        }
        // What a case has already failed at still counts when it cannot go on.
        let has_verdict = obstacles.is_empty() || !self.findings.failures.is_empty();
        obstacles.into_iter().for_each(emit);
        emit(if has_verdict {
            Event::Finished(Box::new(self.report(skipped)))
        } else {
            Event::Abandoned(self.timeline.id.clone())
        });
    }

    fn tell_reads(&self) {
        if let Some(prepared) = self.prepared.as_ref().filter(|_| self.context.options.track_reads)
        {
            let headers = prepared.headers().flat_map(|headers| {
                headers.found.into_iter().map(|(path, _)| path).chain(headers.absent)
            });
            let snapshots = self.findings.snapshots_read.iter().cloned();
            (self.context.emit)(Event::Read(
                self.case.job.path.clone(),
                prepared.plan.names.inputs().into_iter().chain(headers).chain(snapshots).collect(),
            ));
        }
    }

    /// The errors among `problems` that are no mistakes in the job.
    fn other_stops(&self, problems: &Problems) -> Vec<Stop> {
        let place = |span| self.case.job.files.excerpt(span);
        let stop = |error: &Error| match error {
            Error::Invalid(_) | Error::Deferred => None,
            Error::TimedOut(span) => {
                let failure =
                    Failure::new(FailureKind::Timeout, "a formula ran past its time limit")
                        .at(place(*span), "");
                Some(failure.help("each formula may take as long as the job's `timeout`").into())
            }
            Error::Host(inner) => {
                Some(match (inner.downcast_ref::<Stop>(), inner.downcast_ref::<PluginFailure>()) {
                    (Some(stop), _) => stop.clone(),
                    (_, Some(failure)) => Failure::new(FailureKind::Plugin, &failure.message)
                        .at(place(failure.span), "")
                        .into(),
                    _ => Failure::new(FailureKind::Plugin, inner.to_string()).into(),
                })
            }
        };
        let mut stops: Vec<_> = problems.errors().iter().filter_map(stop).collect();
        if problems.is_deferred() {
            // Nothing is unknown once there is a device; but whatever happens must not be a pass.
            stops.push(
                kernjob_job::Problem::new(format!("{} could not be resolved", self.timeline.id))
                    .into(),
            );
        }
        stops
    }

    fn report(&mut self, skipped: Option<String>) -> CaseReport {
        let (status, reason) = self.status(skipped);
        let manifest = self.case.manifest();
        CaseReport {
            rerun: (status == Status::Failed && self.context.options.goal != Goal::Describe)
                .then(|| self.rerun_command())
                .flatten(),
            device: self
                .devices
                .iter()
                .map(|device| device.name())
                .reduce(|all, next| format!("{all} + {next}")),
            device_id: self.devices.first().map(|device| device.id),
            tags: manifest.tags.clone(),
            status,
            reason,
            unchecked: matches!(self.context.options.goal, Goal::Run(_))
                && manifest.checks.is_empty()
                && !manifest.steps.is_empty(),
            failures: std::mem::take(&mut self.findings.failures),
            warnings: std::mem::take(&mut self.findings.warnings),
            figures: std::mem::take(&mut self.findings.figures),
            timings: std::mem::take(&mut self.findings.timings),
            tuning: self.findings.tuning.take(),
            output: self.host.log.text(),
            saved: self.saved.files.drain(..).chain(self.findings.written.drain(..)).collect(),
            started: self.timeline.started.0,
            time: self.timeline.started.1.elapsed(),
            timeline: self.timeline.finish(),
            id: self.timeline.id.clone(),
        }
    }

    fn status(&mut self, skipped: Option<String>) -> (Status, Option<String>) {
        let only_built =
            self.only_builds().then(|| "only built, as it has no steps and no checks".to_owned());
        let failures = &mut self.findings.failures;
        let expected =
            self.prepared.as_ref().map_or(&[][..], |prepared| &prepared.plan.expected_failures);
        let reason_for = |failure: &Failure| {
            expected
                .iter()
                .find(|(kind, _)| *kind == failure.kind)
                .map(|(_, reason)| reason.clone())
        };
        if let Some(first) = failures.first() {
            return if failures.iter().all(|failure| reason_for(failure).is_some()) {
                (Status::Xfailed, reason_for(first))
            } else {
                (Status::Failed, None)
            };
        }
        match expected.first().filter(|_| self.context.options.goal.judges()) {
            _ if skipped.is_some() => (Status::Skipped, skipped),
            None => (Status::Passed, only_built.or(self.saved.likeness.take())),
            Some((kind, reason)) => {
                let message = format!(
                    "the case passed, but `[[xfail]]` expects a failure of kind `{}`: {reason}",
                    kind.word()
                );
                failures.push(
                    Failure::new(FailureKind::UnexpectedPass, message)
                        .help("remove the `[[xfail]]`, or narrow its `where`"),
                );
                (Status::Failed, None)
            }
        }
    }
}
