//! `--watch`: tests a job again whenever a file that it reads changes.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, SystemTime};

use kernjob_events::Event;
use kernjob_job::Problem;
use kernjob_report::Exit;
use kernjob_runner::{Runner, Suite};
use notify::{RecommendedWatcher, RecursiveMode, Watcher};

use crate::flags::{Flags, TestFlags};
use crate::{find, session};

/// An editor saves a file in several steps.
const SETTLE: Duration = Duration::from_millis(15);

pub fn run(
    paths: &[PathBuf],
    runner: &Runner,
    test: &TestFlags,
    flags: &Flags,
) -> Result<Exit, Problem> {
    let mut watch = Watch::new(paths)
        .map_err(|error| Problem::new(format!("cannot watch for changes: {error}")))?;
    let mut jobs = find::jobs_below(paths)?;
    let mut known: BTreeSet<_> = jobs.iter().cloned().collect();
    let (options, mode, mut selection) = (runner.options(), test.mode(), test.selection(flags));
    loop {
        let started = SystemTime::now();
        let reads = Mutex::new(HashMap::<PathBuf, Reads>::new());
        let exit = session::reporting(test.run_of(options), &flags.reports, |emit| {
            let emit = &|event: Event| {
                note(&event, &mut reads.lock().expect("noting a file does not panic"));
                emit(event);
            };
            runner.run(&Suite::load(&jobs, options, &selection, emit), &*mode, emit);
        })?;
        if exit == Exit::Unavailable && watch.reads.is_empty() {
            return Ok(exit);
        }
        // The first round has shown any typo; later ones see only some of the jobs.
        selection.is_partial = true;
        let mut changed =
            watch.follow(&jobs, reads.into_inner().expect("noting a file does not panic"), started);
        eprintln!("watching for changes; press Ctrl-C to stop\n");
        jobs = loop {
            let all = find::jobs_below(paths).unwrap_or_default();
            let affected: Vec<_> = all
                .iter()
                .filter(|job| !known.contains(*job) || watch.affects(job, &changed))
                .cloned()
                .collect();
            known = all.into_iter().collect();
            if !affected.is_empty() {
                break affected;
            }
            changed = watch.next_changes();
        };
    }
}

/// What a job depends on.
#[derive(Default)]
struct Reads {
    files: HashSet<PathBuf>,
    /// Whether a case ended before it could tell, as when a file is missing.
    is_incomplete: bool,
}

fn note(event: &Event, reads: &mut HashMap<PathBuf, Reads>) {
    match event {
        Event::Read(job, files) => reads
            .entry(job.clone())
            .or_default()
            .files
            .extend(files.iter().flat_map(|file| spellings(file))),
        Event::Abandoned(id) => reads.entry(id.job.clone()).or_default().is_incomplete = true,
        _ => {}
    }
}

/// The paths under which a change to `file` is reported: its own, and that of what it links to.
fn spellings(file: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let folder = Path::new(".").join(file.parent().unwrap_or(file)).canonicalize().ok();
    folder
        .zip(file.file_name())
        .map(|(folder, name)| folder.join(name))
        .into_iter()
        .chain(file.canonicalize())
}

struct Watch {
    watcher: RecommendedWatcher,
    changes: Receiver<PathBuf>,
    roots: Vec<PathBuf>,
    folders: HashSet<PathBuf>,
    reads: HashMap<PathBuf, Reads>,
}

impl Watch {
    fn new(paths: &[PathBuf]) -> notify::Result<Self> {
        let (sender, changes) = mpsc::channel();
        let watcher = notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
            let written = event
                .into_iter()
                .filter(|event| !event.kind.is_access())
                .flat_map(|event| event.paths);
            written.for_each(|path| _ = sender.send(path));
        })?;
        let roots = if paths.is_empty() { vec![PathBuf::from(".")] } else { paths.to_vec() };
        let mut watch =
            Self { watcher, changes, roots, folders: HashSet::new(), reads: HashMap::new() };
        watch.watch_roots();
        Ok(watch)
    }

    /// Watches wherever a new job could appear, and not in what git ignores, which can be vast.
    fn watch_roots(&mut self) {
        let folders: Vec<_> = self
            .roots
            .iter()
            .flat_map(|root| find::folders_below(root))
            .flat_map(|folder| folder.canonicalize())
            .collect();
        folders.iter().for_each(|folder| _ = self.watch_folder(folder));
    }

    /// Tells whether it was not watched before.
    fn watch_folder(&mut self, folder: &Path) -> bool {
        !self.folders.contains(folder)
            && self.watcher.watch(folder, RecursiveMode::NonRecursive).is_ok()
            && self.folders.insert(folder.to_owned())
    }

    /// Takes note of what `jobs` have read. Gives the files that changed since `started` unwatched.
    fn follow(
        &mut self,
        jobs: &[PathBuf],
        mut reads: HashMap<PathBuf, Reads>,
        started: SystemTime,
    ) -> HashSet<PathBuf> {
        let (mut missed, mut new_folders) = (HashSet::new(), HashSet::new());
        for job in jobs {
            let mut now =
                reads.remove(job).unwrap_or(Reads { is_incomplete: true, ..Reads::default() });
            now.files.extend(spellings(job));
            if now.is_incomplete {
                now.files.extend(self.reads.remove(job).unwrap_or_default().files);
            }
            for (file, folder) in now.files.iter().filter_map(|file| Some((file, file.parent()?))) {
                new_folders.extend(self.watch_folder(folder).then(|| folder.to_owned()));
                let has_changed = || {
                    file.metadata()
                        .and_then(|file| file.modified())
                        .is_ok_and(|modified| modified >= started)
                };
                missed
                    .extend((new_folders.contains(folder) && has_changed()).then(|| file.clone()));
            }
            self.reads.insert(job.clone(), now);
        }
        missed
    }

    fn next_changes(&mut self) -> HashSet<PathBuf> {
        let later = std::iter::from_fn(|| self.changes.recv_timeout(SETTLE).ok());
        let changed: HashSet<_> =
            self.changes.recv().into_iter().chain(later.take(10_000)).collect();
        // A folder that is made anew has lost its watch.
        if changed.iter().any(|path| self.folders.remove(path) | path.is_dir()) {
            self.watch_roots();
        }
        changed
    }

    /// A job that could not tell what it reads may be mended by any source or data beside it.
    fn affects(&self, job: &Path, changed: &HashSet<PathBuf>) -> bool {
        const INPUTS: [&str; 13] = [
            "toml",
            "cl",
            "h",
            "clh",
            "inc",
            "spv",
            "wasm",
            "npy",
            "npz",
            "safetensors",
            "csv",
            "png",
            "bin",
        ];
        let could_be_input = |path: &PathBuf| {
            path.extension()
                .is_some_and(|ending| INPUTS.iter().any(|known| ending.eq_ignore_ascii_case(known)))
                && !find::is_job(path)
        };
        self.reads.get(job).is_some_and(|reads| {
            !reads.files.is_disjoint(changed)
                || reads.is_incomplete && changed.iter().any(could_be_input)
        })
    }
}
