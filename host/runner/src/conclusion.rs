//! Turns how a case ended into events.

use kernjob_devices::Device;
use kernjob_engine::Stop;
use kernjob_events::{CaseReport, Cause, Event, Failure, FailureKind, Status};
use kernjob_expr::Error;
use kernjob_job::{Case, Host, PluginFailure, Problem, Problems};

use crate::context::Context;
use crate::evidence;
use crate::mode::{Demands, Outcome};
use crate::options::Rerun;
use crate::prepared::Prepared;
use crate::snapshots::SnapshotFiles;
use crate::timeline::Timeline;

/// How far a case has come on one choice of devices.
pub(crate) struct Ending<'a> {
    case: &'a Case<'a>,
    host: &'a Host<'a>,
    timeline: &'a Timeline<'a>,
    /// In the order of `[devices]`.
    pub devices: Vec<&'a Device>,
    pub prepared: Option<Prepared<'a>>,
    pub outcome: Outcome,
}

impl<'a> Ending<'a> {
    pub(crate) fn new(case: &'a Case<'a>, host: &'a Host<'a>, timeline: &'a Timeline<'a>) -> Self {
        let outcome = Outcome::default();
        Self { case, host, timeline, devices: vec![], prepared: None, outcome }
    }

    pub(crate) fn conclude(mut self, context: &Context<'_>, demands: Demands) {
        let emit = context.emit;
        if let Some(case) = self.prepared.as_ref().filter(|_| context.options.track_reads) {
            let headers = case.headers().flat_map(|headers| {
                headers.found.into_iter().map(|(path, _)| path).chain(headers.absent)
            });
            let snapshots = SnapshotFiles(case).read_for(&self.outcome.verdict);
            let files = case.plan.names.inputs().into_iter().chain(headers).chain(snapshots);
            emit(Event::Read(self.case.job.path.clone(), files.collect()));
        }
        let (mut obstacles, mut skipped) = (Vec::new(), None);
        let mut pending = Vec::from_iter(self.outcome.stop.take());
        while let Some(stop) = pending.pop() {
            let failures = &mut self.outcome.verdict.failures;
            match stop {
                Stop::Job(problems) => {
                    let mistakes = self.case.job.files.problems(&problems);
                    obstacles.extend(mistakes.into_iter().map(Event::Invalid));
                    pending.extend(self.other_stops(&problems));
                }
                Stop::Failed(failure) => failures.push(*failure),
                Stop::Worker(error) => failures.push(Cause::WorkerLost(error).into()),
                Stop::Invalid(problem) => obstacles.push(Event::Invalid(*problem)),
                Stop::Skipped(reason) => skipped = Some(reason),
                Stop::Unavailable(problem) => obstacles.push(Event::Unavailable(*problem)),
            }
        }
        // What a case has already failed at still counts when it cannot go on.
        let has_verdict = obstacles.is_empty() || !self.outcome.verdict.failures.is_empty();
        obstacles.into_iter().for_each(emit);
        emit(if has_verdict {
            Event::Finished(Box::new(self.report(skipped, context, demands)))
        } else {
            Event::Abandoned(self.timeline.id.clone())
        });
    }

    /// The errors among `problems` that are no mistakes in the job.
    fn other_stops(&self, problems: &Problems) -> Vec<Stop> {
        let place = |span| self.case.job.files.excerpt(span);
        let stop = |error: &Error| match error {
            Error::Invalid(_) | Error::Deferred => None,
            Error::TimedOut(span) => Some(Cause::SlowFormula.at(place(*span), "").into()),
            Error::Host(inner) => {
                Some(match (inner.downcast_ref::<Stop>(), inner.downcast_ref()) {
                    (Some(stop), _) => stop.clone(),
                    (_, Some(PluginFailure { message, span })) => {
                        Cause::Plugin(message.clone()).at(place(*span), "").into()
                    }
                    _ => Failure::from(Cause::Plugin(inner.to_string())).into(),
                })
            }
        };
        let mut stops: Vec<_> = problems.errors().iter().filter_map(stop).collect();
        if problems.is_deferred() {
            // Nothing is unknown once there is a device; but whatever happens must not be a pass.
            stops.push(Problem::new(format!("{} could not be resolved", self.timeline.id)).into());
        }
        stops
    }

    fn report(
        &mut self,
        skipped: Option<String>,
        context: &Context<'_>,
        demands: Demands,
    ) -> CaseReport {
        let (status, reason) = self.status(skipped, demands);
        let Outcome { mut verdict, is_unchecked, not_checked, timings, tuning, saved, .. } =
            std::mem::take(&mut self.outcome);
        if let Some(case) = &self.prepared {
            verdict.failures.iter_mut().for_each(|failure| evidence::save(case, failure));
        }
        let Timeline { id, started, .. } = self.timeline;
        let rerun = Rerun {
            job: &id.job,
            case: (self.case.job.case_count() > 1).then_some(id.name.as_str()),
            device: match self.devices[..] {
                [only] if !demands.devices_together => Some(only.id),
                _ => None,
            },
        };
        let command = context.options.rerun.filter(|_| status == Status::Failed);
        let names = self.devices.iter().map(|device| device.name());
        CaseReport {
            id: id.clone(),
            device: names.reduce(|all, next| format!("{all} + {next}")),
            device_id: self.devices.first().map(|device| device.id),
            tags: self.case.manifest().tags.clone(),
            status,
            reason,
            unchecked: is_unchecked,
            not_checked,
            failures: verdict.failures,
            warnings: verdict.warnings,
            figures: verdict.figures,
            timings,
            tuning,
            output: self.host.log.text(),
            saved,
            rerun: command.map(|command| command(context.options, rerun)),
            started: started.0,
            time: started.1.elapsed(),
            timeline: self.timeline.finish(),
        }
    }

    fn status(&mut self, skipped: Option<String>, demands: Demands) -> (Status, Option<String>) {
        let failures = &mut self.outcome.verdict.failures;
        let expected = self.prepared.as_ref().map_or(&[][..], |case| &case.plan.expected_failures);
        let reason_for = |failure: &Failure| {
            expected.iter().find(|(kind, _)| failure.meets(*kind)).map(|(_, reason)| reason.clone())
        };
        if let Some(first) = failures.first() {
            let are_expected = failures.iter().all(|failure| reason_for(failure).is_some());
            return if are_expected {
                (Status::Xfailed, reason_for(first))
            } else {
                (Status::Failed, None)
            };
        }
        let was_sought =
            |kind| kind != FailureKind::Sanitizer || self.outcome.not_checked.is_none();
        match expected
            .iter()
            .find(|(kind, _)| was_sought(*kind))
            .filter(|_| demands.verdict)
            .cloned()
        {
            _ if skipped.is_some() => (Status::Skipped, skipped),
            None => (Status::Passed, self.outcome.note.take()),
            Some((kind, reason)) => {
                failures.push(Cause::UnexpectedPass { kind, reason }.into());
                (Status::Failed, None)
            }
        }
    }
}
