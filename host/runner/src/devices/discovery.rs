//! Lists the devices from a worker, so that a driver that crashes or hangs takes nothing with it.

use std::env::{split_paths, var_os};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use kernjob_opencl::protocol::Listing;
use kernjob_opencl::{DeviceInfo, Worker, WorkerError};

use super::{Device, Devices, Driver, Pool};

pub(super) const LISTING_LIMIT: Duration = Duration::from_secs(60);

pub(super) struct DriverFailure {
    pub message: String,
    /// False for a mere leftover: a registration whose library or hardware is not there.
    pub is_installed: bool,
}

/// A listing that is under way.
pub struct Discovery {
    program: PathBuf,
    worker: Result<Worker, WorkerError>,
}

impl Discovery {
    /// Starts loading the drivers in `program worker`.
    pub fn start(program: &Path) -> Self {
        Self { program: program.to_owned(), worker: Worker::spawn(program, &[]) }
    }

    /// Waits for the listing. If any driver is amiss, each is asked alone to find out which.
    pub fn finish(self) -> Devices {
        let mut devices = Devices { list: Vec::new(), failures: Vec::new() };
        let registered = registered_drivers();
        let together = listed(self.worker);
        let is_usable = together.is_ok();
        let is_complete =
            together.as_ref().is_ok_and(|(_, listing)| listing.platforms >= registered.len());
        if is_usable || registered.len() < 2 {
            devices.add(
                &self.program,
                Vec::new(),
                registered.first().map_or("in use", |driver| &driver.name),
                together,
            );
        }
        if !is_complete && (is_usable || registered.len() >= 2) {
            let alone: Vec<_> = registered
                .iter()
                .map(|driver| Worker::spawn(&self.program, &driver.environment()))
                .collect();
            for (driver, worker) in registered.iter().zip(alone) {
                match listed(worker) {
                    Ok((_, Listing { platforms: 0, .. })) => devices.failures.push(DriverFailure {
                        message: format!("the driver {} is registered but did not load, so its devices are missing", driver.name),
                        is_installed: false,
                    }),
                    Ok((worker, _)) if is_usable => worker.dismiss(),
                    outcome => devices.add(&self.program, driver.environment(), &driver.name, outcome),
                }
            }
        }
        devices.list.sort_by(|a, b| a.info.identity().cmp(&b.info.identity()));
        devices.list.dedup_by(|a, b| a.info.identity() == b.info.identity());
        devices.list.iter_mut().enumerate().for_each(|(id, device)| device.id = id);
        devices
    }
}

fn listed(worker: Result<Worker, WorkerError>) -> Result<(Worker, Listing), WorkerError> {
    let mut worker = worker?;
    let listing = worker.listing(LISTING_LIMIT)?;
    Ok((worker, listing))
}

impl Devices {
    fn add(
        &mut self,
        program: &Path,
        environment: Vec<(OsString, OsString)>,
        name: &str,
        outcome: Result<(Worker, Listing), WorkerError>,
    ) {
        let failure = |message| DriverFailure { message, is_installed: true };
        match outcome {
            Err(error) => self.failures.push(failure(format!(
                "the driver {name} failed while listing its devices: {error}"
            ))),
            Ok((worker, listing)) => {
                self.failures.extend(listing.failures.iter().cloned().map(failure));
                let infos = listing.devices.clone();
                let driver = Arc::new(Driver::new(program, environment, worker, listing));
                let device = |info: DeviceInfo| Device {
                    id: 0,
                    values: (&info).into(),
                    info,
                    driver: driver.clone(),
                    pool: Pool::default(),
                };
                self.list.extend(infos.into_iter().map(device));
            }
        }
    }
}

/// A driver as OpenCL's loaders find it.
struct Registered {
    name: String,
    /// Its `.icd` file, or its library.
    file: PathBuf,
    library: OsString,
}

impl Registered {
    /// Hides the other drivers. ocl-icd reads the first variable and Khronos's loader the second.
    fn environment(&self) -> Vec<(OsString, OsString)> {
        vec![
            ("OCL_ICD_VENDORS".into(), self.file.clone().into()),
            ("OCL_ICD_FILENAMES".into(), self.library.clone()),
        ]
    }
}

fn registered_drivers() -> Vec<Registered> {
    let named = |variable| var_os(variable).filter(|value| !value.is_empty());
    let vendors = PathBuf::from(
        named("OCL_ICD_VENDORS")
            .or_else(|| named("OPENCL_VENDOR_PATH"))
            .unwrap_or("/etc/OpenCL/vendors".into()),
    );
    let files = vendors.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    let from_files = files
        .filter(|file| file.extension().is_some_and(|extension| extension == "icd"))
        .filter_map(|file| {
            Some(Registered {
                name: file.display().to_string(),
                library: std::fs::read_to_string(&file).ok()?.trim().into(),
                file,
            })
        });
    let libraries = named("OCL_ICD_FILENAMES")
        .map(|list| split_paths(&list).collect::<Vec<_>>())
        .unwrap_or_default();
    let from_variable = libraries.into_iter().map(|file| Registered {
        name: file.display().to_string(),
        library: file.clone().into(),
        file,
    });
    let mut drivers: Vec<_> = from_files.chain(from_variable).collect();
    let library_name =
        |driver: &Registered| Path::new(&driver.library).file_name().map(OsString::from);
    drivers.sort_by_key(library_name);
    drivers.dedup_by_key(|driver| library_name(driver));
    drivers
}
