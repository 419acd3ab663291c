//! A case's workers, with its programs built in them.

use std::cell::RefCell;

use kernjob_job::Problem;
use kernjob_job::manifest::Lock;
use kernjob_opencl::protocol::Request;

use super::Prepared;
use crate::bind::{self, Kernels};
use crate::devices::Lease;
use crate::devices::Loaded;
use crate::execute::{Attempt, Execution, Observation};
use crate::stop::{Result, Stop};
use crate::{Failure, FailureKind, Stage};

/// Dropping it unlocks the devices and gives the workers back, unless the case has damaged them.
pub(crate) struct Rig<'p, 'a> {
    prepared: &'p Prepared<'a>,
    /// In the order of `[devices]`.
    pub stations: Vec<Station<'a>>,
    /// Whether the next run's output goes to the case's log.
    pub is_logged: bool,
    /// While it holds the devices' locks, whether it asked for them exclusively.
    locked: Option<bool>,
}

pub(crate) struct Station<'a> {
    pub lease: RefCell<Lease<'a>>,
    /// The programs that built, each with its position in the job.
    pub loaded: Vec<(usize, Loaded)>,
    /// A program for one device need not build on the others.
    unbuilt: Vec<(usize, Stop)>,
}

impl<'a> Prepared<'a> {
    /// Waits for a worker on each device, and builds the programs.
    pub(crate) fn rig(&self) -> Result<Rig<'_, 'a>> {
        self.tidy();
        let mut leases = self
            .in_lock_order()
            .map(|station| Ok((station, self.devices[station].lease()?)))
            .collect::<Result<Vec<_>>>()?;
        leases.sort_by_key(|(station, _)| *station);
        let stations = leases.into_iter().map(|(_, lease)| Station {
            lease: RefCell::new(lease),
            loaded: vec![],
            unbuilt: vec![],
        });
        let mut rig =
            Rig { prepared: self, stations: stations.collect(), is_logged: true, locked: None };
        rig.build().map_err(|stop| self.true_cause(stop))?;
        Ok(rig)
    }

    /// A driver that cannot write to its cache fails as if the program were at fault.
    fn true_cause(&self, stop: Stop) -> Stop {
        use FailureKind::{Build, Crash, Launch};
        let could_be_the_cache = matches!(&stop, Stop::Failed(failure) if matches!(failure.kind, Build | Crash | Launch));
        let mut suspects = self.devices.iter().filter(|_| could_be_the_cache);
        suspects.find_map(|device| device.cache_fault()).map_or(stop, Stop::from)
    }

    fn in_lock_order(&self) -> impl Iterator<Item = usize> {
        let mut stations: Vec<_> = (0..self.devices.len()).collect();
        stations.sort_by_key(|&station| self.devices[station].lock_order());
        stations.into_iter()
    }
}

