//! The faulty kernels in `tests/sanitizer`, and their mended twins.

use crate::support::{Outcome, Project};

fn run(project: &Project, flags: &str) -> Outcome {
    project.shell(&format!("python3 tests/sanitizer/run.py {flags}"))
}

#[test]
fn every_fault_is_found_on_pocl() {
    // PoCL has no `half`, sub-groups or generic pointers.
    run(Project::new().copy("tests/sanitizer"), "--device pocl").exits(0).says(" 30 skipped");
}

#[test]
fn every_fault_is_found_on_intels_runtime() {
    run(Project::new().on_intel().copy("tests/sanitizer"), "").exits(0).says(" 0 skipped");
}

#[test]
fn the_script_notices_a_miss_a_wrong_class_and_a_false_alarm() {
    let project = Project::new();
    project.copy("tests/sanitizer");
    let (file, one) = ("tests/sanitizer/linked.cl", "--filter read_in_library");
    run(&project, one).exits(0).says("1 caught, 1 passed, 0 skipped, 0 wrong");
    run(&project, &format!("{one} --no-sanitize")).exits(1).says("missed bounds at library.cl:2");
    project.edit("tests/sanitizer/library.cl", "// bounds", "// unset");
    run(&project, one).exits(1).says("missed unset at library.cl:2");
    project.edit(file, "GID + FAULT", "GID + 1");
    run(&project, one).exits(1).says("a right kernel failed");
}
