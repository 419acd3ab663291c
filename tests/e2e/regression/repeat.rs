//! `--repeat`.

use crate::support::Project;

/// A job with the check `keys`, whose kernel counts in local memory that it never sets.
///
/// Each of PoCL's threads keeps that memory. With one thread no two runs in a row agree, which a
/// race could not promise.
fn forgetful(keys: &str) -> Project {
    let job = r#"
        programs.main.code = """
        kernel void tick(global float *z) { volatile local uint count; z[0] = ++count % 64 / 64.0f; }"""
        buffers.z = { type = "float", shape = 1 }
        steps = [{ kernel = "tick", global = 1 }]
        [[checks]]
        buffer = "z"
    "#;
    Project::with_job(&format!("{job}{keys}")).env("POCL_MAX_PTHREAD_COUNT", 1)
}

#[test]
fn results_that_differ_are_nondeterministic_though_each_passes() {
    let project = forgetful("verify = 'within(0, 1)'");
    project.plain_test().passes();
    let outcome = project.report("test --no-sanitize --repeat 3");
    outcome.fails("nondeterministic").says("run 2 of 3 differs").says("--repeat 3");
}

#[test]
fn a_tolerance_covers_the_difference() {
    for method in ["verify = 'within(0, 1)'", "expect = 0"] {
        let project = forgetful(&format!("{method}\ntolerance = {{ abs = 1 }}"));
        project.report("test --repeat 3").passes();
    }
}

#[test]
fn every_repeat_starts_from_the_inputs_and_its_output_is_shown_once() {
    let project = Project::with_job(
        r#"
        programs.main.code = 'kernel void bump(global int *z) { printf("saw %d\n", z[0]++); }'
        buffers.z = { type = "int", shape = 1, init = 5 }
        steps = [{ kernel = "bump", global = 1 }]
        checks = [{ buffer = "z", expect = 6 }]
        "#,
    );
    let case = project.report("test --repeat 4").passes().case("default");
    assert_eq!(case["output"], "saw 5\n");

    project.edit("a.job.toml", "expect = 6", "expect = 7");
    project.report("test --repeat 4").fails("mismatch");
}
