//! Runs a case's steps once, and brings back what its checks need.
//!
//! The coordinator walks the loops and streams commands to the workers, sending only the arguments
//! that changed. It waits only where it needs a value, so steps on different devices overlap.

mod allocation;
mod blame;
mod checker;
mod copy;
mod guards;
mod launcher;
mod memory;
mod queue;
mod violations;
mod walk;

use std::cell::{Cell, RefCell};
use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

use kernjob_events::{FailureKind, Stage};
use kernjob_expr::Span;
use kernjob_job::Plan;
use kernjob_protocol::{Access, Reply, Request};

use crate::bind::{Kernels, Steps, Usage};
use crate::observation::{Attempt, Keep, Moment, Observation, Timed};
use crate::sanitize::Sightings;
use crate::stop::{Result, Stop};
use memory::Memory;
use queue::Queue;
use walk::Walker;

/// A case that is ready to run.
pub(crate) struct Execution<'a, 'w> {
    pub plan: &'a Plan<'a>,
    /// For each of the case's devices, in the order of `[devices]`.
    pub kernels: &'a [Kernels<'a, 'w>],
    pub steps: &'a Steps<'a>,
    pub attempt: Attempt,
    /// What makes it a checked run, and takes what that sees.
    pub sightings: Option<&'a Sightings>,
    pub timeout: Duration,
    pub progress: &'a dyn Fn(Stage),
}

/// A slot that is brought back: for which moment and buffer, and where a check names it.
struct Wanted {
    after: Option<String>,
    buffer: usize,
    slot: usize,
    checked: Option<Span>,
}

