//! A set of jobs, and the choice among their cases.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use kernjob_cache::Key;
use kernjob_events::{CaseId, Emit, Event};
use kernjob_expr::suggest;
use kernjob_job::{Case, Job, Problem, Setting};
use kernjob_record::Pack;
use rayon::prelude::*;

use crate::needs::Needs;
use crate::options::{Options, Selection, Shard};
use crate::packed;

/// The valid jobs of a run, with the cases that are selected.
#[derive(Clone)]
pub struct Suite {
    /// The jobs.
    pub jobs: Arc<[Job]>,
    /// The cases, in order.
    pub cases: Vec<Selected>,
    /// The packs that jobs have come out of.
    pub packs: Vec<Arc<Pack>>,
}

/// One case of a suite.
#[derive(Clone, Copy)]
pub struct Selected {
    /// The position of its job.
    pub job: usize,
    /// Its position in that job.
    pub case: usize,
    /// Its position among the selected cases of all shards.
    pub position: usize,
}

/// Whether a word of a flag matches a case.
type Matcher<'a> = &'a dyn Fn(&Suite, &Selected, &str) -> bool;

impl Suite {
    /// Reads the jobs or packs at `paths`. One with a mistake is reported and left out.
    pub fn load(
        paths: &[PathBuf],
        options: &Options,
        selection: &Selection,
        emit: Emit<'_>,
    ) -> Self {
        let (loaded, packs): (_, Vec<_>) =
            paths.par_iter().map(|path| packed::load(path, options)).unzip();
        Self::of(loaded, packs.into_iter().flatten().collect(), &options.settings, selection, emit)
    }

    /// Like [`Self::load`], for jobs that are read already.
    pub fn of(
        loaded: Vec<Result<Job, Vec<Problem>>>,
        packs: Vec<Arc<Pack>>,
        settings: &[Setting],
        selection: &Selection,
        emit: Emit<'_>,
    ) -> Self {
        let emit = &|event| emit(packed::renamed(&packs, event));
        let count = loaded.len();
        let valid = loaded.into_iter().filter_map(|job| {
            job.map_err(|problems| problems.into_iter().map(Event::Invalid).for_each(emit)).ok()
        });
        let mut suite = Self { jobs: valid.collect(), cases: Vec::new(), packs: packs.clone() };
        let unmatched = if suite.jobs.len() == count && !selection.is_partial {
            suite.unmatched_settings(settings)
        } else {
            Vec::new()
        };
        if unmatched.is_empty() {
            suite.select(selection, emit);
        }
        unmatched.into_iter().map(Event::Invalid).for_each(emit);
        suite
    }

    /// `event`, with the files of a pack named as the user knows them.
    pub fn renamed(packs: &[Arc<Pack>], event: Event) -> Event {
        packed::renamed(packs, event)
    }

    /// The ids of its cases.
    pub fn ids(&self) -> impl Iterator<Item = CaseId> {
        self.cases.iter().map(|case| self.id(case, case.position))
    }

    /// Keeps only the cases that `keep` wants.
    pub fn retain(&mut self, mut keep: impl FnMut(&CaseId) -> bool) {
        let cases = std::mem::take(&mut self.cases);
        self.cases = cases.into_iter().filter(|case| keep(&self.id(case, case.position))).collect();
    }

    /// A suite for each case.
    pub fn split(&self) -> impl Iterator<Item = (CaseId, Self)> {
        self.ids().zip(self.cases.iter().map(|&case| Self {
            jobs: self.jobs.clone(),
            cases: vec![case],
            packs: self.packs.clone(),
        }))
    }

