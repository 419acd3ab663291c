//! `--slurm`.

use std::fs;
use std::path::PathBuf;

use super::servers::Slurm;
use super::{GALLERY, Running, eventually, files, hold, launches, project, signal};
use crate::support::Project;

const TEST: &str = "test --slurm --shards 2";

/// With `-j 1`, each of two shards passes some cases and then waits for the device's lock.
fn half_blocked(slurm: &Slurm) -> (Project, fs::File) {
    let matrix = "matrix.i = [1, 2, 3, 4, 5, 6]\n";
    let free = format!("{matrix}devices.main.lock = 'none'");
    let project = slurm.serve(project(&[("a", &free), ("b", matrix)]));
    project.test().passes();
    let gate = hold(&project.path("locks"));
    (project, gate)
}

/// The folders of runs that are under way.
fn leftovers(project: &Project) -> Vec<PathBuf> {
    let mut folders = files(&project.path(".kernjob"), "");
    folders.retain(|path| path.file_name().unwrap().to_str().unwrap().starts_with("slurm-"));
    folders
}

/// Starts an array, and gives it once both tasks are in the middle of their shards.
fn mid_run(project: &Project) -> Running {
    let run = Running::kernjob(project, &format!("{TEST} -j 1")).once_it_says("2 running");
    for log in ["1.log", "2.log"].map(|name| leftovers(project)[0].join(name)) {
        let text = || fs::read_to_string(&log).unwrap_or_default();
        eventually(text, || (text().contains("PASS") && text().contains("WAIT")).then_some(()));
    }
    run
}

#[test]
fn gallery_jobs_give_the_local_verdicts_in_every_report() {
    let slurm = Slurm::start();
    let project = slurm.serve(project(&[]));
    project.copy("jobs").edit("jobs/heat/heat.cl", "4.0f", "4.1f");
    let reports = "--junit junit.xml --html report --trace trace.json";
    let merged = project.report(&format!("{TEST} {GALLERY} {reports}"));
    merged.fails("mismatch").says("jobs/heat/heat.job.toml:").never_says("resubmitted");
    let nodes = slurm.ask("squeue -h --states=all --array --sort=N --format=%N");
    assert_eq!(nodes, "n1\nn2");
    assert!(project.read("junit.xml").contains("<failure"));
    assert!(project.read("report/index.html").contains("heat"));
    assert!(!launches(&project.read("trace.json")).is_empty());
    assert_eq!(leftovers(&project), [""; 0].map(PathBuf::from));

    let again = project.report(&format!("{TEST} {GALLERY} --failed"));
    assert_eq!(again.fails("mismatch").cases().len(), 1);
    assert_eq!(merged.verdicts(), project.report(&format!("test {GALLERY}")).verdicts());
}

