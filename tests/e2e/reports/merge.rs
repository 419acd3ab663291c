//! `kernjob merge`.

use serde_json::Value;

use super::{junit, mixed, valid};
use crate::support::Project;

/// Writes `PREFIX1.json` and so on.
fn shard(project: &Project, prefix: &str, count: usize, flags: &str) {
    for index in 1..=count {
        project
            .kernjob(&format!("test --shard {index}/{count} --json {prefix}{index}.json {flags}"));
    }
}

fn without_times(mut report: Value) -> Value {
    let strip = |part: &mut Value| _ = ["started", "seconds"].map(|key| part[key].take());
    strip(&mut report);
    report["cases"].as_array_mut().unwrap().iter_mut().for_each(strip);
    report
}

#[test]
fn shards_merge_into_the_whole_run() {
    let project = mixed();
    shard(&project, "s", 3, "");
    let part = valid(&project.read("s2.json"));
    assert_eq!([&part["shard"]["index"], &part["shard"]["count"]], [2, 3]);

    let merged = project.report("merge s3.json s1.json s2.json --junit junit.xml --html report");
    merged
        .exits(1)
        .says("a.job.toml:6:")
        .says("z[750]")
        .says("1 passed, 1 failed, 1 xfailed, 1 skipped");
    assert_eq!(without_times(valid(&merged.stdout)), without_times(project.test().json()));
    assert_eq!(junit(&project, "/*/@tests"), "4");
    assert!(project.read("report/index.html").contains("Where the errors lie"));
}

#[test]
fn the_exit_code_is_that_of_the_whole_run() {
    let project = mixed();
    for (flags, code) in [
        ("--filter right", 0),
        ("--filter right --filter elsewhere", 0),
        ("--filter right --filter elsewhere --deny-skips", 1),
        ("--filter elsewhere", 4),
    ] {
        shard(&project, "s", 2, flags);
        project.kernjob("merge s1.json s2.json").exits(code);
    }
    project.write("b.job.toml", "stepz = []");
    shard(&project, "s", 2, "");
    let merged = project.report("merge s1.json s2.json");
    assert_eq!(
        merged.exits(2).says("b.job.toml:1:1").json()["errors"].as_array().unwrap().len(),
        1
    );
}

#[test]
fn anything_but_each_shard_once_is_refused() {
    let project = mixed();
    shard(&project, "s", 2, "");
    shard(&project, "third", 3, "");
    shard(&project, "other", 2, "--filter right");
    project.kernjob("test --json whole.json");
    project
        .write("later.json", r#"{ "format": 2 }"#)
        .write("cut.json", &project.read("s2.json")[..100]);
    for (inputs, why) in [
        ("s1.json", "shard 2/2 is missing"),
        ("third2.json", "shards 1/3, 3/3 are missing"),
        ("s1.json s2.json ./s1.json", "both shard 1/2"),
        ("s1.json other2.json", "different suites"),
        ("s1.json third2.json", "one of 3"),
        ("s1.json s2.json whole.json", "whole.json is not the report of a shard"),
        ("s1.json later.json", "later.json is a JSON report of format 2"),
        ("s1.json cut.json", "cut.json is not a JSON report"),
        ("s1.json none.json", "cannot read none.json"),
        ("s1.json s2.json --json s1.json", "which is being merged"),
    ] {
        project.kernjob(&format!("merge {inputs} --junit junit.xml")).exits(2).says(why);
        assert!(!project.path("junit.xml").exists());
    }
}

/// A job with a file of each kind, and one whose name only a device can tell.
fn checkout() -> Project {
    let project = Project::with_job(
        r#"
        matrix.m = "range(12)"
        programs.main.source = ["k.cl", "{device.type}.cl"]
        buffers.z = { type = "int", init.file = "z.csv" }
        steps = [{ kernel = "bump", global = 1 }]
        checks = [{ buffer = "z", expect = 2 }]
        "#,
    );
    let kernel = "#include \"one.h\"\nkernel void bump(global int *z) { *z += ONE; }\n";
    project.write("k.cl", kernel).write("one.h", "#define ONE 1\n").write("z.csv", "1\n");
    project.write("cpu.cl", "\n");
    project
}

#[test]
fn shards_merge_only_if_they_tested_the_same_sources() {
    let (here, there) = (checkout(), checkout());
    let second = there.path("2.json");
    let merge = |flags: &str| {
        there.kernjob(&format!("test -d cpu --shard 2/2 --json 2.json {flags}")).exits(0);
        here.kernjob(&format!("merge 1.json {}", second.display()))
    };
    here.kernjob("test -d cpu --shard 1/2 --json 1.json").exits(0);
    merge("").exits(0).says("12 passed");
    for flags in ["--repeat 2", "--sanitize", "--no-sanitize"] {
        merge(flags).exits(2).says("different suites");
    }
    for file in ["a.job.toml", "k.cl", "one.h", "z.csv", "cpu.cl"] {
        let before = there.read(file);
        there.write(file, format!("{before}\n"));
        merge("").exits(2).says("tested different versions of");
        there.write(file, before);
    }

    // As in the reports of 0.2.0.
    let mut old = valid(&here.read("1.json"));
    old["shard"].as_object_mut().unwrap().remove("sources").unwrap();
    here.write("1.json", old.to_string());
    merge("").exits(0);
}

#[test]
fn a_pipe_is_refused_and_not_waited_for() {
    Project::new().shell("mkfifo p && kernjob merge p").exits(2).says("not a regular file");
}