    pub(crate) fn case(&self, selected: &Selected) -> Case<'_> {
        self.jobs[selected.job].case(selected.case)
    }

    pub(crate) fn id(&self, selected: &Selected, index: usize) -> CaseId {
        CaseId {
            index,
            job: self.shown_path(&self.jobs[selected.job]).to_owned(),
            name: self.case(selected).name(),
        }
    }

    /// The path by which the user knows `job`.
    pub fn shown_path<'a>(&'a self, job: &'a Job) -> &'a Path {
        self.packs.iter().find(|pack| pack.job == job.path).map_or(&job.path, |pack| &pack.path)
    }

    fn unmatched_settings(&self, settings: &[Setting]) -> Vec<Problem> {
        if settings.is_empty() || self.jobs.is_empty() {
            return Vec::new();
        }
        let known: BTreeSet<_> = self.jobs.iter().flat_map(Job::settable).collect();
        let problem = |setting: &Setting| Problem {
            help: suggest(&setting.name, &known),
            ..Problem::new(format!(
                "`--set {setting}`: no job has a value called `{}`",
                setting.name
            ))
        };
        settings.iter().filter(|setting| !known.contains(&setting.name)).map(problem).collect()
    }

    fn select(&mut self, selection: &Selection, emit: Emit<'_>) {
        for (job, loaded) in self.jobs.iter().enumerate() {
            if loaded.case_count() == 0 {
                emit(Event::Warning(Problem::new(format!(
                    "{} has no case: `where` drops them all",
                    loaded.path.display()
                ))));
            }
            self.cases.extend((0..loaded.case_count()).map(|case| Selected {
                job,
                case,
                position: 0,
            }));
        }
        let has_tag = |suite: &Self, case: &Selected, tag: &str| {
            suite.case(case).manifest().tags.iter().any(|known| known == tag)
        };
        let in_id = |suite: &Self, case: &Selected, text: &str| {
            suite.id(case, 0).to_string().contains(text)
        };
        let mut unmatched = Vec::new();
        let mut kept = vec![true; self.cases.len()];
        let choices: [(_, _, Matcher<'_>, _); 3] = [
            ("--filter", &selection.filters, &in_id, true),
            ("--tag", &selection.tags, &has_tag, true),
            ("--skip-tag", &selection.skipped_tags, &has_tag, false),
        ];
        for (flag, words, matches, keeps) in
            choices.into_iter().filter(|(_, words, ..)| !words.is_empty())
        {
            unmatched.extend(
                words
                    .iter()
                    .filter(|word| !self.cases.iter().any(|case| matches(self, case, word)))
                    .map(|word| (flag, word)),
            );
            for (case, kept) in self.cases.iter().zip(&mut kept) {
                *kept &= words.iter().any(|word| matches(self, case, word)) == keeps;
            }
        }
        let chosen = self.cases.iter().zip(kept).filter(|(_, kept)| *kept).enumerate();
        self.cases = chosen.map(|(position, (&case, _))| Selected { position, ..case }).collect();
        // If nothing is left, nothing runs, which has an exit code of its own.
        let report = if self.cases.is_empty() { Event::Warning } else { Event::Invalid };
        for (flag, word) in unmatched.into_iter().filter(|_| !selection.is_partial) {
            let help = match flag {
                "--filter" => Some("a filter is a part of a case's id, such as `saxpy.job.toml[n=64]`; `--list` shows them".to_owned()),
                _ => suggest(word, self.tags()),
            };
            emit(report(Problem {
                help,
                ..Problem::new(format!("`{flag} {word}` matches no case"))
            }));
        }
        if let Some(shard) = selection.shard.filter(|_| !self.cases.is_empty()) {
            self.take_shard(shard, selection, emit);
        }
    }

    fn tags(&self) -> BTreeSet<&String> {
        self.jobs
            .iter()
            .flat_map(|job| (0..job.case_count()).flat_map(|case| &job.case(case).manifest().tags))
            .collect()
    }

    /// A case's shard depends on its id alone, so adding a case moves no other.
    fn take_shard(&mut self, Shard { index, count }: Shard, selection: &Selection, emit: Emit<'_>) {
        let everything: Vec<_> =
            self.ids().map(|id| id.to_string()).chain(selection.conditions.clone()).collect();
        let jobs: BTreeSet<_> = self.cases.iter().map(|case| case.job).collect();
        let sources = jobs
            .into_par_iter()
            .map(|job| &self.jobs[job])
            .map(|job| (self.shown_path(job).display().to_string(), Needs::digest_of(job)));
        emit(Event::Sharded {
            index,
            count,
            suite: format!("{:.16}", Key::new("suite", &everything).to_string()),
            sources: sources.collect(),
        });
        self.retain(|id| Key::of_bytes(id.to_string().as_bytes()).bucket(count) == index - 1);
    }
}
