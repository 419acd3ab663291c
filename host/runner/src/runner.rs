//! Takes a suite's cases through their devices, on several threads.

use std::collections::HashSet;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock};
use std::time::SystemTime;

use kernjob_job::Problem;
use kernjob_sandbox::Sandbox;

use crate::Emit;
use crate::budget::Budget;
use crate::case::{Context, Placement};
use crate::outputs::Outputs;
use crate::schedule::Schedule;
use crate::threads::spawn;
use crate::{Device, Devices, Discovery, Event, Goal, Options, Status, Suite};

/// Runs suites. Its workers and plugins stay warm from one run to the next.
pub struct Runner {
    options: Options,
    sandbox: Sandbox,
    budget: Budget,
    discovery: Mutex<Option<Discovery>>,
    devices: OnceLock<Option<Devices>>,
    started: SystemTime,
}

impl Runner {
    /// Without `discovery` no driver is used, and cases are only searched for mistakes.
    pub fn new(options: Options, discovery: Option<Discovery>) -> Self {
        let (sandbox, budget) =
            (Sandbox::new(options.cache.clone()), Budget::new(options.max_memory));
        Self {
            options,
            sandbox,
            budget,
            discovery: Mutex::new(discovery),
            devices: OnceLock::new(),
            started: SystemTime::now(),
        }
    }

    /// Its settings.
    pub fn options(&self) -> &Options {
        &self.options
    }

    /// Takes every case of `suite` as far as the goal says.
    pub fn run(&self, suite: &Suite, emit: Emit<'_>) {
        if self.options.goal == Goal::List {
            return suite.ids().map(Event::Listed).for_each(emit);
        }
        let outputs = Outputs::new(suite, &self.options, self.started);
        let has_failed = AtomicBool::new(false);
        let emit = &|event: Event| {
            if matches!(&event, Event::Invalid(_))
                || matches!(&event, Event::Finished(case) if case.status == Status::Failed)
            {
                has_failed.store(true, Relaxed);
            }
            if let (Some(outputs), Event::Finished(case)) = (&outputs, &event) {
                outputs.conclude(case);
            }
            emit(crate::packed::renamed(&suite.packs, event));
        };
        let context = Context {
            options: &self.options,
            plugins: &self.sandbox,
            budget: &self.budget,
            emit,
            outputs: outputs.as_ref(),
            proposed: Mutex::new(HashSet::new()),
            inputs: OnceLock::new(),
            devices: &self.devices,
        };
        let Some(first) = suite.cases.first() else { return };
        let devices = self.devices.get_or_init(|| {
            let discovery = self.discovery.lock().expect("taking it does not panic").take()?;
            std::thread::scope(|scope| {
                // Planning a case loads its plugins, which need not wait for the drivers.
                spawn(scope, || context.warm_up(&suite.case(first)));
                Some(discovery.finish())
            })
        });
        devices.iter().flat_map(Devices::warnings).map(Event::Warning).for_each(emit);
        let targets = devices.as_ref().and_then(|devices| {
            self.targets(devices).map_err(|problem| emit(Event::Unavailable(problem))).ok()
        });
        self.run_on(suite, &targets.unwrap_or_default(), &context, &|| {
            self.options.fail_fast && has_failed.load(Relaxed)
        });
        outputs.iter().for_each(|outputs| outputs.commit(emit));
    }

    fn targets<'d>(&self, devices: &'d Devices) -> Result<Vec<Vec<&'d Device>>, Problem> {
        let targets = devices.select(&self.options.devices)?;
        if self.options.compare && targets.len() < 2 {
            return Err(Problem::new("`--compare` needs two devices, and has one")
                .help("`kernjob devices` lists them; `--remote` adds another machine's"));
        }
        Ok(targets)
    }

    fn run_on(
        &self,
        suite: &Suite,
        targets: &[Vec<&Device>],
        context: &Context<'_>,
        must_stop: &(dyn Fn() -> bool + Sync),
    ) {
        let together: Vec<&Device> = targets.concat();
        let slots = targets.len().max(1);
        // An item is a case on a target. None is stored, since there may be millions.
        let (cases, count) = (&suite.cases, suite.cases.len() * slots);
        let item = |item: usize| {
            let (case, target) = (&cases[item % cases.len()], item / cases.len());
            let placement = match suite.case(case).manifest().devices.len() {
                _ if targets.is_empty() => Placement::Nowhere,
                // A job for several devices takes them from all that are selected, and runs once.
                2.. => Some(Placement::On(&together)).filter(|_| target == 0)?,
                _ if self.options.compare => {
                    Some(Placement::Compared(targets)).filter(|_| target == 0)?
                }
                _ => Placement::On(&targets[target]),
            };
            Some((case, case.position * slots + target, placement))
        };
        let runs = (0..count).filter_map(item).map(|(.., placement)| placement.runs());
        (context.emit)(Event::Started { cases: runs.sum() });
        let batches =
            (0..slots).flat_map(|_| cases.chunk_by(|a, b| a.job == b.job).map(<[_]>::len));
        let threads =
            if self.options.goal.times() { 1 } else { self.options.threads.get().min(count) };
        let schedule = &Schedule::new(batches, threads);
        std::thread::scope(|scope| {
            for thread in 0..threads {
                spawn(scope, move || {
                    for (case, index, placement) in
                        std::iter::from_fn(|| schedule.next(thread)).filter_map(item)
                    {
                        let id = suite.id(case, index);
                        if must_stop() {
                            (0..placement.runs())
                                .for_each(|_| (context.emit)(Event::Abandoned(id.clone())));
                        } else {
                            let recorded = suite.replay.as_ref().map(|all| &all[case.position]);
                            context.run(id, &suite.case(case), placement, recorded);
                        }
                    }
                });
            }
        });
    }
}

impl Drop for Runner {
    fn drop(&mut self) {
        self.devices.take().flatten().into_iter().for_each(Devices::dismiss);
    }
}
