//! `tune`: searches a case's `[tune]` for the fastest values that pass its checks.
//!
//! Several candidates are built at once, each in a worker of its own, and they take turns to be timed.

mod journal;
mod search;
mod settings;
mod trial;

use std::time::Instant;

use kernjob_engine::{Result, Stop};
use kernjob_events::{Candidate, CandidateStatus, Cause, Estimate, FailureKind, Stage, Tuning};
use kernjob_job::{Shared, Space};
use kernjob_runner::{Demands, Mode, Outcome, Prepared, tuned};

use crate::test::{Sanitize, Test};
use journal::Journal;
use search::{Point, Search};
pub use settings::{SearchBudget, Strategy, Tune};
use trial::Tester;

/// Threads fall idle at the end of a batch, so it is long.
const BATCH_FOR_EACH_THREAD: usize = 64;
/// How many of the fastest are timed again, and in how many rounds.
const LEADERS: usize = 5;
const LEADER_ROUNDS: usize = 3;

impl Mode for Tune {
    fn demands(&self) -> Demands {
        Demands { checks: true, quiet_machine: true, ..Demands::default() }
    }

    fn looks_for(&self, kind: FailureKind) -> bool {
        Test(self.sanitize).looks_for(kind)
    }

    fn run(&self, case: &Prepared<'_>, outcome: &mut Outcome) -> Result<()> {
        let (context, names) = (case.context, &case.plan.names);
        let space = Space::new(names, &context.options.settings)?;
        if space.shape().is_empty() {
            return Err(Stop::Skipped("it has no `[tune]`".to_owned()));
        }
        let shared = Shared::new(names, space.names.iter().map(String::as_str));
        let threads = case
            .devices
            .iter()
            .fold(context.options.threads.get(), |threads, device| device.allow_builders(threads));
        let tester = Tester {
            id: case.id,
            devices: &case.devices,
            context,
            space: &space,
            shared: &shared,
            samples: self.samples.get(),
            threads,
            calm: Default::default(),
        };
        let allows = |point: &[usize]| space.allows(point, &case.devices[0].values);
        let mut search = Search::new(space.shape(), self, &allows)?;
        let (mut journal, mut tried) = Journal::open(case, self)?;
        let resumed = tried.len();
        self.search(&mut search, &tester, case, &mut journal, &mut tried)?;
        let winner = tester.winner(&mut tried, self.sanitize)?;
        outcome.not_checked = winner.and_then(|(position, _)| tried[position].1.message.clone());
        journal.finish();
        let best = winner.map(|(position, _)| tried[position].1.values.clone());
        match best.clone().zip(winner) {
            Some((values, (_, seconds))) => outcome.saved.push(tuned::save(case, values, seconds)?),
            None => {
                let first = tried.iter().take(5).map(|(_, candidate)| candidate.clone()).collect();
                outcome
                    .verdict
                    .failures
                    .push(Cause::NoCandidate { tried: tried.len(), first }.into());
            }
        }
        let candidates = tried.into_iter().map(|(_, candidate)| candidate).collect();
        outcome.tuning = Some(Tuning {
            best,
            best_seconds: winner.map(|(_, seconds)| seconds),
            strategy: search.name().to_owned(),
            resumed,
            candidates,
        });
        Ok(())
    }
}

impl Tune {
    fn search(
        &self,
        search: &mut Search<'_>,
        tester: &Tester<'_>,
        case: &Prepared<'_>,
        journal: &mut Journal,
        tried: &mut Vec<(Point, Candidate)>,
    ) -> Result<()> {
        let started = Instant::now();
        let has_time = || !matches!(self.budget, Some(SearchBudget::Time(limit)) if started.elapsed() >= limit);
        while tried.is_empty() || has_time() {
            let times: Vec<_> =
                tried.iter().map(|(point, candidate)| (point, candidate.seconds)).collect();
            let batch = search.propose(&times, BATCH_FOR_EACH_THREAD * tester.threads)?;
            if batch.is_empty() {
                break;
            }
            let mut count = tried.len();
            case.progress.enter(Stage::Tuning(count, search.limit));
            tried.extend(tester.try_all(batch, &has_time, |point, candidate| {
                journal.record(point, candidate);
                count += 1;
                case.progress.enter(Stage::Tuning(count, search.limit));
            })?);
        }
        Ok(())
    }
}

impl Tester<'_> {
    /// Checks and times the leaders again, in turns, since the fastest of many is partly luck.
    /// One that fails now gives its place to the next.
    fn winner(
        &self,
        tried: &mut [(Point, Candidate)],
        sanitize: Sanitize,
    ) -> Result<Option<(usize, Estimate)>> {
        loop {
            let mut leaders: Vec<_> = tried
                .iter()
                .enumerate()
                .filter_map(|(position, (_, candidate))| Some((position, candidate.seconds?)))
                .collect();
            leaders.sort_by(|a, b| a.1.total_cmp(&b.1));
            let mut leaders: Vec<_> = leaders
                .into_iter()
                .take(LEADERS)
                .map(|(position, _)| (position, Vec::new()))
                .collect();
            if leaders.is_empty() {
                return Ok(None);
            }
            for round in 0..LEADER_ROUNDS {
                for (position, samples) in &mut leaders {
                    let (point, known) = &mut tried[*position];
                    let again =
                        self.candidate(point, if round == 0 { sanitize } else { Sanitize::Off })?;
                    samples.extend(&again.samples);
                    if again.status != CandidateStatus::Passed {
                        *known = again;
                    } else if round == 0 {
                        known.message = again.message;
                    }
                }
                leaders
                    .retain(|(position, _)| tried[*position].1.status == CandidateStatus::Passed);
            }
            let estimates =
                leaders.iter().map(|(position, samples)| (*position, Estimate::of(samples)));
            if let Some(winner) = estimates.min_by(|a, b| a.1.median.total_cmp(&b.1.median)) {
                return Ok(Some(winner));
            }
        }
    }
}
