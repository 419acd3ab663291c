//! Follows a job array until each shard has left its report in the shared folder.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::mpsc::Receiver;
use std::time::{Duration, Instant};
use std::{fs, io};

use kernjob_job::Problem;
use kernjob_report::print_warning;
use kernjob_runner::scratch;
use tempfile::TempDir;

use super::client::{Client, Task};

/// How often a shard is submitted before it counts as lost.
const ATTEMPTS: usize = 3;
/// How many lines of a lost shard's log are shown.
const LOG_LINES: usize = 20;
/// How often the folder is read. Slurm is asked less often, and ever less as the run goes on.
const GLANCE: Duration = Duration::from_millis(200);
const LONGEST_POLL: Duration = Duration::from_secs(30);
/// How long Slurm may be out of reach, as while its controller restarts.
const OUTAGE: Duration = Duration::from_mins(10);

/// Why not every shard has a report.
pub(super) enum Unfinished {
    Interrupted,
    Failed(Vec<Problem>),
}

impl From<Problem> for Unfinished {
    fn from(problem: Problem) -> Self {
        Self::Failed(vec![problem])
    }
}

pub(super) struct Array {
    client: Client,
    /// Owns the folder, which `path` names from the current one.
    _folder: TempDir,
    path: PathBuf,
    options: Vec<String>,
    script: Vec<OsString>,
    /// How often each shard has been submitted.
    attempts: Vec<usize>,
    status: String,
}

impl Array {
    /// Prepares `shards` tasks of `kernjob test ARGUMENTS`, to be submitted with `options`.
    pub(super) fn new(
        shards: usize,
        options: Vec<String>,
        arguments: Vec<OsString>,
    ) -> io::Result<Self> {
        let home = &scratch::path("");
        scratch::create(home)?;
        let folder = TempDir::with_prefix_in("slurm-", home)?;
        let path = home.join(folder.path().file_name().unwrap_or_default());
        let task = path.join("task.sh");
        fs::write(&task, include_str!("task.sh"))?;
        let kernjob = std::env::current_exe()?;
        let script = [task.into(), path.clone().into(), shards.to_string().into(), kernjob.into()];
        Ok(Self {
            client: Client::default(),
            _folder: folder,
            path,
            options,
            script: script.into_iter().chain(arguments).collect(),
            attempts: vec![0; shards],
            status: String::new(),
        })
    }

    /// Submits the array and waits for it. No task is left behind, however that ends.
    pub(super) fn run(&mut self, interrupt: &Receiver<()>) -> Result<(), Unfinished> {
        let outcome = self.follow(interrupt);
        // A task that was given up for dead may have reported after all, while its successor runs.
        if outcome.is_err() || self.attempts.iter().any(|&attempts| attempts > 1) {
            self.client.cancel().unwrap_or_else(|problem| print_warning(&problem));
        }
        outcome
    }

    /// The reports that have arrived.
    pub(super) fn reports(&self) -> Vec<PathBuf> {
        self.done().iter().map(|shard| self.path.join(format!("{shard}.json"))).collect()
    }

    /// Lists the folder, since NFS remembers for a while that a name was not found.
    fn done(&self) -> BTreeSet<usize> {
        let shard = |entry: fs::DirEntry| {
            entry.file_name().to_str()?.strip_suffix(".json")?.parse::<usize>().ok()
        };
        fs::read_dir(&self.path).into_iter().flatten().flatten().filter_map(shard).collect()
    }

    fn follow(&mut self, interrupt: &Receiver<()>) -> Result<(), Unfinished> {
        let count = self.attempts.len();
        let id = self.submit(&format!("1-{count}"))?;
        self.attempts.fill(1);
        eprintln!("SLURM submitted job {id}; its logs are in {}", self.path.display());
        let started = Instant::now();
        let (mut asked, mut answered) = (started, started);
        while self.done().len() < count {
            if interrupt.recv_timeout(GLANCE).is_ok() {
                return Err(Unfinished::Interrupted);
            }
            if asked.elapsed() < (started.elapsed() / 10).clamp(3 * GLANCE, LONGEST_POLL) {
                continue;
            }
            asked = Instant::now();
            match self.client.tasks() {
                Ok(tasks) => {
                    answered = asked;
                    self.review(&tasks)?;
                }
                Err(problem) if answered.elapsed() > OUTAGE => return Err(problem.into()),
                Err(problem) => {
                    self.show(format!("still waiting after an error: {}", problem.message))
                }
            }
        }
        Ok(())
    }

    fn submit(&mut self, shards: &str) -> Result<String, Problem> {
        self.client.submit(&self.options, shards, &self.path, &self.script)
    }

    /// Resubmits each shard that has neither a task nor a report.
    fn review(&mut self, tasks: &[Task]) -> Result<(), Unfinished> {
        // Read after Slurm's answer, so that a task that has just ended has its report here.
        let (done, count) = (self.done(), self.attempts.len());
        let tasks: Vec<_> = tasks.iter().filter(|task| !done.contains(&task.shard)).collect();
        let alive: BTreeSet<_> = tasks.iter().map(|task| task.shard).collect();
        let (dead, lost): (Vec<_>, Vec<_>) = (1..=count)
            .filter(|shard| !done.contains(shard) && !alive.contains(shard))
            .partition(|shard| self.attempts[shard - 1] < ATTEMPTS);
        if !dead.is_empty() {
            dead.iter().for_each(|shard| self.attempts[shard - 1] += 1);
            let list = dead.iter().map(usize::to_string).collect::<Vec<_>>().join(",");
            let id = self.submit(&list)?;
            eprintln!("SLURM shard {list} ended without a report; resubmitted as job {id}");
        } else if !alive.is_empty() {
            let pending: Vec<_> = tasks.iter().filter_map(|task| task.pending.as_ref()).collect();
            let (done, running) = (done.len(), tasks.len() - pending.len());
            let queue = pending.first().map(|why| match why.as_str() {
                "None" => format!(", {} pending", pending.len()),
                _ => format!(", {} pending ({why})", pending.len()),
            });
            let queue = queue.unwrap_or_default();
            self.show(format!("{done} of {count} shards done, {running} running{queue}"));
        } else if !lost.is_empty() {
            return Err(Unfinished::Failed(
                lost.into_iter().map(|shard| self.loss(shard)).collect(),
            ));
        }
        Ok(())
    }

    fn show(&mut self, status: String) {
        if status != self.status {
            eprintln!("SLURM {status}");
            self.status = status;
        }
    }

    fn loss(&self, shard: usize) -> Problem {
        let count = self.attempts.len();
        let lost = format!("shard {shard}/{count} ended without a report {ATTEMPTS} times");
        let Ok(log) = fs::read(self.path.join(format!("{shard}.log"))) else {
            return Problem::new(format!("{lost}, and left no log"))
                .help("the nodes must see the current folder and kernjob at the same paths");
        };
        let log = String::from_utf8_lossy(&log);
        let lines: Vec<_> = log.lines().collect();
        let end = lines[lines.len().saturating_sub(LOG_LINES)..].join("\n");
        Problem::new(lost).help(format!("the end of its last log:\n{end}"))
    }
}
