//! A kernel that breaks its checks never passes.

use super::{checked, unchecked};
use crate::support::Project;

#[test]
fn test_refuses_a_job_without_checks_and_run_calls_it_unchecked() {
    let project = unchecked("");
    project.kernjob("test").exits(2).says("check");
    project.kernjob("run a.job.toml").exits(0).says("unchecked");
}

#[test]
fn a_check_that_would_check_nothing_is_an_error() {
    let launch = "{ kernel = 'twice', global = 128, local = 64 }";
    let idle = "{ name = 'idle', kernel = 'twice', global = 128, when = 'n < 0' }";
    let both = format!("steps = [{launch}, {idle}]");
    let jobs = [
        (format!("steps = [{idle}]"), "buffer = 'x', expect = 'x'", "launch"),
        (
            format!("steps = [{{ for = {{ t = 'range(0)' }}, steps = [{launch}] }}]"),
            "buffer = 'x', expect = 'x'",
            "launch",
        ),
        ("steps = []".into(), "buffer = 'x', expect = 'x'", "launch"),
        ("steps = [{ set = 'z', value = 1 }]".into(), "buffer = 'z', expect = 1", "launch"),
        (both, "buffer = 'z', expect = '2 * x', after = 'idle'", "idle"),
        (String::new(), "buffer = 'z', expect = 0, slice = ['5:5']", "empty"),
        (String::new(), "buffer = 'z', expect = '2 * x', slice = ['0:101']", "101"),
        (String::new(), "buffer = 'z', expect = 'result(z)'", "itself"),
        ("buffers.y = { type = 'int', init = [1] }".into(), "buffer = 'y', expect = 1", "no step"),
    ];
    for (keys, check, word) in jobs {
        unchecked(&format!("{keys}\nchecks = [{{ {check} }}]")).kernjob("test").exits(2).says(word);
    }
}

#[test]
fn a_buffer_that_only_a_skipped_step_touches_does_not_pass() {
    let project = unchecked(
        "buffers.y = { type = 'float', shape = 'n', init = 0 }
steps = [
    { kernel = 'twice', global = 128, local = 64 },
    { kernel = 'twice', global = 128, local = 64, args.z = 'y', when = 'result(z)[1] < 0' },
]
checks = [{ buffer = 'y', expect = 0 }]",
    );
    project.kernjob("test").exits(2).says("`y`");
}

#[test]
fn one_guard_copied_into_another_is_noticed() {
    let project = unchecked(
        r#"programs.main.source = "copy.cl"
checks = [{ buffer = "z", expect = "x" }]
buffers.x = { type = "uchar", init = "[i] => i % 7" }
buffers.z.type = "uchar"
cases = [
    { name = "fits", params.n = 128 },
    { name = "out-of-bounds: by one byte", params.n = 127 },
    { name = "out-of-bounds: by many", params.n = 107 },
    { name = "out-of-bounds: hidden from the host", params.n = 107, buffers.z.host_access = "none" },
    { name = "out-of-bounds: sub-buffer", params.n = 228, steps = [
        { set = "z", value = "x" },
        { kernel = "twice", global = 128, local = 64, args.x = { buffer = "x", offset = 128 }, args.z = { buffer = "z", offset = 128 } },
    ] },
]"#,
    );
    project.write(
        "copy.cl",
        "kernel void twice(global uchar *z, global uchar *x) { z[get_global_id(0)] = x[get_global_id(0)]; }",
    );
    project.plain_test().ends_as_named().case_says("by many", &["z[107]", "z[127]"]);
}

#[test]
fn no_case_sees_the_output_of_another() {
    let project = checked(
        r#"cases = [
    { name = "changes its input", let.fault = "INPUT" },
    { name = "reads the same input" },
    { name = "unwritten: the same output", let.fault = "TAIL" },
]"#,
    );
    project.report("test -j 1").ends_as_named();
}

