//! Many devices and many machines, with a real sshd and a real Slurm on 127.0.0.1.

mod devices;
mod locks;
mod remote;
mod servers;
mod shards;
mod slurm;

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::thread::sleep;
use std::time::Duration;

use serde_json::Value;
use tempfile::NamedTempFile;

use crate::support::{Outcome, Project};

/// One kernel serves all the tests, so that it is compiled once.
const KERNEL: &str = r#"
#include "increment.h"
kernel void add(global const uint *x, global uint *z, uint spins, int fault) {
    size_t i = get_global_id(0);
    volatile uint spun = 0;
    while (i == 0 && (spun < spins || fault == 4)) spun++;
    z[i] = x[i] + INCREMENT + (fault == 1);
    if (fault == 2 && i == 0) printf("x starts with %u\n", x[0]);
    if (fault == 3) *(global volatile uint *)(size_t)(4 * fault) = 1;
}
"#;

const BASE: &str = r#"
programs.main = { source = "add.cl", include = ["headers"] }
params = { n = 64, spins = 0, NONE = 0, WRONG = 1, PRINT = 2, WILD = 3, ENDLESS = 4 }
let.fault = "NONE"
buffers.x = { type = "uint", shape = "n", init = "[i] => i + 7" }
buffers.z = { type = "uint", shape = "n" }
steps = [{ kernel = "add", global = "n", local = 64 }]
checks = [{ buffer = "z", expect = "x + 1" }]
"#;

/// A project with locks of its own, whose jobs have these keys on top of one that launches `add`.
fn project(jobs: &[(&str, &str)]) -> Project {
    let project = Project::new();
    project.write("add.cl", KERNEL).write("headers/increment.h", "#define INCREMENT 1\n");
    project.write("base.toml", BASE);
    for (name, keys) in jobs {
        project.write(&format!("{name}.job.toml"), format!("extends = ['base.toml']\n{keys}"));
    }
    let (locks, path) = (project.path("locks"), search_path());
    project.env("KERNJOB_LOCK_DIR", locks.display()).env("PATH", path)
}

fn with_two_devices(project: Project) -> Project {
    project.env("POCL_DEVICES", "pthread pthread")
}

/// A `PATH` that finds the kernjob under test, and the daemons.
fn search_path() -> String {
    let folder = Path::new(env!("CARGO_BIN_EXE_kernjob")).parent().unwrap();
    format!("{}:{}:/usr/sbin", folder.display(), std::env::var("PATH").unwrap())
}

/// Polls for a minute at most.
#[track_caller]
fn eventually<T>(what: impl Fn() -> String, mut poll: impl FnMut() -> Option<T>) -> T {
    for _ in 0..3000 {
        match poll() {
            Some(found) => return found,
            None => sleep(Duration::from_millis(20)),
        }
    }
    panic!("waited in vain for {}", what())
}

fn signal(name: &str, process: impl std::fmt::Display) {
    Command::new("sh").arg("-c").arg(format!("kill -{name} {process}")).status().unwrap();
}

/// A process that is ended when the test is.
struct Running {
    child: Child,
    streams: [NamedTempFile; 2],
}

impl Running {
    fn spawn(command: &mut Command) -> Self {
        let streams = [(); 2].map(|()| NamedTempFile::new().unwrap());
        command.stdout(streams[0].reopen().unwrap()).stderr(streams[1].reopen().unwrap());
        let child = command.spawn().unwrap_or_else(|error| panic!("{command:?}: {error}"));
        Self { child, streams }
    }

    /// Starts `kernjob ARGUMENTS --json -`.
    fn kernjob(project: &Project, arguments: &str) -> Self {
        Self::spawn(&mut project.command(&format!("{arguments} --json -")))
    }

    fn so_far(&self) -> Outcome {
        let [stdout, stderr] =
            self.streams.each_ref().map(|file| fs::read_to_string(file).unwrap());
        Outcome { code: None, stdout, stderr }
    }

    #[track_caller]
    fn once_it_says(self, text: &str) -> Self {
        let what = || format!("`{text}` in {:?}", self.so_far());
        eventually(what, || self.so_far().stderr.contains(text).then_some(()));
        self
    }

    #[track_caller]
    fn finish(mut self) -> Outcome {
        let log = self.streams[1].path().to_owned();
        let what = || format!("the end of {}", fs::read_to_string(&log).unwrap());
        let status = eventually(what, || self.child.try_wait().unwrap());
        Outcome { code: status.code(), ..self.so_far() }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// The files in `folder` whose names end in `ending`, by name.
fn files(folder: &Path, ending: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
    let mut files: Vec<_> =
        entries.filter(|path| path.to_str().unwrap().ends_with(ending)).collect();
    files.sort();
    files
}

/// Takes the first lock in `folder` exclusively, as another run would.
fn hold(folder: &Path) -> File {
    let file = File::open(&files(folder, ".lock")[0]).unwrap();
    file.lock().unwrap();
    file
}

/// The launches in a trace, each with its device's track, its start and its end in microseconds.
fn launches(trace: &str) -> Vec<(u64, f64, f64)> {
    let trace: Value = serde_json::from_str(trace).unwrap();
    let events = trace["traceEvents"].as_array().unwrap().iter();
    let launch = |event: &Value| {
        let [start, time] = ["ts", "dur"].map(|key| event[key].as_f64().unwrap());
        (event["pid"].as_u64().unwrap(), start, start + time)
    };
    events.filter(|event| event["cat"] == "device").map(launch).collect()
}

/// A `--remote` to this machine, which keeps all that it carries in the files `up` and `down`.
const RELAY: &str = r#"--remote "sh -c 'tee up | \"$@\" | tee down' relay""#;

/// How many bytes went up and down the [`RELAY`].
fn carried(project: &Project) -> [u64; 2] {
    ["up", "down"].map(|name| project.path(name).metadata().unwrap().len())
}

/// A few of the gallery's jobs, with a header, a data file and a loop among them.
const GALLERY: &str = "jobs/scan jobs/moving-average jobs/heat jobs/halo";
