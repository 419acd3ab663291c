//! Keeps the arrays of all running cases within the memory limit.

use std::sync::{Condvar, Mutex};

pub(crate) struct MemoryBudget {
    limit: usize,
    used: Mutex<usize>,
    freed: Condvar,
}

/// Bytes that count as used until this is dropped.
pub(crate) struct Reservation<'a>(&'a MemoryBudget, usize);

impl MemoryBudget {
    pub(crate) fn new(limit: usize) -> Self {
        Self { limit, used: Mutex::new(0), freed: Condvar::new() }
    }

    /// Waits until `bytes` are free. A case that wants more than the limit runs alone.
    pub(crate) fn reserve(&self, bytes: usize) -> Reservation<'_> {
        let bytes = bytes.min(self.limit);
        let used = self.used.lock().expect("counting does not panic");
        *self
            .freed
            .wait_while(used, |used| bytes > self.limit - *used)
            .expect("counting does not panic") += bytes;
        Reservation(self, bytes)
    }
}

impl Drop for Reservation<'_> {
    fn drop(&mut self) {
        *self.0.used.lock().expect("counting does not panic") -= self.1;
        self.0.freed.notify_all();
    }
}
