//! Snapshots, and the commands that decide on them, in a folder that is no Cargo project.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::process::Command;

use crate::support::{Outcome, Project};

const JOB: &str = r#"
[params]
n = 8
nudge = 0.0

[programs.ramp]
code = """
kernel void ramp(float nudge, global float *z) {
    size_t i = get_global_id(0);
    z[i] = i % 4096 * 0.25f + (i == 5 ? nudge : 0);
}"""

[buffers]
z = { type = "float", shape = "n" }

[[steps]]
name = "fill"
kernel = "ramp"
global = "n"

[[checks]]
buffer = "z"
snapshot = true
tolerance = { abs = 0.01 }
"#;

const ACCEPTED: &str = "snapshots/a__default__z.snap";
const PENDING: &str = "snapshots/a__default__z.snap.new";

/// The job with a case for each of `n = 6, 7, 8`.
fn three_cases() -> String {
    JOB.replace("n = 8\n", "") + "[matrix]\nn = [6, 7, 8]\n"
}

fn recorded(job: &str) -> Project {
    let project = Project::with_job(job);
    project.test().fails("snapshot");
    project.kernjob("accept").exits(0);
    project
}

fn nudge(project: &Project, from: &str, to: &str) {
    project.edit("a.job.toml", &format!("nudge = {from}"), &format!("nudge = {to}"));
}

/// Each file in `snapshots`, with what changes when it is rewritten.
fn state(project: &Project) -> BTreeMap<String, (u64, i64, i64)> {
    let entries = fs::read_dir(project.path("snapshots")).into_iter().flatten().map(Result::unwrap);
    let describe = |entry: fs::DirEntry| {
        let file = entry.metadata().unwrap();
        (entry.file_name().into_string().unwrap(), (file.ino(), file.mtime(), file.mtime_nsec()))
    };
    entries.map(describe).collect()
}

fn files(project: &Project) -> Vec<String> {
    state(project).into_keys().collect()
}

#[track_caller]
fn assert_no_orphans(outcome: &Outcome) {
    assert!(!outcome.stderr.contains("orphan"), "{}", outcome.stderr);
}

/// Records a snapshot of `n` elements, which takes `count` files, and changes one element.
fn walk(n: usize, count: usize) {
    let project = Project::with_job(&JOB.replace("n = 8", &format!("n = {n}")));
    project.test().fails("snapshot").says("no accepted snapshot").says(PENDING);
    assert!(!project.path(ACCEPTED).exists());
    project.kernjob("accept").exits(0).says("accepted a.job.toml[default] `z`");
    let accepted = state(&project);
    assert_eq!(accepted.len(), count);
    assert_no_orphans(project.test().passes());

    nudge(&project, "0.0", "0.5");
    let outcome = project.test();
    outcome.fails("snapshot").says(&format!("1 of {n} elements")).says("z[5] = 1.75");
    assert!(accepted.iter().all(|(file, before)| state(&project)[file] == *before));
    let review = project.kernjob("review");
    review.exits(2).says("[5]  1.25 -> 1.75").says("abs = 0.5").says("kernjob accept");

    nudge(&project, "0.5", "0.005");
    project.test().passes();
    assert_eq!(state(&project), accepted);

    nudge(&project, "0.005", "2.0");
    project.test().fails("snapshot");
    project.kernjob("accept").exits(0);
    project.test().passes();
    assert_eq!(files(&project).len(), count);
}

#[test]
fn a_small_snapshot_from_first_run_to_change() {
    walk(8, 1);
}

#[test]
fn ten_million_elements_from_first_run_to_change() {
    walk(10_000_000, 2);
}

