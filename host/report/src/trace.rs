//! A timeline in Chrome's trace event format: a process for the host, and one for each device.

use std::collections::BTreeMap;
use std::io::{self, Write};

use serde_json::{Value, json};

use crate::model::{Case, Report};

const HOST: usize = 1;

/// A stretch of time, in nanoseconds from the start of the run.
struct Slice<'a> {
    start: i64,
    end: i64,
    case: &'a Case,
    /// None for the case as a whole.
    name: Option<&'a str>,
}

pub(crate) fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let about = json!({
        "generator": "kernjob",
        "incomplete": report.incomplete,
        "omitted_intervals": report.omitted.intervals,
    });
    let host =
        if report.incomplete { "Host (incomplete: the run was interrupted)" } else { "Host" };
    write!(
        out,
        "{{\"otherData\":{about},\"traceEvents\":[\n{}",
        naming("process_name", HOST, 0, host)
    )?;
    let mut emit = |event: Value| write!(out, ",\n{event}");
    for (process, (device, mut slices)) in (HOST..).zip(slices(report)) {
        if let Some((id, name)) = device {
            emit(naming("process_name", process, 0, &format!("Device {id}: {name}")))?;
        }
        slices
            .sort_by_key(|slice| (slice.start, slice.name.is_some(), std::cmp::Reverse(slice.end)));
        let mut lanes = Lanes::default();
        for slice in &slices {
            let known = lanes.0.len();
            let lane = lanes.place(slice);
            // Viewers take a thread whose id is a process's for its main thread.
            let thread = process * 100_000 + lane;
            if lane == known {
                emit(naming("thread_name", process, thread, &format!("lane {}", lane + 1)))?;
            }
            emit(slice.event(process, thread, device.is_some()))?;
        }
    }
    write!(out, "\n]}}")
}

fn naming(what: &str, process: usize, thread: usize, name: &str) -> Value {
    json!({ "ph": "M", "name": what, "pid": process, "tid": thread, "args": { "name": name } })
}

/// The slices of the host, then those of each device.
fn slices(report: &Report) -> BTreeMap<Option<&(usize, String)>, Vec<Slice<'_>>> {
    let mut tracks = BTreeMap::<_, Vec<_>>::new();
    for case in &report.cases {
        let slice = |name, offset: f64, seconds: f64| {
            let nanoseconds =
                |after: f64| ((case.started - report.started + after) * 1e9).round() as i64;
            Slice { start: nanoseconds(offset), end: nanoseconds(offset + seconds), case, name }
        };
        tracks.entry(None).or_default().push(slice(None, 0.0, case.seconds));
        for part in &case.timeline {
            let slice = slice(Some(&part.name), part.offset, part.seconds);
            tracks.entry(part.device.as_ref()).or_default().push(slice);
        }
    }
    tracks
}

impl Slice<'_> {
    fn event(&self, process: usize, thread: usize, is_device: bool) -> Value {
        let id = self.case.id();
        let (category, args) = match self.name {
            None => ("case", json!({ "status": self.case.status, "device": self.case.device })),
            Some(_) => (if is_device { "device" } else { "host" }, json!({ "case": id })),
        };
        json!({
            "ph": "X", "name": self.name.unwrap_or(&id), "cat": category, "pid": process, "tid": thread,
            "ts": self.start as f64 / 1e3, "dur": self.end.saturating_sub(self.start) as f64 / 1e3, "args": args,
        })
    }
}

/// The slices still open in each lane, outermost first. Viewers need a lane's slices to nest.
#[derive(Default)]
struct Lanes<'a>(Vec<Vec<&'a Slice<'a>>>);

impl<'a> Lanes<'a> {
    /// Puts `slice` inside one of its own case, or else in a free lane. Slices come in order of start.
    fn place(&mut self, slice: &'a Slice<'a>) -> usize {
        self.0.iter_mut().for_each(|open| open.retain(|outer| outer.end > slice.start));
        let holds =
            |outer: &&Slice<'_>| std::ptr::eq(outer.case, slice.case) && outer.end >= slice.end;
        let lane = (self.0.iter().position(|open| open.last().is_some_and(holds)))
            .or_else(|| self.0.iter().position(Vec::is_empty))
            .unwrap_or(self.0.len());
        if lane == self.0.len() {
            self.0.push(Vec::new());
        }
        self.0[lane].push(slice);
        lane
    }
}
