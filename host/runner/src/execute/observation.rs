//! What one run of the steps is asked for, and what it leaves.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use kernjob_array::Array;
use kernjob_expr::Span;
use kernjob_job::{Buffer, Results};

use crate::Failure;
use crate::bind::Handed;

/// How to run the steps.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Attempt {
    /// Which poison fills the buffers that have no `init`.
    pub poison: usize,
    /// Whether each launch is timed on its device.
    pub is_timed: bool,
    pub keep: Keep,
    /// How often the steps run again, each time from the initial contents but in the same memory.
    pub repeats: usize,
}

/// Which results come back.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Keep {
    /// Those that are checked, read by a check, or saved.
    #[default]
    Checked,
    /// Every buffer that is touched, with the run stopped after this many steps.
    AllAfter(usize),
    /// None, and guards go unread: the run is only timed.
    Nothing,
}

/// One array for each leaf of a buffer.
pub(crate) type Leaves = Vec<Arc<Array>>;

/// The contents of some buffers at one moment, by their positions.
#[derive(Default)]
pub(crate) struct Moment(pub HashMap<usize, Seen>);

pub(crate) struct Seen {
    pub leaves: Leaves,
    pub may_hold_poison: bool,
}

impl Results for Moment {
    fn fetch(&self, buffer: &Buffer, leaf: usize) -> kernjob_expr::Result<Arc<Array>> {
        let seen = self.0.get(&buffer.index).ok_or_else(|| {
            buffer.span.error("write `result` directly around this buffer's name")
        })?;
        Ok(seen.leaves[leaf].clone())
    }
}

pub(crate) struct Observation {
    /// After each step that a check names, and under `None` at the end.
    pub moments: HashMap<Option<String>, Moment>,
    /// Stray writes, changes to read-only buffers, and a simulator's findings.
    pub violations: Vec<Failure>,
    pub timings: Vec<Timed>,
    pub handed: Handed,
    /// How many steps ran, counting those in loops each time and the loops themselves not at all.
    pub steps: usize,
    /// Where a run that was stopped ended, with the values of the loop variables.
    pub last_step: Option<(Span, String)>,
}

/// One launch as its device timed it.
pub(crate) struct Timed {
    pub kernel: String,
    /// Which run of the steps it was in.
    pub run: usize,
    /// Where its step names the kernel.
    pub launch: Span,
    /// The position of its device among the case's.
    pub station: usize,
    pub start: SystemTime,
    pub time: Duration,
}
