//! What one run of the steps is asked for, and what it leaves.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use kernjob_array::Array;
use kernjob_events::Failure;
use kernjob_expr::{Span, Value};
use kernjob_job::{Buffer, Check, Plan, Results, Target};

use crate::bind::Usage;
use crate::part::Part;
use crate::stop::Result;

/// How to run the steps.
#[derive(Clone, Copy, Debug, Default)]
pub struct Attempt {
    /// Which poison fills the buffers that have no `init`.
    pub poison: usize,
    /// Whether each launch is timed on its device.
    pub is_timed: bool,
    /// Which results come back.
    pub keep: Keep,
    /// How often the steps run again, each time from the initial contents but in the same memory.
    pub repeats: usize,
}

/// Which results come back.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Keep {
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

/// What one run of the steps has left.
pub struct Observation {
    /// After each step that a check names, and under `None` at the end.
    pub(crate) moments: HashMap<Option<String>, Moment>,
    /// Stray writes, and changes to read-only buffers.
    pub violations: Vec<Failure>,
    /// The launches, if they were timed.
    pub timings: Vec<Timed>,
    pub(crate) usage: Usage,
    /// Whether a buffer that kernels may read started as poison.
    pub(crate) has_readable_poison: bool,
    /// How many steps ran, counting those in loops each time and the loops themselves not at all.
    pub steps: usize,
    /// Where a run that was stopped ended, with the values of the loop variables.
    pub last_step: Option<(Span, String)>,
}

/// One launch as its device timed it.
pub struct Timed {
    /// The kernel's name.
    pub kernel: String,
    /// Which run of the steps it was in.
    pub run: usize,
    /// Where its step names the kernel.
    pub launch: Span,
    /// The position of its device among the case's.
    pub role: usize,
    /// When it began.
    pub start: SystemTime,
    /// How long it took.
    pub time: Duration,
}

impl Observation {
    pub(crate) fn moment(&self, check: &Check<'_>) -> &Moment {
        &self.moments[&check.after.map(|after| after.value.clone())]
    }

    /// The leaves that `check` looks at.
    pub(crate) fn parts(
        &self,
        check: &Check<'_>,
        target: &Target,
        plan: &Plan<'_>,
    ) -> Result<Vec<Part>> {
        let buffer = plan.names.buffer_named(&check.part.name.buffer, check.span)?;
        let arrays = &self.moment(check).0[&buffer.index].leaves[check.part.name.leaf..];
        Ok(Part::each(buffer, target, arrays))
    }

    /// The leaves of `buffer` at the end; none if it was not brought back.
    pub fn whole(&self, buffer: &Buffer) -> Vec<Part> {
        let seen = self.moments.get(&None).and_then(|moment| moment.0.get(&buffer.index));
        seen.map(|seen| Part::whole(buffer, &seen.leaves)).unwrap_or_default()
    }
}

/// The values of the loop variables, as in `i = 3, j = 0`.
pub(crate) fn round_text(round: &[(&str, Value)]) -> String {
    Vec::from_iter(round.iter().map(|(name, value)| format!("{name} = {value}"))).join(", ")
}
