//! Takes a device's lock through its worker, which is on the device's machine.

use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use kernjob_events::Event;
use kernjob_job::Problem;
use kernjob_protocol::{Holder, LockOutcome, Reply, Request, WorkerError};

use crate::process::LISTING_LIMIT;
use crate::{Device, Lease};

const PAUSE: Duration = Duration::from_millis(5);
const NAMELESS_TRIES: usize = 3;

impl Device {
    fn is_this_run(&self, holder: &Holder) -> bool {
        self.remote().is_none()
            && holder.run.as_ref().is_some_and(|run| run.1 == std::process::id())
    }

    /// The order in which a case takes its devices. Every process agrees on it, so none deadlocks.
    pub fn lock_order(&self) -> (&str, &str, usize) {
        (&self.info.machine, &self.info.lock_key, self.id)
    }

    /// Takes its lock through the worker of `lease`, waiting up to `timeout` for other runs.
    pub fn lock(
        &self,
        lease: &mut Lease<'_>,
        exclusive: bool,
        timeout: Duration,
        emit: &dyn Fn(Event),
    ) -> Result<(), Problem> {
        let name = self.name();
        let mut ask = |wait, limit| {
            lease.worker.set_deadline(Instant::now() + limit);
            let reply = lease.worker.ask(&Request::Lock { exclusive, wait });
            lease.is_clean &= reply.is_ok();
            reply
        };
        let mut outcome = ask(false, LISTING_LIMIT);
        // This run's other cases end in their own time, which is not what `timeout` limits. With
        // nobody to name, the holder may have left that moment.
        let mut nameless = 0..NAMELESS_TRIES;
        while let Ok(Reply::Lock(LockOutcome::Busy(busy))) = &outcome
            && busy.iter().all(|holder| self.is_this_run(holder))
            && (!busy.is_empty() || nameless.next().is_some())
        {
            std::thread::sleep(PAUSE);
            outcome = ask(false, LISTING_LIMIT);
        }
        let mut holders = "another process".to_owned();
        if let Ok(Reply::Lock(LockOutcome::Busy(busy))) = &outcome {
            if !busy.is_empty() {
                holders = Holder::list(busy);
            }
            // Once one case has waited in vain, the others do not each wait as long again.
            if !timeout.is_zero() && !self.has_given_up.load(Relaxed) {
                emit(Event::Waiting(format!("waiting for {name}, which is held by {holders}")));
                outcome = ask(true, timeout);
            }
        }
        let problem = match outcome {
            Ok(Reply::Lock(LockOutcome::Taken)) => {
                self.has_given_up.store(false, Relaxed);
                return Ok(());
            }
            Ok(Reply::Lock(LockOutcome::Unusable(why))) => {
                let problem = Problem::new(format!("cannot lock {name}: {why}"))
                    .help("set KERNJOB_LOCK_DIR to a folder that every user can write");
                // Nobody else can hold a lock there either, so there is no one to share with.
                if !exclusive {
                    emit(Event::Warning(problem));
                    return Ok(());
                }
                problem
            }
            Ok(_) | Err(WorkerError::TimedOut) => {
                self.has_given_up.store(true, Relaxed);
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