#[test]
fn no_tolerance_or_verifier_excuses_an_unwritten_element_or_a_nan() {
    let project = unchecked(
        r#"cases = [
    { name = "unwritten: wide", let.fault = "TAIL", checks = [{ buffer = "z", expect = "2 * x", tolerance = { abs = 1e38, outliers = 3 } }] },
    { name = "unwritten: verified", let.fault = "TAIL", checks = [{ buffer = "z", verify = "within(-inf, inf)" }] },
    { name = "unwritten: nan expected", let.fault = "TAIL", checks = [{ buffer = "z", expect = nan, slice = ["97:"] }] },
    { name = "mismatch: nan", let.fault = "NOT_A_NUMBER", checks = [{ buffer = "z", expect = "2 * x", tolerance = { abs = 1e38, outliers = 3 } }] },
    { name = "mismatch: nan expected", checks = [{ buffer = "z", expect = nan, tolerance.ulp = 4_000_000_000 }] },
    { name = "unwritten: both of two kernels", let.fault = "TAIL", buffers.y = { type = "float", shape = "n" }, steps = [
        { kernel = "twice", global = 128, local = 64 },
        { kernel = "twice", global = 128, local = 64, args.z = "y" },
    ], checks = [{ buffer = "z", expect = "result(y)" }] },
    { name = "unwritten: copied on", let.fault = "TAIL", buffers.y = { type = "float", shape = "n" }, steps = [
        { kernel = "twice", global = 128, local = 64 },
        { copy = { from = "z", to = "y" } },
    ], checks = [{ buffer = "y", expect = "2 * x", tolerance.outliers = 3 }] },
]"#,
    );
    project.test().ends_as_named();
}

#[test]
fn a_tolerance_is_finite_and_not_negative_and_a_reference_fits_its_type() {
    for tolerance in ["abs = inf", "abs = nan", "rel = -0.1", "ulp = -1", "outliers = -1"] {
        let check = format!("checks = [{{ buffer = 'z', expect = 1, tolerance.{tolerance} }}]");
        unchecked(&check).kernjob("test").exits(2).says(tolerance);
    }
    let overflow = unchecked("checks = [{ buffer = 'z', expect = 'x * 1e39' }]");
    overflow.kernjob("test").exits(2).says("float");
}

#[test]
fn outliers_cannot_excuse_every_element() {
    let check = "checks = [{ buffer = 'z', expect = -5, tolerance.outliers = 100 }]";
    let outcome = unchecked(check).test();
    assert!(outcome.code == Some(2) || outcome.stderr.contains("warning"), "{}", outcome.stderr);
}

#[test]
fn a_tolerance_that_all_zeros_would_pass_gets_a_warning() {
    let project = unchecked("checks = [{ buffer = 'z', expect = '2 * x', tolerance.abs = 200 }]");
    project.test().passes().says("warning:").says("zeros");
    project.edit("a.job.toml", "200", "1").test().passes().never_says("zeros");
}

#[test]
fn a_typo_selects_nothing_loudly() {
    let project = checked("");
    project.kernjob("test --set m=3").exits(2).says("`m`");
    project.kernjob("test --filter nonesuch").exits(4).says("nonesuch");
    project.kernjob("test --device nonesuch").exits(3).says("nonesuch");
    project.kernjob("test --device cpu --device nonesuch").exits(3).says("nonesuch");
    project.kernjob("test a.job.toml nonesuch").exits(2).says("nonesuch");
    let one_of_two = project.kernjob("test --filter default --filter nonesuch");
    assert_ne!(one_of_two.says("nonesuch").code, Some(0));
}

#[test]
fn a_job_that_ran_nowhere_is_listed_even_when_quiet() {
    let project = checked("");
    project.write("b.job.toml", "extends = ['a.job.toml']\ndevices.main.type = 'accelerator'");
    project.kernjob("test --quiet").exits(0).says("b.job.toml");
}

#[test]
fn program_scope_variables_start_afresh_in_every_run() {
    let job = r#"
        programs.main.options = "-cl-std=CL2.0"
        programs.main.code = "global int c = 0; kernel void add(global int *z, int by) { *z = c += by; }"
        buffers.z = { type = "int", shape = 1 }
        steps = [{ kernel = "add", global = 1 }]
        checks = [{ buffer = "z", expect = 5 }]
        cases = [{ name = "first", params.by = 5 }, { name = "mismatch: after it", params.by = 0 }, { name = "again", params.by = 5 }]
    "#;
    Project::with_job(job).report("test -j 1 --repeat 2").ends_as_named();
}

#[test]
fn poison_is_found_wherever_a_step_or_a_reference_takes_it() {
    let project = |step: &str, check: &str| {
        Project::with_job(&format!(
            r#"
            programs.main.code = """
            kernel void one(global float *t) {{ t[get_global_id(0)] = 1; }}
            kernel void twice(global float *z, global float *t) {{ z[get_global_id(0)] = 2 * t[get_global_id(0)]; }}"""
            buffers.t = {{ type = "float", shape = 8 }}
            buffers.z = {{ type = "float", shape = 8, init = 0 }}
            steps = [{{ kernel = "one", global = "count" }}, {step}]
            checks = [{{ buffer = "z", expect = "{check}" }}]
            cases = [{{ name = "whole", params.count = 8 }}, {{ name = "unwritten: half", params.count = 4 }}]
            "#
        ))
    };
    project("{ copy = { from = 't', to = 'z' } }", "1").plain_test().ends_as_named();
    project("{ set = 'z', value = 'result(t)' }", "1").plain_test().ends_as_named();
    project("{ kernel = 'twice', global = 8 }", "2 * result(t)").plain_test().ends_as_named();
}

