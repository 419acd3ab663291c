//! The coordinator's end of a worker. No call waits past its time limit.

use std::ffi::OsString;
use std::io::{self, BufReader, PipeReader, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};

use crate::protocol::{self, Fault, Id, Listing, Reply, Request};
use crate::ring::Ring;

/// Requests collect up to this many bytes before they are sent unasked.
const BATCH_BYTES: usize = 4 << 10;
/// More of a worker's output than any case keeps.
const OUTPUT_BYTES: usize = 2 << 20;

/// Why a worker is of no further use.
#[derive(Clone, Debug, thiserror::Error)]
pub enum WorkerError {
    /// The process ended, or could not start.
    #[error("{0}")]
    Died(String),
    /// It did not answer in time.
    #[error("no answer in time")]
    TimedOut,
    /// The driver refused a request.
    #[error("{0}")]
    Driver(Fault),
}

/// A running worker process. Dropping it ends the process.
#[derive(Debug)]
pub struct Worker {
    child: Child,
    stream: BufReader<Stream>,
    outbox: Vec<u8>,
    inbox: Vec<u8>,
    pub(crate) ring: Ring,
    next_id: u64,
}

impl Worker {
    /// Starts `program worker` with further `environment`. Its listing is the first thing to read.
    pub fn spawn(
        program: &Path,
        environment: &[(OsString, OsString)],
    ) -> Result<Self, WorkerError> {
        let spawn = || -> io::Result<Self> {
            let ring = Ring::create()?;
            let (socket, theirs) = UnixStream::pair()?;
            let (output, their_output) = io::pipe()?;
            socket.set_nonblocking(true)?;
            rustix::io::ioctl_fionbio(&output, true)?;
            let child = Command::new(program)
                .arg("worker")
                .env("GLIBC_TUNABLES", tunables())
                .envs(environment.iter().cloned())
                .stdin(OwnedFd::from(theirs.try_clone()?))
                .stdout(OwnedFd::from(theirs))
                .stderr(their_output)
                // Ctrl-C is for the coordinator: a worker that died of it would look like a crash.
                .process_group(0)
                .spawn()?;
            tracing::debug!(pid = child.id(), "started a worker");
            let stream = Stream {
                socket,
                output: Some(output),
                printed: Vec::new(),
                deadline: Instant::now(),
            };
            Ok(Self {
                child,
                stream: BufReader::new(stream),
                outbox: Vec::new(),
                inbox: Vec::new(),
                ring,
                next_id: 0,
            })
        };
        spawn().map_err(|error| WorkerError::Died(format!("could not start a worker: {error}")))
    }

    /// The devices that the worker found.
    pub fn listing(&mut self, limit: Duration) -> Result<Listing, WorkerError> {
        self.set_deadline(Instant::now() + limit);
        match self.receive()? {
            Reply::Listing(listing) => Ok(listing),
            _ => Err(self.garbled()),
        }
    }

    /// Has the worker open the listing's `device`, without waiting for it.
    pub fn open(&mut self, device: usize) -> Result<(), WorkerError> {
        self.send(&Request::Open { device, ring: self.ring.path() })?;
        self.flush()
    }

    /// A name for a new object.
    pub fn new_id(&mut self) -> Id {
        self.next_id += 1;
        Id(self.next_id)
    }

    /// Sets the time from which calls no longer wait for the worker, and gives the one before.
    pub fn set_deadline(&mut self, deadline: Instant) -> Instant {
        std::mem::replace(&mut self.stream.get_mut().deadline, deadline)
    }

    /// Queues a request.
    pub fn send(&mut self, request: &Request) -> Result<(), WorkerError> {
        protocol::encode(request, &mut self.outbox);
        if self.outbox.len() >= BATCH_BYTES { self.flush() } else { Ok(()) }
    }

    /// Sends what is queued.
    pub fn flush(&mut self) -> Result<(), WorkerError> {
        let sent = self.stream.get_mut().write_all(&self.outbox);
        self.outbox.clear();
        sent.map_err(|error| self.lost(&error))
    }

