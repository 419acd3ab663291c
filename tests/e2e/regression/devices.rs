//! One case on several devices, and `--compare`.

use super::COUNT;
use crate::support::{Outcome, Project};

fn platforms(outcome: &Outcome) -> Vec<&'static str> {
    let is_rusticl = |case: &serde_json::Value| case["device"].to_string().contains("llvmpipe");
    let name = |case| if is_rusticl(case) { "rusticl" } else { "pocl" };
    outcome.cases().iter().map(name).collect()
}

#[test]
fn each_case_runs_once_on_each_device() {
    let project = Project::with_job(&format!("{COUNT}matrix.unused = [1, 2]")).with_rusticl();
    let mut all = platforms(project.report("test --device all").passes());
    all.sort_unstable();
    assert_eq!(all, ["pocl", "pocl", "rusticl", "rusticl"]);
    let named = project.report("test -d rusticl -d pocl -d portable");
    assert_eq!(platforms(named.passes()), ["rusticl", "pocl", "rusticl", "pocl"]);
    project.kernjob("test -d pocl -d nothing").exits(3).never_says("PASS");
}

#[test]
fn a_failure_on_one_device_is_remembered_though_another_passes() {
    let off = r#"let.off = "matches(platform.name, 'rusticl')""#;
    let project = Project::with_job(&COUNT.replace("params.off = 0", off)).with_rusticl();
    for flags in ["", "--failed", "--failed"] {
        let outcome = project.report(&format!("test -d rusticl -d pocl {flags}"));
        assert_eq!(outcome.exits(1).verdicts(), ["default: mismatch", "default: passed"]);
    }
}

/// Rusticl's CPU device leaves a loop after 65,535 rounds. Either result is a valid `uint`.
const LOOPS: &str = r#"
params.long_at = 2
buffers.z = { type = "uint", shape = 4, init = 1 }
programs.main.code = """
kernel void churn(uint rounds, global uint *z) {
    uint value = z[get_global_id(0)];
    for (uint round = 0; round < rounds; round++) value = (value ^ value >> 7) * 1664525u + round;
    z[get_global_id(0)] = value;
}"""
checks = [{ buffer = "z", verify = "within(0, UINT_MAX)" }]
[[steps]]
for = { t = "range(40)" }
steps = [{ kernel = "churn", global = 4, args.rounds = "t == long_at ? 100_000 : 10" }]
"#;

#[test]
fn compare_finds_a_wrong_long_loop_and_the_step_that_has_it() {
    let project = Project::with_job(LOOPS).with_rusticl();
    project.report("test --device all").passes();
    project.report("test --compare --set long_at=40").passes();
    // Early steps are tried one by one, and later ones by bisection.
    for round in [2, 26] {
        let outcome = project.report(&format!("test --compare --set long_at={round}"));
        outcome.fails("mismatch").says("`z` differs between").says("--compare");
        outcome.says(&format!("first differ after step {} of the run", round + 1));
        outcome.says(&format!("t = {round}"));
    }
}

/// Each device passes the check, from either side of the reference.
const APART: &str = r#"
params.gap = 0.25
let.value = "matches(platform.name, 'rusticl') ? -gap : gap"
programs.main.code = "kernel void put(float value, global float *z) { z[0] = value; }"
buffers.z = { type = "float", shape = 1 }
steps = [{ kernel = "put", global = 1 }]
checks = [{ buffer = "z", expect = 0, tolerance = { abs = 1 } }]
"#;

#[test]
fn compare_allows_the_checks_tolerance_and_no_more() {
    let project = Project::with_job(APART).with_rusticl();
    project.report("test --compare").passes();
    project.report("test --compare --set gap=0.75").fails("mismatch").says("differs between");
}

#[test]
fn compare_needs_two_devices() {
    Project::with_job(APART).kernjob("test --compare").exits(3).says("needs two devices");
}
