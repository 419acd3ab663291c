//! Copies between buffers. Between devices, only the part that is copied crosses.

use kernjob_array::Region;
use kernjob_job::{Buffer, CopyPlan};
use kernjob_protocol::{Corner, Id, Request};

use super::allocation::Allocation;
use super::memory::Memory;
use super::queue::Queue;
use crate::stop::{Result, Stop};

/// One side of a copy: a box in the data that starts at `origin` of `buffer`.
#[derive(Clone, Copy)]
struct Side<'r> {
    buffer: Id,
    origin: usize,
    region: &'r Region,
}

impl<'r> Side<'r> {
    fn of(allocation: &Allocation<'_, '_>, region: &'r Region) -> Self {
        Self { buffer: allocation.root, origin: allocation.origin, region }
    }

    /// The corner of the box that starts at `position`, and has `rows` rows of `row` elements of `size`.
    fn corner(self, position: usize, row: usize, rows: usize, size: usize) -> Corner {
        let (row_pitch, slice_rows) = match *self.region.shape() {
            [.., height, width] => (width, height),
            _ => (row, rows),
        };
        let offset = self.origin + self.region.flat(position) * size;
        Corner {
            buffer: self.buffer,
            offset,
            pitches: [row_pitch * size, slice_rows * row_pitch * size],
        }
    }
}

impl Memory<'_, '_> {
    /// Copies on the device where the target lies, or else on the device for `role`.
    pub(super) fn copy(&mut self, plan: &CopyPlan<'_>, role: usize) -> Result<()> {
        let ((from, read), (to, written)) = (
            (self.names[plan.from.0.index], &plan.from.1),
            (self.names[plan.to.0.index], &plan.to.1),
        );
        if plan.from.0.layout.is_some() || plan.to.0.layout.is_some() {
            return self.copy_on_host(plan, role);
        }
        let target = self.slots[to].holder(role).unwrap_or(role);
        let source = self.slots[from].holder(target).unwrap_or(target);
        let allocation = self.resident(from, source)?;
        allocation.stage()?;
        let from_side = Side::of(allocation, read);
        self.resident(to, target)?;
        self.check_unchanged(to, target)?;
        let (queues, size) = (self.queues, plan.to.0.element.size());
        let allocation = self.slots[to].on(target);
        allocation.stage()?;
        // OpenCL refuses two row lengths within one buffer.
        if source == target && (from != to || read.shape() == written.shape()) {
            copy_box(&queues[target], from_side, Side::of(allocation, written), size)?;
        } else {
            carry(
                (&queues[source], from_side),
                (&queues[target], Side::of(allocation, written)),
                size,
            )?;
        }
        allocation.publish()?;
        allocation.set_baseline(None)?;
        self.slots[to].changed_on(Some(target), None);
        self.slots[to].is_changed = true;
        Ok(())
    }

    /// A driver's copies know no layout.
    fn copy_on_host(&mut self, plan: &CopyPlan<'_>, role: usize) -> Result<()> {
        let (size, (target, written)) = (plan.to.0.element.size(), &plan.to);
        let mut dense = |buffer: &Buffer| {
            let (slot, mut bytes) = (self.names[buffer.index], Vec::new());
            let role = self.slots[slot].holder(role).unwrap_or(role);
            self.resident(slot, role)?.read(|_, piece| bytes.extend_from_slice(piece))?;
            Ok::<_, Stop>((slot, role, bytes))
        };
        let ((.., from), (slot, role, mut to)) = (dense(plan.from.0)?, dense(target)?);
        for position in 0..written.count() {
            let (read, written) =
                (plan.from.1.flat(position) * size, written.flat(position) * size);
            to[written..written + size].copy_from_slice(&from[read..read + size]);
        }
        self.check_unchanged(slot, role)?;
        let allocation = self.slots[slot].on(role);
        allocation.write(|start, piece| piece.copy_from_slice(&to[start..][..piece.len()]))?;
        allocation.set_baseline(None)?;
        self.slots[slot].changed_on(Some(role), None);
        self.slots[slot].is_changed = true;
        Ok(())
    }

    pub(super) fn copy_whole(&mut self, from: usize, to: usize, role: usize) -> Result<()> {
        let buffer = self.slots[from].buffer;
        let whole = Region::whole(&[buffer.extent()]);
        self.slots[from].on(role).stage()?;
        let [from_side, to_side] =
            [from, to].map(|slot| Side::of(self.slots[slot].on(role), &whole));
        copy_box(&self.queues[role], from_side, to_side, buffer.element.size())?;
        self.slots[to].on(role).publish()
    }
}

/// Copies elements of `size` bytes on one device.
fn copy_box(queue: &Queue<'_, '_>, from: Side<'_>, to: Side<'_>, size: usize) -> Result<()> {
    // One side may be flat, and then takes its rows from the other.
    let extent = std::cmp::max_by_key(from.region.extent(), to.region.extent(), Vec::len);
    let (outer, inner) = extent.split_at(extent.len().saturating_sub(3));
    let [slices, rows, row] =
        [&[1, 1][..], inner].concat().last_chunk().copied().expect("there is an axis");
    (0..outer.iter().product()).try_for_each(|item: usize| {
        let [from, to] =
            [from, to].map(|side| side.corner(item * slices * rows * row, row, rows, size));
        queue.enqueue(&Request::Copy { from, to, extent: [row * size, rows, slices] })
    })
}

/// Copies between two devices: each gathers or scatters the box, and the host carries it flat.
fn carry(
    (source, from): (&Queue<'_, '_>, Side<'_>),
    (target, to): (&Queue<'_, '_>, Side<'_>),
    size: usize,
) -> Result<()> {
    let flat = Region::whole(&[from.region.count()]);
    let len = flat.count() * size;
    let staging = |queue: &Queue<'_, '_>| {
        let id = queue.new_id();
        queue.send(&Request::Allocate { id, size: len }).map(|()| Side {
            buffer: id,
            origin: 0,
            region: &flat,
        })
    };
    let (gathered, scattered) = (staging(source)?, staging(target)?);
    copy_box(source, from, gathered, size)?;
    let mut bytes = Vec::with_capacity(len);
    source.with(|worker| {
        worker.download(gathered.buffer, 0..len, 1, &mut |_, piece| bytes.extend_from_slice(piece))
    })?;
    target.with(|worker| {
        worker.upload(scattered.buffer, 0..len, 1, &mut |start, piece| {
            piece.copy_from_slice(&bytes[start..][..piece.len()])
        })
    })?;
    copy_box(target, scattered, to, size)?;
    source.send(&Request::Release(gathered.buffer))?;
    target.send(&Request::Release(scattered.buffer))
}
