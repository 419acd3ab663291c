//! Tells what a case is doing, and remembers it for a trace.

use std::cell::RefCell;
use std::time::{Instant, SystemTime};

use kernjob_devices::Device;
use kernjob_engine::{Observer, Timed};
use kernjob_events::{CaseId, Event, Interval, Stage, Track};

use crate::context::Context;

/// A trace of more launches than this in one case is of no use to anyone.
const MOST_LAUNCHES: usize = 20_000;

pub(crate) struct Timeline<'a> {
    pub id: CaseId,
    context: &'a Context<'a>,
    pub started: (SystemTime, Instant),
    /// The last one on the host is still open.
    stages: RefCell<Vec<(&'static str, SystemTime)>>,
    launches: RefCell<Vec<Interval>>,
}

impl<'a> Timeline<'a> {
    pub(crate) fn new(id: CaseId, context: &'a Context<'a>) -> Self {
        let now = SystemTime::now();
        Self {
            id,
            context,
            started: (now, Instant::now()),
            stages: RefCell::new(vec![("plan", now)]),
            launches: RefCell::default(),
        }
    }

    /// Empty unless a trace is wanted.
    pub(crate) fn finish(&self) -> Vec<Interval> {
        let stages = self.stages.take();
        let ends = stages.iter().skip(1).map(|(_, start)| *start).chain([SystemTime::now()]);
        let on_host = stages.iter().zip(ends).filter(|_| self.context.options.trace).map(
            |(&(name, start), end)| Interval {
                name: name.to_owned(),
                track: Track::Host,
                start,
                time: end.duration_since(start).unwrap_or_default(),
            },
        );
        on_host.chain(self.launches.take()).collect()
    }
}

impl Observer for Timeline<'_> {
    fn enter(&self, stage: Stage) {
        (self.context.emit)(Event::Progress(self.id.clone(), stage));
        let name = match stage {
            Stage::Waiting => "wait",
            Stage::Building => "build",
            Stage::Running => "run",
            Stage::Checking => "check",
            Stage::Saving(0) => "save",
            Stage::Timing => "time",
            Stage::Looping(..) | Stage::Tuning(..) | Stage::Saving(_) => return,
        };
        if self.context.options.trace {
            self.stages.borrow_mut().push((name, SystemTime::now()));
        }
    }

    fn timed(&self, timings: &[Timed], devices: &[&Device]) {
        let mut launches = self.launches.borrow_mut();
        let room = if self.context.options.trace { MOST_LAUNCHES - launches.len() } else { 0 };
        launches.extend(timings.iter().take(room).map(|timed| {
            let device = devices[timed.role];
            Interval {
                name: timed.kernel.clone(),
                track: Track::Device(device.id, device.name()),
                start: timed.start,
                time: timed.time,
            }
        }));
    }

    fn wants_times(&self) -> bool {
        self.context.options.trace
    }

    fn tell(&self, event: Event) {
        (self.context.emit)(event);
    }
}