impl<'a> Execution<'a, '_> {
    /// Runs the steps from the initial contents.
    pub(crate) fn run(&self) -> Result<Observation> {
        let deadline = Cell::new(Instant::now() + self.timeout);
        let queues: Vec<_> =
            self.kernels.iter().map(|kernels| Queue::new(kernels, &deadline)).collect();
        let memory = RefCell::new(Memory::new(self.plan, &queues, self.attempt.poison));
        let mut walker = Walker::new(self, &queues, &memory);
        let mut timings = Vec::new();
        let ran = (0..=self.attempt.repeats).try_for_each(|run| {
            memory.borrow_mut().restore();
            deadline.set(Instant::now() + self.timeout);
            if !self.attempt.is_timed {
                return walker.walk();
            }
            queues.iter().try_for_each(|queue| queue.send(&Request::StartTiming))?;
            walker.walk()?;
            self.timings(run, &walker, &queues).map(|timed| timings.extend(timed))
        });
        // A finding may be the cause of whatever else went wrong.
        let collected =
            walker.launchers.iter_mut().zip(&queues).try_for_each(|(launcher, queue)| {
                let mut checker =
                    launcher.checker.iter_mut().filter(|_| !matches!(ran, Err(Stop::Worker(_))));
                checker.try_for_each(|checker| checker.collect(&memory.borrow(), queue))
            });
        let observation = ran.and(collected).and_then(|()| {
            queues[0].without_timeout(|| self.observe(&walker, &mut memory.borrow_mut(), timings))
        });
        observation.map_err(|stop| match stop {
            Stop::Worker(error) => {
                let role = queues.iter().position(|queue| queue.is_lost.get()).unwrap_or(0);
                blame::explain(&error, role, &walker.launchers[role], &memory.borrow(), self)
            }
            stop => stop,
        })
    }

    fn observe(
        &self,
        walker: &Walker<'a, '_, '_>,
        memory: &mut Memory<'_, '_>,
        timings: Vec<Timed>,
    ) -> Result<Observation> {
        let keep = self.attempt.keep;
        if keep == Keep::Checked
            && walker.launchers.iter().all(|launcher| launcher.instances.is_empty())
        {
            let (span, help) = match (self.plan.steps.first(), self.plan.checks.first()) {
                (None, Some(check)) => (check.span, "add `[[steps]]` with a `kernel`"),
                (step, _) => (
                    step.map(|step| step.span).unwrap_or_default(),
                    "to skip a case, use `where` under `[devices]` or `[matrix]`",
                ),
            };
            return Err(span
                .error("no kernel was launched, so this case would prove nothing")
                .help(help)
                .into());
        }
        let violations = if keep == Keep::Nothing {
            Vec::new()
        } else {
            memory.violations(&walker.launchers)?
        };
        let wanted = self.wanted(walker, memory)?;
        if violations.is_empty() {
            // The results can then take the place of the inputs in the machine's memory.
            let kept: HashSet<_> = wanted.iter().map(|wanted| wanted.slot).collect();
            (0..memory.slots.len())
                .filter(|slot| !kept.contains(slot))
                .try_for_each(|slot| memory.release(slot))?;
        }
        let mut moments: HashMap<_, Moment> = HashMap::new();
        for Wanted { after, buffer, slot, checked } in wanted {
            moments.entry(after).or_default().0.insert(buffer, memory.seen(slot, checked)?);
        }
        // Damage to a driver's heap shows when memory is freed, and belongs to this case.
        if violations.is_empty() {
            memory.queues.iter().try_for_each(Queue::reset)?;
        } else if violations.iter().all(|violation| violation.kind() != FailureKind::OutOfBounds) {
            memory.queues.iter().for_each(|queue| _ = queue.reset());
        }
        let launched = walker.launchers.iter().flat_map(|launcher| &launcher.instances);
        Ok(Observation {
            usage: Usage::of(self.plan, launched.map(|instance| &*instance.binding)),
            has_readable_poison: memory.slots.iter().any(|slot| {
                slot.is_touched
                    && !slot.buffer.has_init
                    && slot.buffer.flags.kernel != Access::WriteOnly
            }),
            moments,
            violations,
            timings,
            steps: walker.steps_done,
            last_step: walker.last_step.clone(),
        })
    }

    fn timings(
        &self,
        run: usize,
        walker: &Walker<'a, '_, '_>,
        queues: &[Queue<'_, '_>],
    ) -> Result<Vec<Timed>> {
        let mut timed = Vec::new();
        for (role, (queue, launcher)) in queues.iter().zip(&walker.launchers).enumerate() {
            let Reply::Timings(timings) = queue.with(|worker| worker.ask(&Request::Timings))?
            else {
                continue;
            };
            let launches: HashMap<_, _> = launcher
                .instances
                .iter()
                .map(|instance| (instance.id, &instance.binding))
                .collect();
            timed.extend(timings.into_iter().filter_map(|timing| {
                let binding = launches.get(&timing.kernel)?;
                Some(Timed {
                    kernel: binding.found.kernel.name.clone()
                        + self.sightings.map_or("", |_| " (checked)"),
                    run,
                    launch: binding.launch.kernel.span,
                    role,
                    start: timing.start,
                    time: timing.time,
                })
            }));
        }
        Ok(timed)
    }

    fn wanted(&self, walker: &Walker<'a, '_, '_>, memory: &Memory<'_, '_>) -> Result<Vec<Wanted>> {
        let at_the_end = |buffer: usize| Wanted {
            after: None,
            buffer,
            slot: memory.names[buffer],
            checked: None,
        };
        let mut wanted = Vec::new();
        match self.attempt.keep {
            Keep::Nothing => {}
            Keep::AllAfter(_) => wanted.extend(
                (0..memory.names.len())
                    .map(at_the_end)
                    .filter(|wanted| memory.slots[wanted.slot].is_touched),
            ),
            Keep::Checked => {
                wanted.extend(
                    self.plan
                        .buffers()
                        .filter(|buffer| buffer.save.is_some())
                        .map(|buffer| at_the_end(buffer.index)),
                );
                for check in &self.plan.checks {
                    for (position, name) in check.results_read().into_iter().enumerate() {
                        let buffer = self.plan.names.buffer_named(name, check.span)?.index;
                        let (after, checked) = (
                            check.after.map(|after| after.value.clone()),
                            (position == 0).then_some(check.span),
                        );
                        wanted.push(Wanted {
                            after,
                            buffer,
                            slot: walker.slot_at(check.after, buffer, memory)?,
                            checked,
                        });
                    }
                }
            }
        }
        Ok(wanted)
    }
}
