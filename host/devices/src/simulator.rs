//! Workers that run on Oclgrind, which is not registered as a driver.

use std::env::{split_paths, var_os};
use std::path::PathBuf;

use kernjob_job::Problem;
use kernjob_os::linux;

use crate::process::WorkerCommand;

/// Nothing unless `sanitize` or the `oclgrind` wrapper asks for the simulator.
pub(super) fn command(sanitize: bool) -> Option<Result<WorkerCommand, Problem>> {
    // The wrapper preloads its library, which a worker that opens the loader by name would pass by.
    let preloaded = linux::preloaded_libraries()
        .into_iter()
        .find(|library| library.ends_with(linux::OCLGRIND_LIBRARY));
    if !sanitize && preloaded.is_none() {
        return None;
    }
    let missing = || {
        Problem::new("`--sanitize` needs Oclgrind, which is not installed")
            .help(linux::INSTALL_OCLGRIND)
    };
    Some(preloaded.or_else(installed).ok_or_else(missing).map(|library| {
        let command = WorkerCommand::local().with("OPENCL_DYLIB_PATH", library);
        if !sanitize {
            return command;
        }
        // It only ever prints its findings, and they must reach the case.
        command
            .with("OCLGRIND_DATA_RACES", "1")
            .with("OCLGRIND_UNINITIALIZED", "1")
            .with("OCLGRIND_LOG", "/dev/stderr")
            .with("OCLGRIND_MAX_ERRORS", "1000")
    }))
}

/// The library that goes with the `oclgrind` on the path.
fn installed() -> Option<PathBuf> {
    let wrapper = split_paths(&var_os("PATH")?)
        .find_map(|folder| folder.join("oclgrind").canonicalize().ok())?;
    let prefix = wrapper.parent()?.parent()?;
    linux::OCLGRIND_FOLDERS
        .iter()
        .map(|folder| prefix.join(folder).join(linux::OCLGRIND_LIBRARY))
        .find(|library| library.is_file())
}
