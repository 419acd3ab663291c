//! The long-lived workers of a device.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Condvar, Mutex, MutexGuard};
use std::thread::ThreadId;
use std::time::{Duration, Instant};

use kernjob_job::Problem;
use kernjob_opencl::protocol::Listing;
use kernjob_opencl::{Worker, WorkerCommand, WorkerError};

use super::Device;
use super::discovery::LISTING_LIMIT;
use super::shelf::Shelf;

/// How long a compiler may take.
pub(crate) const BUILD_LIMIT: Duration = Duration::from_mins(10);

/// About what starting a worker costs. Once cases have waited this long in all, another one pays.
const WORTH_A_WORKER: Duration = Duration::from_millis(60);

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("nothing panics under a pool's lock")
}

/// How to start workers that see a set of devices.
pub(super) struct Driver {
    pub command: WorkerCommand,
    pub listing: Listing,
    /// The process that listed the devices, until it becomes the first worker.
    lister: Mutex<Option<Worker>>,
}

impl Driver {
    pub(super) fn new(command: WorkerCommand, worker: Worker, listing: Listing) -> Self {
        Self { command, listing, lister: Mutex::new(Some(worker)) }
    }

    fn open(&self, device: &Device) -> Result<Worker, WorkerError> {
        let position = |listing: &Listing| {
            listing.devices.iter().position(|info| info.identity() == device.info.identity())
        };
        let lister = lock(&self.lister).take();
        let (mut worker, position) = match lister {
            Some(lister) => (lister, position(&self.listing)),
            None => {
                let mut worker = Worker::spawn(&self.command)?;
                let position = position(&worker.listing(LISTING_LIMIT)?);
                (worker, position)
            }
        };
        worker.set_deadline(Instant::now() + LISTING_LIMIT);
        worker.open(
            position
                .ok_or_else(|| WorkerError::Died("the driver no longer lists it".to_owned()))?,
        )?;
        worker.take_output();
        Ok(worker)
    }

    pub(super) fn dismiss(&self) {
        lock(&self.lister).take().into_iter().for_each(Worker::dismiss);
    }
}

#[derive(Default)]
pub(super) struct Pool {
    state: Mutex<State>,
    changed: Condvar,
    /// How many cases have chosen the device and not ended.
    seated: AtomicUsize,
    /// How many workers a GPU may have, for compiling.
    builders: AtomicUsize,
    /// Whether the last wait for its lock was in vain.
    pub has_given_up: AtomicBool,
}

#[derive(Default)]
struct State {
    /// With the thread that used each last, which is likely to want the same programs again.
    idle: Vec<(ThreadId, Worker, Shelf)>,
    /// Workers that are idle, leased or starting.
    count: usize,
    waited: Duration,
}

impl Pool {
    pub(super) fn dismiss(&self) {
        lock(&self.state).idle.drain(..).for_each(|(_, worker, _)| worker.dismiss());
    }
}

/// A worker that one case has to itself. Unless it is [given back](Self::give_back), it is ended.
pub(crate) struct Lease<'a> {
    pub worker: Worker,
    pub shelf: Shelf,
    /// False from the first command of a run until all that it made is freed.
    pub is_clean: bool,
    pub(super) keeps_variables: bool,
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

/// A case's claim on a device, by which cases spread over identical ones.
pub(crate) struct Seat<'a> {
    pub device: &'a Device,
}

impl Drop for Seat<'_> {
    fn drop(&mut self) {
        self.device.pool.seated.fetch_sub(1, Relaxed);
    }
}

impl Device {
    pub(crate) fn seat(&self) -> Seat<'_> {
        self.pool.seated.fetch_add(1, Relaxed);
        Seat { device: self }
    }

    /// Lets a GPU have up to `count` workers, since a driver compiles one program at a time.
    /// Tells how many of them the device can have.
    pub(crate) fn allow_builders(&self, count: usize) -> usize {
        /// Generous for what one context takes of a device's memory.
        const BYTES_EACH: usize = 4 << 30;
        let count = match self.remote() {
            Some(_) => 1,
            None if self.shares_host_memory() => count,
            None => (self.info.limit("global_mem_size") / BYTES_EACH).clamp(1, count),
        };
        self.pool.builders.store(count, Relaxed);
        count
    }

    pub(crate) fn load(&self) -> usize {
        self.pool.seated.load(Relaxed)
    }

    /// Waits for a worker. A local CPU gets more as they are wanted; others keep one context.
    pub(crate) fn lease(&self) -> Result<Lease<'_>, Problem> {
        let (pool, thread) = (&self.pool, std::thread::current().id());
        let keeps_variables = self.info.quirks().keeps_variables;
        let most = if self.shares_host_memory() { usize::MAX } else { pool.builders.load(Relaxed) };
        let mut state = lock(&pool.state);
        while state.idle.is_empty()
            && state.count > 0
            && !(state.count < most && state.waited >= WORTH_A_WORKER)
        {
            let started = Instant::now();
            state = pool
                .changed
                .wait_timeout(state, WORTH_A_WORKER)
                .expect("nothing panics under a pool's lock")
                .0;
            state.waited += started.elapsed();
        }
        if !state.idle.is_empty() {
            let position = state.idle.iter().position(|(user, ..)| *user == thread).unwrap_or(0);
            let (_, worker, shelf) = state.idle.swap_remove(position);
            return Ok(Lease {
                worker,
                shelf,
                is_clean: true,
                keeps_variables,
                place: Place(pool),
            });
        }
        (state.count, state.waited) = (state.count + 1, Duration::ZERO);
        drop(state);
        let place = Place(pool);
        let worker = self
            .driver
            .open(self)
            .map_err(|error| Problem::new(format!("cannot open {}: {error}", self.name())))?;
        Ok(Lease { worker, shelf: Shelf::default(), is_clean: true, keeps_variables, place })
    }
}

impl Lease<'_> {
    /// Returns a healthy worker for the next case, of this thread if it can be.
    pub(crate) fn give_back(self) {
        let Self { worker, shelf, place, .. } = self;
        let pool = place.0;
        std::mem::forget(place);
        lock(&pool.state).idle.push((std::thread::current().id(), worker, shelf));
        pool.changed.notify_one();
    }
}
