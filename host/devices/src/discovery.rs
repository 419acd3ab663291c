//! Lists the devices from workers, so that a driver that crashes or hangs takes nothing with it.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use kernjob_job::Problem;
use kernjob_protocol::{DeviceInfo, Listing, Transport, WorkerError};

use crate::process::{LISTING_LIMIT, Worker, WorkerCommand};
use crate::{Device, Devices, Driver};

/// How to start workers that see a set of devices.
struct Listed {
    command: WorkerCommand,
    listing: Listing,
    /// The process that listed the devices, until it becomes the first worker.
    lister: Mutex<Option<Worker>>,
}

impl Listed {
    fn take_lister(&self) -> Option<Worker> {
        self.lister.lock().expect("taking it does not panic").take()
    }
}

impl Driver for Listed {
    fn open(&self, device: &DeviceInfo) -> Result<Box<dyn Transport>, WorkerError> {
        let position = |listing: &Listing| {
            let position =
                listing.devices.iter().position(|info| info.identity() == device.identity());
            position.ok_or_else(|| WorkerError::Died("the driver no longer lists it".to_owned()))
        };
        let (position, mut worker) = match self.take_lister() {
            Some(lister) => (position(&self.listing)?, lister),
            None => {
                let mut worker = Worker::spawn(&self.command)?;
                (position(&worker.listing(LISTING_LIMIT)?)?, worker)
            }
        };
        worker.set_deadline(Instant::now() + LISTING_LIMIT);
        worker.open(position)?;
        worker.take_output();
        Ok(Box::new(worker))
    }

    fn remote(&self) -> Option<&str> {
        self.command.remote.as_deref()
    }

    fn dismiss(&self) {
        self.take_lister().into_iter().for_each(|lister| Box::new(lister).dismiss());
    }
}

/// A worker that is listing its devices.
struct Lister(WorkerCommand, Result<Worker, WorkerError>);

impl Lister {
    fn start(command: WorkerCommand) -> Self {
        let worker = Worker::spawn(&command);
        Self(command, worker)
    }

    /// The drivers that are registered on its machine, and what it has listed.
    fn finish(self, limit: Duration) -> (Vec<String>, Result<Listed, WorkerError>) {
        let mut worker = match self.1 {
            Ok(worker) => worker,
            Err(error) => return (Vec::new(), Err(error)),
        };
        let listing = worker.listing(limit);
        let registered = std::mem::take(&mut worker.drivers);
        (
            registered,
            listing.map(|listing| Listed { command: self.0, listing, lister: Some(worker).into() }),
        )
    }
}

/// A listing that is under way.
pub struct Discovery {
    local: Lister,
    remotes: Vec<Lister>,
}

impl Discovery {
    /// Starts loading the drivers in a worker here, and behind each of the `remotes`.
    pub fn start(remotes: &[String]) -> Result<Self, Problem> {
        let remote = |prefix: &String| {
            WorkerCommand::remote(prefix).ok_or_else(|| {
                Problem::new(format!("`--remote {prefix}` is no command"))
                    .help("write it as in `--remote \"ssh gpu1\"`")
            })
        };
        let remotes = remotes
            .iter()
            .map(remote)
            .collect::<Result<Vec<_>, _>>()?
            .into_iter()
            .map(Lister::start)
            .collect();
        Ok(Self { local: Lister::start(WorkerCommand::local()), remotes })
    }

    /// Waits for the listings.
    pub fn finish(self) -> Devices {
        let mut devices = Devices { list: Vec::new(), failures: Vec::new(), obstacle: None };
        if let Err(error) = devices.add_machine(self.local) {
            devices.failures.push(format!("cannot list the devices: {error}"));
        }
        for remote in self.remotes {
            let prefix = remote.0.remote.clone().unwrap_or_default();
            let known = devices.list.len();
            let failure = match devices.add_machine(remote) {
                Ok(()) => (devices.list.len() == known)
                    .then(|| "no OpenCL driver there offers a device".to_owned()),
                Err(error) => Some(error.to_string()),
            };
            let help = format!(
                "`{prefix} kernjob devices` should list devices, without asking for a password"
            );
            devices.obstacle = failure
                .map(|why| Problem::new(format!("`--remote {prefix}`: {why}")).help(help))
                .or(devices.obstacle);
        }
        let has_failure = !devices.failures.is_empty();
        for (id, device) in devices.list.iter_mut().enumerate() {
            (device.id, device.may_replace_a_gpu) = (id, has_failure && !device.is_real_gpu());
        }
        devices
    }
}

impl Devices {
    /// Adds the devices of the machine that `lister` is on. The error is that of the worker itself.
    fn add_machine(&mut self, lister: Lister) -> Result<(), WorkerError> {
        let command = lister.0.clone();
        let (registered, together) = lister.finish(LISTING_LIMIT);
        let mut found = Vec::new();
        let is_enough = |driver: &Listed| driver.listing.platforms >= registered.len();
        if registered.is_empty() || together.as_ref().is_ok_and(is_enough) {
            found.push(together?);
        } else {
            // One driver has failed, or does not load beside another. Each gets a worker of its own.
            let has_hung = matches!(together, Err(WorkerError::TimedOut));
            let limit = if has_hung { LISTING_LIMIT / 6 } else { LISTING_LIMIT };
            found.extend(together);
            let alone = |position| Lister::start(command.clone().only(position));
            let listers: Vec<_> = (0..registered.len()).map(alone).collect();
            for (name, lister) in registered.iter().zip(listers) {
                let failure = match lister.finish(limit).1 {
                    Ok(driver) if driver.listing.platforms > 0 => {
                        found.push(driver);
                        continue;
                    }
                    Ok(_) => {
                        "is registered but did not load, so its devices are missing".to_owned()
                    }
                    Err(WorkerError::TimedOut) => "did not list its devices in time".to_owned(),
                    Err(error) => format!("failed while listing its devices: {error}"),
                };
                let place = command.remote.iter().map(|prefix| format!(" behind `{prefix}`"));
                self.failures
                    .push(format!("the driver {name}{} {failure}", String::from_iter(place)));
            }
        }
        let mut devices: Vec<_> = found.into_iter().flat_map(|driver| self.open(driver)).collect();
        devices.sort_by(|a, b| a.info.identity().cmp(&b.info.identity()));
        devices.dedup_by(|a, b| a.info.identity() == b.info.identity());
        self.list.append(&mut devices);
        Ok(())
    }

    /// Notes a driver's failures, and gives its devices.
    fn open(&mut self, driver: Listed) -> Vec<Device> {
        let driver = Arc::new(driver);
        for failure in &driver.listing.failures {
            if !self.failures.contains(failure) {
                self.failures.push(failure.clone());
            }
        }
        driver
            .listing
            .devices
            .iter()
            .map(|info| Device::new(info.clone(), driver.clone()))
            .collect()
    }
}
