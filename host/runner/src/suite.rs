//! A set of jobs, and a run of their cases.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::OnceLock;

use kernjob_expr::suggest;
use kernjob_job::{Job, Problem};
use kernjob_sandbox::Sandbox;
use rayon::prelude::*;

use crate::budget::Budget;
use crate::case::{Context, Placement};
use crate::schedule::Schedule;
use crate::{CaseId, Devices, Discovery, Event, Options};

/// The stack of every thread that evaluates jobs: expressions and definitions nest by recursion.
pub const STACK_BYTES: usize = 64 << 20;

/// The valid jobs of a run, with the cases that are selected.
pub struct Suite<'a> {
    options: &'a Options,
    jobs: Vec<Job>,
    /// The job and the position in it of each case.
    cases: Vec<(usize, usize)>,
}

impl<'a> Suite<'a> {
    /// Reads the jobs at `paths`. One with a mistake is reported and left out.
    pub fn load(paths: &[PathBuf], options: &'a Options, emit: &(dyn Fn(Event) + Sync)) -> Self {
        Self::of(
            paths.par_iter().map(|path| Job::load(path, &options.settings)).collect(),
            options,
            emit,
        )
    }

    /// Like [`Self::load`], for jobs that are read already.
    pub fn of(
        loaded: Vec<Result<Job, Vec<Problem>>>,
        options: &'a Options,
        emit: &(dyn Fn(Event) + Sync),
    ) -> Self {
        let are_all_valid = loaded.iter().all(Result::is_ok);
        let mut suite = Self { options, jobs: Vec::new(), cases: Vec::new() };
        for job in loaded {
            match job {
                Ok(job) => suite.jobs.push(job),
                Err(problems) => problems.into_iter().map(Event::Invalid).for_each(emit),
            }
        }
        let unmatched = if are_all_valid { suite.unmatched_settings() } else { Vec::new() };
        if unmatched.is_empty() {
            suite.select(emit);
        }
        unmatched.into_iter().map(Event::Invalid).for_each(emit);
        suite
    }

    fn unmatched_settings(&self) -> Vec<Problem> {
        if self.options.settings.is_empty() || self.jobs.is_empty() {
            return Vec::new();
        }
        let known: BTreeSet<_> = self.jobs.iter().flat_map(Job::settable).collect();
        let unmatched =
            self.options.settings.iter().filter(|setting| !known.contains(&setting.name));
        let problem = |setting: &kernjob_job::Setting| Problem {
            help: suggest(&setting.name, &known),
            ..Problem::new(format!(
                "`--set {setting}`: no job has a value called `{}`",
                setting.name
            ))
        };
        unmatched.map(problem).collect()
    }

    fn select(&mut self, emit: &(dyn Fn(Event) + Sync)) {
        let filters = &self.options.filters;
        let mut matched = vec![false; filters.len()];
        for (position, job) in self.jobs.iter().enumerate() {
            if job.case_count() == 0 {
                emit(Event::Warning(Problem::new(format!(
                    "{} has no case: `where` drops them all",
                    job.path.display()
                ))));
            }
            for case in 0..job.case_count() {
                let id = filters.first().map(|_| id(0, job, case).to_string()).unwrap_or_default();
                let hits =
                    filters.iter().zip(&mut matched).filter(|(filter, _)| id.contains(*filter));
                if hits.map(|(_, matched)| *matched = true).count() > 0 || filters.is_empty() {
                    self.cases.push((position, case));
                }
            }
        }
        // If none matches, nothing runs, which has an exit code of its own.
        let report = if self.cases.is_empty() { Event::Warning } else { Event::Invalid };
        for (filter, _) in filters.iter().zip(matched).filter(|(_, matched)| !matched) {
            let help = "a filter is a part of a case's id, such as `saxpy.job.toml[n=64]`";
            emit(report(Problem::new(format!("`--filter {filter}` matches no case")).help(help)));
        }
    }

    /// Takes every case as far as the goal says. Without `discovery` no driver is used.
    pub fn run(&self, discovery: Option<Discovery>, emit: &(dyn Fn(Event) + Sync)) {
        if self.cases.is_empty() {
            return;
        }
        let sandbox = Sandbox::new(self.options.cache.clone());
        let context = Context {
            options: self.options,
            plugins: &sandbox,
            budget: Budget::new(self.options.max_memory),
            emit,
        };
        let devices = OnceLock::<Devices>::new();
        let targets = discovery.map(|discovery| {
            std::thread::scope(|scope| {
                // Planning a case loads its plugins, which need not wait for the drivers.
                spawn(scope, || context.warm_up(&self.jobs[self.cases[0].0].case(self.cases[0].1)));
                devices.get_or_init(|| discovery.finish());
            });
            let devices = devices.wait();
            devices.warnings().into_iter().map(Event::Warning).for_each(emit);
            devices
                .select(&self.options.devices)
                .map_err(|problem| emit(Event::Unavailable(problem)))
        });
        let placements: Vec<_> = match &targets {
            Some(Ok(targets)) => {
                targets.iter().map(|candidates| Placement::On(candidates)).collect()
            }
            Some(Err(())) | None => vec![Placement::Nowhere],
        };
        self.run_on(&placements, &context);
        devices.into_inner().into_iter().for_each(Devices::dismiss);
    }

    fn run_on(&self, placements: &[Placement<'_>], context: &Context<'_>) {
        let total = self.cases.len() * placements.len();
        (context.emit)(Event::Started { cases: total });
        let mut batches = Vec::new();
        for batch in placements.iter().flat_map(|_| self.cases.chunk_by(|a, b| a.0 == b.0)) {
            let start = batches.last().map_or(0, |last: &std::ops::Range<usize>| last.end);
            batches.push(start..start + batch.len());
        }
        let threads = self.options.threads.get().min(total);
        let schedule = &Schedule::new(batches, threads);
        std::thread::scope(|scope| {
            for thread in 0..threads {
                spawn(scope, move || {
                    while let Some(item) = schedule.next(thread) {
                        let (placement, position) =
                            (item / self.cases.len(), item % self.cases.len());
                        let (job, case) = self.cases[position];
                        let job = &self.jobs[job];
                        context.run(
                            id(position * placements.len() + placement, job, case),
                            &job.case(case),
                            placements[placement],
                        );
                    }
                });
            }
        });
    }
}

fn id(index: usize, job: &Job, case: usize) -> CaseId {
    CaseId { index, job: job.path.clone(), name: job.case(case).name() }
}

/// Starts a thread that can evaluate jobs.
pub(crate) fn spawn<'scope>(
    scope: &'scope std::thread::Scope<'scope, '_>,
    work: impl FnOnce() + Send + 'scope,
) {
    std::thread::Builder::new()
        .stack_size(STACK_BYTES)
        .spawn_scoped(scope, work)
        .expect("the system gives a thread");
}
