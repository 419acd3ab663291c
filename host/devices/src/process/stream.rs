//! The pipes to a worker process. No call waits past the deadline.

use std::io::{self, PipeReader, Read, Write};
use std::os::unix::net::UnixStream;
use std::time::Instant;

use kernjob_protocol::wire::MARK;
use rustix::event::{PollFd, PollFlags, Timespec, poll};

/// More of a worker's output than any case keeps.
const OUTPUT_BYTES: usize = 2 << 20;

/// A socket that drains the worker's output whenever it waits.
#[derive(Debug)]
pub(crate) struct Stream {
    socket: UnixStream,
    /// Until it closes.
    output: Option<PipeReader>,
    printed: Vec<u8>,
    is_marked: bool,
    pub deadline: Instant,
}

impl Stream {
    pub(crate) fn new(socket: UnixStream, output: PipeReader) -> io::Result<Self> {
        socket.set_nonblocking(true)?;
        rustix::io::ioctl_fionbio(&output, true)?;
        Ok(Self {
            socket,
            output: Some(output),
            printed: Vec::new(),
            is_marked: false,
            deadline: Instant::now(),
        })
    }

    fn when_ready<T>(
        &mut self,
        ready: PollFlags,
        mut act: impl FnMut(&UnixStream) -> io::Result<T>,
    ) -> io::Result<T> {
        loop {
            match act(&self.socket) {
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => self.wait(ready)?,
                done => return done,
            }
        }
    }

    /// Waits until the socket is `ready`, or there is output.
    fn wait(&mut self, ready: PollFlags) -> io::Result<()> {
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
        Ok(())
    }

    /// Reads once, and tells whether there was anything.
    fn drain_output(&mut self) -> bool {
        let mut piece = [0; 64 << 10];
        match self.output.as_mut().map(|output| output.read(&mut piece)) {
            Some(Ok(0)) => self.output = None,
            Some(Ok(len)) => {
                self.is_marked = piece[len - 1] == MARK;
                let len = len - usize::from(self.is_marked);
                self.printed.extend(&piece[..len.min(OUTPUT_BYTES - self.printed.len())]);
                return true;
            }
            Some(Err(_)) | None => {}
        }
        false
    }

    /// Waits for the [`MARK`], or the end of the output.
    pub(crate) fn await_mark(&mut self) {
        while !std::mem::take(&mut self.is_marked)
            && self.output.is_some()
            && self.wait(PollFlags::empty()).is_ok()
        {}
    }

    /// The output since the last call.
    pub(crate) fn take_output(&mut self) -> Vec<u8> {
        // Bounded, since a kernel may still be printing.
        let _ = (0..32).all(|_| self.drain_output());
        std::mem::take(&mut self.printed)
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
