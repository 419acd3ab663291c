//! Takes a device's lock through its worker, which is on the device's machine.

use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use kernjob_job::Problem;
use kernjob_opencl::WorkerError;
use kernjob_opencl::protocol::{LockOutcome, Reply, Request};

use super::discovery::LISTING_LIMIT;
use super::{Device, Lease};
use crate::{Emit, Event};

impl Device {
    /// The order in which a case takes its devices. Every process agrees on it, so none deadlocks.
    pub(crate) fn lock_order(&self) -> (&str, &str, usize) {
        (&self.info.machine, &self.info.lock_key, self.id)
    }

    pub(crate) fn lock(
        &self,
        lease: &mut Lease<'_>,
        exclusive: bool,
        timeout: Duration,
        emit: Emit<'_>,
    ) -> Result<(), Problem> {
        let name = self.name();
        let mut ask = |wait, limit| {
            lease.worker.set_deadline(Instant::now() + limit);
            let reply = lease.worker.ask(&Request::Lock { exclusive, wait });
            lease.is_clean &= reply.is_ok();
            reply
        };
        let mut outcome = ask(false, LISTING_LIMIT);
        let mut holders = String::new();
        if let Ok(Reply::Lock(LockOutcome::Busy(busy))) = &outcome {
            holders = if busy.is_empty() { "another process".to_owned() } else { busy.join("; ") };
            // Once one case has waited in vain, the others do not each wait as long again.
            if !timeout.is_zero() && !self.pool.has_given_up.load(Relaxed) {
                if busy
                    .iter()
                    .any(|holder| !holder.contains(&format!("(pid {}:", std::process::id())))
                    || busy.is_empty()
                {
                    emit(Event::Waiting(format!("waiting for {name}, which is held by {holders}")));
                }
                outcome = ask(true, timeout);
            }
        }
        let problem = match outcome {
            Ok(Reply::Lock(LockOutcome::Taken)) => {
                self.pool.has_given_up.store(false, Relaxed);
                return Ok(());
            }
            Ok(Reply::Lock(LockOutcome::Unusable(why))) => {
                let problem = Problem::new(format!("cannot lock {name}: {why}"))
                    .help("set KERNJOB_LOCK_DIR to a folder that every user can write");
                // Nobody else can hold a lock there either, so there is no one to share with.
                return if exclusive { Err(problem) } else { Ok(emit(Event::Warning(problem))) };
            }
            Ok(_) | Err(WorkerError::TimedOut) => {
                self.pool.has_given_up.store(true, Relaxed);
                let waited = humantime::format_duration(timeout);
                Problem::new(format!(
                    "{name} was not free within {waited}: it is held by {holders}"
                ))
                .help("wait longer with `--lock-timeout`")
            }
            Err(error) => Problem::new(format!("cannot lock {name}: {error}")),
        };
        Err(problem)
    }
}
