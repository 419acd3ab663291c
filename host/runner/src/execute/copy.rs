//! Copies between allocations, on the device.

use kernjob_array::Region;
use kernjob_job::CopyPlan;
use kernjob_opencl::protocol::{Corner, Request};

use super::allocation::Allocation;
use super::memory::Memory;
use crate::stop::Result;

impl Memory<'_, '_> {
    pub(super) fn copy(&mut self, plan: &CopyPlan<'_>) -> Result<()> {
        let (from, to) = (self.names[plan.from.0.index], self.names[plan.to.0.index]);
        self.resident(from)?;
        self.resident(to)?;
        self.check_unchanged(to)?;
        self.copy_region(from, &plan.from.1, to, &plan.to.1)?;
        self.slots[to].host = None;
        self.set_baseline(to, None)
    }

    pub(super) fn copy_whole(&self, from: usize, to: usize) -> Result<()> {
        let whole = Region::whole(&[self.slots[from].buffer.count()]);
        self.copy_region(from, &whole, to, &whole)
    }

    fn copy_region(&self, from: usize, read: &Region, to: usize, written: &Region) -> Result<()> {
        let allocation =
            |slot: usize| self.slots[slot].allocation.as_ref().expect("both sides are allocated");
        let (from, to) = (allocation(from), allocation(to));
        from.stage(self.queue)?;
        if !written.is_whole() {
            to.stage(self.queue)?;
        }
        // One side may be flat, and then takes its rows from the other.
        let extent = std::cmp::max_by_key(read.extent(), written.extent(), Vec::len);
        let (outer, inner) = extent.split_at(extent.len().saturating_sub(3));
        let [slices, rows, row] =
            [&[1, 1][..], inner].concat().last_chunk().copied().expect("there is an axis");
        for item in 0..outer.iter().product() {
            let position = item * slices * rows * row;
            let (from_corner, to_corner) =
                (corner(from, read, position, row, rows), corner(to, written, position, row, rows));
            self.queue.enqueue(&Request::Copy {
                from: from_corner,
                to: to_corner,
                extent: [row * from.buffer.element.size(), rows, slices],
            })?;
        }
        to.publish(self.queue)
    }
}

/// The corner of the box that starts at `position` of `region`, and has `rows` rows of `row` elements.
fn corner(
    allocation: &Allocation<'_>,
    region: &Region,
    position: usize,
    row: usize,
    rows: usize,
) -> Corner {
    let size = allocation.buffer.element.size();
    let (row_pitch, slice_rows) = match *region.shape() {
        [.., height, width] => (width, height),
        _ => (row, rows),
    };
    Corner {
        buffer: allocation.root,
        offset: allocation.origin + region.flat(position) * size,
        pitches: [row_pitch * size, slice_rows * row_pitch * size],
    }
}
