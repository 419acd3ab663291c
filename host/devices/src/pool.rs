//! The long-lived workers of a device.

use std::sync::{Condvar, Mutex, MutexGuard};
use std::thread::ThreadId;
use std::time::{Duration, Instant};

use kernjob_cache::Cache;
use kernjob_protocol::{Transport, WorkerError};

use crate::ProgramCache;

/// How long a compiler may take.
pub const BUILD_LIMIT: Duration = Duration::from_mins(10);

/// About what starting a worker costs. Once cases have waited this long in all, another one pays.
const WORTH_A_WORKER: Duration = Duration::from_millis(60);

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("nothing panics under a pool's lock")
}

#[derive(Default)]
pub(super) struct Pool {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    /// With the thread that used each last, which is likely to want the same programs again.
    idle: Vec<(ThreadId, Box<dyn Transport>, ProgramCache)>,
    /// Workers that are idle, leased or starting.
    count: usize,
    waited: Duration,
}

/// A worker that one case has to itself. Unless it is [given back](Self::give_back), it is ended.
pub struct Lease<'a> {
    /// The worker.
    pub worker: Box<dyn Transport>,
    /// What it has built.
    pub programs: ProgramCache,
    /// False from the first command of a run until all that it made is freed.
    pub is_clean: bool,
    keeps_variables: bool,
    place: Place<'a>,
}

/// A place among the pool's workers.
struct Place<'a>(&'a Pool);

impl Drop for Place<'_> {
    fn drop(&mut self) {
        lock(&self.0.state).count -= 1;
        self.0.changed.notify_one();
    }
}

impl Pool {
    pub(super) fn dismiss(&self) {
        lock(&self.state).idle.drain(..).for_each(|(_, worker, _)| worker.dismiss());
    }

    /// Waits for an idle worker, or has `start` make one of the `most` that there may be.
    pub(super) fn lease(
        &self,
        most: usize,
        keeps_variables: bool,
        start: impl FnOnce() -> Result<Box<dyn Transport>, WorkerError>,
    ) -> Result<Lease<'_>, WorkerError> {
        let thread = std::thread::current().id();
        let mut state = lock(&self.state);
        while state.idle.is_empty()
            && state.count > 0
            && !(state.count < most && state.waited >= WORTH_A_WORKER)
        {
            let started = Instant::now();
            state = self
                .changed
                .wait_timeout(state, WORTH_A_WORKER)
                .expect("nothing panics under a pool's lock")
                .0;
            state.waited += started.elapsed();
        }
        let position = state.idle.iter().position(|(user, ..)| *user == thread).unwrap_or(0);
        let idle = (!state.idle.is_empty()).then(|| state.idle.swap_remove(position));
        if idle.is_none() {
            (state.count, state.waited) = (state.count + 1, Duration::ZERO);
        }
        drop(state);
        let place = Place(self);
        let (worker, programs) = match idle {
            Some((_, worker, programs)) => (worker, programs),
            None => (start()?, ProgramCache::default()),
        };
        Ok(Lease { worker, programs, is_clean: true, keeps_variables, place })
    }
}

impl Lease<'_> {
    /// Whether only a new worker has the initial values of program-scope variables.
    pub fn is_spent(&self) -> bool {
        self.keeps_variables && self.programs.has_changed_variables()
    }

    /// After a case, saves its new programs in `cache` and returns the worker for the next case,
    /// of this thread if it can be.
    pub fn give_back(mut self, cache: &Cache) {
        self.worker.set_deadline(Instant::now() + BUILD_LIMIT);
        if self.programs.tidy(&mut *self.worker, cache).is_err() || self.is_spent() {
            return;
        }
        let Self { worker, programs, place, .. } = self;
        let pool = place.0;
        std::mem::forget(place);
        lock(&pool.state).idle.push((std::thread::current().id(), worker, programs));
        pool.changed.notify_one();
    }
}
