//! Walks the tree of steps.

use std::cell::RefCell;
use std::collections::HashMap;
use std::time::{Duration, Instant};

use kernjob_events::{Cause, Stage};
use kernjob_expr::{Span, Value, evaluate};
use kernjob_job::manifest::{Action, At, Loop};
use kernjob_job::{CopyPlan, Frame, Recipe, Target};

use super::Execution;
use super::checker::Checker;
use super::launcher::Launcher;
use super::memory::{Live, Memory};
use super::queue::Queue;
use crate::bind::{Node, Variables, Work};
use crate::observation::{Keep, round_text};
use crate::stop::Result;

const PROGRESS_INTERVAL: Duration = Duration::from_millis(100);

pub(super) struct Walker<'a, 'r, 'w> {
    execution: &'r Execution<'a, 'w>,
    queues: &'r [Queue<'r, 'w>],
    memory: &'r RefCell<Memory<'r, 'w>>,
    /// For each device.
    pub launchers: Vec<Launcher<'a>>,
    variables: Variables<'a>,
    /// The positions among them of the loop variables.
    loops: Vec<usize>,
    /// The slots that keep buffers as they were after named steps.
    kept: HashMap<(&'a str, usize), usize>,
    pub steps_done: usize,
    /// Set when the run has gone as far as it was asked to.
    pub last_step: Option<(Span, String)>,
}

impl<'a, 'r, 'w> Walker<'a, 'r, 'w> {
    pub(super) fn new(
        execution: &'r Execution<'a, 'w>,
        queues: &'r [Queue<'r, 'w>],
        memory: &'r RefCell<Memory<'r, 'w>>,
    ) -> Self {
        let (launchers, variables) = (
            queues.iter().map(|_| Launcher::new(execution.sightings.map(Checker::new))).collect(),
            execution.steps.variables.clone(),
        );
        Self {
            execution,
            queues,
            memory,
            launchers,
            variables,
            loops: vec![],
            kept: HashMap::new(),
            steps_done: 0,
            last_step: None,
        }
    }

    pub(super) fn walk(&mut self) -> Result<()> {
        for node in &self.execution.steps.nodes {
            self.node(node)?;
            // Waiting after each outer step tells which of them crashed or hung, but forbids overlap.
            if let [only] = self.queues {
                only.settle()?;
            }
        }
        self.queues.iter().try_for_each(Queue::settle)
    }

    /// The slot that holds `buffer` as it was `after` a step, or at the end.
    pub(super) fn slot_at(
        &self,
        after: Option<&At<String>>,
        buffer: usize,
        memory: &Memory<'_, '_>,
    ) -> Result<usize> {
        let Some(after) = after else { return Ok(memory.names[buffer]) };
        let kept = self.kept.get(&(after.value.as_str(), buffer));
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
        let outer = self.variables.len();
        self.variables.extend_from_slice(&node.variables);
        let when = node.step.when.as_ref().filter(|_| node.is_conditional);
        if self.last_step.is_none()
            && when.map_or(Ok(true), |when| self.evaluating(|frame| Ok(when.holds(frame)?)))?
        {
            self.work(node)?;
            node.step.name.as_ref().map_or(Ok(()), |name| self.keep_results(&name.value))?;
        }
        self.variables.truncate(outer);
        Ok(())
    }

    fn work(&mut self, node: &Node<'a>) -> Result<()> {
        let (plan, queue) = (self.execution.plan, &self.queues[node.role]);
        match &node.work {
            Work::Loop(repeat, body) => {
                let has_ended = self.rounds(repeat, 0, body)?;
                let Some(until) = repeat.until.as_ref().filter(|_| !has_ended) else {
                    return Ok(());
                };
                let place = plan.names.case.job.files.excerpt(until.span);
                return Err(Cause::OutOfRounds.at(place, "still false").into());
            }
            Work::Launch(site) => {
                let live = Live(self.memory);
                let frame = Frame::running(&plan.names, &self.variables, &live);
                let binding = site.binding(&frame, &self.execution.kernels[node.role])?;
                let round = || round(&self.loops, &self.variables);
                self.launchers[node.role].launch(
                    &binding,
                    &frame,
                    round,
                    node.role,
                    self.memory,
                )?;
                if self.queues.len() > 1 {
                    queue.start()?;
                }
            }
            &Work::Swap(a, b) => self.memory.borrow_mut().names.swap(a, b),
            Work::Other => self.evaluating(|frame| self.act(node, frame))?,
        }
        self.steps_done += 1;
        if self.execution.attempt.keep == Keep::AllAfter(self.steps_done) {
            let round = round(&self.loops, &self.variables);
            self.last_step = Some((node.step.action_span(), round_text(&round)));
        }
        Ok(())
    }

