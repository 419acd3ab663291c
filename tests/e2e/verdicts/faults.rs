//! Each common bug fails with its own kind, and with a message that finds it.

use serde_json::json;

use super::checked;
use crate::support::python;

#[test]
fn each_bug_has_its_own_kind_and_the_other_cases_finish() {
    let project = checked(
        r#"cases = [
    { name = "first" },
    { name = "mismatch: one element", let.fault = "WRONG" },
    { name = "mismatch: not a number", let.fault = "NOT_A_NUMBER" },
    { name = "out-of-bounds: no bounds check", let.fault = "UNGUARDED" },
    { name = "out-of-bounds: before the start", let.fault = "BEFORE" },
    { name = "unwritten: tail", let.fault = "TAIL" },
    { name = "mismatch: read-only", let.fault = "INPUT", buffers.x.access = "read-only" },
    { name = "launch: ragged", steps = [{ kernel = "twice", global = 100, local = 64 }] },
    { name = "build: typo", programs.main.source = "typo.cl" },
    { name = "crash: wild write", let.fault = "WILD" },
    { name = "after a crash" },
    { name = "timeout: endless", let.fault = "ENDLESS", timeout = "500ms" },
    { name = "after a timeout" },
]"#,
    );
    project.write("typo.cl", "kernel void twice(global float *z) {\n    z[0] = missing;\n}\n");
    for threads in [1, 3] {
        let outcome = project.report(&format!("test --no-sanitize -j {threads}"));
        assert_eq!(outcome.exits(1).ends_as_named().cases().len(), 13);
        outcome
            .case_says("one element", &["1 of 100", "z[37] = 75.0", "74.0", "abs = 1"])
            .case_says("not a number", &["z[37] = nan"])
            .case_says("no bounds check", &["`z`", "28", "z[100]", "z[127]"])
            .case_says("before the start", &["z[-1]"])
            .case_says("tail", &["3 of 100", "z[97]", "z[99]"])
            .case_says("read-only", &["read-only", "x[37]"])
            .case_says("ragged", &["not a multiple", "round_up"])
            .case_says("typo", &["missing", r#""file":"typo.cl""#, r#""line":2"#])
            .case_says("wild write", &["twice", "SIGSEGV"])
            .case_says("endless", &["twice", "500"])
            .says("z[0] = missing;");
    }
}

#[test]
fn a_mismatch_leaves_both_arrays_and_a_command_that_reruns_it() {
    let project =
        checked(r#"cases = [{ name = "fine" }, { name = "it's [odd]", let.fault = "WRONG" }]"#);
    let case = project.report("test --set n=50").case("odd");
    assert_eq!(case["failures"][0]["indices"], json!([[37]]));
    let files = case["failures"][0]["files"].as_array().unwrap().iter();
    let script = "import sys, numpy
actual, expected = map(numpy.load, sys.argv[1:])
assert expected.tolist() == list(range(0, 100, 2))
assert (actual - expected).tolist() == [i == 37 for i in range(50)]";
    project.tool(python().args(["-c", script]).args(files.map(|file| file.as_str().unwrap())));

    let again = project.report(case["rerun"].as_str().unwrap().strip_prefix("kernjob ").unwrap());
    assert_eq!(again.says("1 of 50").verdicts(), ["it's [odd]: mismatch"]);
}

#[test]
fn rusticl_gives_the_same_verdicts() {
    let project = checked(
        r#"cases = [
    { name = "fine" },
    { name = "mismatch: one element", let.fault = "WRONG" },
    { name = "out-of-bounds: no bounds check", let.fault = "UNGUARDED" },
    { name = "unwritten: tail", let.fault = "TAIL" },
]"#,
    );
    // Rusticl cannot compile a pointer made of a number.
    project.edit("twice.cl", "if (fault == WILD)", "//");
    project
        .with_rusticl()
        .report("test --no-sanitize --device rusticl")
        .ends_as_named()
        .says("llvmpipe");
}
