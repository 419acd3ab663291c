//! A case's workers, with its programs built in them.

use std::cell::RefCell;
use std::time::{Duration, Instant};

use kernjob_devices::{BUILD_LIMIT, Lease, Loaded};
use kernjob_events::{Explanation, FailureKind, Stage};
use kernjob_job::Problem;
use kernjob_job::manifest::Lock;
use kernjob_protocol::Request;

use crate::bind::{self, Kernels, Signature};
use crate::describe::describe;
use crate::execute::Execution;
use crate::judge::{Unwritten, Verdict, has_unreferenced_results, moved};
use crate::observation::{Attempt, Observation};
use crate::poison::POISONS;
use crate::sanitize::Sightings;
use crate::setup::Setup;
use crate::stop::{Result, Stop};

/// Dropping it unlocks the devices and gives the workers back, unless the case has damaged them.
pub struct Session<'s, 'a> {
    pub(crate) setup: &'s Setup<'a>,
    /// In the order of `[devices]`.
    devices: Vec<DeviceSession<'a>>,
    /// Whether the next run's output goes to the case's log.
    pub is_logged: bool,
    /// While it holds the devices' locks: whether exclusively, and how long it would wait for them.
    locked: Option<(bool, Duration)>,
}

struct DeviceSession<'a> {
    lease: RefCell<Lease<'a>>,
    /// The programs that built, each with its position in the job.
    loaded: Vec<(usize, Loaded)>,
    /// A program for one device need not build on the others.
    unbuilt: Vec<(usize, Stop)>,
}

impl Setup<'_> {
    /// A driver that cannot write to its cache fails as if the program were at fault.
    fn true_cause(&self, stop: Stop) -> Stop {
        use FailureKind::{Build, Crash, Launch};
        let could_be_the_cache = matches!(&stop, Stop::Failed(failure) if matches!(failure.kind(), Build | Crash | Launch));
        let mut suspects = self.devices.iter().filter(|_| could_be_the_cache);
        suspects.find_map(|device| device.cache_fault()).map_or(stop, Stop::from)
    }

    fn in_lock_order(&self) -> impl Iterator<Item = usize> {
        let mut roles: Vec<_> = (0..self.devices.len()).collect();
        roles.sort_by_key(|&role| self.devices[role].lock_order());
        roles.into_iter()
    }
}

impl<'s, 'a> Session<'s, 'a> {
    /// Waits for a worker on each device, and builds the programs.
    pub fn build(setup: &'s Setup<'a>) -> Result<Self> {
        setup.release_workers();
        let leases = setup.in_lock_order().map(|role| Ok((role, setup.devices[role].lease()?)));
        let mut leases = leases.collect::<Result<Vec<_>>>()?;
        leases.sort_by_key(|(role, _)| *role);
        let devices = leases.into_iter().map(|(_, lease)| DeviceSession {
            lease: RefCell::new(lease),
            loaded: vec![],
            unbuilt: vec![],
        });
        let mut session = Self { setup, devices: devices.collect(), is_logged: true, locked: None };
        setup.observer.enter(Stage::Building);
        let programs = &setup.plan.programs;
        (0..programs.len())
            .filter(|&index| !programs[index].is_library)
            .try_for_each(|index| session.build_program(index))
            .map_err(|stop| setup.true_cause(stop))?;
        Ok(session)
    }

    /// It is an error if it builds on none of the devices.
    fn build_program(&mut self, index: usize) -> Result<()> {
        let mut has_built = false;
        for (role, device) in self.devices.iter_mut().enumerate() {
            let lease = device.lease.get_mut();
            match self.setup.programs(role).build(index, lease) {
                Ok(loaded) => {
                    device.loaded.push((index, loaded));
                    has_built = true;
                }
                Err(stop) if lease.is_clean => device.unbuilt.push((index, stop)),
                Err(stop) => return Err(stop),
            }
        }
        let failure = self.devices[0].unbuilt.last().filter(|_| !has_built);
        failure.map_or(Ok(()), |(_, stop)| Err(stop.clone()))
    }

