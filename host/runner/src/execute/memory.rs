//! Where each buffer's current contents are. They move only when a step needs them elsewhere.

use std::cell::RefCell;
use std::ops::Range;
use std::sync::Arc;

use kernjob_array::{Array, Number};
use kernjob_expr::Span;
use kernjob_job::{Buffer, Plan, Results};
use kernjob_opencl::DeviceInfo;
use kernjob_opencl::protocol::{Access, Id};

use super::allocation::Allocation;
use super::queue::Queue;
use super::{Leaves, Seen, guards};
use crate::Failure;
use crate::bind::limits;
use crate::stop::Result;

/// Larger fills are waited for, so that they do not count as a kernel's time.
const QUICK_FILL_BYTES: usize = 1 << 20;

/// The memory that a buffer's name refers to. `swap` exchanges names, not slots.
pub(super) struct Slot<'a> {
    /// The buffer that it was made for.
    pub buffer: &'a Buffer,
    /// The current contents, if the host has them.
    pub host: Option<Leaves>,
    pub allocation: Option<Allocation<'a>>,
    /// Whether the allocation holds the current contents.
    pub is_resident: bool,
    pub was_poisoned: bool,
    /// Whether any step has used it.
    pub is_touched: bool,
    /// What a read-only buffer held when it was last written by a step.
    pub baseline: Option<Leaves>,
}

impl<'a> Slot<'a> {
    pub(super) fn new(buffer: &'a Buffer) -> Self {
        Self {
            buffer,
            host: None,
            allocation: None,
            is_resident: false,
            was_poisoned: false,
            is_touched: false,
            baseline: None,
        }
    }
}

pub(super) struct Memory<'a, 'w> {
    pub plan: &'a Plan<'a>,
    pub queue: &'a Queue<'a, 'w>,
    device: &'a DeviceInfo,
    attempt: usize,
    pub slots: Vec<Slot<'a>>,
    /// The slot that each buffer's name refers to.
    pub names: Vec<usize>,
    allocated_bytes: usize,
    /// Changes to read-only buffers that a later step has overwritten.
    pub changes: Vec<(usize, Failure)>,
}

impl<'a, 'w> Memory<'a, 'w> {
    pub(super) fn new(
        plan: &'a Plan<'a>,
        queue: &'a Queue<'a, 'w>,
        device: &'a DeviceInfo,
        attempt: usize,
    ) -> Self {
        let slots: Vec<_> = plan.buffers().map(Slot::new).collect();
        Self {
            plan,
            queue,
            device,
            attempt,
            names: (0..slots.len()).collect(),
            slots,
            allocated_bytes: 0,
            changes: Vec::new(),
        }
    }

    /// What a kernel is handed for a buffer, or for these bytes of it. The kernel may change it.
    pub(super) fn lend(
        &mut self,
        buffer: usize,
        bytes: Option<&Range<usize>>,
    ) -> Result<(usize, Id)> {
        let (slot, queue) = (self.names[buffer], self.queue);
        let allocation = self.resident(slot)?;
        let id = bytes.map_or(Ok(allocation.object), |bytes| allocation.part(bytes, queue))?;
        self.slots[slot].host = None;
        Ok((slot, id))
    }

