//! What `kernjob run` leaves behind: the saved files, and the receipt that says how they were made.
//!
//! Each case that passes has its files staged and its `record` taken. When all have ended,
//! `commit` puts the files in place. In a `replay` the record is held against a receipt instead.

mod commit;
mod counted;
mod needs;
mod record;
mod replay;
mod witness;

use std::collections::{BTreeMap, HashSet};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

use kernjob_array::format::Format;
use kernjob_expr::Span;
use kernjob_job::{Buffer, Job, Plan, Problem};
use kernjob_os::Staged;
use kernjob_os::paths;
use kernjob_record::{CaseRecord, Digest, Output, Receipt};

use crate::case::Prepared;
use crate::execute::Observation;
use crate::judge::Findings;
use crate::stop::{Result, Stop};
use crate::{CaseReport, Goal, Options, Stage, Suite};
use counted::Counted;
pub use needs::Needs;
pub use replay::Replay;
pub(crate) use replay::as_tuned_in;
use witness::Witness;

/// The outputs of one run, until they are committed.
pub(crate) struct Outputs<'a> {
    out: &'a Path,
    options: &'a Options,
    suite: &'a Suite,
    witness: Witness,
    /// What any case of the job reads, with links resolved.
    inputs: Mutex<HashSet<PathBuf>>,
    /// By the cases' positions in the run.
    entries: Mutex<BTreeMap<usize, Entry>>,
}

#[derive(Default)]
struct Entry {
    record: CaseRecord,
    /// Each file with the place of its buffer.
    files: Vec<(Staged, Span)>,
}

/// What became of a case's results.
#[derive(Default)]
pub(crate) struct Saved {
    /// The files that are in place already.
    pub files: Vec<PathBuf>,
    /// How a replay that passes compares with its receipt.
    pub likeness: Option<String>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl<'a> Outputs<'a> {
    /// Nothing unless the goal is to run. The suite was read after `started`, and its other
    /// inputs must not have been yet.
    pub(crate) fn new(suite: &'a Suite, options: &'a Options, started: SystemTime) -> Option<Self> {
        let Goal::Run(out) = &options.goal else { return None };
        let files: Vec<_> = suite.jobs.iter().flat_map(|job| Needs::of(job, None).files).collect();
        let packs = suite.packs.iter().map(|pack| &pack.path);
        let inputs = resolved(files.iter().chain(packs));
        // A pack's files are newer than the run, and nobody else's to change.
        let is_unread = |file: &PathBuf| {
            suite.packs.iter().any(|pack| file.starts_with(pack.folder()))
                || suite.jobs.iter().flat_map(|job| job.files.paths()).all(|read| read != file)
        };
        let witness = Witness::new(files.into_iter().filter(is_unread), started);
        Some(Self {
            out,
            options,
            suite,
            witness,
            inputs: Mutex::new(inputs),
            entries: Mutex::default(),
        })
    }

    fn job(&self) -> &Job {
        &self.suite.jobs[0]
    }

    /// Whether results are compared with a receipt rather than saved.
    pub(crate) fn is_replay(&self) -> bool {
        self.suite.replay.is_some()
    }

    /// Refuses a case whose files, or whose receipt, would replace what any case reads.
    pub(crate) fn check(&self, prepared: &Prepared<'_>) -> Result<()> {
        if self.is_replay() {
            return Ok(());
        }
        let (plan, folder) = (&prepared.plan, prepared.folder_in(self.out));
        refuse_link(self.out, &folder)?;
        let mut inputs = lock(&self.inputs);
        inputs.extend(resolved(plan.names.inputs()));
        let (receipt, job) = (self.out.join(Receipt::FILE), plan.names.case.manifest().span);
        if folder == receipt {
            let error =
                job.error(format!("the folder of this case would be {}", receipt.display()));
            return Err(error.help("give the case another name").into());
        }
        if !Receipt::may_replace(&receipt) {
            let problem = Problem::new(format!(
                "{} is not a receipt, and would be replaced by one",
                receipt.display()
            ));
            return Err(Stop::invalid(
                problem.help("move it, or choose another folder with `--out`"),
            ));
        }
        let saves = saves(plan).map(|(buffer, name, _)| (folder.join(name), buffer.span));
        let mut targets = saves.chain([(receipt, job)]);
        Ok(targets.try_for_each(|(path, span)| refuse_input(&path, &inputs, span))?)
    }

    /// Takes the record of a case that has been judged. Its files are staged if it has passed,
    /// unless it is the replay of what is `recorded`.
    pub(crate) fn take(
        &self,
        prepared: &Prepared<'_>,
        observation: Option<&Observation>,
        findings: &mut Findings,
        recorded: Option<&CaseRecord>,
    ) -> Result<Saved> {
        prepared.timeline.enter(Stage::Saving(0));
        let record = self.record(prepared, observation, findings)?;
        if let Some(recorded) = recorded {
            let likeness = self.compare(prepared, observation, [recorded, &record], findings);
            return Ok(Saved { likeness, ..Saved::default() });
        }
        let mut entry = Entry { record, files: Vec::new() };
        let has_passed = findings.failures.is_empty() && prepared.plan.expected_failures.is_empty();
        if let Some(observation) = observation.filter(|_| has_passed) {
            // A step may have read a file whose name was not known before.
            self.check(prepared)?;
            self.stage(prepared, observation, &mut entry)?;
        }
        lock(&self.entries).insert(prepared.timeline.id.index, entry);
        Ok(Saved::default())
    }

    fn stage(&self, prepared: &Prepared<'_>, seen: &Observation, entry: &mut Entry) -> Result<()> {
        let folder = prepared.folder_in(Path::new(""));
        for (buffer, name, format) in saves(&prepared.plan) {
            let leaves = &seen.moments[&None].0[&buffer.index].leaves;
            let leaves: Vec<_> = leaves.iter().map(|leaf| &**leaf).collect();
            let name = folder.join(name);
            let path = self.out.join(&name);
            let stage = || {
                std::fs::create_dir_all(self.out.join(&folder))?;
                let mut staged = Staged::new(&path, |file| {
                    let file =
                        Counted::new(file, |bytes| prepared.timeline.enter(Stage::Saving(bytes)));
                    let written =
                        format.write(file, &buffer.name, &buffer.element, &buffer.shape, &leaves);
                    written.map_err(io::Error::other)
                })?;
                let digest = Digest::of_file(staged.file())?;
                staged.shelve()?;
                io::Result::Ok((staged, digest))
            };
            let (staged, digest) =
                stage().map_err(|error| Problem::cannot("write", &path, error))?;
            let output = Output { path: name.display().to_string(), digest };
            entry.record.repeatable.outputs.insert(buffer.name.clone(), output);
            entry.files.push((staged, buffer.span));
        }
        Ok(())
    }

    /// Adds a case's verdict to its record.
    pub(crate) fn conclude(&self, report: &CaseReport) {
        let mut entries = lock(&self.entries);
        record::conclude(
            &mut entries.entry(report.id.index).or_default().record,
            report,
            self.options,
        );
    }
}

fn saves<'p>(plan: &'p Plan<'_>) -> impl Iterator<Item = (&'p Buffer, &'p str, Format)> {
    plan.buffers().filter_map(|buffer| {
        buffer.save.as_ref().map(|(name, format)| (buffer, name.as_str(), *format))
    })
}

