//! `bench` and `tune`. Where a test needs a slower kernel, that one does a thousand times the work.

mod bench;
mod search;
mod tune;

use std::fs::{self, File};

use serde_json::Value;

use crate::support::{Outcome, Project, repository};

/// One kernel serves all the tests, so that it is compiled once. It crashes on its own output.
const KERNEL: &str = r#"
#if defined BROKEN && BROKEN
#error broken on purpose
#endif
kernel void work(global uint *x, uint offset, uint spins, int fault) {
    size_t i = get_global_id(0);
    volatile uint spun = 0;
    while (i == 0 && (spun < spins || fault == 4)) spun++;
    if (fault == 3 || x[i] != i + offset) *(global volatile uint *)(size_t)(4 * fault + 4) = 1;
    x[i] += 1 + (fault == 1);
    if (fault == 2 && i == 0) x[64] = 1;
}
"#;

const BASE: &str = r#"
programs.main.source = "work.cl"
params = { offset = 7, spins = 0, fault = 0, group = 64, a = 0, b = 0 }
buffers.x = { type = "uint", shape = 64, init = "[i] => i + offset", save = "x.npy" }
steps = [{ kernel = "work", global = "max(group, 64)", local = "group" }]
checks = [{ buffer = "x", expect = "x + 1" }]
"#;

const SLOW: u32 = 40_000_000;
const BENCH: &str = "bench a.job.toml --max-time 0.1 --threshold 200";
const TUNE: &str = "tune a.job.toml --samples 3";

/// A project with locks of its own, whose job has these keys on top of one that launches `work`.
fn project(keys: &str) -> Project {
    let project = Project::new();
    write_job(&project, ".", keys);
    let locks = project.path("locks");
    project.env("KERNJOB_LOCK_DIR", locks.display())
}

fn write_job(project: &Project, folder: &str, keys: &str) {
    let job = format!("extends = ['base.toml']\n{keys}");
    for (name, text) in [("work.cl", KERNEL), ("base.toml", BASE), ("a.job.toml", &job)] {
        project.write(&format!("{folder}/{name}"), text);
    }
}

fn json_file(project: &Project, name: &str) -> Value {
    serde_json::from_str(&project.read(name)).unwrap()
}

/// Puts a committed file of format 1 at `path`, as if it had been saved on this device.
fn install(project: &Project, fixture: &str, path: &str) -> String {
    project.report(&format!("{BENCH} --save-baseline probe")).passes();
    let devices = json_file(project, "baselines/a.probe.json")["devices"].take();
    let model = devices.as_object().unwrap().keys().next().unwrap().clone();
    let text = fs::read_to_string(repository().join("tests/e2e/timing/format-1").join(fixture));
    project.write(path, text.unwrap().replace("THIS MODEL", &model));
    model
}

/// The report on standard output, which must fit the schema.
#[track_caller]
fn valid(outcome: &Outcome) -> Value {
    let schema = fs::read(repository().join("schemas/report.schema.json")).unwrap();
    jsonschema::validate(&serde_json::from_slice(&schema).unwrap(), &outcome.json()).unwrap();
    outcome.json()
}

/// One `field` of each candidate of a search.
fn column(outcome: &Outcome, field: &str) -> Vec<Value> {
    let candidates = outcome.json()["candidates"].take();
    candidates.as_array().unwrap().iter().map(|candidate| candidate[field].clone()).collect()
}

#[test]
fn timing_needs_the_device_to_itself_whatever_the_job_says() {
    let project = project("tune.a = [1, 2]");
    project.test().passes();
    let mut files = fs::read_dir(project.path("locks")).unwrap().map(|entry| entry.unwrap().path());
    let other =
        File::open(files.find(|path| path.extension().unwrap() == "lock").unwrap()).unwrap();
    other.lock_shared().unwrap();
    project.report("test --lock-timeout 0").passes();
    write_job(&project, ".", "tune.a = [1, 2]\ndevices.main.lock = 'none'");
    for command in [BENCH, TUNE] {
        project.report(&format!("{command} --lock-timeout 0")).exits(3).says("not free");
    }
}

#[test]
fn a_job_without_checks_is_not_timed() {
    let project = project("");
    project.edit("base.toml", "checks = ", "tune.a = [1]\n# ");
    for command in [BENCH, TUNE] {
        project.report(command).exits(2).says("no checks");
    }
}
