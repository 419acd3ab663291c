//! A broken driver is reported and leaves the others usable. No real one breaks on demand.

use std::fs;
use std::process::Command;

use super::checked;
use crate::support::Project;

fn survives(fault: &str) {
    let project = checked("");
    project.write("broken.c", include_str!("broken_driver.c"));
    let flags = ["-shared", "-fPIC", "-Wl,-Bsymbolic", "-o", "broken.so", "broken.c"];
    project.tool(Command::new("gcc").args(flags).arg(format!("-DFAULT={fault}")));
    project.write("vendors/Broken.icd", project.path("broken.so").display().to_string());
    project.write("vendors/pocl.icd", fs::read("/etc/OpenCL/vendors/pocl.icd").unwrap());
    let vendors = project.path("vendors");
    let project = project.env("OCL_ICD_VENDORS", vendors.display());

    project.kernjob("devices").says("Broken").says("Portable Computing Language");
    project.report("test --device cpu").passes().says("Broken");
    // It may have been the driver of a GPU.
    project.kernjob("test").exits(3).says("Broken").says("--device");
}

#[test]
fn a_driver_that_crashes_while_listing() {
    survives("abort()");
}

#[test]
fn a_driver_that_fails_while_listing() {
    survives("return -6");
}

/// PoCL behind a layer that changes one answer, as drivers that are not at hand give it.
fn altered(answer: &str) -> Project {
    let project = checked("");
    project.write("altered.c", include_str!("altered_driver.c"));
    let flags =
        ["-shared", "-fPIC", "-o", "altered.so", "altered.c", "-Wl,--no-as-needed", "-lOpenCL"];
    project.tool(Command::new("gcc").args(flags).arg(format!("-DANSWER={answer}")));
    let library = project.path("altered.so");
    project.env("OPENCL_DYLIB_PATH", library.display())
}

#[test]
fn a_device_that_cannot_run_jobs_is_skipped_with_the_reason() {
    for (answer, reason) in [
        ("CL_DEVICE_ENDIAN_LITTLE, (cl_bool[]){0}", "big-endian"),
        ("CL_DEVICE_COMPILER_AVAILABLE, (cl_bool[]){0}", "no compiler"),
        ("CL_DEVICE_VERSION, \"OpenCL 1.1\"", "less than OpenCL 1.2"),
    ] {
        altered(answer).test().exits(4).case_says("default", &["skipped", reason]);
    }
}

#[test]
fn a_kernel_that_dies_without_a_word_fails() {
    altered("CL_EVENT_COMMAND_EXECUTION_STATUS, (cl_int[]){CL_COMPLETE}").test().passes();
    altered("CL_EVENT_COMMAND_EXECUTION_STATUS, (cl_int[]){-1}").test().fails("launch");
}

#[test]
fn a_driver_that_does_not_load_never_moves_the_run_to_the_cpu() {
    let project = checked("");
    project.write("vendors/gone.icd", "libgone-opencl.so");
    project.write("vendors/pocl.icd", fs::read("/etc/OpenCL/vendors/pocl.icd").unwrap());
    let vendors = project.path("vendors");
    let project = project.env("OCL_ICD_VENDORS", vendors.display());
    project.kernjob("test").exits(3).says("gone.icd is registered but did not load");
    let far = format!("--remote 'env OCL_ICD_VENDORS={}'", vendors.display());
    project.shell(&format!("OCL_ICD_VENDORS= kernjob test {far}")).exits(3).says("behind `env");
    project.report("test --device pocl").passes();
    project.edit("a.job.toml", "checks", "devices.main.type = 'cpu'\nchecks").test().passes();
}

#[test]
fn a_drivers_cache_that_is_unusable_or_full_is_named() {
    let project = checked("").with_own_cache();
    let outcome = project.shell("POCL_CACHE_DIR=$PWD/twice.cl/cache kernjob test");
    outcome.exits(3).says("cannot write to its cache").says("POCL_CACHE_DIR");
    // One size is too small for the build, and the other for the compiling at the first launch.
    for size in ["4k", "24k"] {
        let inner = format!(
            "mount -t tmpfs -o size={size} none full && POCL_CACHE_DIR=$PWD/full kernjob test"
        );
        let outcome = project.shell(&format!("mkdir -p full && unshare -rm sh -c '{inner}'"));
        outcome.exits(3).says("No space left").never_says("FAIL");
    }
}
