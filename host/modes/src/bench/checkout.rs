//! `bench --against`: two checkouts in alternation, so that the machine's noise hits both alike.

use std::path::{Component, Path, PathBuf};
use std::time::Instant;

use kernjob_engine::{Result, Setup, Stop};
use kernjob_events::statistics::{FEWEST_SAMPLES, ratio};
use kernjob_events::{Estimate, Reference, StepTiming};
use kernjob_job::{Job, Problem};
use kernjob_runner::{Prepared, tuned};

use super::Bench;
use super::timer::{LEAST_TIME, Timer, uncompared};
use crate::samples::{Samples, Series};

impl Bench {
    pub(super) fn time_against(
        &self,
        checkout: &Path,
        prepared: &Prepared<'_>,
        timer: &Timer<'_, '_>,
        warnings: &mut Vec<Problem>,
    ) -> Result<Vec<StepTiming>> {
        let (id, options) = (prepared.id, prepared.context.options);
        let job = counterpart(&id.job, checkout).map(|path| Job::load(&path, &options.settings));
        let job = job.transpose().map_err(|mut problems| Stop::invalid(problems.swap_remove(0)))?;
        let Some(case) = job
            .iter()
            .flat_map(|job| (0..job.case_count()).map(|index| job.case(index)))
            .find(|case| case.name() == id.name)
        else {
            warnings.push(Problem::new(format!(
                "{} has no {id}, so it is only timed",
                checkout.display()
            )));
            return timer.time(self.max_time);
        };
        let case = tuned::apply(&case, &prepared.devices, options, &mut Vec::new())?;
        let host = prepared.context.host();
        // What is wrong over there says nothing about this checkout.
        let elsewhere = |stop: Stop| {
            let help = format!("`kernjob test {}` shows more", case.job.path.display());
            Stop::invalid(
                Problem::new(format!(
                    "cannot time {}: {}",
                    case.job.path.display(),
                    stop.summary()
                ))
                .help(help),
            )
        };
        let setup = Setup::new(&case, &host, &prepared.devices, &options.cache, prepared.progress);
        let other = Timer { setup: &setup.map_err(elsewhere)?, lock_timeout: timer.lock_timeout };
        let (mut ours, mut theirs) =
            (Samples::new(&prepared.plan), Samples::new(&other.setup.plan));
        timer.warm_up(&mut timer.session()?)?;
        prepared.release_workers();
        let (started, mut ratios) = (Instant::now(), Vec::new());
        let is_decided = |ratios: &[(String, Estimate)]| {
            started.elapsed() >= LEAST_TIME
                && ratios.iter().all(|(_, ratio)| !ratio.is_undecided(self.threshold))
        };
        while ours.runs < 2 * FEWEST_SAMPLES
            || started.elapsed() < self.max_time && !is_decided(&ratios)
        {
            // Each goes first as often as the other.
            for is_ours in [true, false, false, true] {
                if is_ours {
                    timer.take_one(&mut ours)?
                } else {
                    other.take_one(&mut theirs).map_err(elsewhere)?
                }
            }
            ratios = paired_ratios(&ours, &theirs);
        }
        let timing = |series: &Series<'_>| {
            let other = theirs
                .series()
                .find(|other| other.name == series.name)
                .zip(ratios.iter().find(|(name, _)| *name == series.name));
            let reference = other.map(|(other, (_, ratio))| Reference {
                seconds: Estimate::of(&other.times),
                samples: other.reported(),
                ratio: *ratio,
            });
            Ok(StepTiming { reference, ..series.timing(&prepared.plan)? })
        };
        let timings = ours.series().map(timing).collect::<Result<Vec<_>>>()?;
        warnings.extend(uncompared(&timings));
        Ok(timings)
    }
}

/// For each step that both have, its time over the other's in the run next to it.
fn paired_ratios(ours: &Samples<'_>, theirs: &Samples<'_>) -> Vec<(String, Estimate)> {
    let pairs = ours.series().filter_map(|series| {
        Some((series, theirs.series().find(|other| other.name == series.name)?))
    });
    pairs
        .map(|(a, b)| {
            (
                a.name.clone(),
                Estimate::of(
                    &a.times.iter().zip(&b.times).map(|(&a, &b)| ratio(a, b)).collect::<Vec<_>>(),
                ),
            )
        })
        .collect()
}

/// The same job in `checkout`, which may stand for the job itself or for any folder above it.
fn counterpart(job: &Path, checkout: &Path) -> Option<PathBuf> {
    let names: PathBuf =
        job.components().filter(|component| matches!(component, Component::Normal(_))).collect();
    let tails = (0..names.iter().count())
        .map(|skipped| checkout.join(names.iter().skip(skipped).collect::<PathBuf>()));
    [checkout.to_owned()].into_iter().chain(tails).find(|path| path.is_file())
}
