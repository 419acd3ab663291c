//! Matches a case's steps with its kernels' signatures, before anything runs.
//!
//! The result is the tree of steps with everything that cannot change evaluated once. What waits
//! for a loop variable or a result is evaluated by the same code as the case runs.

mod argument;
mod kernels;
mod launch;
mod layout;
mod signature;
mod usage;

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use kernjob_expr::{Result, Value};
use kernjob_job::manifest::{Action, Launch, Loop, Step};
use kernjob_job::{DeviceValues, Frame, Plan, Problems};

pub(crate) use argument::Bound;
pub(crate) use kernels::Kernels;
pub(crate) use launch::{Binding, BoundArgument};
pub use signature::{Parameter, Signature, Takes, Type};
pub(crate) use usage::Usage;

pub(crate) type Variables<'a> = Vec<(&'a str, Option<Value>)>;

/// A step that may run.
pub(crate) struct Node<'a> {
    pub step: &'a Step,
    /// Whether its `when` is still to be asked.
    pub is_conditional: bool,
    /// The position of its device in `[devices]`.
    pub role: usize,
    /// What `device`, `platform` and `kernel` become, if that device is not the one around it.
    pub variables: Variables<'a>,
    pub work: Work<'a>,
}

pub(crate) enum Work<'a> {
    Launch(Site<'a>),
    Loop(&'a Loop, Vec<Node<'a>>),
    /// The positions of two buffers, where they are fixed.
    Swap(usize, usize),
    /// A step whose action is evaluated when it runs.
    Other,
}

/// A place in the job that launches a kernel.
pub(crate) struct Site<'a> {
    pub launch: &'a Launch,
    /// The binding, where the kernel's name is fixed.
    pub fixed: Option<Rc<Binding<'a>>>,
    by_name: RefCell<HashMap<String, Rc<Binding<'a>>>>,
    /// The variables here, with no value for those that change.
    variables: Variables<'a>,
}

impl<'a> Site<'a> {
    /// The binding for the kernel that the step names now.
    pub(crate) fn binding(
        &self,
        frame: &Frame<'_>,
        kernels: &Kernels<'a, '_>,
    ) -> crate::stop::Result<Rc<Binding<'a>>> {
        if let Some(fixed) = &self.fixed {
            return Ok(fixed.clone());
        }
        let name = self.launch.kernel.render(frame)?;
        if let Some(known) = self.by_name.borrow().get(&name) {
            return Ok(known.clone());
        }
        let mut problems = Problems::default();
        let ahead = Frame::ahead(frame.names, &self.variables);
        let binding = Binding::new(self.launch, &name, &ahead, kernels, &mut problems)
            .and_then(|mut binding| binding.fix_range(&ahead, kernels).map(|()| binding));
        let binding = problems.keep(binding);
        let binding = Rc::new(problems.or(binding)?.expect("without an error there is a binding"));
        Ok(self.by_name.borrow_mut().entry(name).or_insert(binding).clone())
    }
}

/// The steps that may run, and the variables that they start with.
pub(crate) struct Steps<'a> {
    pub nodes: Vec<Node<'a>>,
    pub variables: Variables<'a>,
}

/// Binds the steps of `plan` to the kernels on each of its devices.
pub(crate) fn steps<'a>(
    plan: &'a Plan<'a>,
    kernels: &[Kernels<'a, '_>],
) -> crate::stop::Result<Steps<'a>> {
    let mut binder = Binder { plan, kernels, problems: Problems::default() };
    let variables = binder.variables_of(0);
    let nodes = binder.nodes(plan.steps, &variables, 0);
    Ok(binder.problems.or(Steps { nodes, variables })?)
}

struct Binder<'a, 'k, 'w> {
    plan: &'a Plan<'a>,
    kernels: &'k [Kernels<'a, 'w>],
    problems: Problems,
}

impl<'a> Binder<'a, '_, '_> {
    /// The built-in names on one device, unless the job has taken them.
    fn variables_of(&self, role: usize) -> Variables<'a> {
        let kernels = &self.kernels[role];
        let DeviceValues { device, platform } = kernels.programs.device.values.clone();
        let builtin = [("device", device), ("platform", platform), ("kernel", kernels.values())];
        builtin
            .into_iter()
            .filter(|(name, _)| !self.plan.names.defines(name))
            .map(|(name, value)| (name, Some(value)))
            .collect()
    }

    fn nodes(
        &mut self,
        steps: &'a [Step],
        variables: &Variables<'a>,
        role: usize,
    ) -> Vec<Node<'a>> {
        let mut nodes = Vec::new();
        for step in steps {
            let node = self.node(step, variables, role);
            nodes.extend(self.problems.keep(node).flatten());
        }
        nodes
    }

    fn node(
        &mut self,
        step: &'a Step,
        outer: &Variables<'a>,
        outer_role: usize,
    ) -> Result<Option<Node<'a>>> {
        let role = step.role(&Frame::ahead(&self.plan.names, outer))?.unwrap_or(outer_role);
        let own = if role == outer_role { Vec::new() } else { self.variables_of(role) };
        let variables = &[&outer[..], &own].concat();
        let frame = Frame::ahead(&self.plan.names, variables);
        let is_conditional = frame.varies(step.when.as_deref());
        if let Some(when) = step.when.as_ref().filter(|_| !is_conditional)
            && !when.holds(&frame)?
        {
            return Ok(None);
        }
        let work = match &step.action {
            Action::Launch(launch) => {
                let mut site = Site {
                    launch,
                    fixed: None,
                    by_name: RefCell::default(),
                    variables: variables.clone(),
                };
                if !frame.varies(launch.kernel.expressions()) {
                    let name = launch.kernel.render(&frame)?;
                    let kernels = &self.kernels[role];
                    let mut binding =
                        Binding::new(launch, &name, &frame, kernels, &mut self.problems)?;
                    let fixed = binding.fix_range(&frame, kernels);
                    // Otherwise its sizes are worked out, and refused, if it runs.
                    if !is_conditional {
                        self.problems.keep(fixed);
                    }
                    site.fixed = Some(Rc::new(binding));
                }
                Work::Launch(site)
            }
            Action::Loop(repeat) => {
                let counters = repeat.variables.keys().map(|name| (name.as_str(), None));
                Work::Loop(
                    repeat,
                    self.nodes(
                        &repeat.steps,
                        &variables.iter().cloned().chain(counters).collect(),
                        role,
                    ),
                )
            }
            Action::Swap([a, b]) if !frame.varies(a.expressions().chain(b.expressions())) => {
                let (first, second) = (frame.buffer(a)?, frame.buffer(b)?);
                first.check_swap(second, a.span.to(b.span))?;
                Work::Swap(first.index, second.index)
            }
            _ => Work::Other,
        };
        Ok(Some(Node { step, is_conditional, role, variables: own, work }))
    }
}
