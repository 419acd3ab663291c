//! Matches a case's steps with its kernels' signatures, before anything runs.
//!
//! The result is the tree of steps with everything that cannot change evaluated once. What waits
//! for a loop variable or a result is evaluated by the same code as the case runs.

mod argument;
mod kernels;
mod launch;
pub(crate) mod limits;
mod signature;

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use kernjob_expr::{Result, Value};
use kernjob_job::manifest::{Action, Launch, Loop, Step};
use kernjob_job::{Frame, Plan, Problems};

pub(crate) use argument::Bound;
pub(crate) use kernels::Kernels;
pub(crate) use launch::{Binding, BoundArgument};
pub use signature::{Parameter, Signature, Takes, Type};

pub(crate) type Variables<'a> = Vec<(&'a str, Option<Value>)>;

/// A step that may run.
pub(crate) struct Node<'a> {
    pub step: &'a Step,
    /// Whether its `when` is still to be asked.
    pub is_conditional: bool,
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
        let binding = Binding::new(
            self.launch,
            &name,
            &Frame::ahead(frame.names, &self.variables),
            kernels,
            &mut problems,
        );
        let binding = problems.keep(binding);
        let binding = Rc::new(problems.or(binding)?.expect("without an error there is a binding"));
        Ok(self.by_name.borrow_mut().entry(name).or_insert(binding).clone())
    }
}

/// The steps of `plan`, and the variables that they start with.
pub(crate) fn steps<'a>(
    plan: &'a Plan<'a>,
    kernels: &Kernels<'a, '_>,
) -> crate::stop::Result<(Vec<Node<'a>>, Variables<'a>)> {
    let variables = if plan.names.defines("kernel") {
        vec![]
    } else {
        vec![("kernel", Some(kernels.values()))]
    };
    let mut binder = Binder { plan, kernels, problems: Problems::default() };
    let nodes = binder.nodes(plan.steps, &variables);
    Ok(binder.problems.or((nodes, variables))?)
}

struct Binder<'a, 'k, 'w> {
    plan: &'a Plan<'a>,
    kernels: &'k Kernels<'a, 'w>,
    problems: Problems,
}

impl<'a> Binder<'a, '_, '_> {
    fn nodes(&mut self, steps: &'a [Step], variables: &Variables<'a>) -> Vec<Node<'a>> {
        let mut nodes = Vec::new();
        for step in steps {
            let node = self.node(step, variables);
            nodes.extend(self.problems.keep(node).flatten());
        }
        nodes
    }

    fn node(&mut self, step: &'a Step, variables: &Variables<'a>) -> Result<Option<Node<'a>>> {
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
                    site.fixed = Some(Rc::new(Binding::new(
                        launch,
                        &name,
                        &frame,
                        self.kernels,
                        &mut self.problems,
                    )?));
                }
                Work::Launch(site)
            }
            Action::Loop(repeat) => {
                let own = repeat.variables.keys().map(|name| (name.as_str(), None));
                Work::Loop(
                    repeat,
                    self.nodes(&repeat.steps, &variables.iter().cloned().chain(own).collect()),
                )
            }
            Action::Swap([a, b]) if !frame.varies(a.expressions().chain(b.expressions())) => {
                let (first, second) = (frame.buffer(a)?, frame.buffer(b)?);
                first.check_swap(second, a.span.to(b.span))?;
                Work::Swap(first.index, second.index)
            }
            _ => Work::Other,
        };
        Ok(Some(Node { step, is_conditional, work }))
    }
}
