//! The worker as a running case uses it, under the case's time limit.

use std::cell::{Cell, RefCell};
use std::time::{Duration, Instant};

use kernjob_opencl::protocol::{Id, Request};
use kernjob_opencl::{Worker, WorkerError};

use crate::devices::{BUILD_LIMIT, Lease};
use crate::stop::Result;

pub(super) struct Queue<'a, 'w> {
    lease: &'a RefCell<Lease<'w>>,
    deadline: Cell<Instant>,
    /// Commands that may not have finished.
    unfinished: Cell<usize>,
    /// How often the device has been known to be idle.
    pub waits: Cell<usize>,
}

impl<'a, 'w> Queue<'a, 'w> {
    /// Waiting after this many commands keeps the driver's queue, and so its memory, short.
    const MOST_UNFINISHED: usize = 2048;

    pub(super) fn new(lease: &'a RefCell<Lease<'w>>, timeout: Duration) -> Self {
        Self {
            lease,
            deadline: Cell::new(Instant::now() + timeout),
            unfinished: Cell::new(0),
            waits: Cell::new(0),
        }
    }

    pub(super) fn with<T>(
        &self,
        act: impl FnOnce(&mut Worker) -> Result<T, WorkerError>,
    ) -> Result<T> {
        let worker = &mut self.lease.borrow_mut().worker;
        worker.set_deadline(self.deadline.get());
        Ok(act(worker)?)
    }

    pub(super) fn new_id(&self) -> Id {
        self.lease.borrow_mut().worker.new_id()
    }

    pub(super) fn send(&self, request: &Request) -> Result<()> {
        self.with(|worker| worker.send(request))
    }

    /// Sends a command that keeps the device busy.
    pub(super) fn enqueue(&self, request: &Request) -> Result<()> {
        if self.unfinished.get() >= Self::MOST_UNFINISHED {
            self.wait()?;
        }
        self.note_unfinished();
        self.send(request)
    }

    pub(super) fn note_unfinished(&self) {
        self.unfinished.set(self.unfinished.get() + 1);
    }

    pub(super) fn wait(&self) -> Result<()> {
        self.with(Worker::finish)?;
        self.unfinished.set(0);
        self.waits.set(self.waits.get() + 1);
        Ok(())
    }

    /// Waits, unless the device is known to be idle.
    pub(super) fn settle(&self) -> Result<()> {
        if self.unfinished.get() > 0 { self.wait() } else { Ok(()) }
    }

    /// For steps that never wait for the worker.
    pub(super) fn check_time(&self) -> Result<()> {
        if Instant::now() < self.deadline.get() {
            Ok(())
        } else {
            Err(WorkerError::TimedOut.into())
        }
    }

    /// Stops the case's clock for work that is not its kernels': compiling, inputs and outputs.
    pub(super) fn excused<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.settle()?;
        let started = Instant::now();
        let deadline = self.deadline.replace(started + BUILD_LIMIT);
        let outcome = work();
        self.deadline.set(deadline + started.elapsed());
        outcome
    }
}