#[test]
fn flags_reach_the_tasks_as_text_and_snapshots_come_back() {
    let odd = "it's $(touch run) `touch run`; *";
    let job = format!(
        "checks = [{{ buffer = 'z', snapshot = true }}]\ntags = ['wanted']
         cases = [{{ name = \"{odd} 1\" }}, {{ name = \"{odd} 2\" }}, {{ name = 'other' }}]"
    );
    let slurm = Slurm::start();
    let project = slurm.serve(project(&[("-a b", &job), ("c", "params.spins = 1")]));
    let test = |flags: &str| {
        let sbatch = "--sbatch --time=7 --sbatch \"--comment 'a b;c'\"";
        let filter = shlex::try_quote(odd).unwrap();
        project.kernjob(&format!(
            "test --slurm {sbatch} --filter {filter} {flags} --json - -- '-a b.job.toml'"
        ))
    };
    assert_eq!(test("--tag wanted -d cpu").fails("snapshot").cases().len(), 2);
    assert_eq!(slurm.ask("squeue -h --states=all --array -o '%l %k'"), "7:00 a b;c\n7:00 a b;c");
    assert_eq!(files(&project.path("snapshots"), ".snap.new").len(), 2);
    project.kernjob("accept").exits(0);
    test("--repeat 2").passes();
    test("--set fault=1").says("z[0] = 9").exits(1);
    assert!(!project.path("run").exists());
}

#[test]
fn a_killed_task_and_a_dead_node_leave_each_case_reported_once() {
    let slurm = Slurm::start();
    let (project, gate) = half_blocked(&slurm);
    let run = mid_run(&project);
    let task = slurm.ask("squeue -h --nodelist=n2 --format=%A");
    let is_task = |process: &PathBuf| {
        let read = |name| {
            String::from_utf8_lossy(&fs::read(process.join(name)).unwrap_or_default()).into_owned()
        };
        fs::read_link(process.join("cwd")).is_ok_and(|folder| folder == project.path(""))
            && read("cmdline").contains("\0--shard=")
            && read("environ").contains(&format!("SLURM_JOB_ID={task}\0"))
    };
    let process = files("/proc".as_ref(), "").into_iter().find(is_task).unwrap();
    signal("KILL", process.file_name().unwrap().display());
    slurm.ask("scontrol update nodename=n1 state=down reason=test");
    let run = run.once_it_says("resubmitted");
    drop(gate);
    let merged = run.finish();
    assert_eq!(merged.passes().says("12 passed").verdicts(), project.test().verdicts());
}

#[test]
fn ctrl_c_cancels_the_array() {
    let slurm = Slurm::start();
    let (project, _gate) = half_blocked(&slurm);
    let run = mid_run(&project);
    signal("INT", run.child.id());
    assert_eq!(run.finish().exits(130).json()["incomplete"], true);
    slurm.drain();
    assert_eq!(slurm.ask("squeue -h --states=all --array --format=%T"), "CANCELLED\nCANCELLED");
    assert!(leftovers(&project).is_empty());
}

#[test]
fn a_shard_that_cannot_start_is_given_up_with_its_log_and_the_other_is_reported() {
    let slurm = Slurm::start();
    let project = slurm.serve(project(&[("a", "matrix.i = [1, 2, 3, 4, 5, 6]")]));
    // The node's copy of the program stands in for one that lacks a library.
    let program = project.path("kernjob");
    fs::copy(env!("CARGO_BIN_EXE_kernjob"), &program).unwrap();
    let plain = project.command(&format!("{TEST} --sbatch=--hold --json -"));
    let mut command = std::process::Command::new("env");
    command.arg(&program).args(plain.get_args()).current_dir(project.path(""));
    command.envs(plain.get_envs().filter_map(|(name, value)| Some((name, value?))));
    let run = Running::spawn(&mut command).once_it_says("2 pending (JobHeldUser)");
    let mode = program.metadata().unwrap().permissions();
    fs::remove_file(&program).unwrap();
    let real = env!("CARGO_BIN_EXE_kernjob");
    let script = format!(
        "#!/bin/sh\n[ $2 = --shard=1/2 ] && exec '{real}' \"$@\"\necho no libc >&2\nexit 127\n"
    );
    fs::set_permissions(project.write("kernjob", script).path("kernjob"), mode).unwrap();
    let mut run = run;
    for job in ["job 1;", "as job 3", "as job 4"] {
        run = run.once_it_says(job);
        slurm.ask("scontrol release jobname=kernjob");
    }
    let outcome = run.finish();
    outcome.exits(3).says("shard 2/2 ended without a report 3 times").says("no libc");
    assert_eq!(outcome.verdicts(), project.report("test --shard 1/2").verdicts());
}

#[test]
fn nothing_is_submitted_that_is_bound_to_fail() {
    let slurm = Slurm::start();
    let project = slurm.serve(project(&[("a", "")]));
    for (flags, code, why) in [
        ("--sbatch=--partition=nowhere", 3, "sbatch: error: invalid partition specified: nowhere"),
        ("--sbatch=--array=1-9", 2, "cannot give sbatch's `--array`"),
        ("--filter nothing", 4, "matches no case"),
        ("--json a.job.toml", 2, "would replace"),
        ("--watch", 2, "cannot be used with"),
    ] {
        project.kernjob(&format!("{TEST} {flags}")).exits(code).says(why);
    }
    for (mistake, why) in
        [("stepz = []", "b.job.toml:2:1"), ("buffers.x.init = 'unifrom(0, 1)'", "unifrom")]
    {
        project.write("b.job.toml", format!("extends = ['base.toml']\n{mistake}"));
        project.kernjob(TEST).exits(2).says(why);
    }
    assert_eq!(slurm.ask("squeue -h --states=all"), "");
    let without = project.env("PATH", "/nowhere");
    without.kernjob("test a.job.toml --slurm").exits(3).says("cannot run sbatch");
    assert!(leftovers(&without).is_empty());
}

/// The manual's command that has `word`, without the GPUs that this cluster lacks.
fn from_the_manual(word: &str) -> String {
    let page = crate::manual::page("machines.md");
    let line = page.lines().find(|line| line.contains("kernjob test") && line.contains(word));
    line.unwrap().replace("--gpus=1", "--ntasks=2").replace("partition=gpu", "partition=all")
}

#[test]
fn srun_is_a_remote() {
    let slurm = Slurm::start();
    let project = slurm.serve(project(&[("a", "let.fault = 'PRINT'\nparams.n = 1_000_000")]));
    let outcome = project.shell(&format!("{} -d remote --json -", from_the_manual("srun")));
    outcome.passes().says("x starts with 7");
    slurm.drain();
}

#[test]
fn the_manual_s_array_runs() {
    let slurm = Slurm::start();
    let project = slurm.serve(project(&[("a", "")]));
    let command = from_the_manual("--slurm").replace("test jobs", "test").replace("--ntasks=2", "");
    project.shell(&command).exits(0).says("1 passed");
    project.kernjob("test --slurm --sbatch=-Q").exits(2).says("-Q");
}