fn refuse_input(path: &Path, inputs: &HashSet<PathBuf>, span: Span) -> kernjob_expr::Result<()> {
    if !inputs.contains(&paths::resolve(path)) {
        return Ok(());
    }
    let error =
        span.error(format!("saving this would replace {}, which the job reads", path.display()));
    Err(error.help("save it under another name, or choose another folder with `--out`"))
}

/// Refuses a `folder` that a link inside `out` leads elsewhere, where it could replace any file.
fn refuse_link(out: &Path, folder: &Path) -> Result<()> {
    let mut inside = folder.ancestors().take_while(|folder| *folder != out);
    let Some(link) = inside.find(|folder| folder.is_symlink()) else { return Ok(()) };
    let problem = Problem::new(format!("{} is a link, so nothing is saved there", link.display()));
    Err(Stop::invalid(problem.help("remove the link, or choose another folder with `--out`")))
}

/// Refuses to write at `path` if that is a file which the job reads, or is behind a link.
pub(crate) fn check_not_an_input(path: &Path, prepared: &Prepared<'_>, span: Span) -> Result<()> {
    if let (Goal::Build(out), Some(folder)) = (&prepared.context.options.goal, path.parent()) {
        refuse_link(out, folder)?;
    }
    if !paths::resolve(path).exists() {
        return Ok(());
    }
    let names = &prepared.plan.names;
    let of_job = || resolved(Needs::of(names.case.job, None).files);
    refuse_input(path, prepared.context.inputs.get_or_init(of_job), span)?;
    Ok(refuse_input(path, &resolved(names.inputs()), span)?)
}

fn resolved(files: impl IntoIterator<Item = impl AsRef<Path>>) -> HashSet<PathBuf> {
    files.into_iter().map(|file| paths::resolve(file.as_ref())).collect()
}
