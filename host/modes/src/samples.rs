//! Timed runs of a case, gathered by step.

use std::collections::HashMap;

use kernjob_engine::{Attempt, Keep, Result, Session};
use kernjob_events::{Estimate, StepTiming};
use kernjob_expr::{Span, evaluate};
use kernjob_job::Plan;
use kernjob_job::manifest::{Action, Expression, Launch, Step};

/// More samples than this would only swell a report.
const REPORTED_SAMPLES: usize = 500;

/// The times of one launch step.
pub(crate) struct Series<'a> {
    /// Its name, or else its kernel's with a number where that is not enough.
    pub name: String,
    pub launch: &'a Launch,
    launches: usize,
    /// In seconds, for each run.
    pub times: Vec<f64>,
}

/// A series for each launch step of a case.
pub(crate) struct Samples<'a> {
    series: Vec<Series<'a>>,
    positions: HashMap<Span, usize>,
    pub runs: usize,
}

impl<'a> Samples<'a> {
    pub(crate) fn new(plan: &Plan<'a>) -> Self {
        let mut series: Vec<Series<'_>> = Vec::new();
        let mut seen = HashMap::<String, usize>::new();
        for step in Step::flatten(plan.steps) {
            let Action::Launch(launch) = &step.action else { continue };
            let written = || {
                let place = plan.names.case.job.files.excerpt(launch.kernel.span);
                place.text[place.range].trim_matches(['"', '\'']).to_owned()
            };
            let kernel = || launch.kernel.render(&plan.names).unwrap_or_else(|_| written());
            let name = step.name.as_ref().map_or_else(kernel, |name| name.value.clone());
            let count = *seen.entry(name.clone()).and_modify(|count| *count += 1).or_insert(1);
            series.push(Series {
                name: if count == 1 { name } else { format!("{name} #{count}") },
                launch,
                launches: 0,
                times: Vec::new(),
            });
        }
        let positions = series
            .iter()
            .enumerate()
            .map(|(position, series)| (series.launch.kernel.span, position))
            .collect();
        Self { series, positions, runs: 0 }
    }

    /// Runs the case `warm_up + runs` times from its initial contents, and keeps the last `runs`.
    pub(crate) fn take(
        &mut self,
        session: &mut Session<'_, '_>,
        warm_up: usize,
        runs: usize,
    ) -> Result<()> {
        let attempt = Attempt {
            is_timed: true,
            keep: Keep::Nothing,
            repeats: warm_up + runs - 1,
            ..Attempt::default()
        };
        let timings = session.run(attempt)?.timings;
        for series in &mut self.series {
            series.times.resize(self.runs + runs, 0.0);
        }
        for timed in timings.iter().filter(|timed| timed.run >= warm_up) {
            let (series, run) =
                (&mut self.series[self.positions[&timed.launch]], self.runs + timed.run - warm_up);
            series.times[run] += timed.time.as_secs_f64();
            series.launches += 1;
        }
        self.runs += runs;
        Ok(())
    }

    /// The steps that have launched.
    pub(crate) fn series(&self) -> impl Iterator<Item = &Series<'a>> {
        self.series.iter().filter(|series| series.launches > 0)
    }

    pub(crate) fn launch_named(&self, name: &str) -> Option<&'a Launch> {
        self.series.iter().find(|series| series.name == name).map(|series| series.launch)
    }

    /// The time of all the launches of each run.
    pub(crate) fn totals(&self) -> Vec<f64> {
        (0..self.runs).map(|run| self.series().map(|series| series.times[run]).sum()).collect()
    }
}

impl Series<'_> {
    pub(crate) fn timing(&self, plan: &Plan<'_>) -> Result<StepTiming> {
        let (seconds, launches) =
            (Estimate::of(&self.times), self.launches.div_ceil(self.times.len()));
        let rate = |amount: &Option<Expression>| -> Result<Option<f64>> {
            let Some(amount) = amount.as_ref().filter(|_| seconds.median > 0.0) else {
                return Ok(None);
            };
            let each = evaluate(amount, &plan.names)?.numeric(amount.span)?.number.to_f64();
            Ok(Some(each * launches as f64 / seconds.median).filter(|rate| rate.is_finite()))
        };
        let (bytes_per_second, flops_per_second) =
            (rate(&self.launch.bytes)?, rate(&self.launch.flops)?);
        let (step, runs, samples) = (self.name.clone(), self.times.len(), self.reported());
        Ok(StepTiming {
            step,
            launches,
            seconds,
            runs,
            samples,
            bytes_per_second,
            flops_per_second,
            reference: None,
        })
    }

    pub(crate) fn reported(&self) -> Vec<f64> {
        self.times.iter().copied().step_by(self.times.len().div_ceil(REPORTED_SAMPLES)).collect()
    }
}