#[test]
fn nans_that_are_computed_from_poison_do_not_match_each_other() {
    let job = r#"
        programs.main.code = "kernel void add(global float *z, float x) { z[get_global_id(0)] += x; }"
        params.x = 1
        buffers = { z = { type = "float", shape = 4 }, other = { type = "float", shape = 4 } }
        steps = [{ kernel = "add", global = 4 }, { kernel = "add", args.z = "other", global = 4 }]
        checks = [{ buffer = "z", expect = "result(other)" }]
        cases = [
            { name = "unwritten: both accumulate" },
            { name = "initialised", buffers = { z.init = 0, other.init = 0 } },
            { name = "true NaNs", params.x = nan },
        ]"#;
    let outcome = Project::with_job(job).plain_test();
    outcome.ends_as_named().says("`z` depends on memory that nothing wrote, in 4 of its elements");
}

#[test]
fn a_kernel_that_keeps_the_poison_because_of_its_value_fails() {
    let job = r#"
        programs.main.code = "kernel void least(global T *z) { T i = get_global_id(0); if (i < z[i]) z[i] = i; }"
        programs.main.defines.T = "{type}"
        matrix.type = ["int", "char"]
        buffers.z = { type = "{type}", shape = 8 }
        steps = [{ kernel = "least", global = 8 }]
        checks = [{ buffer = "z", verify = "sorted()" }]
        cases = [{ name = "unwritten: no init" }, { name = "initialised", buffers.z.init = 100 }]"#;
    Project::with_job(job).plain_test().ends_as_named();
}

#[test]
fn a_folder_without_jobs_is_an_error_beside_one_with_jobs() {
    checked("")
        .write("empty/notes.txt", "")
        .kernjob("test . empty")
        .exits(2)
        .says("empty holds no job");
}

#[test]
fn a_define_that_a_parameter_makes_false_is_left_out() {
    let job = r#"
        programs.main.defines.FAST = "{fast}"
        programs.main.code = """
        kernel void put(global int *z) {
        #ifdef FAST
            *z = 1;
        #else
            *z = 2;
        #endif
        }"""
        buffers.z = { type = "int", shape = 1 }
        steps = [{ kernel = "put", global = 1 }]
        checks = [{ buffer = "z", expect = 1 }]
        cases = [{ name = "fast", params.fast = true }, { name = "mismatch: slow", params.fast = false }]
    "#;
    Project::with_job(job).test().ends_as_named();
}

#[test]
fn a_wrong_count_fails_the_check_that_it_slices() {
    let job = r#"
        programs.main.code = "kernel void put(global int *z, global int *count, int n) { *z = 1; *count = n; }"
        buffers.z = { type = "int", shape = 8 }
        buffers.count = { type = "int", shape = 1 }
        steps = [{ kernel = "put", global = 1 }]
        checks = [{ buffer = "z", slice = [":result(count)[0]"], expect = 1 }]
        cases = [
            { name = "right", params.n = 1 },
            { name = "mismatch: negative", params.n = -7 },
            { name = "mismatch: none", params.n = 0 },
            { name = "mismatch: too many", params.n = 9 },
        ]
    "#;
    Project::with_job(job).test().ends_as_named();
}

#[test]
fn a_define_that_a_condition_makes_false_is_left_out() {
    let job = r#"
        programs.main.code = """
        kernel void put(global int *z) {
        #ifdef FAST
            *z = FAST;
        #else
            *z = -1;
        #endif
        }"""
        params.n = 1
        let.is_big = "n > 5 || n < 0"
        buffers.z = { type = "int", shape = 1 }
        steps = [{ kernel = "put", global = 1 }]
        checks = [{ buffer = "z", expect = "wanted" }]
        cases = [
            { name = "false", params.wanted = -1, programs.main.defines.FAST = "{n > 0 && n > 5}" },
            { name = "by name", params.wanted = -1, programs.main.defines.FAST = "{is_big}" },
            { name = "true", params.wanted = 1, programs.main.defines.FAST = "{!is_big}" },
            { name = "a number", params.wanted = 0, programs.main.defines.FAST = "{n - 1}" },
            { name = "a choice", params.wanted = 0, programs.main.defines.FAST = "{is_big ? 1 : 0}" },
            { name = "a cast", params.wanted = 0, programs.main.defines.FAST = "{int(is_big)}" },
        ]
    "#;
    Project::with_job(job).test().ends_as_named();
}
