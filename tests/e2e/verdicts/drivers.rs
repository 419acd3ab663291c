//! A broken driver is reported and leaves the others usable. No real one breaks on demand.

use std::fs;
use std::process::Command;

use super::checked;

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