    /// The allocation of `slot`, with the current contents in it.
    pub(super) fn resident(&mut self, slot: usize) -> Result<&mut Allocation<'a>> {
        if !self.slots[slot].is_resident {
            let queue = self.queue;
            match self.slots[slot].allocation {
                Some(_) => self.place(slot)?,
                None => queue.excused(|| self.place(slot))?,
            }
        }
        self.slots[slot].is_touched = true;
        Ok(self.slots[slot].allocation.as_mut().expect("a resident slot is allocated"))
    }

    pub(super) fn allocate(&mut self, slot: usize) -> Result<()> {
        let buffer = self.slots[slot].buffer;
        if self.slots[slot].allocation.is_none() {
            limits::allocation(buffer, self.device)?;
            self.allocated_bytes += buffer.bytes();
            limits::within(self.allocated_bytes, "global_mem_size", self.device, || {
                "the size of the buffers in bytes".to_owned()
            })?;
            self.slots[slot]
                .allocation
                .insert(Allocation::new(buffer, self.device, self.queue))
                .create(self.queue)?;
        }
        Ok(())
    }

    fn place(&mut self, index: usize) -> Result<()> {
        self.allocate(index)?;
        let contents = self.on_host(index)?;
        let slot = &mut self.slots[index];
        let allocation = slot.allocation.as_ref().expect("it was just allocated");
        match &contents {
            Some(leaves) => allocation.upload(leaves, self.queue)?,
            // Poison would hide reads of unset memory from a simulator.
            None if self.device.is_simulator() => {}
            None => {
                allocation.fill(guards::poison(&slot.buffer.element, self.attempt), self.queue)?;
                slot.was_poisoned = true;
                if slot.buffer.bytes() > QUICK_FILL_BYTES {
                    self.queue.wait()?;
                }
            }
        }
        slot.is_resident = true;
        self.set_baseline(index, contents)
    }

    /// The contents, if they are on the host or have yet to leave it.
    fn on_host(&mut self, slot: usize) -> Result<Option<Leaves>> {
        let slot = &mut self.slots[slot];
        if slot.host.is_none() && !slot.is_resident && slot.buffer.has_init {
            slot.host = Some(self.plan.names.initial_contents(slot.buffer.index)?);
        }
        Ok(slot.host.clone())
    }

    /// Notes what a read-only buffer must keep: `contents`, or else what the device holds.
    pub(super) fn set_baseline(&mut self, slot: usize, contents: Option<Leaves>) -> Result<()> {
        let slot = &mut self.slots[slot];
        if let Some(allocation) =
            slot.allocation.as_ref().filter(|_| slot.buffer.flags.kernel == Access::ReadOnly)
        {
            slot.baseline = Some(contents.map_or_else(|| allocation.download(self.queue), Ok)?);
        }
        Ok(())
    }

    /// The current contents of `slot`.
    pub(super) fn contents(&mut self, index: usize) -> Result<Leaves> {
        if let Some(leaves) = self.on_host(index)? {
            return Ok(leaves);
        }
        let slot = &mut self.slots[index];
        let Some(allocation) = slot.allocation.as_ref().filter(|_| slot.is_resident) else {
            let error = slot.buffer.span.error(format!(
                "the result of `{}` is read, but nothing has written it",
                slot.buffer.name
            ));
            return Err(error.help("pass it to a kernel first, or give it an `init`").into());
        };
        Ok(slot.host.insert(allocation.download(self.queue)?).clone())
    }

    /// The contents of `slot` for judging. A check at `checked` needs a step to have touched it.
    pub(super) fn seen(&mut self, slot: usize, checked: Option<Span>) -> Result<Seen> {
        if let Some(span) = checked.filter(|_| !self.slots[slot].is_touched) {
            let error = span.error(format!(
                "no step touches `{}`, so this check would prove nothing",
                self.slots[slot].buffer.name
            ));
            return Err(error.help("check a buffer that a kernel writes").into());
        }
        Ok(Seen { leaves: self.contents(slot)?, was_poisoned: self.slots[slot].was_poisoned })
    }

    /// Replaces the contents of a buffer.
    pub(super) fn set(&mut self, buffer: usize, leaves: Leaves) -> Result<()> {
        let slot = self.names[buffer];
        self.check_unchanged(slot)?;
        let slot = &mut self.slots[slot];
        (slot.host, slot.is_resident, slot.was_poisoned, slot.is_touched) =
            (Some(leaves), false, false, true);
        Ok(())
    }

    /// Keeps the contents that a buffer has now in the slot `kept`, or in a new one.
    pub(super) fn keep(&mut self, buffer: usize, kept: Option<usize>) -> Result<usize> {
        let from = self.names[buffer];
        let kept = kept.unwrap_or_else(|| {
            self.slots.push(Slot::new(self.plan.buffer(buffer)));
            self.slots.len() - 1
        });
        let host = self.on_host(from)?;
        let is_resident = host.is_none() && self.slots[from].is_resident;
        if is_resident {
            self.allocate(kept)?;
            self.copy_whole(from, kept)?;
        }
        let Slot { was_poisoned, is_touched, .. } = self.slots[from];
        let slot = &mut self.slots[kept];
        (slot.host, slot.is_resident, slot.was_poisoned, slot.is_touched) =
            (host, is_resident, was_poisoned, is_touched);
        Ok(kept)
    }
}

/// `result(…)` while the steps run.
pub(super) struct Live<'m, 'a, 'w>(pub &'m RefCell<Memory<'a, 'w>>);

impl Results for Live<'_, '_, '_> {
    fn fetch(&self, buffer: &Buffer, leaf: usize) -> kernjob_expr::Result<Arc<Array>> {
        let memory = &mut *self.0.borrow_mut();
        Ok(memory.contents(memory.names[buffer.index])?.swap_remove(leaf))
    }

    fn fetch_element(
        &self,
        buffer: &Buffer,
        leaf: usize,
        flat: usize,
    ) -> kernjob_expr::Result<Number> {
        let memory = self.0.borrow();
        if let Slot { host: None, is_resident: true, allocation: Some(allocation), .. } =
            &memory.slots[memory.names[buffer.index]]
        {
            return Ok(allocation.read_scalar(leaf, flat, memory.queue)?);
        }
        drop(memory);
        Ok(self.fetch(buffer, leaf)?.get(flat))
    }
}
