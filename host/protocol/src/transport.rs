//! The coordinator's end of a worker, whatever carries the messages.

use std::ops::Range;
use std::time::Instant;

use crate::{Fault, Id, Reply, Request};

/// Why a worker is of no further use.
#[derive(Clone, Debug, thiserror::Error)]
pub enum WorkerError {
    /// The process ended, or could not start.
    #[error("{0}")]
    Died(String),
    /// It did not answer in time.
    #[error("no answer in time")]
    TimedOut,
    /// Its reply makes no sense.
    #[error("the worker's memory is corrupted")]
    Garbled,
    /// The driver refused a request.
    #[error("{0}")]
    Driver(Fault),
}

type Result<T> = std::result::Result<T, WorkerError>;

/// A worker that has a device open. Dropping it ends the worker.
pub trait Transport: Send {
    /// A name for a new object.
    fn new_id(&mut self) -> Id;

    /// Sets the time from which calls no longer wait for the worker, and gives the one before.
    fn set_deadline(&mut self, deadline: Instant) -> Instant;

    /// Queues a request.
    fn send(&mut self, request: &Request) -> Result<()>;

    /// Sends what is queued.
    fn flush(&mut self) -> Result<()>;

    /// The reply to the oldest request that still awaits one.
    fn receive(&mut self) -> Result<Reply>;

    /// Writes `bytes` of `buffer`. `fill` makes each piece, given how far into `bytes` it starts.
    /// Pieces hold whole multiples of `unit`.
    fn upload(
        &mut self,
        buffer: Id,
        bytes: Range<usize>,
        unit: usize,
        fill: &mut dyn FnMut(usize, &mut [u8]),
    ) -> Result<()>;

    /// Reads `bytes` of `buffer`, handing the pieces to `take` as [`Self::upload`] asks for them.
    fn download(
        &mut self,
        buffer: Id,
        bytes: Range<usize>,
        unit: usize,
        take: &mut dyn FnMut(usize, &[u8]),
    ) -> Result<()>;

    /// What kernels and the driver have printed since the last call.
    fn take_output(&mut self) -> Vec<u8>;

    /// Ends the worker without waiting for its driver to let go, which can outlast a small job.
    fn dismiss(self: Box<Self>) {}

    /// Sends a request and waits for its reply.
    fn ask(&mut self, request: &Request) -> Result<Reply> {
        self.send(request)?;
        self.receive()
    }

    /// Like [`Self::receive`], where the reply is bytes.
    fn receive_bytes(&mut self) -> Result<Vec<u8>> {
        match self.receive()? {
            Reply::Bytes(bytes) => Ok(bytes.into_vec()),
            _ => Err(WorkerError::Garbled),
        }
    }

    /// Waits until the device has done everything so far.
    fn finish(&mut self) -> Result<()> {
        self.ask(&Request::Finish).map(drop)
    }
}
