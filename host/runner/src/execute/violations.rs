//! Finds writes where none belongs: in a guard, or in a read-only buffer.

use kernjob_array::Region;
use kernjob_array::compare::{Tally, Tolerance};
use kernjob_job::Buffer;
use kernjob_opencl::protocol::Request;

use super::launcher::Launcher;
use super::memory::Memory;
use crate::judge::Mismatch;
use crate::stop::Result;
use crate::{Failure, FailureKind};

impl Memory<'_, '_> {
    /// Every violation, pointing at the launches that were handed the buffer.
    pub(super) fn violations(&mut self, launcher: &Launcher<'_>) -> Result<Vec<Failure>> {
        let mut found = self.stray_writes()?;
        (0..self.slots.len()).try_for_each(|slot| self.check_unchanged(slot))?;
        found.append(&mut self.changes);
        let files = &self.plan.names.case.job.files;
        let with_launches = |(slot, mut failure): (usize, Failure)| {
            for instance in
                launcher.instances.iter().filter(|instance| instance.slots.contains(&slot))
            {
                let launch = instance.binding.launch;
                let global =
                    instance.range.as_ref().map(|range| &range.global[..]).unwrap_or_default();
                failure = failure.at(
                    files.excerpt(launch.kernel.span),
                    format!("is handed it, with {global:?} work-items"),
                );
            }
            failure
        };
        Ok(found.into_iter().map(with_launches).collect())
    }

    fn stray_writes(&self) -> Result<Vec<(usize, Failure)>> {
        let mut found = Vec::new();
        for (slot, allocation) in self
            .slots
            .iter()
            .enumerate()
            .filter_map(|(index, slot)| Some((index, slot.allocation.as_ref()?)))
        {
            for (offset, guard) in allocation.guards() {
                self.queue.send(&Request::Read {
                    buffer: allocation.root,
                    offset,
                    len: guard.len(),
                })?;
            }
            for (offset, guard) in allocation.guards() {
                let now = self.queue.with(|worker| worker.receive_bytes())?;
                if now != guard {
                    let changed = (0..guard.len()).filter(|&at| now.get(at) != Some(&guard[at]));
                    let from_data =
                        changed.map(|at| (offset + at) as isize - allocation.origin as isize);
                    found.push((slot, stray_write(allocation.buffer, from_data)));
                }
            }
        }
        Ok(found)
    }

    /// Notes a change to a read-only buffer, before a step overwrites the evidence.
    pub(super) fn check_unchanged(&mut self, index: usize) -> Result<()> {
        let slot = &mut self.slots[index];
        let (Some(baseline), Some(allocation)) = (slot.baseline.take(), &slot.allocation) else {
            return Ok(());
        };
        if slot.buffer.element.is_dense() {
            let mut is_same = true;
            allocation.read(self.queue, |start, piece| {
                is_same &= *piece == baseline[0].bytes()[start..][..piece.len()]
            })?;
            if is_same {
                return Ok(());
            }
        }
        let tolerance = Tolerance { bits: true, ..Tolerance::default() };
        for ((leaf, actual), expected) in
            slot.buffer.element.leaves().iter().zip(allocation.download(self.queue)?).zip(baseline)
        {
            let tally = Tally::of_arrays(&actual, &expected, &tolerance);
            if tally.misses > 0 && self.changes.iter().all(|(changed, _)| *changed != index) {
                let (label, region) = (
                    leaf.name_in(&slot.buffer.name),
                    Region::whole(&leaf.shape_in(&slot.buffer.shape)),
                );
                let mut failure = Mismatch {
                    label: &label,
                    region: &region,
                    actual: &actual,
                    expected: &expected,
                    tolerance: &tolerance,
                }
                .failure(tally);
                failure.message = format!(
                    "`{label}` is read-only, but a kernel changed {} of its elements",
                    tally.misses
                );
                self.changes.push((index, failure));
            }
        }
        Ok(())
    }
}

/// Describes writes at the byte offsets `changed`, which count from the start of `buffer`.
fn stray_write(buffer: &Buffer, changed: impl Iterator<Item = isize>) -> Failure {
    let mut elements: Vec<_> =
        changed.map(|offset| offset.div_euclid(buffer.element.size() as isize)).collect();
    elements.dedup();
    let (name, first, last) = (&buffer.name, elements[0], elements[elements.len() - 1]);
    let (side, help) = match first {
        ..0 => ("before the start", "an index is negative: check the lower bounds".to_owned()),
        _ => (
            "past the end",
            format!(
                "check the index against the size, as in `if (i < n)`: `{name}` has {} elements",
                buffer.count()
            ),
        ),
    };
    let (count, which) = match elements.len() {
        1 => ("1 element".to_owned(), format!("{name}[{first}]")),
        count => (format!("{count} elements"), format!("{name}[{first}] to {name}[{last}]")),
    };
    Failure::new(
        FailureKind::OutOfBounds,
        format!("a kernel wrote {count} {side} of `{name}`: {which}"),
    )
    .help(help)
}
