//! The sanitizer.

use crate::support::{Outcome, Project};

const JOB: &str = r#"
programs.main.source = "k.cl"
buffers.x = { type = "int", shape = 16, init = "[i] => i" }
buffers.z = { type = "int", shape = 16 }
steps = [{ kernel = "k", global = 16, local = 16 }]
checks = [{ buffer = "z", verify = "within(INT_MIN, INT_MAX)" }]
"#;

/// A job whose kernel has `body` from line 4 on.
fn with_body(body: &str) -> Project {
    let project = Project::with_job(JOB);
    let head = "#include \"k.h\"\nkernel void k(global const int *x, global int *z) {";
    let locals = "local int tile[16]; int i = get_local_id(0);";
    project.write("k.cl", format!("{head}\n{locals}\n{body}\n}}\n"));
    project.write("k.h", "// Helpers.\nint at(global const int *x, int i) { return x[i]; }\n");
    project
}

/// Asserts that there is one finding, though many work-items meet it.
#[track_caller]
fn finds_once(outcome: &Outcome, class: &str, places: &[&str]) {
    let case = outcome.fails("sanitizer").case("default");
    let [failure] = &case["failures"].as_array().unwrap()[..] else { panic!("{}", outcome.stderr) };
    assert_eq!(failure["finding"], class, "{failure}");
    let place = |place: &serde_json::Value| {
        format!("{}:{}", place["file"].as_str().unwrap(), place["line"])
    };
    let mut found: Vec<_> = failure["places"].as_array().unwrap().iter().map(place).collect();
    found.sort();
    assert_eq!(found, places, "{}", outcome.stderr);
}

#[test]
fn a_stray_read_is_shown_at_its_line() {
    let project = with_body("z[i] = 0;\nint unused = x[i + 8];");
    finds_once(&project.test(), "bounds", &["k.cl:5"]);
}

#[test]
fn a_stray_write_is_shown_at_its_line() {
    let project = with_body("z[i] = 0;\nz[i + 100000] = 0;");
    finds_once(&project.test(), "bounds", &["k.cl:5"]);
}

#[test]
fn a_finding_in_a_header_is_shown_there() {
    let project = with_body("z[i] = 0;\nat(x, i + 8);");
    finds_once(&project.test(), "bounds", &["k.h:2"]);
}

#[test]
fn a_race_on_global_memory_is_shown_at_its_line() {
    let project = with_body("z[i] = 0; barrier(CLK_GLOBAL_MEM_FENCE);\nz[0] = i;");
    finds_once(&project.test(), "race", &["k.cl:5", "k.cl:5"]);
}

#[test]
fn a_divergent_barrier_is_shown_at_its_line() {
    let project = with_body("z[i] = 0;\nif (i < 8) barrier(CLK_LOCAL_MEM_FENCE);");
    finds_once(&project.test(), "barrier", &["k.cl:5"]);
}

#[test]
fn an_unset_value_is_shown_where_it_is_read() {
    let project = with_body("\nz[i] = tile[i];");
    finds_once(&project.test(), "unset", &["k.cl:5"]);
}

