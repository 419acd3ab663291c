//! `run`: tests a case, and leaves its saved files and the receipt that says how they were made.
//!
//! Each case that passes has its files staged and its `record` taken. When all have ended,
//! `commit` puts the files in place.

mod commit;
mod counted;
mod input_digests;
mod record;

use std::collections::{BTreeMap, HashSet};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

use kernjob_array::format::Format;
use kernjob_engine::{Observation, Result, Stop};
use kernjob_events::{CaseReport, Emit, FailureKind, Stage};
use kernjob_expr::Span;
use kernjob_job::{Buffer, Job, Plan, Problem};
use kernjob_os::Staged;
use kernjob_record::{CaseRecord, Digest, Output, Receipt};
use kernjob_runner::{Demands, Mode, Needs, Options, Outcome, Prepared, Suite};

use crate::saving::{refuse_input, refuse_link, resolved};
use crate::test::{Sanitize, Test};
use counted::Counted;
pub(crate) use input_digests::InputDigests;
pub(crate) use record::{device_record, record};

/// Tests the cases of one job, and saves their outputs.
pub struct Run<'a> {
    out: &'a Path,
    sanitize: Sanitize,
    options: &'a Options,
    suite: &'a Suite,
    digests: InputDigests,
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

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Mode for Run<'_> {
    fn demands(&self) -> Demands {
        Demands { checks: false, ..Test(self.sanitize).demands() }
    }

    fn looks_for(&self, kind: FailureKind) -> bool {
        Test(self.sanitize).looks_for(kind)
    }

    fn run(&self, case: &Prepared<'_>, outcome: &mut Outcome) -> Result<()> {
        outcome.is_unchecked = case.plan.checks.is_empty() && !case.plan.steps.is_empty();
        self.check(case)?;
        Test(self.sanitize).run(case, outcome)?;
        let mut entry = Entry { record: record(case, outcome, &self.digests)?, files: Vec::new() };
        let has_passed =
            outcome.verdict.failures.is_empty() && case.plan.expected_failures.is_empty();
        if let Some(observation) = outcome.observation.as_ref().filter(|_| has_passed) {
            // A step may have read a file whose name was not known before.
            self.check(case)?;
            self.stage(case, observation, &mut entry)?;
        }
        lock(&self.entries).insert(case.id.index, entry);
        Ok(())
    }

    fn conclude(&self, report: &CaseReport) {
        let mut entries = lock(&self.entries);
        record::conclude(
            &mut entries.entry(report.id.index).or_default().record,
            report,
            self.options,
        );
    }

    fn finish(&self, emit: Emit<'_>) {
        self.commit(emit);
    }
}

impl<'a> Run<'a> {
    /// Saves under `out`. The suite was read after `started`, and its other inputs must not have been yet.
    pub fn new(
        out: &'a Path,
        suite: &'a Suite,
        options: &'a Options,
        started: SystemTime,
        sanitize: Sanitize,
    ) -> Self {
        let files: Vec<_> = suite.jobs.iter().flat_map(|job| Needs::of(job, None).files).collect();
        let inputs = resolved(files.iter().chain(suite.packs.iter().map(|pack| &pack.path)));
        let digests = InputDigests::new(files, suite, started);
        Self {
            out,
            sanitize,
            options,
            suite,
            digests,
            inputs: Mutex::new(inputs),
            entries: Mutex::default(),
        }
    }

    fn job(&self) -> &Job {
        &self.suite.jobs[0]
    }

    /// Refuses a case whose files, or whose receipt, would replace what any case reads.
    fn check(&self, prepared: &Prepared<'_>) -> Result<()> {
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

    fn stage(&self, prepared: &Prepared<'_>, seen: &Observation, entry: &mut Entry) -> Result<()> {
        let folder = prepared.folder_in(Path::new(""));
        for (buffer, name, format) in saves(&prepared.plan) {
            let leaves = seen.whole(buffer);
            let leaves: Vec<_> = leaves.iter().map(|leaf| &*leaf.array).collect();
            let name = folder.join(name);
            let path = self.out.join(&name);
            let stage = || {
                std::fs::create_dir_all(self.out.join(&folder))?;
                let mut staged = Staged::new(&path, |file| {
                    let file =
                        Counted::new(file, |bytes| prepared.progress.enter(Stage::Saving(bytes)));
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
}

fn saves<'p>(plan: &'p Plan<'_>) -> impl Iterator<Item = (&'p Buffer, &'p str, Format)> {
    plan.buffers().filter_map(|buffer| {
        buffer.save.as_ref().map(|(name, format)| (buffer, name.as_str(), *format))
    })
}
