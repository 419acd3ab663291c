//! The drivers that are registered with OpenCL's loader.

use std::env::{split_paths, var_os};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

pub(crate) struct Registered {
    pub name: String,
    /// Its `.icd` file, or its library.
    file: PathBuf,
    library: OsString,
}

impl Registered {
    /// Hides the other drivers. ocl-icd reads the first variable and Khronos's loader the second.
    ///
    /// # Safety
    ///
    /// The process must have only one thread.
    pub(crate) unsafe fn hide_others(&self) {
        // SAFETY: no other thread can read the variables meanwhile.
        unsafe {
            std::env::set_var("OCL_ICD_VENDORS", &self.file);
            std::env::set_var("OCL_ICD_FILENAMES", &self.library);
        }
    }
}

pub(crate) fn drivers() -> Vec<Registered> {
    let named = |variable| var_os(variable).filter(|value| !value.is_empty());
    let vendors = PathBuf::from(
        named("OCL_ICD_VENDORS")
            .or_else(|| named("OPENCL_VENDOR_PATH"))
            .unwrap_or(kernjob_os::linux::OPENCL_VENDORS.into()),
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
