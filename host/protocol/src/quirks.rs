//! What sets one driver apart from the others. docs/architecture.md has the reasons.

use crate::DeviceInfo;

/// How a driver departs from what OpenCL promises or most drivers do.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Quirks {
    /// What people call it, where the device's name does not tell the driver.
    pub nickname: Option<&'static str>,
    /// What the device's name starts with, depending on the driver's version.
    pub name_prefixes: &'static [&'static str],
    /// Among devices of one kind, the lowest is the default.
    pub preference: i8,
    /// It imitates a GPU on the CPU, and is the last choice whatever kind it claims to be.
    pub is_software: bool,
    /// It compiles a kernel again at the first launch with each work-group size.
    pub compiles_at_launch: bool,
    /// On a CPU its buffers are plain memory, which is slow to first touch.
    pub has_plain_memory: bool,
    /// It cannot work without writing to its cache folder.
    pub needs_its_cache: bool,
    /// Under OpenCL C 2.0 it may report no program-scope variables when there are some.
    pub hides_variables: bool,
    /// Program-scope variables keep their values for as long as the process lives.
    pub keeps_variables: bool,
    /// It counts constants and `printf` formats among the program-scope variables.
    pub counts_constants: bool,
    /// The option that leaves a kernel few enough registers for the largest work-group.
    pub fitting_option: &'static str,
}

impl DeviceInfo {
    /// Its name without what changes from one version of a driver to the next.
    pub fn model(&self) -> String {
        // AMD names a device after its instruction set, which many cards share.
        let board = Some(self.device.text("board_name_amd")).filter(|board| !board.is_empty());
        let (name, quirks) = (board.unwrap_or(self.name()), self.quirks());
        if let Some(driver) = quirks.nickname {
            let bare = quirks.name_prefixes.iter().find_map(|prefix| name.strip_prefix(prefix));
            return format!("{driver} {}", bare.unwrap_or(name));
        }
        // Mesa appends its LLVM and kernel versions.
        name.rsplit_once(" (")
            .filter(|(_, rest)| rest.contains("LLVM") || rest.contains("DRM"))
            .map_or(name, |(model, _)| model)
            .to_owned()
    }

    /// What sets its driver apart.
    pub fn quirks(&self) -> Quirks {
        let usual = Quirks::default();
        match self.platform_name() {
            "Portable Computing Language" => Quirks {
                nickname: Some("PoCL"),
                name_prefixes: &["pthread-", "cpu-", "basic-"],
                preference: if self.kind() == "cpu" { -1 } else { 0 },
                compiles_at_launch: true,
                has_plain_memory: self.kind() == "cpu",
                needs_its_cache: true,
                hides_variables: true,
                keeps_variables: true,
                ..usual
            },
            "NVIDIA CUDA" => Quirks { fitting_option: "-cl-nv-maxrregcount=64", ..usual },
            "AMD Accelerated Parallel Processing" => Quirks { counts_constants: true, ..usual },
            name if name.starts_with("Intel(R)") => Quirks { counts_constants: true, ..usual },
            _ => Quirks {
                is_software: ["llvmpipe", "softpipe"].iter().any(|name| self.name().contains(name)),
                ..usual
            },
        }
    }
}
