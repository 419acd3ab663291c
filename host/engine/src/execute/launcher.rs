//! Launches kernels on one device, sending only the arguments that changed.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use kernjob_expr::Value;
use kernjob_job::Frame;
use kernjob_protocol::{Argument, Id, NdRange, Request, Sampler};
use rustc_hash::FxHashMap;

use super::checker::Checker;
use super::memory::Memory;
use super::queue::Queue;
use crate::bind::{Binding, Bound};
use crate::limits;
use crate::stop::Result;

/// A kernel object in the worker. Each binding has its own, which keeps its arguments.
pub(super) struct Instance<'a> {
    pub id: Id,
    pub binding: Rc<Binding<'a>>,
    arguments: Vec<Option<Argument>>,
    /// The slots that it has got.
    pub slots: Vec<usize>,
    /// The work-items of its last launch.
    pub range: Option<NdRange>,
    /// What has decided its work-group size in each launch so far: `local`, or else `global`.
    group_sizes: HashSet<(Option<Vec<usize>>, Vec<usize>)>,
    /// Whether it is being launched, on an idle device, with a work-group size that is new to it.
    pub is_first_of_its_size: bool,
    /// The number of waits before its last launch.
    pub launched_at: usize,
}

#[derive(Default)]
pub(super) struct Launcher<'a> {
    pub instances: Vec<Instance<'a>>,
    /// By a binding and its program in the worker.
    positions: FxHashMap<(*const Binding<'a>, Id), usize>,
    samplers: HashMap<Sampler, Id>,
    /// In a checked run.
    pub checker: Option<Checker<'a>>,
}

impl<'a> Launcher<'a> {
    pub(super) fn new(checker: Option<Checker<'a>>) -> Self {
        Self { checker, ..Self::default() }
    }

    /// `round` gives the values of the loop variables.
    pub(super) fn launch(
        &mut self,
        binding: &Rc<Binding<'a>>,
        frame: &Frame<'_>,
        round: impl FnOnce() -> Vec<(&'a str, Value)>,
        role: usize,
        memory: &RefCell<Memory<'_, '_>>,
    ) -> Result<()> {
        let queues = memory.borrow().queues;
        let queue = &queues[role];
        // Expressions may read results, so all are evaluated before any buffer is lent.
        let range = binding.range(frame, queue.kernels)?;
        let values = binding
            .arguments
            .iter()
            .map(|argument| argument.value(frame, queue.kernels))
            .collect::<Result<Vec<_>, _>>()?;
        binding.check_images(&values, frame)?;
        let local_bytes = values.iter().fold(binding.found.kernel.local_mem_size, |sum, value| {
            if let Bound::Local(bytes) = **value { sum.saturating_add(bytes) } else { sum }
        });
        if local_bytes > 0 {
            limits::within(local_bytes, "local_mem_size", queue.device(), || {
                format!("the local memory of `{}` in bytes", binding.found.kernel.name)
            })?;
        }
        let rewritten =
            self.checker.as_mut().map(|checker| checker.kernel(binding, local_bytes, queue));
        let rewritten = rewritten.transpose()?.flatten();
        let program =
            rewritten.as_ref().map_or(binding.found.program_id, |kernel| kernel.checked.loaded.id);
        let position = self.instance(binding, program, queue)?;
        let instance = &mut self.instances[position];
        for (index, (value, argument)) in values.iter().zip(&binding.arguments).enumerate() {
            let value = match &**value {
                Bound::Bytes(_, bytes) if matches!(&instance.arguments[index], Some(Argument::Bytes(sent)) if sent == bytes) =>
                {
                    continue;
                }
                Bound::Bytes(_, bytes) => Argument::Bytes(bytes.clone().into()),
                Bound::Null => Argument::Null,
                &Bound::Local(bytes) => Argument::Local(bytes),
                &Bound::Sampler(sampler) => {
                    Argument::Object(sampler_id(&mut self.samplers, sampler, queue)?)
                }
                Bound::Buffer(buffer, bytes) => {
                    let (slot, id) = memory.borrow_mut().lend(
                        *buffer,
                        bytes.as_ref(),
                        role,
                        argument.parameter().only_reads(),
                    )?;
                    if !instance.slots.contains(&slot) {
                        instance.slots.push(slot);
                    }
                    Argument::Object(id)
                }
            };
            instance.set(index, value, queue)?;
        }
        if let Some((checker, kernel)) = self.checker.as_mut().zip(rewritten) {
            let values: Vec<_> = values.iter().map(|value| &**value).collect();
            let further =
                checker.arguments(&kernel, binding, &values, round(), &memory.borrow(), queue)?;
            instance.arguments.resize(values.len() + further.len(), None);
            (values.len()..)
                .zip(further)
                .try_for_each(|(index, value)| instance.set(index, value, queue))?;
        }
        instance.enqueue(&range, queue)
    }

    fn instance(
        &mut self,
        binding: &Rc<Binding<'a>>,
        program: Id,
        queue: &Queue<'_, '_>,
    ) -> Result<usize> {
        let position =
            *self.positions.entry((Rc::as_ptr(binding), program)).or_insert(self.instances.len());
        if position == self.instances.len() {
            let (id, arguments) = (queue.new_id(), vec![None; binding.arguments.len()]);
            self.instances.push(Instance {
                id,
                binding: binding.clone(),
                arguments,
                slots: vec![],
                range: None,
                group_sizes: HashSet::new(),
                is_first_of_its_size: false,
                launched_at: 0,
            });
            queue.send(&Request::Kernel {
                id,
                program,
                name: binding.found.kernel.symbol.clone(),
            })?;
        }
        Ok(position)
    }
}

impl Instance<'_> {
    fn set(&mut self, index: usize, value: Argument, queue: &Queue<'_, '_>) -> Result<()> {
        if self.arguments[index].as_ref() == Some(&value) {
            return Ok(());
        }
        self.arguments[index] = Some(value.clone());
        queue.send(&Request::Argument { kernel: self.id, index: index as u32, value })
    }

    fn enqueue(&mut self, range: &NdRange, queue: &Queue<'_, '_>) -> Result<()> {
        let kernel = self.id;
        if self.range.as_ref() == Some(range) {
            self.launched_at = queue.waits.get();
            return queue.enqueue(&Request::Relaunch(kernel));
        }
        let range = self.range.insert(range.clone()).clone();
        // Without `local`, PoCL chooses a size for each `global`, and compiles for it.
        let compiles_anew = range.local.is_none() && queue.device().quirks().compiles_at_launch;
        let global = if compiles_anew { range.global.clone() } else { Vec::new() };
        if !self.group_sizes.insert((range.local.clone(), global)) {
            self.launched_at = queue.waits.get();
            return queue.enqueue(&Request::Launch { kernel, range });
        }
        // The first launch with a size goes alone, so that a refusal is known to be about it.
        queue.without_timeout(|| {
            (self.is_first_of_its_size, self.launched_at) = (true, queue.waits.get());
            queue.with(|worker| {
                worker.ask(&Request::Start {
                    kernel,
                    range,
                    until_running: queue.device().quirks().compiles_at_launch,
                })
            })
        })?;
        self.is_first_of_its_size = false;
        queue.is_busy.set(true);
        Ok(())
    }
}

fn sampler_id(
    samplers: &mut HashMap<Sampler, Id>,
    sampler: Sampler,
    queue: &Queue<'_, '_>,
) -> Result<Id> {
    if let Some(&id) = samplers.get(&sampler) {
        return Ok(id);
    }
    let id = *samplers.entry(sampler).or_insert(queue.new_id());
    queue.send(&Request::Sampler { id, sampler }).map(|()| id)
}
