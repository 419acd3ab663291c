//! Takes a suite's cases through their devices, on several threads.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock};
use std::time::SystemTime;

use kernjob_job::Problem;
use kernjob_sandbox::Sandbox;

use crate::budget::Budget;
use crate::case::{Context, Placement};
use crate::outputs::Outputs;
use crate::schedule::Schedule;
use crate::{Device, Devices, Discovery, Event, Goal, Options, Status, Suite};

/// The stack of every thread that evaluates jobs: expressions and definitions nest by recursion.
pub const STACK_BYTES: usize = 64 << 20;

/// Where events go.
pub type Emit<'a> = &'a (dyn Fn(Event) + Sync);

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
        let mut items = Vec::new();
        let mut batches: Vec<Range<usize>> = Vec::new();
        for target in 0..slots {
            for cases in suite.cases.chunk_by(|a, b| a.job == b.job) {
                let start = items.len();
                items.extend(cases.iter().filter_map(|case| {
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
                }));
                batches.push(start..items.len());
            }
        }
        (context.emit)(Event::Started {
            cases: items.iter().map(|(.., placement)| placement.runs()).sum(),
        });
        let threads =
            if self.options.goal.times() { 1 } else { self.options.threads.get().min(items.len()) };
        let (schedule, items) = (&Schedule::new(batches, threads), &items);
        std::thread::scope(|scope| {
            for thread in 0..threads {
                spawn(scope, move || {
                    while let Some((case, index, placement)) =
                        schedule.next(thread).map(|item| items[item])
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
