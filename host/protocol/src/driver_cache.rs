//! The folder in which PoCL compiles. It blames the program, or hides its devices, if it cannot write there.

use std::env::var_os;
use std::io::Write;
use std::path::PathBuf;

use crate::DeviceInfo;

/// More than one build leaves there.
const PROBE_BYTES: usize = 1 << 20;

fn folder() -> PathBuf {
    let named = |name| var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    named("POCL_CACHE_DIR").unwrap_or_else(|| {
        let caches = named("XDG_CACHE_HOME").or_else(|| Some(named("HOME")?.join(".cache")));
        caches.unwrap_or_else(std::env::temp_dir).join("pocl/kcache")
    })
}

impl DeviceInfo {
    /// Why the driver cannot write to its cache on this machine, if it needs to and cannot.
    pub fn cache_fault(&self) -> Option<String> {
        let folder = self.quirks().needs_its_cache.then(folder)?;
        let probe = || {
            std::fs::create_dir_all(&folder)?;
            tempfile::tempfile_in(&folder)?.write_all(&vec![1; PROBE_BYTES])
        };
        probe().err().map(|error| {
            format!(
                "PoCL cannot write to its cache {}: {error}. Make room there, or set POCL_CACHE_DIR to another folder",
                folder.display()
            )
        })
    }
}
