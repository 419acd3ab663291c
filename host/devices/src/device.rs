//! One device, and where its workers come from.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use kernjob_job::{DeviceValues, Problem};
use kernjob_protocol::{DeviceInfo, Transport, WorkerError};

use crate::pool::{Lease, Pool};

/// Starts workers.
pub trait Driver: Send + Sync {
    /// A new worker that has `device` open.
    fn open(&self, device: &DeviceInfo) -> Result<Box<dyn Transport>, WorkerError>;

    /// The `--remote` command that its workers are behind.
    fn remote(&self) -> Option<&str> {
        None
    }

    /// Ends what it still has running.
    fn dismiss(&self) {}
}

/// A device, with the workers that have it open.
pub struct Device {
    /// The number that `--device` takes.
    pub id: usize,
    /// Its properties.
    pub info: DeviceInfo,
    /// The same, as expressions see them.
    pub values: DeviceValues,
    /// Whether it could be the best only because a driver has failed.
    pub may_replace_a_gpu: bool,
    /// Whether the last wait for its lock was in vain.
    pub(crate) has_given_up: AtomicBool,
    driver: Arc<dyn Driver>,
    pool: Pool,
    /// How many cases have chosen it and not ended.
    seated: AtomicUsize,
    /// How many workers it may have for compiling, unless it is a local CPU.
    builders: AtomicUsize,
}

/// A case's claim on a device, by which cases spread over identical ones.
pub struct Seat<'a>(pub &'a Device);

impl Drop for Seat<'_> {
    fn drop(&mut self) {
        self.0.seated.fetch_sub(1, Relaxed);
    }
}

impl Device {
    /// The device `info`, which `driver` can open.
    pub fn new(info: DeviceInfo, driver: Arc<dyn Driver>) -> Self {
        Self {
            id: 0,
            values: (&info).into(),
            info,
            may_replace_a_gpu: false,
            has_given_up: AtomicBool::new(false),
            driver,
            pool: Pool::default(),
            seated: AtomicUsize::new(0),
            builders: AtomicUsize::new(1),
        }
    }

    /// Its name, with its machine's if that is another.
    pub fn name(&self) -> String {
        self.remote().map_or(self.info.name().to_owned(), |_| {
            format!("{} at {}", self.info.name(), self.info.machine)
        })
    }

    /// The `--remote` command that it is behind.
    pub fn remote(&self) -> Option<&str> {
        self.driver.remote()
    }

    /// The name under which times and tuned values are kept for `devices`.
    pub fn model_of(devices: &[&Self]) -> String {
        devices.iter().map(|device| device.info.model()).collect::<Vec<_>>().join(" + ")
    }

    /// Whether its buffers and its work compete with the coordinator's.
    pub fn shares_host_memory(&self) -> bool {
        self.remote().is_none() && self.info.kind() == "cpu"
    }

    /// Whether a case would fare the same on `other`.
    pub fn is_twin_of(&self, other: &Self) -> bool {
        let sort = |device: &Self| {
            let info = &device.info;
            (
                info.name().to_owned(),
                info.platform.text("version_text").to_owned(),
                info.device.text("driver_version").to_owned(),
                info.holders.is_empty(),
            )
        };
        sort(self) == sort(other)
    }

    /// Whether both are one piece of hardware.
    pub fn shares_lock_with(&self, other: &Self) -> bool {
        (&self.info.machine, &self.info.lock_key) == (&other.info.machine, &other.info.lock_key)
    }

    pub(crate) fn is_real_gpu(&self) -> bool {
        self.info.kind() == "gpu" && !self.info.quirks().is_software
    }

    /// Why its driver cannot work on this machine, where a failure could be blamed on a kernel.
    pub fn cache_fault(&self) -> Option<Problem> {
        self.remote().is_none().then(|| self.info.cache_fault())?.map(Problem::new)
    }

    /// Claims it for a case.
    pub fn seat(&self) -> Seat<'_> {
        self.seated.fetch_add(1, Relaxed);
        Seat(self)
    }

    /// How many cases have claimed it.
    pub fn load(&self) -> usize {
        self.seated.load(Relaxed)
    }

    /// Lets a GPU have up to `count` workers, since a driver compiles one program at a time.
    /// Tells how many of them the device can have.
    pub fn allow_builders(&self, count: usize) -> usize {
        /// Generous for what one context takes of a device's memory.
        const BYTES_EACH: usize = 4 << 30;
        let count = match self.remote() {
            Some(_) => 1,
            None if self.shares_host_memory() => count,
            None => (self.info.limit("global_mem_size") / BYTES_EACH).clamp(1, count),
        };
        self.builders.store(count, Relaxed);
        count
    }

    /// Waits for a worker. A local CPU gets more as they are wanted; others keep one context.
    pub fn lease(&self) -> Result<Lease<'_>, Problem> {
        let most = if self.shares_host_memory() { usize::MAX } else { self.builders.load(Relaxed) };
        let keeps_variables = self.info.quirks().keeps_variables;
        let lease = self.pool.lease(most, keeps_variables, || self.driver.open(&self.info));
        lease.map_err(|error| Problem::new(format!("cannot open {}: {error}", self.name())))
    }

    pub(crate) fn dismiss(&self) {
        self.pool.dismiss();
        self.driver.dismiss();
    }
}
