//! The devices of this machine, and the choice among them.

mod discovery;
mod lock;
mod pool;
mod shelf;
mod simulator;

use std::cmp::Reverse;
use std::sync::Arc;

use kernjob_job::{DeviceValues, Problem};
use kernjob_opencl::DeviceInfo;

pub use discovery::Discovery;
pub(crate) use pool::{BUILD_LIMIT, Lease, Seat};
use pool::{Driver, Pool};
pub(crate) use shelf::Loaded;

/// A device, with the workers that have it open.
pub struct Device {
    /// The number that `--device` takes.
    pub id: usize,
    /// Its properties.
    pub info: DeviceInfo,
    /// Whether it could be the best only because a driver has failed.
    pub may_replace_a_gpu: bool,
    pub(crate) values: DeviceValues,
    driver: Arc<Driver>,
    pool: Pool,
}

impl Device {
    /// Its name, with its machine's if that is another.
    pub fn name(&self) -> String {
        self.remote().map_or(self.info.name().to_owned(), |_| {
            format!("{} at {}", self.info.name(), self.info.machine)
        })
    }

    /// The `--remote` command that it is behind.
    pub fn remote(&self) -> Option<&str> {
        self.driver.command.remote.as_deref()
    }

    pub(crate) fn model_of(devices: &[&Self]) -> String {
        devices.iter().map(|device| device.info.model()).collect::<Vec<_>>().join(" + ")
    }

    pub(crate) fn shares_host_memory(&self) -> bool {
        self.remote().is_none() && (self.info.kind() == "cpu" || self.info.is_simulator())
    }

    /// Whether a case would fare the same on `other`.
    pub(crate) fn is_twin_of(&self, other: &Self) -> bool {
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

    pub(crate) fn shares_lock_with(&self, other: &Self) -> bool {
        (&self.info.machine, &self.info.lock_key) == (&other.info.machine, &other.info.lock_key)
    }

    fn is_real_gpu(&self) -> bool {
        self.info.kind() == "gpu" && !self.info.quirks().is_software
    }

    /// Why its driver cannot work on this machine, where a failure could be blamed on a kernel.
    pub(crate) fn cache_fault(&self) -> Option<Problem> {
        self.remote().is_none().then(|| self.info.cache_fault())?.map(Problem::new)
    }

    /// GPU before CPU, then free before in use, then more compute units.
    fn rank(&self) -> impl Ord {
        let info = &self.info;
        let kind = ["gpu", "accelerator", "cpu"].iter().position(|kind| *kind == info.kind());
        (
            info.defect().is_some(),
            info.is_simulator(),
            info.quirks().is_software,
            kind.unwrap_or(usize::MAX),
            info.quirks().preference,
            !info.holders.is_empty(),
            Reverse(info.device.number("max_compute_units")),
            self.id,
        )
    }

    /// A simulator is selected only by name, unless `--sanitize` wants it.
    fn is_selected_by(&self, selector: &str, simulator_is_wanted: bool) -> bool {
        let (info, selector) = (&self.info, selector.to_lowercase());
        let is_ordinary = info.is_simulator() == simulator_is_wanted;
        match selector.as_str() {
            "default" | "all" => is_ordinary,
            "gpu" | "cpu" | "accelerator" => {
                is_ordinary && (info.kind() == selector || info.is_simulator())
            }
            "local" | "remote" => is_ordinary && self.remote().is_some() == (selector == "remote"),
            _ => [&self.name(), info.platform_name(), &info.model()]
                .iter()
                .any(|name| name.to_lowercase().contains(&selector)),
        }
    }
}

/// Every device, in a stable order.
pub struct Devices {
    list: Vec<Device>,
    failures: Vec<String>,
    /// Why no device may be used: something that was asked for by name is missing.
    obstacle: Option<Problem>,
    /// Whether the simulator was asked for.
    is_simulated: bool,
}

impl Devices {
    /// The devices that any of `selectors` matches, by id; all of them if there is no selector.
    pub fn matching_any(&self, selectors: &[String]) -> Result<Vec<&Device>, Problem> {
        self.require_any()?;
        let matched = selectors
            .iter()
            .map(|selector| self.matching(selector))
            .collect::<Result<Vec<_>, _>>()?
            .concat();
        Ok(self
            .list
            .iter()
            .filter(|device| {
                selectors.is_empty() || matched.iter().any(|matched| matched.id == device.id)
            })
            .collect())
    }

    fn require_any(&self) -> Result<(), Problem> {
        if let Some(obstacle) = &self.obstacle {
            return Err(obstacle.clone());
        }
        if !self.list.is_empty() {
            return Ok(());
        }
        let remedy = if self.failures.is_empty() { "" } else { "repair the one that failed, or " };
        Err(Problem::new("no OpenCL driver offers a device").help(format!(
            "{remedy}install one. PoCL runs kernels on the CPU:\n{}",
            kernjob_os::linux::INSTALL_POCL
        )))
    }

    /// The drivers that failed.
    pub fn warnings(&self) -> Vec<Problem> {
        self.failures.iter().map(Problem::new).collect()
    }

    /// For each run of a case that `selectors` ask for, the devices that may take it, best first.
    pub fn select(&self, selectors: &[String]) -> Result<Vec<Vec<&Device>>, Problem> {
        self.require_any()?;
        if selectors.is_empty() {
            return self.matching("default").map(|candidates| vec![candidates]);
        }
        let mut targets: Vec<Vec<&Device>> = Vec::new();
        for selector in selectors {
            let candidates = self.matching(selector)?;
            let size = if selector.eq_ignore_ascii_case("all") { 1 } else { candidates.len() };
            for target in candidates.chunks(size) {
                if targets.iter().all(|known| known[0].id != target[0].id) {
                    targets.push(target.to_vec());
                }
            }
        }
        Ok(targets)
    }

    fn matching(&self, selector: &str) -> Result<Vec<&Device>, Problem> {
        // A short number is an id even where none has it, or `--device 1` would pick an "H100".
        let mut candidates: Vec<_> = match selector.parse::<usize>() {
            Ok(id) if selector.len() <= 2 => self.list.get(id).into_iter().collect(),
            _ => self
                .list
                .iter()
                .filter(|device| {
                    !selector.is_empty() && device.is_selected_by(selector, self.is_simulated)
                })
                .collect(),
        };
        candidates.sort_by_key(|device| device.rank());
        if candidates.is_empty() {
            let line = |device: &Device| {
                format!(
                    "\n  {}  {}  {} ({}){}",
                    device.id,
                    device.info.kind(),
                    device.name(),
                    device.info.platform_name(),
                    if device.info.is_simulator() {
                        ", a simulator, which runs only when it is named"
                    } else {
                        ""
                    }
                )
            };
            let known: String = self.list.iter().map(line).collect();
            return Err(Problem::new(format!("`--device {selector}` matches no device"))
                .help(format!("this machine has{known}")));
        }
        Ok(candidates)
    }

    /// Ends every worker without waiting for it.
    pub fn dismiss(self) {
        for device in self.list {
            device.pool.dismiss();
            device.driver.dismiss();
        }
    }
}
