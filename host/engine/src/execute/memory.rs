//! Where each buffer's current contents are. They move only when a step needs them elsewhere.

use std::cell::RefCell;
use std::ops::Range;
use std::sync::Arc;

use kernjob_array::{Array, Number};
use kernjob_events::Failure;
use kernjob_expr::Span;
use kernjob_job::{Buffer, Plan, Results};
use kernjob_protocol::{Access, Id};

use super::allocation::Allocation;
use super::queue::Queue;
use crate::limits;
use crate::observation::{Leaves, Seen};
use crate::poison::poison;
use crate::stop::Result;

/// Larger fills are waited for, so that they do not count as a kernel's time.
const QUICK_FILL_BYTES: usize = 1 << 20;

/// The memory that a buffer's name refers to. `swap` exchanges names, not slots.
pub(super) struct BufferSlot<'a, 'w> {
    /// The buffer that it was made for.
    pub buffer: &'a Buffer,
    /// The current contents, if the host has them.
    pub host: Option<Leaves>,
    /// Its memory on each of the case's devices that has needed it.
    pub allocations: Vec<Option<Allocation<'a, 'w>>>,
    /// Whether any step has used it.
    pub is_touched: bool,
    /// Whether a step may have changed it.
    pub is_changed: bool,
}

impl<'a, 'w> BufferSlot<'a, 'w> {
    fn new(buffer: &'a Buffer, devices: usize) -> Self {
        Self {
            buffer,
            host: None,
            allocations: (0..devices).map(|_| None).collect(),
            is_touched: false,
            is_changed: false,
        }
    }

    pub(super) fn is_on(&self, role: usize) -> bool {
        self.allocations[role].as_ref().is_some_and(|allocation| allocation.is_current)
    }

    /// A device that has the current contents: `preferred`, if it does.
    pub(super) fn holder(&self, preferred: usize) -> Option<usize> {
        [preferred].into_iter().chain(0..self.allocations.len()).find(|&role| self.is_on(role))
    }

    pub(super) fn on(&mut self, role: usize) -> &mut Allocation<'a, 'w> {
        self.allocations[role].as_mut().expect("it has been allocated there")
    }

    /// Notes that the contents have changed on the device for `role`, or else on the host.
    pub(super) fn changed_on(&mut self, role: Option<usize>, host: Option<Leaves>) {
        self.host = host;
        for (position, allocation) in self.allocations.iter_mut().enumerate() {
            allocation
                .iter_mut()
                .for_each(|allocation| allocation.is_current = Some(position) == role);
        }
    }
}

pub(super) struct Memory<'a, 'w> {
    pub plan: &'a Plan<'a>,
    pub queues: &'a [Queue<'a, 'w>],
    pub poison: usize,
    /// Whether any buffer started as poison. Steps can carry it into all the others.
    has_poison: bool,
    pub slots: Vec<BufferSlot<'a, 'w>>,
    /// The slot that each buffer's name refers to.
    pub names: Vec<usize>,
    /// For each device.
    allocated_bytes: Vec<usize>,
    /// Changes to gaps and read-only buffers that a later step has overwritten, each with its slot.
    pub changes: Vec<(usize, Failure)>,
}

impl<'a, 'w> Memory<'a, 'w> {
    pub(super) fn new(plan: &'a Plan<'a>, queues: &'a [Queue<'a, 'w>], poison: usize) -> Self {
        let slots: Vec<_> =
            plan.buffers().map(|buffer| BufferSlot::new(buffer, queues.len())).collect();
        Self {
            plan,
            queues,
            poison,
            has_poison: false,
            names: (0..slots.len()).collect(),
            slots,
            allocated_bytes: vec![0; queues.len()],
            changes: Vec::new(),
        }
    }

    /// Makes every buffer hold its initial contents again when it is next used.
    pub(super) fn restore(&mut self) {
        self.names.iter_mut().enumerate().for_each(|(buffer, slot)| *slot = buffer);
        for slot in self.slots.iter_mut().filter(|slot| slot.is_changed) {
            slot.changed_on(None, None);
            slot.is_changed = false;
        }
    }

    /// The slot of a buffer, and what a kernel on the device for `role` gets for it or for these bytes of it.
    pub(super) fn lend(
        &mut self,
        buffer: usize,
        bytes: Option<&Range<usize>>,
        role: usize,
        only_reads: bool,
    ) -> Result<(usize, Id)> {
        let index = self.names[buffer];
        let allocation = self.resident(index, role)?;
        let id = bytes.map_or(Ok(allocation.object), |bytes| allocation.part(bytes))?;
        self.slots[index].is_changed |=
            !only_reads && self.slots[index].buffer.flags.kernel != Access::ReadOnly;
        // A kernel can cast `const` away. Only sparing another device a transfer is worth trusting it.
        if !only_reads || self.queues.len() == 1 {
            self.slots[index].changed_on(Some(role), None);
        }
        Ok((index, id))
    }

