//! The caps on an instance's memory and time.

use std::time::{Duration, Instant};

use bytesize::ByteSize;
use kernjob_plugin::Limits;
use wasmtime::{ResourceLimiter, Result, ensure};

/// The native stack that a plugin may use: half of what Rust gives a thread by default.
pub(crate) const STACK: usize = 1 << 20;

/// How often running plugins are checked against their limits.
pub(crate) const TICK: Duration = Duration::from_millis(20);

/// What an instance has used of its limits.
pub(crate) struct InstanceUsage {
    limits: Limits,
    started: Instant,
    memory: u64,
}

impl InstanceUsage {
    /// Nothing used yet, in a call that began at `started`.
    pub(crate) fn new(limits: Limits, started: Instant) -> Self {
        Self { limits, started, memory: 0 }
    }

    pub(crate) fn check_time(&self) -> Result<()> {
        let timeout = self.limits.timeout;
        ensure!(
            self.started.elapsed() <= timeout,
            "the plugin ran past its timeout of {timeout:?}"
        );
        Ok(())
    }

    /// Checks that `bytes` could be in the instance's memory at all.
    pub(crate) fn check_memory(&self, bytes: u64) -> Result<()> {
        let limit = ByteSize(self.limits.memory);
        ensure!(bytes <= limit.as_u64(), "the plugin needs more than its memory limit of {limit}");
        Ok(())
    }

    /// Ends the call when the limit is passed, where a refusal would end in a puzzling trap.
    fn grow(&mut self, bytes: usize) -> Result<bool> {
        self.memory = self.memory.saturating_add(bytes as u64);
        self.check_memory(self.memory).map(|()| true)
    }
}

impl ResourceLimiter for InstanceUsage {
    fn memory_growing(
        &mut self,
        current: usize,
        desired: usize,
        most: Option<usize>,
    ) -> Result<bool> {
        // Growth past the plugin's own maximum fails, and must not be charged.
        if most.is_some_and(|most| desired > most) {
            return Ok(false);
        }
        self.grow(desired - current)
    }

    fn table_growing(&mut self, current: usize, desired: usize, _: Option<usize>) -> Result<bool> {
        self.grow((desired - current).saturating_mul(size_of::<usize>()))
    }

    fn instances(&self) -> usize {
        1000
    }

    /// Each memory reserves more than 4 GiB of address space, however small it is.
    fn memories(&self) -> usize {
        16
    }
}
