//! A worker as a running case uses it, under the case's time limit.

use std::cell::Cell;
use std::time::Instant;

use kernjob_protocol::{DeviceInfo, Transport, WorkerError};
use kernjob_protocol::{Id, Request};

use crate::bind::Kernels;
use crate::stop::Result;
use kernjob_devices::BUILD_LIMIT;

pub(super) struct Queue<'a, 'w> {
    pub kernels: &'a Kernels<'a, 'w>,
    /// All the devices of a case share one.
    deadline: &'a Cell<Instant>,
    /// Whether a command may not have finished.
    pub is_busy: Cell<bool>,
    /// How often the device has been known to be idle.
    pub waits: Cell<usize>,
    pub is_lost: Cell<bool>,
}

impl<'a, 'w> Queue<'a, 'w> {
    pub(super) fn new(kernels: &'a Kernels<'a, 'w>, deadline: &'a Cell<Instant>) -> Self {
        kernels.lease.borrow_mut().is_clean = false;
        Self {
            kernels,
            deadline,
            is_busy: Cell::new(false),
            waits: Cell::new(0),
            is_lost: Cell::new(false),
        }
    }

    pub(super) fn device(&self) -> &'a DeviceInfo {
        &self.kernels.programs.device.info
    }

    pub(super) fn with<T>(
        &self,
        act: impl FnOnce(&mut dyn Transport) -> Result<T, WorkerError>,
    ) -> Result<T> {
        let worker = &mut *self.kernels.lease.borrow_mut().worker;
        worker.set_deadline(self.deadline.get());
        Ok(act(worker).inspect_err(|_| self.is_lost.set(true))?)
    }

    pub(super) fn new_id(&self) -> Id {
        self.kernels.lease.borrow_mut().worker.new_id()
    }

    pub(super) fn send(&self, request: &Request) -> Result<()> {
        self.with(|worker| worker.send(request))
    }

    /// Sends a command that keeps the device busy.
    pub(super) fn enqueue(&self, request: &Request) -> Result<()> {
        self.is_busy.set(true);
        self.send(request)
    }

    /// Has the device get on with its commands while the coordinator turns to another.
    pub(super) fn start(&self) -> Result<()> {
        self.with(|worker| worker.send(&Request::Flush).and_then(|()| worker.flush()))
    }

    pub(super) fn wait(&self) -> Result<()> {
        self.with(|worker| worker.finish())?;
        self.is_busy.set(false);
        self.waits.set(self.waits.get() + 1);
        Ok(())
    }

    /// Waits, unless the device is known to be idle.
    pub(super) fn settle(&self) -> Result<()> {
        if self.is_busy.get() { self.wait() } else { Ok(()) }
    }

    /// Frees all that the run made, which leaves the worker fit for another.
    pub(super) fn reset(&self) -> Result<()> {
        self.send(&Request::Reset)?;
        self.wait()?;
        self.kernels.lease.borrow_mut().is_clean = true;
        Ok(())
    }

    /// For steps that never wait for a worker.
    pub(super) fn check_time(&self, now: Instant) -> Result<()> {
        if now < self.deadline.get() { Ok(()) } else { Err(WorkerError::TimedOut.into()) }
    }

    /// Stops the case's clock for work that is not its kernels': compiling, inputs and outputs.
    pub(super) fn without_timeout<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.settle()?;
        let started = Instant::now();
        let deadline = self.deadline.replace(started + BUILD_LIMIT);
        let outcome = work();
        self.deadline.set(deadline + started.elapsed());
        outcome
    }
}
