//! The choice among devices.

use std::cmp::Reverse;

use kernjob_job::Problem;

use crate::Device;

impl Device {
    /// GPU before CPU, then free before in use, then more compute units.
    fn rank(&self) -> impl Ord {
        let info = &self.info;
        let kind = ["gpu", "accelerator", "cpu"].iter().position(|kind| *kind == info.kind());
        (
            info.defect().is_some(),
            info.quirks().is_software,
            kind.unwrap_or(usize::MAX),
            info.quirks().preference,
            !info.holders.is_empty(),
            Reverse(info.device.number("max_compute_units")),
            self.id,
        )
    }

    fn is_selected_by(&self, selector: &str) -> bool {
        let (info, selector) = (&self.info, selector.to_lowercase());
        match selector.as_str() {
            "default" | "all" => true,
            "gpu" | "cpu" | "accelerator" => info.kind() == selector,
            "local" | "remote" => self.remote().is_some() == (selector == "remote"),
            _ => [&self.name(), info.platform_name(), &info.model()]
                .iter()
                .any(|name| name.to_lowercase().contains(&selector)),
        }
    }
}

/// Every device, in a stable order.
pub struct Devices {
    pub(crate) list: Vec<Device>,
    pub(crate) failures: Vec<String>,
    /// Why no device may be used: something that was asked for by name is missing.
    pub(crate) obstacle: Option<Problem>,
}

impl Devices {
    /// All of them.
    pub fn all(&self) -> &[Device] {
        &self.list
    }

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
                .filter(|device| !selector.is_empty() && device.is_selected_by(selector))
                .collect(),
        };
        candidates.sort_by_key(|device| device.rank());
        if candidates.is_empty() {
            let line = |device: &Device| {
                format!(
                    "\n  {}  {}  {} ({})",
                    device.id,
                    device.info.kind(),
                    device.name(),
                    device.info.platform_name(),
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
            device.dismiss();
        }
    }
}
