//! Nothing hangs, and no process is left behind.

use std::fs;
use std::process::{Child, Command, Stdio};
use std::thread::sleep;
use std::time::Duration;

use serde_json::Value;

use super::{checked, unchecked};
use crate::support::Project;

const ENDLESS: &str = "cases = [{ name = 'quick' }, { name = 'endless', let.fault = 'ENDLESS' }]";

/// The fields of a living process's `stat` that follow its name.
fn stat(process: &str) -> Option<Vec<String>> {
    let text = fs::read_to_string(format!("/proc/{process}/stat")).ok()?;
    let fields: Vec<_> = text.rsplit_once(") ")?.1.split(' ').map(str::to_owned).collect();
    (fields[0] != "Z").then_some(fields)
}

/// Polls for a minute at most.
fn eventually<T>(mut poll: impl FnMut() -> Option<T>) -> Option<T> {
    (0..1200).find_map(|_| {
        sleep(Duration::from_millis(50));
        poll()
    })
}

fn signal(name: &str, process: impl std::fmt::Display) {
    Command::new("sh").arg("-c").arg(format!("kill -{name} {process}")).status().unwrap();
}

/// Starts a run, and gives it with its worker once that has spent a second in the endless kernel.
fn spinning(project: &Project) -> (Child, String) {
    project.kernjob("test --filter quick").exits(0);
    let mut command = project.command("test -j 1 --json report.json");
    let run = command.stderr(Stdio::null()).stdout(Stdio::null()).spawn().unwrap();
    let is_busy_worker = |process: &String| {
        stat(process).is_some_and(|fields| {
            fields[1] == run.id().to_string() && fields[11].parse::<u32>().unwrap() > 100
        })
    };
    let worker = eventually(|| {
        let entries = fs::read_dir("/proc").unwrap().flatten();
        entries.map(|entry| entry.file_name().display().to_string()).find(is_busy_worker)
    });
    (run, worker.unwrap())
}

fn assert_ends(worker: &str) {
    if eventually(|| stat(worker).is_none().then_some(())).is_none() {
        signal("KILL", worker);
        panic!("the worker outlived its coordinator");
    }
}

#[test]
fn a_worker_ends_with_its_killed_coordinator() {
    let project = checked(ENDLESS);
    let (mut run, worker) = spinning(&project);
    run.kill().unwrap();
    run.wait().unwrap();
    assert_ends(&worker);
}

#[test]
fn ctrl_c_exits_130_with_an_incomplete_report() {
    let project = checked(ENDLESS);
    let (mut run, worker) = spinning(&project);
    signal("INT", run.id());
    assert_eq!(run.wait().unwrap().code(), Some(130));
    assert_ends(&worker);
    let report: Value = serde_json::from_str(&project.read("report.json")).unwrap();
    assert_eq!(report["incomplete"], true);
    assert_eq!(report["cases"][0]["name"], "quick");
    assert_eq!(report["cases"].as_array().unwrap().len(), 1);
}

#[test]
fn a_flood_of_printf_is_drained_and_cut_at_a_mebibyte() {
    let project = checked("cases = [{ name = 'flood', let.fault = 'FLOOD' }, { name = 'silent' }]");
    let outcome = project.report("test -j 1");
    let flood = outcome.passes().case("flood");
    let output = flood["output"].as_str().unwrap();
    assert!(output.starts_with("line 0 of") && output.contains("cut"));
    assert!((1 << 19..(1 << 20) + 200).contains(&output.len()), "{}", output.len());
    assert_eq!(outcome.case("silent")["output"], "");
}

#[test]
fn inputs_are_regular_files() {
    let jobs = [
        ("pipe.npy", "buffers.x.init = { file = 'pipe.npy' }"),
        ("pipe.cl", "programs.main.source = 'pipe.cl'"),
        ("pipe.bin", "programs.other.binary = 'pipe.bin'"),
        ("pipe.wasm", "plugins.mine = 'pipe.wasm'\nbuffers.x.init = 'mine.make()'"),
        ("base.toml", ""),
        ("a.job.toml", ""),
    ];
    for (name, keys) in jobs {
        let project = checked(keys);
        fs::remove_file(project.path(name)).ok();
        project.tool(Command::new("mkfifo").arg(name));
        project.kernjob("test a.job.toml").exits(2).says(name);
    }
}

#[test]
fn a_header_is_a_regular_file_too() {
    let project = checked("");
    project.edit("twice.cl", "enum", "#include \"pipe.h\"\nenum");
    project.tool(Command::new("mkfifo").arg("pipe.h"));
    let mut run = project.command("test").stderr(Stdio::null()).spawn().unwrap();
    let ended = eventually(|| run.try_wait().unwrap());
    run.kill().unwrap();
    run.wait().unwrap();
    assert!(matches!(ended.and_then(|status| status.code()), Some(1 | 2)), "{ended:?}");
}

#[test]
fn the_timeout_ends_a_long_loop_even_if_it_launches_nothing() {
    let project = unchecked(
        r#"timeout = "300ms"
[[cases]]
name = "timeout: loop"
steps = [{ for = { t = "range(1 << 40)" }, steps = [{ kernel = "twice", global = 128, local = 64 }] }]
checks = [{ buffer = "z", expect = "2 * x" }]

[[cases]]
name = "timeout: idle loop"
steps = [{ for = { t = "range(1 << 40)" }, steps = [{ kernel = "twice", global = 128, when = "t < 0" }] }]
checks = [{ buffer = "z", expect = "2 * x" }]"#,
    );
    project.test().ends_as_named();
}
