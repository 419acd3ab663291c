//! This process, and the one that started it.

use std::ffi::CStr;
use std::fs::File;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, poll};

/// This very program, even if its file has been replaced since it started.
pub const OWN_EXECUTABLE: &str = "/proc/self/exe";

/// Sets what `ps` calls the process, which is `exe` if it was started as [`OWN_EXECUTABLE`].
pub fn set_process_name(name: &CStr) {
    // SAFETY: the name is a C string, which the call copies.
    unsafe { libc::prctl(libc::PR_SET_NAME, name.as_ptr()) };
}

/// Waits until the other end of a socket or a pipe is closed, and reads nothing.
pub fn await_hang_up(input: &File) {
    while poll(&mut [PollFd::new(input, PollFlags::RDHUP)], None).is_err() {}
}

/// How long this process has run, summed over its threads.
pub fn processor_time() -> Duration {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the call writes only to `time`.
    unsafe { libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &raw mut time) };
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}
