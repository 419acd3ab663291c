//! A verdict depends neither on the order of work-items nor on the caches.

use crate::support::Project;

const RUNS: usize = 100;
const COLD_RUNS: usize = 3;

const JOB: &str = r#"
matrix.name = ["racy", "unset", "right"]
programs.main.source = "k.cl"
buffers.x = { type = "int", shape = 512, init = "[i] => i + 1" }
buffers.z = { type = "int", shape = 512 }
buffers.flag = { type = "int", shape = 1, init = 0 }
steps = [{ kernel = "{name}", global = 512, local = 64 }]
checks = [{ buffer = "z", verify = "within(INT_MIN, INT_MAX)" }]
"#;

/// The race is between two work-items in different groups, which really run at the same time.
const KERNELS: &str = "
kernel void racy(global const int *x, global int *z, global int *flag) {
    int i = get_global_id(0);
    if (i % 256 == 0) *flag = x[i];
    z[i] = x[i];
}
kernel void unset(global const int *x, global int *z) {
    local float most[64];
    int i = get_global_id(0);
    if (i != 300) most[i % 64] = 0;
    z[i] = fmax(most[i % 64], x[i]);
}
kernel void right(global const int *x, global int *z, global int *flag) {
    local int tile[64];
    int i = get_global_id(0);
    tile[i % 64] = x[i];
    *flag = 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    z[i] = tile[63 - i % 64];
}";

/// Each case's name, status and classes of finding.
fn findings(project: &Project) -> Vec<String> {
    let cases = project.write("k.cl", KERNELS).report("test --sanitize").exits(1).cases();
    let describe = |case: &serde_json::Value| {
        let classes = case["failures"].as_array().unwrap().iter().map(|it| &it["finding"]);
        let words = [&case["name"], &case["status"]].into_iter().chain(classes);
        words.filter_map(|word| word.as_str()).collect::<Vec<_>>().join(" ")
    };
    let mut findings: Vec<_> = cases.iter().map(describe).collect();
    findings.sort();
    findings
}

#[test]
fn a_racy_an_unset_and_a_right_kernel_keep_their_verdicts() {
    let expected = ["name=racy failed race", "name=right passed", "name=unset failed unset"];
    let project = Project::with_job(JOB).with_own_cache();
    let drivers_cache = project.path(".cache/pocl");
    let project = project.env("POCL_CACHE_DIR", drivers_cache.display());
    for run in 0..RUNS {
        assert_eq!(findings(&project), expected, "in run {run}");
        if run + 1 < COLD_RUNS {
            std::fs::remove_dir_all(project.path(".cache")).unwrap();
        }
    }
}
