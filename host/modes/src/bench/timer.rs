//! Timed runs of a case that has its devices to itself.

use std::time::{Duration, Instant};

use kernjob_engine::{Result, Session, Setup};
use kernjob_events::statistics::FEWEST_SAMPLES;
use kernjob_events::{Estimate, StepTiming};
use kernjob_job::Problem;

use crate::samples::Samples;

/// Long enough for a device to raise its clocks.
const WARM_UP: Duration = Duration::from_millis(200);
/// Samples from a shorter stretch would all share whatever else was going on.
pub(super) const LEAST_TIME: Duration = Duration::from_millis(300);
/// How long one batch of runs should take. Each batch has fresh buffers.
const BATCH: Duration = Duration::from_millis(50);
/// An interval is tight when it reaches this far to either side.
const TIGHT: f64 = 0.005;

pub(super) struct Timer<'s, 'a> {
    pub setup: &'s Setup<'a>,
    pub lock_timeout: Duration,
}

impl<'s, 'a> Timer<'s, 'a> {
    pub(super) fn session(&self) -> Result<Session<'s, 'a>> {
        let mut session = Session::build(self.setup)?;
        session.lock(true, self.lock_timeout)?;
        session.is_logged = false;
        Ok(session)
    }

    /// Runs the case for a while untimed, and tells how many runs make a batch.
    pub(super) fn warm_up(&self, session: &mut Session<'_, 'a>) -> Result<usize> {
        let (started, mut samples) = (Instant::now(), Samples::new(&self.setup.plan));
        while started.elapsed() < WARM_UP {
            samples.take(session, 0, samples.runs.clamp(1, 64))?;
        }
        Ok(((samples.runs as f64 * BATCH.div_duration_f64(started.elapsed())) as usize).max(2))
    }

    pub(super) fn time(&self, max_time: Duration) -> Result<Vec<StepTiming>> {
        let mut session = self.session()?;
        let batch = self.warm_up(&mut session)?;
        let (started, mut samples) = (Instant::now(), Samples::new(&self.setup.plan));
        let is_tight = |samples: &Samples<'_>| {
            started.elapsed() >= LEAST_TIME
                && samples.series().all(|series| Estimate::of(&series.times).is_within(TIGHT))
        };
        while samples.runs < FEWEST_SAMPLES || started.elapsed() < max_time && !is_tight(&samples) {
            samples.take(&mut session, 1, batch)?;
        }
        samples.series().map(|series| series.timing(&self.setup.plan)).collect()
    }

    /// One run, after another that warms the caches. The worker is then free for another checkout.
    pub(super) fn take_one(&self, samples: &mut Samples<'_>) -> Result<()> {
        let taken = self.session().and_then(|mut session| samples.take(&mut session, 1, 1));
        self.setup.release_workers();
        taken
    }
}

/// A step that is new or renamed must not pass for "no slowdown" in silence.
pub(super) fn uncompared(timings: &[StepTiming]) -> impl Iterator<Item = Problem> {
    let new = timings.iter().filter(|timing| timing.reference.is_none());
    new.map(|timing| Problem::new(format!("there is nothing to hold `{}` against", timing.step)))
}