    /// The reply to the oldest request that still awaits one.
    pub fn receive(&mut self) -> Result<Reply, WorkerError> {
        self.flush()?;
        match protocol::decode(&mut self.stream, &mut self.inbox) {
            Ok(Reply::Fault(fault)) => Err(WorkerError::Driver(fault)),
            Ok(reply) => Ok(reply),
            Err(error) => Err(self.lost(&error)),
        }
    }

    /// Like [`Self::receive`], where the reply is bytes.
    pub fn receive_bytes(&mut self) -> Result<Vec<u8>, WorkerError> {
        match self.receive()? {
            Reply::Bytes(bytes) => Ok(bytes.into_vec()),
            _ => Err(self.garbled()),
        }
    }

    /// Waits until the device has done everything so far.
    pub fn finish(&mut self) -> Result<(), WorkerError> {
        self.send(&Request::Finish)?;
        self.receive().map(drop)
    }

    /// What kernels and the driver have printed since the last call.
    pub fn take_output(&mut self) -> Vec<u8> {
        let stream = self.stream.get_mut();
        for _ in 0..32 {
            if !stream.drain_output() {
                break;
            }
        }
        let output = std::mem::take(&mut stream.printed);
        if !output.is_empty() {
            tracing::debug!(pid = self.child.id(), "worker: {}", String::from_utf8_lossy(&output));
        }
        output
    }

    /// The error for a reply that makes no sense.
    pub fn garbled(&self) -> WorkerError {
        WorkerError::Died("the worker's memory is corrupted".to_owned())
    }

    /// Ends the worker without waiting for its driver to let go, which can outlast a small job.
    pub fn dismiss(mut self) {
        let _ = self.child.kill();
        std::thread::spawn(move || drop(self));
    }

    fn lost(&mut self, error: &io::Error) -> WorkerError {
        // A process that is already on its way out keeps its own status.
        let _ = self.child.kill();
        if error.kind() == io::ErrorKind::TimedOut {
            return WorkerError::TimedOut;
        }
        match self.child.wait() {
            Ok(status) => WorkerError::Died(format!("the worker ended with {status}")),
            Err(error) => WorkerError::Died(format!("the worker is lost: {error}")),
        }
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// Has `malloc` ask for huge pages, which makes a CPU device's buffers far quicker to first touch.
fn tunables() -> OsString {
    let mut tunables = OsString::from("glibc.malloc.hugetlb=1");
    if let Some(users) = std::env::var_os("GLIBC_TUNABLES") {
        tunables.extend([":".into(), users]);
    }
    tunables
}

/// A socket that drains the worker's output whenever it waits.
#[derive(Debug)]
struct Stream {
    socket: UnixStream,
    /// Until it closes.
    output: Option<PipeReader>,
    printed: Vec<u8>,
    deadline: Instant,
}

impl Stream {
    fn when_ready<T>(
        &mut self,
        ready: PollFlags,
        mut act: impl FnMut(&UnixStream) -> io::Result<T>,
    ) -> io::Result<T> {
        loop {
            match act(&self.socket) {
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
                done => return done,
            }
            let patience = self.deadline.saturating_duration_since(Instant::now());
            if patience.is_zero() {
                return Err(io::ErrorKind::TimedOut.into());
            }
            let mut watched = vec![PollFd::new(&self.socket, ready)];
            watched.extend(self.output.as_ref().map(|output| PollFd::new(output, PollFlags::IN)));
            match poll(&mut watched, Timespec::try_from(patience).ok().as_ref()) {
                Ok(_) | Err(rustix::io::Errno::INTR) => {}
                Err(error) => return Err(error.into()),
            }
            if watched.get(1).is_some_and(|output| !output.revents().is_empty()) {
                self.drain_output();
            }
        }
    }

    /// Reads once, and tells whether there was anything.
    fn drain_output(&mut self) -> bool {
        let mut piece = [0; 64 << 10];
        match self.output.as_mut().map(|output| output.read(&mut piece)) {
            Some(Ok(0)) => self.output = None,
            Some(Ok(len)) => {
                self.printed.extend(&piece[..len.min(OUTPUT_BYTES - self.printed.len())]);
                return true;
            }
            Some(Err(_)) | None => {}
        }
        false
    }
}

impl Read for Stream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.when_ready(PollFlags::IN, |mut socket| socket.read(buffer))
    }
}

impl Write for Stream {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.when_ready(PollFlags::OUT, |mut socket| socket.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
