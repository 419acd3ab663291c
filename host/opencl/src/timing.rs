//! Device times of launches, from profiling events.

use std::time::{Duration, SystemTime};

use cl3::event::{
    CL_PROFILING_COMMAND_END, CL_PROFILING_COMMAND_QUEUED, CL_PROFILING_COMMAND_START,
    get_event_profiling_data,
};

use crate::objects::{Object, Status};
use crate::properties::integer;
use kernjob_protocol::{Id, Timing};

/// Later launches are not timed.
const MOST: usize = 1 << 20;

#[derive(Default)]
pub(crate) struct Stopwatch {
    /// Each launch that may not have finished, with when it was enqueued.
    pending: Vec<(Id, SystemTime, Object)>,
    pub timings: Vec<Timing>,
}

impl Stopwatch {
    pub(crate) fn watch(&mut self, kernel: Id, enqueued: SystemTime, event: Object) {
        if self.timings.len() < MOST {
            self.pending.push((kernel, enqueued, event));
        }
    }

    /// Reads the events, all of which have finished. The moment of enqueueing ties the two clocks.
    pub(crate) fn collect(&mut self) -> Status<()> {
        for (kernel, enqueued, event) in self.pending.drain(..) {
            let at = |moment| {
                get_event_profiling_data(event.handle, moment)
                    .map(|nanos| Duration::from_nanos(integer(&nanos)))
            };
            let (queued, start, end) = (
                at(CL_PROFILING_COMMAND_QUEUED)?,
                at(CL_PROFILING_COMMAND_START)?,
                at(CL_PROFILING_COMMAND_END)?,
            );
            self.timings.push(Timing {
                kernel,
                start: enqueued + start.saturating_sub(queued),
                time: end.saturating_sub(start),
            });
        }
        Ok(())
    }
}
