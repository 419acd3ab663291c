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
}

impl Quirks {
    pub(crate) fn of(info: &DeviceInfo) -> Self {
        let usual = Self::default();
        match info.platform_name() {
            "Portable Computing Language" => Self {
                nickname: Some("PoCL"),
                name_prefixes: &["pthread-", "cpu-", "basic-"],
                preference: if info.kind() == "cpu" { -1 } else { 0 },
                compiles_at_launch: true,
                has_plain_memory: info.kind() == "cpu",
                needs_its_cache: true,
                hides_variables: true,
                keeps_variables: true,
                ..usual
            },
            "AMD Accelerated Parallel Processing" => Self { counts_constants: true, ..usual },
            name if name.starts_with("Intel(R)") => Self { counts_constants: true, ..usual },
            _ => Self {
                is_software: ["llvmpipe", "softpipe"].iter().any(|name| info.name().contains(name)),
                ..usual
            },
        }
    }
}
