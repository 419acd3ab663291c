//! Runs a case's steps once, and brings back what its checks need.
//!
//! The coordinator walks the loops and streams commands to the worker, sending only the arguments
//! that changed. It waits only where a value is read, and after each step outside a loop.

mod allocation;
mod blame;
mod copy;
mod guards;
mod launcher;
mod memory;
mod queue;
mod violations;
mod walk;

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::Arc;

use kernjob_array::Array;
use kernjob_job::{Buffer, Plan, Results};
use kernjob_opencl::protocol::Request;

use crate::bind::{Kernels, Node, Variables};
use crate::stop::{Result, Stop};
use crate::{Failure, Stage};
pub(crate) use guards::{POISONS, poison};
use launcher::Launcher;
use memory::Memory;
use queue::Queue;
use walk::Walker;

/// One array for each leaf of a buffer.
pub(crate) type Leaves = Vec<Arc<Array>>;

/// The contents of some buffers at one moment, by their positions.
#[derive(Default)]
pub(crate) struct Moment(pub HashMap<usize, Seen>);

pub(crate) struct Seen {
    pub leaves: Leaves,
    /// Whether its memory started as poison.
    pub was_poisoned: bool,
}

impl Results for Moment {
    fn fetch(&self, buffer: &Buffer, leaf: usize) -> kernjob_expr::Result<Arc<Array>> {
        let seen = self.0.get(&buffer.index).ok_or_else(|| {
            buffer.span.error("write `result` directly around this buffer's name")
        })?;
        Ok(seen.leaves[leaf].clone())
    }
}

/// What one run of the steps left.
pub(crate) struct Observation {
    /// After each step that a check names, and under `None` at the end.
    pub moments: HashMap<Option<String>, Moment>,
    /// Stray writes, and changes to read-only buffers.
    pub violations: Vec<Failure>,
}

/// A case that is ready to run.
pub(crate) struct Execution<'a, 'w> {
    pub plan: &'a Plan<'a>,
    pub kernels: &'a Kernels<'a, 'w>,
    pub nodes: &'a [Node<'a>],
    pub variables: &'a Variables<'a>,
    pub progress: &'a dyn Fn(Stage),
}

impl<'a> Execution<'a, '_> {
    /// Runs the steps from the initial contents. `attempt` chooses the poison.
    pub(crate) fn run(&self, attempt: usize) -> Result<Observation> {
        self.kernels.lease.borrow_mut().is_clean = false;
        let queue = Queue::new(self.kernels.lease, self.plan.timeout);
        let memory =
            RefCell::new(Memory::new(self.plan, &queue, self.kernels.programs.device, attempt));
        let mut walker = Walker::new(self, &queue, &memory, Launcher::default());
        let observation = walker.walk().and_then(|()| self.observe(&walker, &queue, &memory));
        observation.map_err(|stop| match stop {
            Stop::Worker(error) => blame::explain(&error, &walker.launcher, &memory.borrow(), self),
            stop => stop,
        })
    }

    fn observe(
        &self,
        walker: &Walker<'a, '_, '_>,
        queue: &Queue<'_, '_>,
        memory: &RefCell<Memory<'_, '_>>,
    ) -> Result<Observation> {
        let memory = &mut *memory.borrow_mut();
        if walker.launcher.count == 0 {
            let span = self
                .plan
                .steps
                .first()
                .map_or(self.plan.names.case.manifest().span, |step| step.span);
            return Err(span
                .error("no kernel was launched, so this case would prove nothing")
                .help("to skip a case, use `where` under `[devices]` or `[matrix]`")
                .into());
        }
        queue.excused(|| {
            let violations = memory.violations(&walker.launcher)?;
            let mut moments: HashMap<_, Moment> = HashMap::new();
            for (after, buffer, span) in self.wanted()? {
                let slot = walker.slot_at(after, buffer, memory)?;
                let seen = memory.seen(slot, span)?;
                moments
                    .entry(after.map(|after| after.value.clone()))
                    .or_default()
                    .0
                    .insert(buffer.index, seen);
            }
            // Damage to the driver's heap shows when memory is freed, and belongs to this case.
            let freed = queue.send(&Request::Reset).and_then(|()| queue.wait());
            self.kernels.lease.borrow_mut().is_clean = freed.is_ok();
            if violations.is_empty() {
                freed?;
            }
            Ok(Observation { moments, violations })
        })
    }

    /// Each result that is checked, saved or read by a check: when, which, and where it is named
    /// if a step must have touched it.
    fn wanted(&self) -> Result<Vec<Wanted<'a>>> {
        let saved = self
            .plan
            .buffers()
            .filter(|buffer| buffer.save.is_some())
            .map(|buffer| (None, buffer, None));
        let mut wanted: Vec<_> = saved.collect();
        for check in &self.plan.checks {
            for (position, name) in check.results_read().into_iter().enumerate() {
                wanted.push((
                    check.after,
                    self.plan.names.buffer_named(name, check.span)?,
                    (position == 0).then_some(check.span),
                ));
            }
        }
        Ok(wanted)
    }
}

type Wanted<'a> =
    (Option<&'a kernjob_job::manifest::At<String>>, &'a Buffer, Option<kernjob_expr::Span>);
