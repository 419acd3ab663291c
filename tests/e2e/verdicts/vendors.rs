//! Intel's CPU runtime, rusticl, and AMD's driver as far as a shim can stand for it.

use std::fs;
use std::process::Command;

use super::{checked, unchecked};
use crate::support::{Outcome, Project, intel_vendors};

/// Twelve cases, each of which needs `count` to start at 5.
fn counting(declaration: &str, options: &str, next: &str) -> Project {
    let job = format!(
        r#"matrix.n = "range(12)"
programs.main.options = "{options}"
programs.main.code = "{declaration} kernel void k(global int *z, int n) {{ *z = n + {next}; }}"
buffers.z = {{ type = "int", shape = 1 }}
steps = [{{ kernel = "k", global = 1 }}]
checks = [{{ buffer = "z", expect = "n + 5" }}]"#
    );
    Project::with_job(&job).with_own_cache().env("KERNJOB_LOG", "debug")
}

fn workers(outcome: &Outcome) -> usize {
    outcome.stderr.matches("started a worker").count()
}

fn has_cached(project: &Project) -> bool {
    project.shell("find .cache -type f -size +1 | grep -q .").code == Some(0)
}

#[test]
fn constants_and_variables_on_intel_need_no_new_worker() {
    for project in [
        counting("constant int count[] = {5, 5};", "", "count[n % 2]"),
        counting("global int count = 5;", "-cl-std=CL3.0", "count++"),
    ] {
        let project = project.on_intel();
        assert_eq!(workers(project.report("test -j 1 --repeat 2").passes()), 1);
        assert!(has_cached(&project));
        project.test().passes();
    }
}

#[test]
fn a_program_with_variables_is_cached_on_pocl_too() {
    let project = counting("global int count = 5;", "-cl-std=CL2.0", "count++");
    project.report("test --filter n=1").passes();
    assert!(has_cached(&project));
    project.report("test --filter n=1").passes();
}

#[test]
fn intel_beside_pocl_is_found_and_pocl_stays_the_default() {
    let project = checked("");
    project.write("vendors/pocl.icd", fs::read("/etc/OpenCL/vendors/pocl.icd").unwrap());
    project
        .write("vendors/intel.icd", fs::read(intel_vendors().join("intel-ocl-cpu.icd")).unwrap());
    let vendors = project.path("vendors");
    let project = project.env("OCL_ICD_VENDORS", vendors.display());
    assert_eq!(project.report("test --compare").passes().never_says("warning:").cases().len(), 2);
    project.test().passes().case_says("default", &["pthread"]);
    let remote = project.shell("kernjob test --remote env --device intel --device remote --json -");
    remote.passes();
    project.shell("kernjob devices --remote env --device remote").says("Intel(R) OpenCL");
}

#[test]
fn intel_builds_a_program_without_kernels_and_names_a_missing_function() {
    let project = Project::with_job("programs.main.source = 'k.cl'").on_intel();
    project.write("k.cl", "int twice(int x) { return 2 * x; }").test().passes();
    let kernels = (0..60).map(|n| format!("kernel void k{n}(global int *z) {{ *z = {n}; }}\n"));
    let missing = "int absent(void); kernel void last(global int *z) { *z = absent(); }";
    project.write("k.cl", kernels.collect::<String>() + missing);
    project.test().fails("build").says("absent").never_says("remark:");
}

#[test]
fn llvmpipe_is_the_last_choice() {
    checked("").with_rusticl().test().passes().never_says("llvmpipe");
}

#[test]
fn writes_that_wait_behind_a_flush_on_rusticl_keep_their_data() {
    let project = Project::with_job(
        r#"matrix.n = "range(1, 25)"
devices = { first.platform = "rusticl", second.platform = "portable" }
programs.main.code = "kernel void add(global int *z, int n) { z[get_global_id(0)] += n; }"
buffers.z = { type = "int", shape = 32, init = "[i] => i" }
steps = [{ for = { t = "range(3)" }, steps = [
  { kernel = "add", device = "second", global = 32 },
  { kernel = "add", device = "first", global = 32 },
] }]
checks = [{ buffer = "z", expect = "z + 6 * n" }]"#,
    );
    project.with_rusticl().test().passes();
}

fn on_amd(project: Project) -> Project {
    project.write("amd.c", include_str!("amd_driver.c"));
    let flags = ["-shared", "-fPIC", "-o", "amd.so", "amd.c", "-Wl,--no-as-needed", "-lOpenCL"];
    project.tool(Command::new("gcc").args(flags));
    let (library, locks) = (project.path("amd.so"), project.path("locks"));
    let project = project.env("OCL_ICD_VENDORS", "/etc/OpenCL/vendors/pocl.icd");
    project.env("OPENCL_DYLIB_PATH", library.display()).env("KERNJOB_LOCK_DIR", locks.display())
}

#[test]
fn amd_runs_the_work_groups_that_a_kernel_allows() {
    let job = "matrix.group = [1024, 2048]\nsteps = [{ kernel = 'twice', global = 2048, local = 'group' }]";
    let verdicts = on_amd(checked(job)).test().verdicts();
    assert!(verdicts.contains(&"group=1024: passed".to_owned()), "{verdicts:?}");
    assert!(verdicts.contains(&"group=2048: skipped".to_owned()), "{verdicts:?}");
}

#[test]
fn amd_is_known_by_its_board_and_its_address() {
    let project = on_amd(unchecked("checks = [{ buffer = 'z', snapshot = 'per-device' }]"));
    project.report("test --device radeon").fails("snapshot");
    project.shell("find snapshots").says("7900");
    assert!(project.path("locks/pci-000000002f0000000300000001000000.0.lock").exists());
}

#[test]
fn amd_keeps_its_worker_and_its_cache() {
    let project = on_amd(counting("", "", "5"));
    assert_eq!(workers(project.report("test -j 1").passes()), 1);
    assert!(has_cached(&project));
}

#[test]
fn a_link_errors_log_is_kept_whatever_its_code() {
    let job = "programs.lib.code = 'int one() { return 1; }'\nprograms.main.link = 'lib'";
    let outcome = on_amd(checked(job)).test();
    // Once for each unit, and once for the link.
    assert_eq!(outcome.fails("build").stdout.matches("the linker's own words").count(), 3);
}