impl<'a> Rig<'_, 'a> {
    fn build(&mut self) -> Result<()> {
        self.prepared.timeline.enter(Stage::Building);
        for index in (0..self.prepared.plan.programs.len())
            .filter(|&index| !self.prepared.plan.programs[index].is_library)
        {
            for (position, station) in self.stations.iter_mut().enumerate() {
                let lease = station.lease.get_mut();
                match self.prepared.programs(position).build(index, lease) {
                    Ok(loaded) => station.loaded.push((index, loaded)),
                    Err(stop) if lease.is_clean => station.unbuilt.push((index, stop)),
                    Err(stop) => return Err(stop),
                }
            }
            let failure = |station: &Station<'_>| {
                station
                    .unbuilt
                    .last()
                    .filter(|(failed, _)| *failed == index)
                    .map(|(_, stop)| stop.clone())
            };
            if let Some(mut everywhere) =
                self.stations.iter().map(failure).collect::<Option<Vec<_>>>()
            {
                return Err(everywhere.swap_remove(0));
            }
        }
        Ok(())
    }

    /// The compilers' warnings.
    pub(crate) fn warnings(&self) -> Vec<Problem> {
        let of_station = |kernels: Kernels<'_, '_>| {
            kernels
                .loaded
                .iter()
                .flat_map(|(index, loaded)| kernels.programs.warnings(*index, loaded))
                .collect::<Vec<_>>()
        };
        self.kernels().into_iter().flat_map(of_station).collect()
    }

    pub(crate) fn kernels(&self) -> Vec<Kernels<'_, 'a>> {
        let stations = self.stations.iter().enumerate();
        let kernels = stations.map(|(position, Station { lease, loaded, unbuilt })| Kernels {
            programs: self.prepared.programs(position),
            loaded,
            unbuilt: unbuilt.first().map(|(_, stop)| stop),
            lease,
        });
        kernels.collect()
    }

    /// Takes each device's lock as `[devices]` says, or `exclusively` whatever it says.
    pub(crate) fn lock(&mut self, exclusively: bool) -> Result<()> {
        let Prepared { context, plan, devices, timeline, .. } = self.prepared;
        timeline.enter(Stage::Waiting);
        self.locked = Some(exclusively);
        for station in
            self.prepared.in_lock_order().filter(|&station| !devices[station].info.is_simulator())
        {
            // Two drivers for one card share a lock. The first takes it for both, or it would wait for itself.
            let sharing: Vec<_> = (0..devices.len())
                .filter(|&other| devices[other].shares_lock_with(devices[station]))
                .collect();
            let mode = |&other: &usize| {
                plan.names
                    .case
                    .manifest()
                    .devices
                    .get_index(other)
                    .and_then(|(_, wanted)| wanted.value.lock)
            };
            let exclusive =
                exclusively || sharing.iter().any(|other| mode(other) == Some(Lock::Exclusive));
            if sharing[0] == station
                && (exclusive || sharing.iter().any(|other| mode(other) != Some(Lock::None)))
            {
                devices[station].lock(
                    self.stations[station].lease.get_mut(),
                    exclusive,
                    context.options.lock_timeout,
                    context.emit,
                )?;
            }
        }
        Ok(())
    }

    /// Gives up the devices' locks. A worker that does not answer shows at its next request.
    pub(crate) fn unlock(&mut self) {
        self.locked = None;
        for station in &mut self.stations {
            let worker = &mut station.lease.get_mut().worker;
            worker.set_deadline(std::time::Instant::now() + crate::devices::BUILD_LIMIT);
            let _ = worker.send(&Request::Unlock).and_then(|()| worker.flush());
        }
    }

    /// Whether the workers can be trusted with another run.
    pub(crate) fn is_sound(&self) -> bool {
        self.stations.iter().all(|station| station.lease.borrow().is_clean)
    }

    /// Runs the steps once, from the initial contents. Only a rig's first run adds to the case's log.
    pub(crate) fn observe(&mut self, attempt: Attempt) -> Result<Observation> {
        let is_logged = self.is_logged;
        if self.stations.iter().any(|station| station.lease.borrow().is_spent()) {
            let locked = self.locked;
            self.give_back();
            *self = self.prepared.rig()?;
            locked.map_or(Ok(()), |exclusively| self.lock(exclusively))?;
        }
        for Station { lease, loaded, .. } in &mut self.stations {
            let lease = lease.get_mut();
            (loaded.iter().try_for_each(|(_, loaded)| lease.reset_variables(loaded)))
                .inspect_err(|_| lease.is_clean = false)?;
        }
        self.is_logged = false;
        let Prepared { plan, timeline, devices, context, .. } = self.prepared;
        let stations = self.kernels();
        let steps = bind::steps(plan, &stations)?;
        timeline.enter(Stage::Running);
        let attempt = Attempt { is_timed: attempt.is_timed || context.options.trace, ..attempt };
        let observation = Execution {
            plan,
            stations: &stations,
            steps: &steps,
            attempt,
            progress: &|stage| timeline.enter(stage),
        }
        .run();
        let mut findings: Vec<_> =
            stations.iter().flat_map(|station| self.take_output(station, is_logged)).collect();
        match observation {
            Ok(mut observation) => {
                timeline.add(&observation.timings, devices);
                observation.violations.append(&mut findings);
                Ok(observation)
            }
            // What the simulator found is the cause, and its crash a consequence.
            Err(Stop::Failed(_)) if !findings.is_empty() => Err(findings.swap_remove(0).into()),
            Err(stop) => Err(self.prepared.true_cause(stop)),
        }
    }

    /// What a simulator has found. The other output goes to the case's log if it `is_kept`.
    fn take_output(&self, station: &Kernels<'_, '_>, is_kept: bool) -> Vec<Failure> {
        let lease = &mut *station.lease.borrow_mut();
        let mut output = lease.worker.take_output();
        let mut findings = Vec::new();
        if station.programs.device.info.is_simulator() && !output.is_empty() {
            let (found, rest) =
                station.programs.findings(station.loaded, &String::from_utf8_lossy(&output));
            (findings, output) = (found, rest.into_bytes());
        }
        if is_kept {
            self.prepared.host.log.append(&output);
        }
        findings
    }

    fn give_back(&mut self) {
        let leases = self
            .stations
            .drain(..)
            .map(|station| station.lease.into_inner())
            .zip(&self.prepared.devices);
        // Oclgrind keeps what it knew of freed buffers, and falls silent after a thousand findings.
        for (mut lease, _) in
            leases.filter(|(lease, device)| lease.is_clean && !device.info.is_simulator())
        {
            lease.worker.set_deadline(std::time::Instant::now() + crate::devices::BUILD_LIMIT);
            if lease.worker.send(&Request::Unlock).and_then(|()| lease.worker.flush()).is_err() {
                continue;
            }
            if lease.has_new_programs() {
                self.prepared.untidy.borrow_mut().push(lease);
            } else {
                lease.tidy(&self.prepared.context.options.cache);
            }
        }
    }
}

impl Drop for Rig<'_, '_> {
    fn drop(&mut self) {
        self.give_back();
    }
}