#[test]
fn another_shape_or_type_is_a_mismatch() {
    let project = recorded(JOB);
    project.edit("a.job.toml", r#"shape = "n""#, "shape = [2, 4]").test().fails("snapshot");
    project.kernjob("review").says("z: changes from float[8] to float[2, 4]");

    project.write(
        "a.job.toml",
        JOB.replace("float *z", "double *z").replace("\"float\"", "\"double\""),
    );
    project.test().fails("snapshot");
    project.kernjob("review").says("the element type changes from float to double");
}

#[test]
fn special_values_survive() {
    let special = "float values[] = { NAN, as_float(0xffc00123u), INFINITY, -INFINITY, -0.0f };\n\
                   z[i] = values[i % 5];";
    let job = JOB
        .replace("z[i] = i % 4096 * 0.25f + (i == 5 ? nudge : 0);", special)
        .replace("tolerance = { abs = 0.01 }", "bits = true");
    let project = recorded(&job);
    assert!(
        project.read(ACCEPTED).contains("[1] = nan(0xffc00123)\n[2] = inf\n[3] = -inf\n[4] = -0.0")
    );
    project.write(ACCEPTED, project.read(ACCEPTED).replace('\n', "\r\n")).test().passes();
    for (from, to) in [("-0.0f", "0.0f"), ("123u", "124u")] {
        project.write("a.job.toml", job.replace(from, to)).test().fails("snapshot");
    }
}

#[test]
fn each_device_model_has_its_own() {
    let job = JOB.replace("snapshot = true", "snapshot = \"per-device\"");
    let project = Project::with_job(&job).with_rusticl();
    let on = |device: &str| project.report(&format!("test --device {device}"));
    on("portable").fails("snapshot");
    project.kernjob("accept").exits(0);
    nudge(&project, "0.0", "1.0");
    on("rusticl").fails("snapshot").says("no accepted snapshot");
    project.kernjob("accept").exits(0).says("on llvmpipe");
    assert_no_orphans(on("rusticl").passes());
    nudge(&project, "1.0", "0.0");
    assert_no_orphans(on("portable").passes());
    assert_eq!(files(&project).len(), 2);
    on("rusticl").fails("snapshot");
}

#[test]
fn structs_fields_and_slices() {
    let project = recorded(
        r#"
        [types.Body]
        fields = ["float3 pos", "ulong id"]
        [programs.place]
        code = """
        typedef struct { float3 pos; ulong id; } Body;
        kernel void place(global Body *bodies) {
            size_t i = get_global_id(0);
            bodies[i].pos = (float3)(i, 0.5f, -1);
            bodies[i].id = ULONG_MAX - i;
        }"""
        [buffers]
        bodies = { type = "Body", shape = 4 }
        [[steps]]
        name = "place"
        kernel = "place"
        global = 4
        [[checks]]
        buffer = "bodies"
        snapshot = true
        [[checks]]
        buffer = "bodies.pos"
        after = "place"
        snapshot = true
        [[checks]]
        name = "middle"
        buffer = "bodies.id"
        slice = "1:3"
        snapshot = true
        [[checks]]
        buffer = "bodies.id"
        slice = ":1"
        snapshot = true
        "#,
    );
    assert_no_orphans(project.test().passes());
    let whole = project.read("snapshots/a__default__bodies.snap");
    assert!(
        whole.contains("bodies.pos: float[4, 3]") && whole.contains("[0] = 18446744073709551615")
    );
    assert!(project.read("snapshots/a__default__middle.snap").contains("bodies.id: ulong[2]"));

    project.edit("a.job.toml", "MAX - i", "MAX - min(i, 2ul)").test().fails("snapshot");
    let review = project.kernjob("review");
    review.says("1/1").says("bodies.pos: unchanged").says("bodies.id: 1 of 4 elements changed");
}

#[test]
fn a_run_replaces_its_own_pending_file_and_no_other() {
    let project = Project::with_job(&three_cases());
    project.test().fails("snapshot");
    nudge(&project, "0.0", "1.0");
    project.report("test --filter n=7").fails("snapshot");
    let fifth = |n| project.read(&format!("snapshots/a__n={n}__z.snap.new")).contains("[5] = 2.25");
    assert_eq!([6, 7, 8].map(fifth), [false, true, false]);
}

#[test]
fn nothing_is_written_under_set() {
    let project = Project::with_job(JOB);
    project.report("test --set nudge=1.0").fails("snapshot");
    assert!(files(&project).is_empty());
}

#[test]
fn nothing_is_written_when_the_case_fails_another_way() {
    let wrong = format!("{JOB}[[checks]]\nbuffer = \"z\"\nexpect = 7\n");
    let unwritten = JOB.replace("global = \"n\"", "global = \"n - 1\"");
    let out_of_bounds = JOB.replace("global = \"n\"", "global = \"n + 1\"");
    for job in [wrong, unwritten, out_of_bounds] {
        let project = Project::with_job(&job);
        project.test().exits(1);
        assert!(files(&project).is_empty(), "{job}");
    }
}

#[test]
fn two_checks_cannot_share_a_name() {
    for name in ["", "name = \"Z\""] {
        let job = format!("{JOB}[[checks]]\nbuffer = \"z\"\nsnapshot = true\n{name}\n");
        Project::with_job(&job).kernjob("test").exits(2).says("two snapshots");
    }
}

#[test]
fn a_run_names_bad_data_and_leaves_it_alone() {
    let project = recorded(&JOB.replace("n = 8", "n = 2000"));
    let data = files(&project).into_iter().find(|file| file.ends_with(".snapdata")).unwrap();
    let (data, pointer) =
        (format!("snapshots/{data}"), "version https://git-lfs.github.com/spec/v1");
    project.write(&data, pointer).test().fails("snapshot").says("git lfs pull");
    project.kernjob("accept").exits(2).says("git lfs pull");
    assert_eq!(project.read(&data), pointer);
    project.kernjob("reject").exits(0);
    assert_eq!(files(&project).len(), 2);
}

#[test]
fn accept_and_reject_take_paths_and_filters() {
    let project = Project::with_job(&three_cases());
    project.write("b.job.toml", JOB).write("deep/c.job.toml", JOB).write(".ignore", "*.snap.new");
    project.test().fails("snapshot");
    let before = state(&project);
    project.kernjob("accept --filter n=9").exits(4).says("`--filter n=9` matches no");
    project.kernjob("reject --filter n=6 --filter n=9").exits(2).says("`--filter n=9` matches no");
    for typo in ["typo", "snapshots/typo.snap.new", ".ignore"] {
        project.kernjob(&format!("accept . {typo}")).exits(2).says(typo);
    }
    assert_eq!(state(&project), before);

    project.kernjob("accept --filter 'a.job.toml[n=6]'").exits(0).says("1 accepted");
    project.kernjob("reject snapshots/a__n=7__z.snap.new").exits(0).says("1 rejected");
    project.kernjob("accept b.job.toml ./b.job.toml").exits(0).says("1 accepted");
    project.kernjob("accept deep/snapshots --filter deep/c.job").exits(0).says("1 accepted");
    project.kernjob("accept deep").exits(0).says("no snapshot is pending");
    assert_eq!(files(&project), ["a__n=6__z.snap", "a__n=8__z.snap.new", "b__default__z.snap"]);
    let inside = project.command("accept").current_dir(project.path("snapshots")).output().unwrap();
    Outcome::from(inside).exits(0).says("accepted ../a.job.toml[n=8]");
}

#[test]
fn orphans_are_reported_and_removed_only_on_request() {
    let project = Project::with_job(&three_cases());
    project.write("b.job.toml", JOB.replace("n = 8", "n = 2000")).test().fails("snapshot");
    project.kernjob("accept").exits(0);
    nudge(&project, "0.0", "1.0");
    project.report("test --filter n=6").fails("snapshot");
    nudge(&project, "1.0", "0.0");
    project.edit("a.job.toml", "[6, 7, 8]", "[7, 8]").write("snapshots/.kernjob-cut-off", "");
    fs::remove_file(project.path("b.job.toml")).unwrap();

    let before = state(&project);
    project.test().passes().says("5 snapshot files are orphans").says("a__n=6__z.snap.new");
    project.kernjob("accept").exits(0).says("kernjob prune");
    project.kernjob("prune --dry-run").exits(0).says("would remove snapshots/b__default__z.snap");
    assert_eq!(state(&project), before);
    project.kernjob("prune a.job.toml").exits(0);
    assert_eq!(files(&project).len(), before.len() - 2);
    project.kernjob("prune").exits(0);
    assert_eq!(files(&project), ["a__n=7__z.snap", "a__n=8__z.snap"]);

    project.edit("a.job.toml", "snapshot = true", "snapshot = true\nname = \"renamed\"");
    project.kernjob("prune").exits(0);
    assert!(files(&project).is_empty());
}

#[test]
fn a_plain_rename_accepts_and_leaves_the_old_data_an_orphan() {
    let project = recorded(&JOB.replace("n = 8", "n = 2000"));
    nudge(&project, "0.0", "1.0");
    assert_no_orphans(project.test().fails("snapshot"));
    fs::rename(project.path(PENDING), project.path(ACCEPTED)).unwrap();
    project.test().passes().says("1 snapshot file is an orphan");
    project.kernjob("prune").exits(0).says(".snapdata");
    assert_no_orphans(project.test().passes());
}

#[test]
fn what_may_be_in_use_is_no_orphan() {
    let project = recorded(&three_cases());
    let foreign = "---\nsource: src/lib.rs\nexpression: z\n---\n1\n";
    let later = project.read("snapshots/a__n=6__z.snap").replace("format: 1", "format: 2");
    project
        .write("snapshots/lib__a__z.snap", foreign)
        .write("snapshots/lib__a__z.snap.new", foreign);
    project.write("snapshots/gone__default__z.snap", later).write("snapshots/notes.txt", "");
    let before = state(&project);
    assert_no_orphans(project.report("test --filter n=6").passes());
    let skipped = three_cases() + "[devices.main]\nextensions = [\"cl_none\"]\n";
    for (job, code) in [(skipped, 4), (three_cases() + "typo =", 2)] {
        assert_no_orphans(project.write("a.job.toml", job).kernjob("test").exits(code));
        for command in ["prune", "accept", "reject"] {
            project.kernjob(command).exits(0);
        }
    }
    assert_eq!(state(&project), before);
}

/// Runs a command in a pseudo-terminal, and types one answer at each prompt.
const TYPIST: &str = r#"
import os, pty, signal, sys
signal.alarm(120)
answers = sys.argv[2:]
child, terminal = pty.fork()
if child == 0:
    os.execv(sys.argv[1], ["kernjob", "review"])
screen = b""
while True:
    try:
        screen += os.read(terminal, 4096) or sys.exit("the terminal closed")
    except OSError:
        break
    if screen.endswith(b"[q]uit? "):
        os.write(terminal, answers.pop(0).encode())
sys.stdout.buffer.write(screen)
assert not answers, answers
sys.exit(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
"#;

fn review_in_terminal(project: &Project, answers: &[&str]) -> Outcome {
    let mut typist = Command::new("python3");
    typist.args(["-c", TYPIST, env!("CARGO_BIN_EXE_kernjob")]).args(answers);
    typist.current_dir(project.path("")).output().unwrap().into()
}

#[test]
fn review_asks_in_a_terminal() {
    let project = Project::with_job(&three_cases());
    project.test().fails("snapshot");
    let outcome = review_in_terminal(&project, &["\n", "what\n", "A\n", "r\n", "skip\n"]);
    outcome.exits(0).says("1/3 a.job.toml[n=6] `z`").says("a new snapshot").says("[5] = 1.25");
    outcome.says("1 accepted, 1 rejected, 1 still pending");
    assert_eq!(files(&project), ["a__n=6__z.snap", "a__n=8__z.snap.new"]);

    nudge(&project, "0.0", "1.0");
    project.test().fails("snapshot");
    let before = state(&project);
    for quit in ["q\n", "\u{4}"] {
        review_in_terminal(&project, &[quit]).exits(0).says("1.25 -> 2.25").says("3 still pending");
    }
    assert_eq!(state(&project), before);
}