    /// The allocation of `slot` on the device for `role`, with the current contents in it.
    pub(super) fn resident(&mut self, slot: usize, role: usize) -> Result<&mut Allocation<'a, 'w>> {
        if !self.slots[slot].is_on(role) {
            if self.slots[slot].holder(role).is_some() {
                self.contents(slot)?;
            }
            match self.slots[slot].allocations[role] {
                Some(_) => self.place(slot, role)?,
                None => self.queues[role].without_timeout(|| self.place(slot, role))?,
            }
        }
        self.slots[slot].is_touched = true;
        Ok(self.slots[slot].on(role))
    }

    pub(super) fn allocate(&mut self, slot: usize, role: usize) -> Result<()> {
        let (BufferSlot { buffer, allocations, .. }, queue) =
            (&mut self.slots[slot], &self.queues[role]);
        if allocations[role].is_none() {
            limits::allocation(buffer, queue.device())?;
            self.allocated_bytes[role] += buffer.bytes();
            limits::within(self.allocated_bytes[role], "global_mem_size", queue.device(), || {
                "the size of the buffers in bytes".to_owned()
            })?;
            allocations[role].insert(Allocation::new(buffer, queue)).create()?;
        }
        Ok(())
    }

    /// Frees a slot's memory on every device.
    pub(super) fn release(&mut self, slot: usize) -> Result<()> {
        self.slots[slot]
            .allocations
            .iter_mut()
            .filter_map(Option::take)
            .try_for_each(Allocation::release)
    }

    fn place(&mut self, index: usize, role: usize) -> Result<()> {
        self.allocate(index, role)?;
        self.check_unchanged(index, role)?;
        let (contents, queue) = (self.on_host(index)?, &self.queues[role]);
        let slot = &mut self.slots[index];
        let buffer = slot.buffer;
        match &contents {
            Some(leaves) => slot.on(role).upload(leaves)?,
            None => {
                slot.on(role).fill(poison(&buffer.element, self.poison))?;
                self.has_poison = true;
                if buffer.bytes() > QUICK_FILL_BYTES {
                    queue.wait()?;
                }
            }
        }
        slot.on(role).is_current = true;
        slot.on(role).set_baseline(contents)
    }

    /// The contents, if they are on the host or have yet to leave it.
    fn on_host(&mut self, slot: usize) -> Result<Option<Leaves>> {
        let slot = &mut self.slots[slot];
        if slot.host.is_none() && slot.holder(0).is_none() && slot.buffer.has_init {
            slot.host = Some(self.plan.names.initial_contents(slot.buffer.index)?);
        }
        Ok(slot.host.clone())
    }

    /// The current contents of `slot`.
    pub(super) fn contents(&mut self, index: usize) -> Result<Leaves> {
        if let Some(leaves) = self.on_host(index)? {
            return Ok(leaves);
        }
        let slot = &mut self.slots[index];
        let Some(role) = slot.holder(0) else {
            let error = slot.buffer.span.error(format!(
                "the result of `{}` is read, but nothing has written it",
                slot.buffer.name
            ));
            return Err(error.help("pass it to a kernel first, or give it an `init`").into());
        };
        let leaves = slot.on(role).download()?;
        Ok(slot.host.insert(leaves).clone())
    }

    /// The contents of `slot` for judging. A check at `checked` needs a step to have touched it.
    pub(super) fn seen(&mut self, slot: usize, checked: Option<Span>) -> Result<Seen> {
        if let Some(span) = checked.filter(|_| !self.slots[slot].is_touched) {
            let error = span.error(format!(
                "no step touches `{}`, so this check would prove nothing",
                self.slots[slot].buffer.name
            ));
            let is_swapped = self.names.get(slot).is_some_and(|&now| now != slot);
            let help = if is_swapped {
                "after a `swap`, this name stands for that buffer"
            } else {
                "check a buffer that a kernel writes"
            };
            return Err(error.help(help).into());
        }
        Ok(Seen { leaves: self.contents(slot)?, may_hold_poison: self.has_poison })
    }

    /// Replaces the contents of a buffer.
    pub(super) fn set(&mut self, buffer: usize, leaves: Leaves) {
        let slot = &mut self.slots[self.names[buffer]];
        slot.changed_on(None, Some(leaves));
        (slot.is_touched, slot.is_changed) = (true, true);
    }

    /// Keeps the contents that a buffer has now in the slot `kept`, or in a new one.
    pub(super) fn keep(&mut self, buffer: usize, kept: Option<usize>) -> Result<usize> {
        let from = self.names[buffer];
        let kept = kept.unwrap_or_else(|| {
            self.slots.push(BufferSlot::new(self.plan.buffer(buffer), self.queues.len()));
            self.slots.len() - 1
        });
        let host = self.on_host(from)?;
        let role = self.slots[from].holder(0).filter(|_| host.is_none());
        if let Some(role) = role {
            self.allocate(kept, role)?;
            self.copy_whole(from, kept, role)?;
        }
        let is_touched = self.slots[from].is_touched;
        let slot = &mut self.slots[kept];
        slot.changed_on(role, host);
        slot.is_touched = is_touched;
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
        let memory = &mut *self.0.borrow_mut();
        let index = memory.names[buffer.index];
        let slot = &mut memory.slots[index];
        Ok(match slot.holder(0).filter(|_| slot.host.is_none()) {
            Some(role) => slot.on(role).read_scalar(leaf, flat)?,
            None => memory.contents(index)?[leaf].get(flat),
        })
    }
}
