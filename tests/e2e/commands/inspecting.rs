//! `check`, `explain`, the JSON report and what kernels print.

use serde_json::json;

use super::{project, without_driver};

#[test]
fn check_validates_jobs_and_plugin_calls_with_no_driver() {
    let project = without_driver();
    project.edit("a.job.toml", "local = 4", "local = 'device.max_compute_units'");
    project.kernjob("check").exits(0);
    project.edit("a.job.toml", "[i] => i", "normal(0, spread = 1)");
    project.kernjob("check").exits(2).says("spread");
}

#[test]
fn explain_shows_sizes_and_bindings_and_runs_nothing() {
    let outcome = project().kernjob("explain a.job.toml --set a=7");
    outcome.exits(0).never_says("size 8");
    let words = outcome.stdout.split_whitespace().collect::<Vec<_>>().join(" ");
    for text in ["n=8", "float[16]", "global [16]", "local [4]", "*z = buffer z", "float a = 7.0"] {
        assert!(words.contains(text), "no `{text}` in {}", outcome.stdout);
    }
    let project = project();
    project.edit("a.job.toml", "a = 2.0", "b = 2.0").kernjob("explain a.job.toml").exits(2);
}

#[test]
fn explain_shows_the_macros_and_options_of_each_program() {
    let job = "params.n = 4
[programs.main]
code = 'kernel void k() {}'
defines = { TILE = '{2 * n}', BIG = '{n > 5}' }
options = '-cl-mad-enable'";
    let project = crate::support::Project::with_job(job);
    project.kernjob("explain a.job.toml").exits(0).says("main  code, with -DTILE=8 -cl-mad-enable");
}

#[test]
fn the_report_has_the_fields_of_the_contract() {
    let project = project();
    project.edit("a.job.toml", "factor * x", "n > 8 ? x : 2 * x");
    let report = project.test().exits(1).json();
    assert_eq!(report["format"], 1);
    let [passed, failed] = report["cases"].as_array().unwrap().as_slice() else { panic!() };
    for (case, name, status) in [(passed, "n=8", "passed"), (failed, "n=16", "failed")] {
        let fields = json!([case["job"], case["name"], case["status"]]);
        assert_eq!(fields, json!(["a.job.toml", name, status]));
        project.kernjob("devices").says(case["device"].as_str().unwrap());
    }
    assert_eq!(passed["failures"], json!([]));
    assert_eq!(failed["failures"][0]["kind"], "mismatch");
    assert!(failed["failures"][0]["message"].as_str().unwrap().contains("15 of 16"));
}

#[test]
fn printf_goes_to_its_own_case_and_shows_on_failure_or_request() {
    let project = project();
    let outcome = project.test();
    assert_eq!(outcome.case("n=8")["output"], "size 8\n");
    assert_eq!(outcome.case("n=16")["output"], "size 16\n");
    project.kernjob("test --verbose").exits(0).says("size 16");
    project.kernjob("test --set a=1").exits(1).says("size 16");
}
