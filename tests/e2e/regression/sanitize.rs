//! `--sanitize`.

use std::fs;

use crate::support::{Outcome, Project, repository};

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
fn finds_once(outcome: &Outcome, title: &str, places: &[&str]) {
    let case = outcome.fails("sanitizer").case("default");
    let [failure] = &case["failures"].as_array().unwrap()[..] else { panic!("{}", outcome.stderr) };
    assert!(failure["message"].as_str().unwrap().contains(title), "{failure}");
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
    finds_once(&project.report("test --sanitize"), "Invalid read", &["k.cl:5"]);
}

#[test]
fn a_stray_write_is_shown_at_its_line() {
    let project = with_body("z[i] = 0;\nz[i + 100000] = 0;");
    finds_once(&project.report("test --sanitize"), "Invalid write", &["k.cl:5"]);
}

#[test]
fn a_finding_in_a_header_is_shown_there() {
    let project = with_body("z[i] = 0;\nat(x, i + 8);");
    finds_once(&project.report("test --sanitize"), "Invalid read", &["k.h:2"]);
}

#[test]
fn a_race_on_global_memory_is_shown_at_its_line() {
    let project = with_body("z[i] = 0; barrier(CLK_GLOBAL_MEM_FENCE);\nz[0] = i;");
    finds_once(&project.report("test --sanitize"), "Write-write data race", &["k.cl:5", "k.cl:5"]);
}

#[test]
fn a_divergent_barrier_is_shown_at_its_line() {
    let project = with_body("z[i] = 0;\nif (i < 8) barrier(CLK_LOCAL_MEM_FENCE);");
    finds_once(&project.report("test --sanitize"), "divergence", &["k.cl:5"]);
}

#[test]
fn an_unset_value_is_shown_where_it_is_stored() {
    let project = with_body("\nz[i] = tile[i];");
    finds_once(&project.report("test --sanitize"), "Uninitialized", &["k.cl:5"]);
}

#[test]
fn a_missing_barrier_that_passes_on_pocl_fails() {
    // PoCL runs a group's work-items in order, so the first has written before the others read.
    let project = with_body("if (i == 0) tile[0] = x[7];\n// barrier\nz[i] = tile[0];");
    project.edit("a.job.toml", r#"verify = "within(INT_MIN, INT_MAX)""#, "expect = 7");
    project.test().passes();
    let outcome = project.report("test --sanitize");
    finds_once(&outcome, "data race", &["k.cl:4", "k.cl:6"]);
    outcome.says("kernjob test a.job.toml --sanitize");

    project.edit("k.cl", "// barrier", "barrier(CLK_LOCAL_MEM_FENCE);");
    project.report("test --sanitize").passes();
}

#[test]
fn findings_stay_with_their_case() {
    let project = with_body("z[i] = 0;\nint unused = x[i + REACH];");
    let keys = "programs.main.defines.REACH = '{reach}'\nmatrix.reach = [8, 0, 9]\nsteps";
    let outcome = project.edit("a.job.toml", "steps", keys).report("test --sanitize -j 1");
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

/// Each still has several work-groups, of which the last is partly empty.
const SMALL: &[(&str, &str)] = &[
    ("bfs", "--set n=131"),
    ("blur", "--set radius=1"),
    ("gemm", "--set m=35 --set n=9 --set k=17"),
    ("heat", "--set width=21 --set height=13 --set rounds=3"),
    ("histogram", "--set n=301 --set groups=2"),
    ("kmeans", "--set n=131"),
    ("matmul", "--set m=19 --set n=17 --set k=18"),
    ("moving-average", "--set radius=1"),
    ("nbody", "--set n=19 --set group=8"),
    ("radix-sort", "--set n=37 --set group=16"),
    ("reduction", "--set n=67 --set group=16"),
    ("saxpy", "--set n=131"),
    ("scan", "--set n=301 --set group=16"),
    ("sha256", "--filter block --filter padding"),
    ("spmv", "--set n=71"),
];

#[test]
fn the_gallery_is_clean() {
    let project = Project::new();
    project.copy("jobs");
    for folder in fs::read_dir(repository().join("jobs")).unwrap().map(Result::unwrap) {
        let job = folder.file_name().into_string().unwrap();
        // Oclgrind is one device, and the streams are pinned at a million elements.
        if folder.path().is_dir() && !["halo", "standard-streams"].contains(&job.as_str()) {
            let (_, flags) = SMALL.iter().find(|(name, _)| *name == job).expect(&job);
            project.report(&format!("test jobs/{job} --sanitize {flags}")).passes();
        }
    }
}

#[test]
fn without_oclgrind_nothing_runs() {
    let project = with_body("z[i] = 0;").env("PATH", "nowhere");
    project.kernjob("test --sanitize").exits(3).says("install oclgrind").never_says("PASS");
}