#[test]
fn a_missing_barrier_that_passes_on_pocl_fails() {
    // PoCL runs a group's work-items in order, so the first has written before the others read.
    let project = with_body("if (i == 0) tile[0] = x[7];\n// barrier\nz[i] = tile[0];");
    project.edit("a.job.toml", r#"verify = "within(INT_MIN, INT_MAX)""#, "expect = 7");
    project.report("test --no-sanitize").passes();
    let outcome = project.test();
    finds_once(&outcome, "race", &["k.cl:4", "k.cl:6"]);
    outcome.says("kernjob test a.job.toml");

    project.edit("k.cl", "// barrier", "barrier(CLK_LOCAL_MEM_FENCE);");
    project.test().passes();
}

#[test]
fn findings_stay_with_their_case() {
    let project = with_body("z[i] = 0;\nint unused = x[i + REACH];");
    let keys = "programs.main.defines.REACH = '{reach}'\nmatrix.reach = [8, 0, 9]\nsteps";
    let outcome = project.edit("a.job.toml", "steps", keys).report("test -j 1");
    assert_eq!(outcome.verdicts(), ["reach=8: sanitizer", "reach=0: passed", "reach=9: sanitizer"]);
}

#[test]
fn copied_and_large_buffers_count_as_set() {
    let project = Project::with_job(
        r#"
        programs.main.code = """
        kernel void ends(uint n, global const int *x, global int *z) { z[0] = x[0] + x[n - 1]; }"""
        buffers.x = { type = "int", shape = "n", init = "[i] => 3" }
        buffers.y = { type = "int", shape = 4, init = 4 }
        buffers.z = { type = "int", shape = 1 }
        matrix.n = [16, 1_500_000]

        [[cases]]
        name = "whole"
        steps = [{ kernel = "ends", global = 1 }]
        checks = [{ buffer = "z", expect = 6 }]

        [[cases]]
        name = "filled"
        buffers.x.init = 3
        steps = [{ kernel = "ends", global = 1 }]
        checks = [{ buffer = "z", expect = 6 }]

        [[cases]]
        name = "partly copied"
        steps = [{ copy = { from = "y", to = "x", shape = 2 } }, { kernel = "ends", global = 1 }]
        checks = [{ buffer = "z", expect = 7 }]
        "#,
    );
    project.report("test --sanitize").passes();
}

#[test]
fn the_gallery_is_clean() {
    Project::new().copy("jobs").report("test jobs --sanitize").exits(0);
}

#[test]
fn without_clang_nothing_runs() {
    let project = with_body("z[i] = 0;").env("KERNJOB_CLANG", "./no-clang");
    project.kernjob("test").exits(3).says("install clang").says("--no-sanitize").never_says("PASS");
    project.report("test --no-sanitize").passes();
}

const STRAY_READ: &str = "z[i] = 0;\nint unused = x[i + 8];";

#[test]
fn commands_and_cases_choose_whether_accesses_are_checked() {
    let project = with_body(STRAY_READ);
    project.kernjob("run a.job.toml").exits(0);
    project.kernjob("run a.job.toml --sanitize").exits(1).says("k.cl:5");
    project.report("test --repeat 2").fails("sanitizer");
    project.write(
        "a.job.toml",
        format!("{JOB}cases = [{{ name = 'on' }}, {{ name = 'off', sanitize = false }}]"),
    );
    assert_eq!(project.test().verdicts(), ["on: sanitizer", "off: passed"]);
}

#[test]
fn the_two_flags_conflict() {
    for verb in ["test", "tune", "run"] {
        let line = format!("{verb} a.job.toml --sanitize --no-sanitize");
        with_body("").kernjob(&line).exits(2).says("cannot be used with");
    }
}

#[test]
fn allow_excuses_one_class_in_one_place() {
    let project = with_body(STRAY_READ);
    for (entry, verdict) in [
        ("finding = 'bounds', kernel = 'k'", "passed"),
        ("finding = 'bounds', at = './k.cl:5'", "passed"),
        ("finding = 'bounds', at = 'k.cl:4'", "sanitizer"),
        ("finding = 'bounds', at = 'k.h:5'", "sanitizer"),
        ("finding = 'race', kernel = 'k'", "sanitizer"),
    ] {
        // The case adds to the job's list.
        let case = "{ name = 'c', allow = [{ finding = 'unset', kernel = 'k', reason = 'r' }] }";
        project.write(
            "a.job.toml",
            format!("{JOB}allow = [{{ {entry}, reason = 'r' }}]\ncases = [{case}]"),
        );
        assert_eq!(project.test().verdicts(), [format!("c: {verdict}")], "{entry}");
    }
}

#[test]
fn allow_needs_a_class_one_place_and_a_reason() {
    let project = with_body("");
    for (entry, message) in [
        ("kernel = 'k', reason = 'r'", "needs `finding`"),
        ("finding = 'races', kernel = 'k', reason = 'r'", "did you mean `race`"),
        ("finding = 'race', reason = 'r'", "needs one of `kernel`, `at`"),
        ("finding = 'race', kernel = 'k', at = 'k.cl:4', reason = 'r'", "has both"),
        ("finding = 'race', kernel = 'k'", "needs `reason`"),
        ("finding = 'race', kernel = 'k', reason = ' '", "`reason` is empty"),
        ("finding = 'race', at = 'k.cl', reason = 'r'", "not a file and a line"),
        ("finding = 'race', at = 'k.cl:0', reason = 'r'", "not a file and a line"),
        ("finding = 'race', at = 'k.cl:4:2', reason = 'r'", "no column"),
        ("finding = 'race', at = 'j.cl:4', reason = 'r'", "there is no file j.cl"),
    ] {
        project.write("a.job.toml", format!("{JOB}allow = [{{ {entry} }}]"));
        project.kernjob("check").exits(2).says(message).says("a.job.toml:7");
    }
}

#[test]
fn a_finding_meets_an_xfail_of_its_symptom() {
    for (body, kind, verdict) in [
        (STRAY_READ, "out-of-bounds", "xfailed"),
        (STRAY_READ, "crash", "xfailed"),
        (STRAY_READ, "unwritten", "sanitizer"),
        ("z[i] = tile[i];", "unwritten", "xfailed"),
    ] {
        let project = with_body(body);
        project.write("a.job.toml", format!("{JOB}xfail = [{{ kind = '{kind}', reason = 'r' }}]"));
        assert_eq!(project.test().verdicts(), [format!("default: {verdict}")], "{kind}");
    }
}

#[test]
fn a_binary_is_not_checked_and_then_fails_only_if_that_is_required() {
    let project = with_body("z[i] = 0;");
    project.kernjob("build a.job.toml --out built").exits(0);
    project.edit("a.job.toml", r#"source = "k.cl""#, "binary = 'built/main.bin'");
    project.edit("a.job.toml", "local = 16", "local = 16, args = ['x', 'z']");
    project.test().passes().says("accesses not checked");
    project.report("test --sanitize").fails("sanitizer");

    project.edit("a.job.toml", "steps", "xfail = [{ kind = 'sanitizer', reason = 'r' }]\nsteps");
    project.test().passes();
    project.report("test --sanitize").fails("sanitizer");
}

#[test]
fn a_warm_run_starts_no_clang() {
    let project = with_body(STRAY_READ).with_own_cache();
    project.test().fails("sanitizer");
    project.env("KERNJOB_CLANG", "./no-clang").test().fails("sanitizer");
}

#[test]
fn the_branch_that_the_driver_takes_is_checked() {
    let body = "z[i] = 0;\n#ifdef POCL_DEVICE_ADDRESS_BITS\nint unused = x[i + 8];\n#endif";
    finds_once(&with_body(body).test(), "bounds", &["k.cl:6"]);
}

#[test]
fn a_finding_names_its_round_and_reaches_github() {
    let project =
        with_body("z[i] = 0;\nint unused = x[i + (far == 1500)];").env("GITHUB_ACTIONS", "true");
    project.edit("k.cl", "*z)", "*z, int far)");
    let launch = r#"{ kernel = "k", global = 16, local = 16 }"#;
    project.edit(
        "a.job.toml",
        launch,
        &format!("{{ for.far = 'range(2000)', steps = [{launch}] }}"),
    );
    let outcome = project.kernjob("test");
    outcome.exits(1).says("work-item [15] in the step at a.job.toml:5, with far = 1500");
    outcome.says("::error file=k.cl,line=5");
}

#[test]
fn tune_picks_no_winner_with_a_finding() {
    let spin =
        "int sum = 0; for (int k = 0; k < (REACH ? 1 : 300000); k++) sum = sum * 3 + x[k % 16];";
    let project = with_body(&format!("{spin}\nz[i] = sum;\nint unused = x[i + REACH];"));
    let keys =
        "programs.main.defines.REACH = '{reach}'\nparams.reach = 0\ntune.reach = [8, 0]\nsteps";
    project.edit("a.job.toml", "steps", keys);
    assert_eq!(project.report("tune a.job.toml --no-sanitize").passes().json()["best"]["reach"], 8);
    assert_eq!(project.report("tune a.job.toml").passes().json()["best"]["reach"], 0);
}

#[test]
fn run_saves_no_result_that_depends_on_unset_memory() {
    for (ty, change) in [
        ("float", "*z = fmax(*z, 1)"),
        ("float", "*z = fmin(*z, 1)"),
        ("int", "atomic_max(z, 1)"),
        ("int", "*z += 1"),
    ] {
        let project = Project::with_job(&format!(
            "programs.main.code = 'kernel void k(global {ty} *z) {{ {change}; }}'
            buffers.z = {{ type = '{ty}', shape = 1, save = 'z.csv' }}
            steps = [{{ kernel = 'k', global = 1 }}]"
        ));
        project.report("run a.job.toml").fails("unwritten");
        project.edit("a.job.toml", "save", "init = 0, save").report("run a.job.toml").passes();
    }
}

#[test]
fn local_memory_that_only_some_reach_is_not_checked_and_hangs_nothing() {
    let project =
        with_body("z[i] = 0;\nif (i > 7) return;\nlocal int late[8], *own = late + i; *own = 1;");
    project.test().passes().says("declares local memory after a `return`");
}

#[test]
fn writing_lanes_of_one_vector_by_subscript_is_a_race() {
    finds_once(
        &with_body("\n((global int4 *)z)[i / 4][i % 4] = i;").test(),
        "race",
        &["k.cl:5", "k.cl:5"],
    );
}
