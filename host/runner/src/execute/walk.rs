//! Walks the tree of steps.

use std::cell::RefCell;
use std::collections::HashMap;
use std::time::{Duration, Instant};

use kernjob_expr::evaluate;
use kernjob_job::manifest::{Action, At, Loop, Step};
use kernjob_job::{Buffer, CopyPlan, Frame, Recipe, Target};

use super::Execution;
use super::launcher::Launcher;
use super::memory::{Live, Memory};
use super::queue::Queue;
use crate::bind::{Node, Variables, Work};
use crate::stop::Result;
use crate::{Failure, FailureKind, Stage};

const PROGRESS_INTERVAL: Duration = Duration::from_millis(100);

pub(super) struct Walker<'a, 'r, 'w> {
    execution: &'r Execution<'a, 'w>,
    queue: &'r Queue<'r, 'w>,
    memory: &'r RefCell<Memory<'r, 'w>>,
    pub launcher: Launcher<'a>,
    variables: Variables<'a>,
    /// The slots that keep buffers as they were after named steps.
    kept: HashMap<(&'a str, usize), usize>,
    last_progress: Instant,
}

impl<'a, 'r, 'w> Walker<'a, 'r, 'w> {
    pub(super) fn new(
        execution: &'r Execution<'a, 'w>,
        queue: &'r Queue<'r, 'w>,
        memory: &'r RefCell<Memory<'r, 'w>>,
        launcher: Launcher<'a>,
    ) -> Self {
        Self {
            execution,
            queue,
            memory,
            launcher,
            variables: execution.variables.clone(),
            kept: HashMap::new(),
            last_progress: Instant::now(),
        }
    }

    /// Runs every step. Waiting after each outer one tells which of them crashed or hung.
    pub(super) fn walk(&mut self) -> Result<()> {
        self.execution
            .nodes
            .iter()
            .try_for_each(|node| self.node(node).and_then(|()| self.queue.settle()))
    }

    /// The slot that holds `buffer` as it was `after` a step, or at the end.
    pub(super) fn slot_at(
        &self,
        after: Option<&At<String>>,
        buffer: &Buffer,
        memory: &Memory<'_, '_>,
    ) -> Result<usize> {
        let Some(after) = after else { return Ok(memory.names[buffer.index]) };
        let kept = self.kept.get(&(after.value.as_str(), buffer.index));
        Ok(*kept.ok_or_else(|| {
            after.span.error(format!(
                "the step `{}` did not run, so there is nothing to check after it",
                after.value
            ))
        })?)
    }

    fn evaluating<T>(&self, evaluate: impl FnOnce(&Frame<'_>) -> Result<T>) -> Result<T> {
        evaluate(&Frame::running(&self.execution.plan.names, &self.variables, &Live(self.memory)))
    }

    fn node(&mut self, node: &Node<'a>) -> Result<()> {
        let step = node.step;
        if let Some(when) = step.when.as_ref().filter(|_| node.is_conditional)
            && !self.evaluating(|frame| Ok(when.holds(frame)?))?
        {
            return Ok(());
        }
        match &node.work {
            Work::Launch(site) => {
                let Execution { plan, kernels, .. } = self.execution;
                let live = Live(self.memory);
                let frame = Frame::running(&plan.names, &self.variables, &live);
                self.launcher.launch(
                    &site.binding(&frame, kernels)?,
                    &frame,
                    kernels,
                    self.memory,
                    self.queue,
                )?;
            }
            Work::Loop(repeat, body) => {
                if !self.rounds(repeat, 0, body)?
                    && let Some(until) = &repeat.until
                {
                    let place = self.execution.plan.names.case.job.files.excerpt(until.span);
                    let failure = Failure::new(
                        FailureKind::Timeout,
                        "the loop ran out of rounds before its `until` held",
                    );
                    return Err(failure
                        .at(place, "still false")
                        .help("if the kernel is right, give `for` more rounds")
                        .into());
                }
            }
            &Work::Swap(a, b) => self.memory.borrow_mut().names.swap(a, b),
            Work::Other => self.evaluating(|frame| self.act(step, frame))?,
        }
        step.name.as_ref().map_or(Ok(()), |name| self.keep_results(&name.value))
    }

    fn act(&self, step: &Step, frame: &Frame<'_>) -> Result<()> {
        match &step.action {
            Action::Set(buffer, source) => {
                let buffer = frame.buffer(buffer)?;
                let recipes = Recipe::for_each_leaf(source, &Target::of_buffer(buffer), frame)?;
                let leaves =
                    recipes.iter().map(|recipe| recipe.make(frame)).collect::<Result<_, _>>()?;
                self.memory.borrow_mut().set(buffer.index, leaves)
            }
            Action::Swap([a, b]) => {
                let (first, second) = (frame.buffer(a)?, frame.buffer(b)?);
                first.check_swap(second, a.span.to(b.span))?;
                self.memory.borrow_mut().names.swap(first.index, second.index);
                Ok(())
            }
            Action::Copy(copy) => {
                let plan = CopyPlan::new(copy, frame)?;
                self.memory.borrow_mut().copy(&plan)
            }
            Action::Launch(_) | Action::Loop(_) => {
                unreachable!("binding gives these work of their own")
            }
        }
    }

    /// Runs `body` for each value of the loop's variables from `level` on. Tells whether `until` held.
    fn rounds(&mut self, repeat: &'a Loop, level: usize, body: &[Node<'a>]) -> Result<bool> {
        let Some((name, values)) = repeat.variables.get_index(level) else {
            body.iter().try_for_each(|node| self.node(node))?;
            return repeat
                .until
                .as_ref()
                .map_or(Ok(false), |until| self.evaluating(|frame| Ok(until.holds(frame)?)));
        };
        let values = self.evaluating(|frame| {
            Ok(evaluate(&values.value, frame)?.sequence(values.value.span)?.clone())
        })?;
        let depth = self.variables.len();
        for (round, value) in values.iter().enumerate() {
            self.queue.check_time()?;
            if depth == self.execution.variables.len()
                && self.last_progress.elapsed() >= PROGRESS_INTERVAL
            {
                (self.execution.progress)(Stage::Looping(round, values.len()));
                self.last_progress = Instant::now();
            }
            self.variables.push((name, Some(value)));
            let is_done = self.rounds(repeat, level + 1, body)?;
            self.variables.truncate(depth);
            if is_done {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Keeps what the checks that come after the step `name` will read.
    fn keep_results(&mut self, name: &'a str) -> Result<()> {
        let plan = self.execution.plan;
        let checks =
            plan.checks.iter().filter(|check| check.after.is_some_and(|after| after.value == name));
        for (check, buffer) in checks
            .flat_map(|check| check.results_read().into_iter().map(move |buffer| (check, buffer)))
        {
            let key = (name, plan.names.buffer_named(buffer, check.span)?.index);
            let slot = self.memory.borrow_mut().keep(key.1, self.kept.get(&key).copied())?;
            self.kept.insert(key, slot);
        }
        Ok(())
    }
}
