//! Everything that is particular to Linux. A port to another Unix replaces this module.

#[cfg(not(target_os = "linux"))]
compile_error!("kernjob runs on Linux only; `host/os/src/linux` is what a port has to replace");

mod descriptors;
mod locks;
mod memory;
mod process;

pub use descriptors::{descriptor_path, path_for_others, shared_memory, without_descriptor};
pub(crate) use descriptors::{link, unnamed_file};
pub use locks::{Holder, lock_holders};
pub use memory::{advise_huge_pages, is_address_space_limited, resident_memory, usable_memory};
pub use process::{OWN_EXECUTABLE, await_hang_up, processor_time, set_process_name};

/// The names of standard output and standard error, beyond those in `/dev`.
pub const OUTPUT_PATHS: [&str; 2] = ["/proc/self/fd/1", "/proc/self/fd/2"];

/// Where OpenCL's loader looks for drivers.
pub const OPENCL_VENDORS: &str = "/etc/OpenCL/vendors";

/// How to get a driver.
pub const INSTALL_POCL: &str = "  \
    Debian, Ubuntu  sudo apt-get install pocl-opencl-icd ocl-icd-libopencl1\n  \
    Fedora          sudo dnf install pocl ocl-icd\n  \
    Arch            sudo pacman -S pocl ocl-icd";

/// How to get Oclgrind.
pub const INSTALL_OCLGRIND: &str = "on Debian and Ubuntu: sudo apt-get install oclgrind";

/// Oclgrind's library.
pub const OCLGRIND_LIBRARY: &str = "liboclgrind-rt.so";

/// Where that may lie, below the prefix that Oclgrind is installed in.
pub const OCLGRIND_FOLDERS: [&str; 4] = ["lib/oclgrind", "lib64/oclgrind", "lib", "lib64"];

/// The libraries that the dynamic linker loads into every process.
pub fn preloaded_libraries() -> Vec<std::path::PathBuf> {
    std::env::split_paths(&std::env::var_os("LD_PRELOAD").unwrap_or_default()).collect()
}
