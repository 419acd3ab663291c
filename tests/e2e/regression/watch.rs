//! `--watch`.

use std::fs;
use std::io::{self, BufRead, BufReader};
use std::process::Child;
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use super::COUNT;
use crate::support::{Project, repository};

/// Only ends a test that would otherwise hang.
const PATIENCE: Duration = Duration::from_secs(60);

const JOB: &str = r#"
extends = ["../common/base.toml"]
plugins.extra = "extra.wasm"
programs.main = { source = "add.cl", include = ["../common"] }
buffers.x = { type = "int", init = { file = "x.csv" } }
steps = [{ kernel = "add", global = 2 }]
checks = [{ buffer = "x", expect = [11, 12] }, { buffer = "x", verify = "extra.sorted()" }]
"#;

const KERNEL: &str = r#"#include "scale.h"
kernel void add(int term, global int *x) { x[get_global_id(0)] += SCALE * term; }
"#;

/// A running `kernjob test jobs --watch`, beside a job that no change concerns.
struct Watch {
    project: Project,
    child: Child,
    lines: Receiver<String>,
}

impl Watch {
    fn start(project: Project) -> Self {
        project.write("jobs/bystander.job.toml", COUNT);
        let (reader, writer) = io::pipe().unwrap();
        let mut command = project.command("test jobs --watch -j 1");
        let child = command.stdout(writer.try_clone().unwrap()).stderr(writer).spawn().unwrap();
        let (sender, lines) = mpsc::channel();
        std::thread::spawn(move || {
            BufReader::new(reader).lines().map_while(Result::ok).try_for_each(|l| sender.send(l))
        });
        let watch = Self { project, child, lines };
        let first = watch.round("the first round");
        assert!(first.contains("PASS jobs/bystander") && !first.contains("FAIL"), "{first}");
        watch
    }

    #[track_caller]
    fn round(&self, awaited: &str) -> String {
        let mut round = String::new();
        while !round.contains("watching for changes") {
            let line = self.lines.recv_timeout(PATIENCE);
            round += &line.unwrap_or_else(|_| panic!("waited in vain for {awaited}:\n{round}"));
            round += "\n";
        }
        round
    }

    /// Waits for a round that says `text`. One save may cause two rounds on a busy machine.
    #[track_caller]
    fn says(&self, text: &str) {
        loop {
            let round = self.round(text);
            println!("{round}");
            assert!(!round.contains("bystander"), "an unaffected job ran:\n{round}");
            if round.contains(text) {
                return;
            }
        }
    }

    /// Saves by renaming, as many editors do, so that no round sees half of a file.
    fn save(&self, name: &str, contents: impl AsRef<[u8]>) -> &Self {
        let (draft, path) =
            (self.project.write("draft", contents).path("draft"), self.project.path(name));
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::rename(draft, path).unwrap();
        self
    }

    /// The ids of its child processes.
    fn workers(&self) -> Vec<String> {
        let parent = format!("PPid:\t{}\n", self.child.id());
        let is_child = |process: &fs::DirEntry| {
            fs::read_to_string(process.path().join("status")).is_ok_and(|s| s.contains(&parent))
        };
        let children = fs::read_dir("/proc").unwrap().flatten().filter(is_child);
        children.map(|process| process.file_name().display().to_string()).collect()
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

#[test]
fn a_job_runs_again_on_the_same_worker_when_any_of_its_files_changes() {
    let plugin = fs::read(repository().join("host/sandbox/standard/plugin.wasm")).unwrap();
    let project = Project::new();
    project
        .write("jobs/a.job.toml", JOB)
        .write("jobs/add.cl", KERNEL)
        .write("jobs/x.csv", "1\n2\n")
        .write("jobs/extra.wasm", &plugin)
        .write("common/base.toml", "params.term = 10")
        .write("common/scale.h", "#define SCALE 1");
    let watch = Watch::start(project);
    let workers = watch.workers();
    assert_eq!(workers.len(), 1);

    for (name, from, to) in [
        ("jobs/a.job.toml", "12", "13"),
        ("common/base.toml", "10", "20"),
        ("jobs/add.cl", "+=", "-="),
        ("common/scale.h", "1", "2"),
        ("jobs/x.csv", "2", "3"),
    ] {
        let text = watch.project.read(name);
        watch.save(name, text.replace(from, to)).says("FAIL jobs/a.job.toml");
        watch.save(name, text).says("PASS jobs/a.job.toml");
    }
    watch.save("jobs/extra.wasm", "no component").says("extra.wasm");
    watch.save("jobs/extra.wasm", plugin).says("PASS jobs/a.job.toml");
    assert_eq!(watch.workers(), workers);
}

#[test]
fn a_new_job_runs_and_a_broken_one_can_be_mended() {
    let watch = Watch::start(Project::new());
    watch.save("jobs/new/b.job.toml", COUNT).says("PASS jobs/new/b.job.toml");
    watch.save("jobs/new/b.job.toml", format!("{COUNT}sed = 1")).says("did you mean `seed`");

    let with_data = COUNT.replace(r#""[i] => i""#, r#"{ file = "z.csv" }"#);
    watch.save("jobs/new/b.job.toml", with_data).says("z.csv");
    watch.save("jobs/new/z.csv", "0,1,2,3,4,5,6,7").says("PASS jobs/new/b.job.toml");
}

#[test]
fn a_python_file_and_what_it_imports_are_read_again() {
    let job = r#"
plugins = { ref.python = "ref.py", helper.python = "helper.py" }
buffers.z = { type = "int", shape = 1 }
steps = [{ kernel = "put", global = 1 }]
checks = [{ buffer = "z", expect = "ref.value()" }]
programs.main.code = "kernel void put(global int *z) { *z = 1; }"
"#;
    let project = Project::new().allowing_python();
    project
        .write("jobs/a.job.toml", job)
        .write("jobs/helper.py", "ONE = 1")
        .write("jobs/ref.py", "import helper\ndef value(): return helper.ONE");
    let watch = Watch::start(project);
    watch.save("jobs/helper.py", "ONE = 2").says("FAIL jobs/a.job.toml");
    watch.save("jobs/ref.py", "def value(): return 1").says("PASS jobs/a.job.toml");
}
