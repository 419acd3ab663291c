//! The worker process: the only code that calls a driver.
//!
//! [`serve`] is the whole of it. It sends a `listing` of the devices with their `properties`, and then
//! carries out `commands` on `objects` and `programs`. It checks little, and judges nothing.

mod commands;
mod listing;
mod locks;
mod mirror;
mod objects;
mod programs;
mod properties;
mod registry;
mod timing;

use std::fs::File;
use std::io::{self, BufReader, Write};
use std::mem::ManuallyDrop;
use std::sync::LazyLock;

use kernjob_os::linux;

use commands::OpenDevice;
use kernjob_protocol::Ring;
use kernjob_protocol::{Activity, Fault, Reply, Request, wire};

/// Answers requests on standard input and output, and ends the process when the coordinator goes.
///
/// The argument after `worker`, if there is one, is the position of the one driver to load.
/// Call it before any thread is started.
pub fn serve() -> ! {
    linux::set_process_name(c"kernjob");
    if let Err(error) = answer() {
        eprintln!("kernjob worker: {error}");
    }
    exit()
}

fn exit() -> ! {
    // SAFETY: `_exit` may be called at any time. `exit` would run the driver's handlers, which can hang.
    unsafe { libc::_exit(0) }
}

fn answer() -> io::Result<()> {
    // Kernels print to standard output, so the protocol moves off it.
    let input = File::from(rustix::io::fcntl_dupfd_cloexec(io::stdin(), 3)?);
    let mut output = File::from(rustix::io::fcntl_dupfd_cloexec(io::stdout(), 3)?);
    rustix::stdio::dup2_stdin(File::open("/dev/null")?)?;
    rustix::stdio::dup2_stdout(io::stderr())?;
    let drivers = registry::drivers();
    let only = std::env::args_os().nth(2).and_then(|word| word.to_str()?.parse::<usize>().ok());
    if let Some(driver) = only.and_then(|position| drivers.get(position)) {
        // SAFETY: the first thread is started below.
        unsafe { driver.hide_others() };
    }
    let watched = input.try_clone()?;
    std::thread::spawn(move || exit_on_hang_up(&watched));

    output.write_all(wire::GREETING.as_bytes())?;
    let mut outbox = Vec::new();
    let mut send = |reply: &Reply| {
        outbox.clear();
        wire::encode(reply, &mut outbox);
        output.write_all(&outbox)
    };
    send(&Reply::Drivers(drivers.into_iter().map(|driver| driver.name).collect()))?;
    let (listing, devices) = listing::list();
    let infos = listing.devices.clone();
    send(&Reply::Listing(listing))?;
    // Some compilers search the current folder for headers, unseen by the cache.
    LazyLock::force(&locks::FOLDER);
    std::env::set_current_dir("/")?;

    let mut input = BufReader::with_capacity(64 << 10, input);
    let mut scratch = Vec::new();
    let Request::Open { device: position, ring } = wire::decode(&mut input, &mut scratch)? else {
        return Err(io::ErrorKind::InvalidData.into());
    };
    let ring = ring.as_deref().map(Ring::open).transpose()?;
    let (&handle, info) =
        devices.get(position).zip(infos.get(position)).ok_or(io::ErrorKind::InvalidData)?;
    // Freeing anything after a fault could hang or crash.
    let fault = match OpenDevice::open(handle, info, ring).map(ManuallyDrop::new) {
        Err(code) => Fault { during: Activity::Opening, code },
        Ok(mut device) => loop {
            let request: Request = wire::decode(&mut input, &mut scratch)?;
            let (during, replies) = (request.activity(), request.has_reply());
            match device.carry_out(request) {
                Ok(reply) if replies => send(&reply)?,
                Ok(_) => {}
                Err(code) => break Fault { during, code },
            }
        },
    };
    send(&Reply::Fault(fault))
}

/// Ends the process when its coordinator does, even while a kernel hangs.
fn exit_on_hang_up(input: &File) -> ! {
    linux::await_hang_up(input);
    exit()
}