    fn act(&self, node: &Node<'_>, frame: &Frame<'_>) -> Result<()> {
        match &node.step.action {
            Action::Set(buffer, source) => {
                let buffer = frame.buffer(buffer)?;
                let recipes = Recipe::for_each_leaf(source, &Target::of_buffer(buffer), frame)?;
                let leaves = recipes
                    .iter()
                    .map(|recipe| buffer.as_held(recipe.make(frame)?))
                    .collect::<Result<_, _>>()?;
                self.memory.borrow_mut().set(buffer.index, leaves);
            }
            Action::Swap([a, b]) => {
                let (first, second) = (frame.buffer(a)?, frame.buffer(b)?);
                first.check_swap(second, a.span.to(b.span))?;
                self.memory.borrow_mut().names.swap(first.index, second.index);
            }
            Action::Copy(copy) => {
                let plan = CopyPlan::new(copy, frame)?;
                self.memory.borrow_mut().copy(&plan, node.role)?;
            }
            Action::Launch(_) | Action::Loop(_) => {
                unreachable!("binding gives these work of their own")
            }
        }
        Ok(())
    }

    /// Runs `body` for each value of the loop's variables from `level` on. Tells whether it ended early.
    fn rounds(&mut self, repeat: &'a Loop, level: usize, body: &[Node<'a>]) -> Result<bool> {
        let Some((name, values)) = repeat.variables.get_index(level) else {
            body.iter().try_for_each(|node| self.node(node))?;
            let until = repeat.until.as_ref().filter(|_| self.last_step.is_none());
            return until.map_or(Ok(self.last_step.is_some()), |until| {
                self.evaluating(|frame| Ok(until.holds(frame)?))
            });
        };
        let values = self.evaluating(|frame| {
            Ok(evaluate(&values.value, frame)?.sequence(values.value.span)?.clone())
        })?;
        let position = self.variables.len();
        self.variables.push((name, None));
        self.loops.push(position);
        let (mut has_ended, mut next_report, started) = (false, 1, Instant::now());
        for (round, value) in values.iter().enumerate() {
            self.queues[0].check_time(Instant::now())?;
            if self.loops.len() == 1 && round == next_report {
                next_report = round + self.report(round, values.len(), started)?;
            }
            self.variables[position].1 = Some(value);
            has_ended = self.rounds(repeat, level + 1, body)?;
            if has_ended {
                break;
            }
        }
        self.loops.pop();
        self.variables.truncate(position);
        Ok(has_ended)
    }

    /// Tells that a loop that `started` then has done `round` of its `rounds`. Gives the number of
    /// rounds until it is worth telling again.
    fn report(&self, round: usize, rounds: usize, started: Instant) -> Result<usize> {
        // Commands run far ahead of the device. Waiting would cost overlap, or a trip over a link.
        if let [only] = self.queues
            && only.kernels.programs.device.remote().is_none()
            && !self.execution.attempt.is_timed
        {
            only.settle()?;
        }
        let intervals = started.elapsed().div_duration_f64(PROGRESS_INTERVAL);
        if intervals >= 1.0 {
            (self.execution.progress)(Stage::Looping(round, rounds));
        }
        Ok(((round as f64 / intervals) as usize).clamp(1, 8 * round))
    }

    /// Keeps what the checks that come after the step `name` will read.
    fn keep_results(&mut self, name: &'a str) -> Result<()> {
        let Execution { plan, attempt, .. } = self.execution;
        let checks = plan.checks.iter().filter(|check| {
            attempt.keep == Keep::Checked && check.after.is_some_and(|after| after.value == name)
        });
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

/// The values of the variables at the positions `loops`.
fn round<'a>(loops: &[usize], variables: &Variables<'a>) -> Vec<(&'a str, Value)> {
    loops.iter().filter_map(|&at| Some((variables[at].0, variables[at].1.clone()?))).collect()
}