    fn kernels(&self) -> Vec<Kernels<'_, 'a>> {
        let devices = self.devices.iter().enumerate();
        let kernels = devices.map(|(role, DeviceSession { lease, loaded, unbuilt })| Kernels {
            programs: self.setup.programs(role),
            loaded,
            unbuilt: unbuilt.first().map(|(_, stop)| stop),
            lease,
        });
        kernels.collect()
    }

    /// The compilers' warnings.
    pub fn warnings(&self) -> Vec<Problem> {
        let of_device = |Kernels { loaded, programs, .. }: Kernels<'_, '_>| {
            Vec::from_iter(
                loaded.iter().flat_map(|(index, loaded)| programs.warnings(*index, loaded)),
            )
        };
        self.kernels().into_iter().flat_map(of_device).collect()
    }

    /// The signature of every kernel on the first device.
    pub fn signatures(&self) -> Result<Vec<Signature>> {
        Ok(self.kernels()[0].signatures()?)
    }

    /// Whether some kernel has a parameter called `name`.
    pub fn has_parameter(&self, name: &str) -> bool {
        self.kernels().iter().any(|kernels| kernels.has_parameter(name))
    }

    /// The binary of each program on the first device, with its position in the job. It is empty if
    /// the driver gives none.
    pub fn binaries(&mut self) -> Result<Vec<(usize, Vec<u8>)>> {
        let DeviceSession { lease, loaded, .. } = &mut self.devices[0];
        let worker = &mut *lease.get_mut().worker;
        worker.set_deadline(Instant::now() + BUILD_LIMIT);
        loaded.iter().map(|(index, loaded)| Ok((*index, loaded.binary(worker)?))).collect()
    }

    /// Matches the steps with the kernels, and runs none.
    pub fn bind(&self) -> Result<()> {
        bind::steps(&self.setup.plan, &self.kernels()).map(drop)
    }

    /// The same, with the outcome as text.
    pub fn describe(&self) -> Result<Explanation> {
        let (Setup { plan, devices, .. }, kernels) = (self.setup, self.kernels());
        Ok(describe(plan, &bind::steps(plan, &kernels)?.nodes, devices))
    }

    /// Takes each device's lock as `[devices]` says, or `exclusively` whatever it says.
    pub fn lock(&mut self, exclusively: bool, timeout: Duration) -> Result<()> {
        let Setup { plan, devices, observer, .. } = self.setup;
        observer.enter(Stage::Waiting);
        self.locked = Some((exclusively, timeout));
        let tables = &plan.names.case.manifest().devices;
        let mode = |role| tables.get_index(role).and_then(|(_, wanted)| wanted.value.lock);
        for role in self.setup.in_lock_order() {
            // Two drivers for one card share a lock. The first takes it for both, or it would wait for itself.
            let sharing: Vec<_> = (0..devices.len())
                .filter(|&other| devices[other].shares_lock_with(devices[role]))
                .collect();
            let exclusive =
                exclusively || sharing.iter().any(|&other| mode(other) == Some(Lock::Exclusive));
            if sharing[0] == role
                && (exclusive || sharing.iter().any(|&other| mode(other) != Some(Lock::None)))
            {
                let lease = self.devices[role].lease.get_mut();
                devices[role].lock(lease, exclusive, timeout, &|event| observer.tell(event))?;
            }
        }
        Ok(())
    }

    /// Gives up the devices' locks.
    pub fn unlock(&mut self) {
        self.locked = None;
        for lease in self.devices.iter_mut().map(|device| device.lease.get_mut()) {
            lease.worker.set_deadline(Instant::now() + BUILD_LIMIT);
            lease.is_clean = lease.is_clean
                && lease.worker.send(&Request::Unlock).and_then(|()| lease.worker.flush()).is_ok();
        }
    }

    /// Runs the steps once, from the initial contents. Only the first run adds to the case's log.
    pub fn run(&mut self, attempt: Attempt) -> Result<Observation> {
        let (mut output, timeout) = (Vec::new(), self.setup.plan.timeout);
        let observation = self.execute(attempt, None, timeout, &mut output);
        if std::mem::take(&mut self.is_logged) {
            self.setup.host.log.append(&output);
        }
        observation
    }

