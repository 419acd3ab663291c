//! The worker process: the only code that calls a driver.

mod commands;
mod listing;
mod objects;
mod programs;
mod properties;

use std::fs::File;
use std::io::{self, BufReader, Write};

use opencl3::error_codes::CL_INVALID_CONTEXT;
use rustix::event::{PollFd, PollFlags, poll};

use crate::protocol::{self, Activity, Fault, Reply, Request};
use crate::ring::Ring;
use commands::Session;

/// Answers requests on standard input and output until the coordinator goes away.
pub fn serve() -> io::Result<()> {
    // Kernels print to standard output, so the protocol moves off it.
    let input = File::from(rustix::io::fcntl_dupfd_cloexec(io::stdin(), 3)?);
    let mut output = File::from(rustix::io::fcntl_dupfd_cloexec(io::stdout(), 3)?);
    rustix::stdio::dup2_stdin(File::open("/dev/null")?)?;
    rustix::stdio::dup2_stdout(io::stderr())?;
    let watched = input.try_clone()?;
    std::thread::spawn(move || exit_on_hang_up(&watched));

    let (listing, devices) = listing::list();
    let mut outbox = Vec::new();
    protocol::encode(&Reply::Listing(listing), &mut outbox);
    // Some compilers search the current folder for headers, unseen by the cache.
    std::env::set_current_dir("/")?;

    let mut input = BufReader::with_capacity(64 << 10, input);
    let mut scratch = Vec::new();
    let mut session = Err(Fault { during: Activity::Opening, code: CL_INVALID_CONTEXT });
    loop {
        output.write_all(&outbox)?;
        outbox.clear();
        let request = protocol::decode(&mut input, &mut scratch)?;
        if let Request::Open { device, ring } = &request {
            session = Session::open(devices[*device], Ring::open(ring)?);
            continue;
        }
        let (during, replies) = (request.activity(), request.has_reply());
        let outcome = match &mut session {
            Ok(session) => session.carry_out(request).map_err(|code| Fault { during, code }),
            Err(fault) => Err(fault.clone()),
        };
        let reply = outcome.unwrap_or_else(|fault| {
            // Freeing anything could hang or crash now, and the coordinator will end this process.
            std::mem::forget(std::mem::replace(&mut session, Err(fault.clone())));
            Reply::Fault(fault)
        });
        if replies {
            protocol::encode(&reply, &mut outbox);
        }
    }
}

/// Ends the process when its coordinator does, even while a kernel hangs.
fn exit_on_hang_up(input: &File) -> ! {
    while poll(&mut [PollFd::new(input, PollFlags::RDHUP)], None).is_err() {}
    // SAFETY: `_exit` may be called at any time. `exit` would run the driver's handlers, which can hang.
    unsafe { libc::_exit(0) }
}

impl Request {
    fn has_reply(&self) -> bool {
        matches!(
            self,
            Self::Build { .. }
                | Self::Binary(_)
                | Self::Start { .. }
                | Self::Read { .. }
                | Self::WriteFromRing(_)
                | Self::ReadToRing(_)
                | Self::Finish
        )
    }

    fn activity(&self) -> Activity {
        match *self {
            Self::Allocate { id, .. }
            | Self::View { id, .. }
            | Self::Image { id, .. }
            | Self::Sampler { id, .. } => Activity::Allocating(id),
            Self::Kernel { id: kernel, .. }
            | Self::Argument { kernel, .. }
            | Self::Launch { kernel, .. }
            | Self::Start { kernel, .. } => Activity::Launching(kernel),
            _ => Activity::Running,
        }
    }
}
