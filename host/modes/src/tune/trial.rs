//! Builds, checks and times one candidate.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{RwLock, mpsc};
use std::time::{Instant, SystemTime};

use kernjob_array::Number;
use kernjob_cache::Cache;
use kernjob_devices::Device;
use kernjob_engine::{Judge, Observer, Result, Session, Setup, Stop, Verdict, spawn};
use kernjob_events::{Candidate, CandidateStatus, CaseId, Estimate, Event, FailureKind};
use kernjob_expr::Value;
use kernjob_job::{Host, Shared, Space};
use kernjob_runner::{Context, SnapshotFiles};

use super::search::Point;
use crate::samples::Samples;
use crate::test::{MOST_SLOWDOWN, Sanitize};

pub(super) struct Tester<'a> {
    pub id: &'a CaseId,
    pub devices: &'a [&'a Device],
    pub context: &'a Context<'a>,
    pub space: &'a Space<'a>,
    pub shared: &'a Shared<'a>,
    pub samples: usize,
    /// How many candidates are under way at once, each with a worker of its own.
    pub threads: usize,
    /// Written by a candidate that needs the device to itself, and read by work that would disturb it.
    pub calm: RwLock<()>,
}

/// Of a candidate's progress, only a wait for the device is worth telling.
impl Observer for Tester<'_> {
    fn tell(&self, event: Event) {
        if let Event::Waiting(_) = event {
            (self.context.emit)(event);
        }
    }
}

impl Tester<'_> {
    /// Tries the candidates of `batch` while it `has_time`, and tells of each as it ends.
    pub(super) fn try_all(
        &self,
        batch: Vec<Point>,
        has_time: &(dyn Fn() -> bool + Sync),
        mut tell: impl FnMut(&Point, &Candidate),
    ) -> Result<Vec<(Point, Candidate)>> {
        let (next, (sender, receiver)) = (AtomicUsize::new(0), mpsc::channel());
        let work = |sender: mpsc::Sender<_>| {
            let positions = std::iter::repeat_with(|| next.fetch_add(1, Relaxed));
            let mut positions = positions
                .take_while(|&position| position < batch.len() && (position == 0 || has_time()));
            let _ = positions.try_for_each(|position| {
                sender
                    .send((position, self.candidate(&batch[position], Sanitize::Off)))
                    .map_err(drop)
            });
        };
        let mut ended = std::thread::scope(|scope| {
            std::iter::repeat_n(sender, self.threads.min(batch.len()))
                .for_each(|sender| spawn(scope, || work(sender)));
            let told = receiver.into_iter().map(|(position, candidate)| {
                Ok((position, candidate.inspect(|candidate| tell(&batch[position], candidate))?))
            });
            told.collect::<Result<Vec<_>>>()
        })?;
        ended.sort_by_key(|(position, _)| *position);
        Ok(ended
            .into_iter()
            .map(|(position, candidate)| (batch[position].clone(), candidate))
            .collect())
    }

    /// Only a machine that cannot go on is an error. Whatever else goes wrong is the candidate's.
    pub(super) fn candidate(&self, point: &Point, sanitize: Sanitize) -> Result<Candidate> {
        let case = self.space.candidate(point);
        let mut candidate = Candidate {
            values: case.tuned.iter().map(|(name, value)| (name.clone(), json(value))).collect(),
            status: CandidateStatus::Passed,
            message: None,
            seconds: None,
            samples: Vec::new(),
            build_seconds: 0.0,
            check_seconds: 0.0,
            timestamp: humantime::format_rfc3339_micros(SystemTime::now()).to_string(),
        };
        let host = Host { shared: Some(self.shared), ..self.context.host() };
        // Thousands of binaries that nobody will want again stay out of the user's cache.
        let no_cache = Cache::default();
        let outcome = Setup::new(&case, &host, self.devices, &no_cache, self)
            .and_then(|setup| self.measure(&setup, sanitize, &mut candidate));
        match outcome {
            Ok(()) => Ok(candidate),
            Err(stop @ Stop::Unavailable(_)) => Err(stop),
            Err(stop) => Ok(Candidate {
                status: status_of(&stop),
                message: Some(stop.summary()),
                ..candidate
            }),
        }
    }

    /// On a CPU, compiling disturbs timing, and a check shares the time that builds take, since
    /// drivers finish compiling at the first launch. A GPU's memory may have room for one check only.
    fn measure(
        &self,
        setup: &Setup<'_>,
        sanitize: Sanitize,
        candidate: &mut Candidate,
    ) -> Result<()> {
        const NO_PANIC: &str = "no candidate panics";
        let _memory = self.context.reserve_memory(self.id, setup)?;
        let is_on_host = self.devices.iter().any(|device| device.shares_host_memory());
        let among_others = is_on_host.then(|| self.calm.read().expect(NO_PANIC));
        let started = Instant::now();
        let built = Session::build(setup).and_then(|session| session.bind().map(|()| session));
        candidate.build_seconds = started.elapsed().as_secs_f64();
        let mut session = built?;

        let alone = (!is_on_host).then(|| self.calm.write().expect(NO_PANIC));
        session.lock(!is_on_host, self.context.options.lock_timeout)?;
        let (mut verdict, started) = (Verdict::default(), Instant::now());
        let (observation, unwritten) = &session.observe(false, &mut verdict)?;
        let (plan, snapshots) = (&setup.plan, &SnapshotFiles(setup));
        Judge { plan, host: setup.host, observation, snapshots }.judge(unwritten, &mut verdict)?;
        candidate.check_seconds = started.elapsed().as_secs_f64();
        if sanitize != Sanitize::Off && plan.sanitize && verdict.failures.is_empty() {
            let sanitized = session.sanitize(plan.timeout + MOST_SLOWDOWN * started.elapsed())?;
            verdict
                .failures
                .extend(sanitized.failures.iter().cloned().chain(sanitize.unmet(&sanitized)));
            candidate.message = sanitized.not_checked;
        }
        if let Some(failure) = verdict.failures.into_iter().next() {
            return Err(failure.into());
        }

        if is_on_host {
            session.unlock();
        }
        drop(among_others);
        let _alone = alone.unwrap_or_else(|| self.calm.write().expect(NO_PANIC));
        if is_on_host {
            session.lock(true, self.context.options.lock_timeout)?;
        }
        let mut samples = Samples::new(plan);
        samples.take(&mut session, 0, self.samples)?;
        drop(session);
        candidate.samples = samples.totals();
        candidate.seconds = Some(Estimate::of(&candidate.samples).median);
        Ok(())
    }
}

fn status_of(stop: &Stop) -> CandidateStatus {
    match stop {
        Stop::Failed(failure) => match failure.kind() {
            FailureKind::Build => CandidateStatus::Unbuilt,
            FailureKind::Crash | FailureKind::Launch | FailureKind::Plugin => {
                CandidateStatus::Crashed
            }
            FailureKind::Timeout => CandidateStatus::Hung,
            _ => CandidateStatus::Wrong,
        },
        Stop::Worker(_) => CandidateStatus::Crashed,
        _ => CandidateStatus::Unfit,
    }
}

fn json(value: &Value) -> serde_json::Value {
    match value {
        Value::Number(numeric) => match numeric.number {
            Number::Int(value) => value.into(),
            Number::Uint(value) => value.into(),
            Number::Float(value) if value.is_finite() => value.into(),
            other @ Number::Float(_) => other.to_string().into(),
        },
        Value::Bool(value) => (*value).into(),
        Value::Sequence(items) => items.iter().map(|item| json(&item)).collect(),
        Value::Text(_) | Value::Table(_) => value.to_string().into(),
    }
}
