//! A worker as a child process: a `command` starts it, and its `transport` uses a `stream`.

mod command;
mod stream;
mod transport;

use std::io::{self, BufRead, BufReader, Read};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::Child;
use std::time::{Duration, Instant};

use kernjob_protocol::wire::{self, GREETING};
use kernjob_protocol::{Listing, Reply, Request, Ring, Transport, WorkerError};

pub use command::WORKER_VARIABLE;
pub(crate) use command::WorkerCommand;
use stream::Stream;

/// How long a worker may take to start and list its devices.
pub(crate) const LISTING_LIMIT: Duration = Duration::from_secs(60);
/// How long the last words of a remote worker, and of its transport, may take to arrive.
const LAST_WORDS: Duration = Duration::from_secs(1);

/// A running worker process. Dropping it ends the process.
#[derive(Debug)]
pub(crate) struct Worker {
    child: Child,
    stream: BufReader<Stream>,
    outbox: Vec<u8>,
    inbox: Vec<u8>,
    /// A remote worker has none.
    ring: Option<Ring>,
    next_id: u64,
    /// The drivers that are registered on its machine. They are known even if the listing fails.
    pub drivers: Vec<String>,
}

impl Worker {
    /// Starts a worker. Its listing is the first thing to read.
    pub(crate) fn spawn(command: &WorkerCommand) -> Result<Self, WorkerError> {
        let spawn = || -> io::Result<Self> {
            let ring = command.remote.is_none().then(Ring::create).transpose()?;
            let (socket, theirs) = UnixStream::pair()?;
            let (output, their_output) = io::pipe()?;
            let stream = BufReader::with_capacity(64 << 10, Stream::new(socket, output)?);
            let child = (command.to_command())
                .stdin(OwnedFd::from(theirs.try_clone()?))
                .stdout(OwnedFd::from(theirs))
                .stderr(their_output)
                // Ctrl-C is for the coordinator: a worker that died of it would look like a crash.
                .process_group(0)
                .spawn()?;
            tracing::debug!(pid = child.id(), "started a worker");
            let (outbox, inbox) = (Vec::new(), Vec::new());
            Ok(Self { child, stream, outbox, inbox, ring, next_id: 0, drivers: Vec::new() })
        };
        spawn().map_err(|error| WorkerError::Died(format!("could not start a worker: {error}")))
    }

    /// The devices that the worker found.
    pub(crate) fn listing(&mut self, limit: Duration) -> Result<Listing, WorkerError> {
        self.set_deadline(Instant::now() + limit);
        let mut line = Vec::new();
        let read = self.stream.by_ref().take(200).read_until(b'\n', &mut line);
        if line.is_empty() {
            let lost = self.lost(&read.err().unwrap_or(io::ErrorKind::UnexpectedEof.into()));
            let said = self.take_output();
            return Err(WorkerError::Died(
                format!("{lost}\n{}", String::from_utf8_lossy(&said)).trim_end().to_owned(),
            ));
        }
        if line != GREETING.as_bytes() {
            return Err(WorkerError::Died(wire::wrong_greeting(&String::from_utf8_lossy(&line))));
        }
        let Reply::Drivers(drivers) = self.receive()? else { return Err(WorkerError::Garbled) };
        self.drivers = drivers;
        match self.receive()? {
            Reply::Listing(listing) => Ok(listing),
            _ => Err(WorkerError::Garbled),
        }
    }

    /// Has the worker open the listing's `device`.
    pub(crate) fn open(&mut self, device: usize) -> Result<(), WorkerError> {
        self.send(&Request::Open { device, ring: self.ring.as_ref().map(Ring::path) })?;
        self.finish()
    }

    /// `srun` needs a signal that it can handle to end its step. A worker ends by itself when its
    /// stream closes, so that is enough.
    fn kill(&mut self) {
        if self.ring.is_some() {
            let _ = self.child.kill();
        } else if matches!(self.child.try_wait(), Ok(None)) {
            let _ = rustix::process::kill_process(
                rustix::process::Pid::from_child(&self.child),
                rustix::process::Signal::TERM,
            );
        }
    }

    fn reap(&mut self) -> io::Result<std::process::ExitStatus> {
        // A process that is already on its way out keeps its own status.
        self.kill();
        self.wait_briefly();
        let _ = self.child.kill();
        self.child.wait()
    }

    fn wait_briefly(&mut self) {
        let deadline = Instant::now() + LAST_WORDS;
        while self.ring.is_none()
            && matches!(self.child.try_wait(), Ok(None))
            && Instant::now() < deadline
        {
            std::thread::sleep(Duration::from_millis(2));
        }
    }

    fn lost(&mut self, error: &io::Error) -> WorkerError {
        if error.kind() == io::ErrorKind::TimedOut {
            let _ = self.reap();
            return WorkerError::TimedOut;
        }
        self.wait_briefly();
        let what = if self.ring.is_some() {
            "the worker ended"
        } else {
            "the link dropped, or the worker behind it died: the command ended"
        };
        WorkerError::Died(self.reap().map_or_else(
            |error| format!("{what}: {error}"),
            |status| format!("{what} with {status}"),
        ))
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        let _ = self.reap();
    }
}
