//! Takes a suite's cases through their devices, on several threads.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock};

use kernjob_devices::{Device, Devices, Discovery};
use kernjob_engine::spawn;
use kernjob_events::{Emit, Event, Status};
use kernjob_job::{Host, Plan, Problem};

use crate::context::Context;
use crate::memory::MemoryBudget;
use crate::mode::Mode;
use crate::options::Options;
use crate::placement::Placement;
use crate::plugins::Plugins;
use crate::schedule::Schedule;
use crate::suite::Suite;
use crate::trial::Trial;

/// Runs suites. Its workers and plugins stay warm from one run to the next.
pub struct Runner {
    options: Options,
    plugins: Plugins,
    memory: MemoryBudget,
    discovery: Mutex<Option<Discovery>>,
    devices: OnceLock<Option<Devices>>,
}

impl Runner {
    /// Without `discovery` no driver is used, and cases are only searched for mistakes.
    pub fn new(options: Options, discovery: Option<Discovery>) -> Self {
        let plugins = Plugins::new(options.cache.clone(), options.allow_python);
        let memory = MemoryBudget::new(options.max_memory);
        Self {
            options,
            plugins,
            memory,
            discovery: Mutex::new(discovery),
            devices: OnceLock::new(),
        }
    }

    /// Its settings.
    pub fn options(&self) -> &Options {
        &self.options
    }

    /// Takes every case of `suite` through `mode`.
    pub fn run(&self, suite: &Suite, mode: &dyn Mode, emit: Emit<'_>) {
        // Under `--watch`, any module that Python has imported may have changed since the last run.
        if let Some(python) = self.plugins.python.as_ref().filter(|_| self.options.track_reads) {
            python.forget();
        }
        let has_failed = AtomicBool::new(false);
        let emit = &|event: Event| {
            if matches!(&event, Event::Invalid(_))
                || matches!(&event, Event::Finished(case) if case.status == Status::Failed)
            {
                has_failed.store(true, Relaxed);
            }
            if let Event::Finished(case) = &event {
                mode.conclude(case);
            }
            emit(crate::packed::renamed(&suite.packs, event));
        };
        let context = Context {
            options: &self.options,
            plugins: &self.plugins,
            types: kernjob_engine::SourceTypes::new(&self.options.cache),
            memory: &self.memory,
            emit,
            proposed: Mutex::default(),
        };
        let Some(first) = suite.cases.first() else { return };
        let devices = self.devices.get_or_init(|| {
            let discovery = self.discovery.lock().expect("taking it does not panic").take()?;
            std::thread::scope(|scope| {
                // Planning a case loads its plugins, which need not wait for the drivers.
                // With no memory to spend, no data file is read and no array is made.
                spawn(scope, || {
                    let _ = Plan::new(
                        &suite.case(first),
                        None,
                        &Host { max_bytes: 0, ..context.host() },
                    );
                });
                Some(discovery.finish())
            })
        });
        devices.iter().flat_map(Devices::warnings).map(Event::Warning).for_each(emit);
        let targets = devices.as_ref().and_then(|devices| {
            self.targets(devices, mode).map_err(|problem| emit(Event::Unavailable(problem))).ok()
        });
        self.run_on(suite, &targets.unwrap_or_default(), mode, &context, &|| {
            self.options.fail_fast && has_failed.load(Relaxed)
        });
        mode.finish(emit);
    }

    fn targets<'d>(
        &self,
        devices: &'d Devices,
        mode: &dyn Mode,
    ) -> Result<Vec<Vec<&'d Device>>, Problem> {
        let targets = devices.select(&self.options.devices)?;
        if mode.demands().devices_together && targets.len() < 2 {
            return Err(Problem::new("`--compare` needs two devices, and has one")
                .help("`kernjob devices` lists them; `--remote` adds another machine's"));
        }
        Ok(targets)
    }

    fn run_on(
        &self,
        suite: &Suite,
        targets: &[Vec<&Device>],
        mode: &dyn Mode,
        context: &Context<'_>,
        must_stop: &(dyn Fn() -> bool + Sync),
    ) {
        let known_devices =
            self.devices.get().and_then(Option::as_ref).map_or(&[][..], Devices::all);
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
                _ if mode.demands().devices_together => {
                    Some(Placement::Together(targets)).filter(|_| target == 0)?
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
            if mode.demands().quiet_machine { 1 } else { self.options.threads.get().min(count) };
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
                            let (position, case) = (case.position, suite.case(case));
                            Trial { context, mode, case, position, known_devices }
                                .run(&id, placement);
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
