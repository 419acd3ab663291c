//! One `python3` process. Requests have a socket of their own, so no print can disturb them.

use std::io::{self, ErrorKind, PipeReader, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use kernjob_plugin::Log;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, Signal, kill_process_group};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::exchange::Exchange;

/// The first line keeps a file in the current folder from replacing one of the server's imports.
const SERVER: &str =
    concat!("import sys; sys.path[:] = filter(None, sys.path)\n", include_str!("server.py"));

/// How long a process that has closed its socket gets to end by itself.
const LAST_MOMENT: Duration = Duration::from_secs(2);

pub(crate) struct Interpreter {
    process: Child,
    socket: UnixStream,
    /// Its standard output and standard error.
    prints: PipeReader,
    pub(crate) exchange: Exchange,
}

impl Interpreter {
    pub(crate) fn start() -> io::Result<Self> {
        let ((socket, theirs), (prints, output)) = (UnixStream::pair()?, io::pipe()?);
        let exchange = Exchange::new()?;
        let process = Command::new("python3")
            .args(["-u", "-c", SERVER])
            .env("PYTHONHASHSEED", "0")
            // It would remove a verifier's `assert`s.
            .env_remove("PYTHONOPTIMIZE")
            .stdin(OwnedFd::from(theirs))
            .stdout(output.try_clone()?)
            .stderr(output)
            .process_group(0)
            .spawn()
            .map_err(|error| io::Error::other(format!("cannot start `python3`: {error}")))?;
        Ok(Self { process, socket, prints, exchange })
    }

    /// Sends a request and waits for its reply. After an error the interpreter is of no more use.
    pub(crate) fn ask<Reply: DeserializeOwned>(
        &mut self,
        request: &impl Serialize,
        timeout: Duration,
        log: &Log,
    ) -> io::Result<Reply> {
        let (started, mut line) = (Instant::now(), serde_json::to_vec(request)?);
        line.push(b'\n');
        // If the process has ended, reading tells how.
        let _ = self.socket.write_all(&line);
        line.clear();
        let mut chunk = vec![0; 1 << 16];
        let mut may_print = true;
        while !line.ends_with(b"\n") {
            let left = timeout.checked_sub(started.elapsed()).ok_or_else(|| {
                io::Error::other(format!(
                    "it ran past its time limit of {timeout:?}; the plugin's `timeout` raises it"
                ))
            })?;
            let mut ends = [
                PollFd::new(&self.socket, PollFlags::IN),
                PollFd::new(&self.prints, PollFlags::IN),
            ];
            let watched = &mut ends[..1 + usize::from(may_print)];
            match poll(watched, Timespec::try_from(left).ok().as_ref()) {
                Err(rustix::io::Errno::INTR) => continue,
                polled => polled?,
            };
            let [has_replied, has_printed] = ends.map(|end| !end.revents().is_empty());
            // One read empties the pipe, so all that was printed before a reply is in the log.
            if has_printed {
                let count = self.prints.read(&mut chunk)?;
                log.append(&chunk[..count]);
                may_print = count > 0;
            }
            if has_replied {
                match self.socket.read(&mut chunk) {
                    Ok(count @ 1..) => line.extend_from_slice(&chunk[..count]),
                    Err(error) if error.kind() == ErrorKind::Interrupted => {}
                    _ => return Err(self.ending()),
                }
            }
        }
        Ok(serde_json::from_slice(&line)?)
    }

    fn ending(&mut self) -> io::Error {
        let started = Instant::now();
        while started.elapsed() < LAST_MOMENT {
            if let Ok(Some(status)) = self.process.try_wait() {
                return io::Error::other(format!("Python ended with {status}"));
            }
            std::thread::sleep(Duration::from_millis(1));
        }
        io::Error::other("Python closed its connection to kernjob")
    }
}

/// Also ends the processes that it started.
impl Drop for Interpreter {
    fn drop(&mut self) {
        let _ = kill_process_group(Pid::from_child(&self.process), Signal::KILL);
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
