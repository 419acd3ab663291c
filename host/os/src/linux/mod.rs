//! Everything that is particular to Linux. A port to another Unix replaces this module.

#[cfg(not(target_os = "linux"))]
compile_error!("kernjob runs on Linux only; `host/os/src/linux` is what a port has to replace");

mod descriptors;
mod locks;
mod memory;
mod process;

pub use descriptors::{descriptor_path, path_for_others, shared_memory};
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

/// How to get Clang, which the sanitizer needs.
pub const INSTALL_CLANG: &str = "  \
    Debian, Ubuntu  sudo apt-get install clang\n  \
    Fedora          sudo dnf install clang\n  \
    Arch            sudo pacman -S clang";
