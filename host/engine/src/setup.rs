//! A plan with the devices that it runs on.

use std::cell::RefCell;
use std::collections::HashSet;

use kernjob_cache::Cache;
use kernjob_devices::{Device, Lease, Seat};
use kernjob_events::{Event, Stage};
use kernjob_job::{Buffer, Case, Host, Plan};

use crate::limits;
use crate::observation::Timed;
use crate::programs::{Headers, Programs};
use crate::stop::Result;
use crate::threads::spawn;

/// Smaller inputs are made when a step needs them, since a thread would cost more than it saves.
const WORTH_A_THREAD_BYTES: usize = 1 << 20;

/// Whoever wants to know how a case is getting on.
pub trait Observer {
    /// The case has moved on.
    fn enter(&self, _stage: Stage) {}

    /// Whether every launch is to be timed.
    fn wants_times(&self) -> bool {
        false
    }

    /// These launches have run on `devices`.
    fn timed(&self, _launches: &[Timed], _devices: &[&Device]) {}

    /// Something has come up while waiting for a device.
    fn tell(&self, _event: Event) {}
}

/// All that it takes to build and run a case.
pub struct Setup<'a> {
    /// The plan.
    pub plan: Plan<'a>,
    /// Its plugins, log and memory limit.
    pub host: &'a Host<'a>,
    /// In the order of `[devices]`.
    pub devices: Vec<&'a Device>,
    pub(crate) cache: &'a Cache,
    pub(crate) observer: &'a dyn Observer,
    _seats: Vec<Seat<'a>>,
    /// Workers with new programs. Caching those is slow, so it waits until the verdict is out.
    pub(crate) used_workers: RefCell<Vec<Lease<'a>>>,
}

impl<'a> Setup<'a> {
    /// Plans `case` for `devices`, and counts as their load from now on.
    pub fn new(
        case: &'a Case<'a>,
        host: &'a Host<'a>,
        devices: &[&'a Device],
        cache: &'a Cache,
        observer: &'a dyn Observer,
    ) -> Result<Self> {
        let _seats = devices.iter().map(|device| device.seat()).collect();
        let plan = Plan::new(case, Some(&devices[0].values), host)?;
        let (devices, used_workers) = (devices.to_vec(), RefCell::default());
        Ok(Self { plan, host, devices, cache, observer, _seats, used_workers })
    }

    /// Its programs, as the device for `role` would build them.
    pub(crate) fn programs(&self, role: usize) -> Programs<'_> {
        Programs {
            all: &self.plan.programs,
            device: self.devices[role],
            cache: self.cache,
            files: &self.plan.names.case.job.files,
        }
    }

    /// The headers that its programs could include.
    pub fn headers(&self) -> impl Iterator<Item = Headers> {
        self.plan.programs.iter().map(Headers::of)
    }

    /// The bytes that its arrays must have on the host, and those that it takes of this machine in all.
    /// Where the first is past the host's limit, a buffer that the device cannot hold skips the case.
    pub fn memory(&self) -> Result<(usize, usize)> {
        let checked: HashSet<_> =
            self.plan.checks.iter().flat_map(|check| check.results_read()).collect();
        let is_checked = |buffer: &Buffer| checked.contains(buffer.name.as_str());
        let on_host = self.bytes(|buffer| {
            usize::from(buffer.has_init) + usize::from(buffer.save.is_some() || is_checked(buffer))
        });
        if on_host > self.host.max_bytes {
            // A buffer with `init` may be meant for the host alone.
            let mut on_device =
                self.plan.buffers().filter(|buffer| !buffer.has_init || is_checked(buffer));
            on_device.try_for_each(|buffer| limits::allocation(buffer, &self.devices[0].info))?;
        }
        let sharing = self.devices.iter().filter(|device| device.shares_host_memory()).count();
        let other = self.bytes(|buffer| usize::from(is_checked(buffer)) + sharing);
        Ok((on_host, on_host.saturating_add(other)))
    }

    fn bytes(&self, copies: impl Fn(&Buffer) -> usize) -> usize {
        let each = self.plan.buffers().map(|buffer| {
            copies(buffer)
                .saturating_mul(buffer.bytes().max(buffer.count() * buffer.element.size()))
        });
        each.fold(0, usize::saturating_add)
    }

    /// Does `work` while another thread makes the large inputs.
    pub fn making_inputs<T>(&self, work: impl FnOnce() -> T) -> T {
        let plan = &self.plan;
        let fits = |buffer| limits::allocation(buffer, &self.devices[0].info).is_ok();
        let make = |buffer: &Buffer| plan.names.initial_contents(buffer.index).map(drop);
        std::thread::scope(|scope| {
            if self.bytes(|buffer| buffer.has_init.into()) > WORTH_A_THREAD_BYTES
                && plan.buffers().all(fits)
            {
                // An error is kept with the buffer, for whoever needs it.
                spawn(scope, || _ = plan.buffers().try_for_each(make));
            }
            work()
        })
    }

    /// Caches the new programs, and gives their workers back.
    pub fn release_workers(&self) {
        self.used_workers.take().into_iter().for_each(|lease| lease.give_back(self.cache));
    }
}

impl Drop for Setup<'_> {
    fn drop(&mut self) {
        self.release_workers();
    }
}