    /// Adds to `output` what the kernels print.
    pub(crate) fn execute(
        &mut self,
        attempt: Attempt,
        sightings: Option<&Sightings>,
        timeout: Duration,
        output: &mut Vec<u8>,
    ) -> Result<Observation> {
        self.renew()?;
        let Setup { plan, observer, devices, .. } = self.setup;
        let kernels = self.kernels();
        let steps = bind::steps(plan, &kernels)?;
        observer.enter(Stage::Running);
        let attempt = Attempt { is_timed: attempt.is_timed || observer.wants_times(), ..attempt };
        let progress = &|stage| observer.enter(stage);
        let observation = Execution {
            plan,
            kernels: &kernels,
            steps: &steps,
            attempt,
            sightings,
            timeout,
            progress,
        }
        .run();
        output.extend(
            kernels.iter().flat_map(|kernels| kernels.lease.borrow_mut().worker.take_output()),
        );
        let observation = observation.map_err(|stop| self.setup.true_cause(stop))?;
        observer.timed(&observation.timings, devices);
        Ok(observation)
    }

    /// Runs the steps; and again with other poisons, while it is unclear what they left unwritten, or
    /// whether they read it. The latter is known if the case `is_checked` by the sanitizer.
    pub fn observe(
        &mut self,
        is_checked: bool,
        verdict: &mut Verdict,
    ) -> Result<(Observation, Unwritten<'s>)> {
        let plan = &self.setup.plan;
        let mut observation = self.run(Attempt::default())?;
        verdict.failures.append(&mut observation.violations);
        let mut unwritten = Unwritten::new(plan, &observation)?;
        let may_be_tainted =
            !is_checked && observation.has_readable_poison && has_unreferenced_results(plan);
        for poison in 1..POISONS {
            let seeks_taint = may_be_tainted && unwritten.tainted.is_none();
            // The last poison adds little to the search for taint.
            if unwritten.is_empty() && !(seeks_taint && poison < POISONS - 1) {
                break;
            }
            if self.devices.iter().any(|device| !device.lease.borrow().is_clean) {
                // A stray write has failed the case, and nothing more can be asked of its worker.
                unwritten.clear();
                break;
            }
            let again = self.run(Attempt { poison, ..Attempt::default() })?;
            unwritten.narrow(&again, poison);
            if seeks_taint && unwritten.is_empty() {
                let run = |poison| self.run(Attempt { poison, ..Attempt::default() });
                unwritten.tainted = moved(plan, [&observation, &again], poison, run)?;
            }
            if verdict.failures.is_empty() {
                verdict.failures = again.violations;
            }
        }
        unwritten.drop_unread(&observation);
        verdict.failures.extend(unwritten.failures());
        Ok((observation, unwritten))
    }

    /// Gives program-scope variables their initial values, with new workers where it takes that, or
    /// where a run has damaged one.
    fn renew(&mut self) -> Result<()> {
        if self
            .devices
            .iter()
            .map(|device| device.lease.borrow())
            .any(|lease| lease.is_spent() || !lease.is_clean)
        {
            let (locked, is_logged) = (self.locked, self.is_logged);
            self.give_back();
            *self = Self::build(self.setup)?;
            self.is_logged = is_logged;
            locked.map_or(Ok(()), |(exclusively, timeout)| self.lock(exclusively, timeout))?;
        }
        for DeviceSession { lease, loaded, .. } in &mut self.devices {
            let Lease { worker, programs, is_clean, .. } = lease.get_mut();
            worker.set_deadline(Instant::now() + BUILD_LIMIT);
            (loaded
                .iter()
                .try_for_each(|(_, loaded)| programs.reset_variables(loaded, &mut **worker)))
            .inspect_err(|_| *is_clean = false)?;
        }
        Ok(())
    }

    fn give_back(&mut self) {
        self.unlock();
        for lease in self.devices.drain(..).map(|device| device.lease.into_inner()) {
            match lease.programs.has_new() {
                _ if !lease.is_clean => {}
                true => self.setup.used_workers.borrow_mut().push(lease),
                false => lease.give_back(self.setup.cache),
            }
        }
    }
}

impl Drop for Session<'_, '_> {
    fn drop(&mut self) {
        self.give_back();
    }
}
