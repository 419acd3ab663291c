//! Finds writes where none belongs: in a guard, or in a read-only buffer.

use kernjob_array::compare::Tolerance;
use kernjob_array::unravel;
use kernjob_events::{Against, Cause, Failure};
use kernjob_job::Buffer;
use kernjob_protocol::Request;

use super::launcher::Launcher;
use super::memory::Memory;
use crate::part::Part;
use crate::stop::Result;

impl Memory<'_, '_> {
    /// Every violation, pointing at the launches that got the buffer.
    pub(super) fn violations(&mut self, launchers: &[Launcher<'_>]) -> Result<Vec<Failure>> {
        let mut found = Vec::new();
        for role in 0..self.queues.len() {
            found.extend(self.stray_writes(role)?);
            (0..self.slots.len()).try_for_each(|slot| self.check_unchanged(slot, role))?;
        }
        found.append(&mut self.changes);
        let files = &self.plan.names.case.job.files;
        let with_launches = |(slot, mut failure): (usize, Failure)| {
            for instance in launchers
                .iter()
                .flat_map(|launcher| &launcher.instances)
                .filter(|instance| instance.slots.contains(&slot))
            {
                let global =
                    instance.range.as_ref().map(|range| &range.global[..]).unwrap_or_default();
                let size: Vec<_> = global.iter().map(usize::to_string).collect();
                let (size, name) = (size.join(" × "), &self.slots[slot].buffer.name);
                failure = failure.at(
                    files.excerpt(instance.binding.launch.kernel.span),
                    format!("this launch has {size} work-items, and gets `{name}` as an argument"),
                );
            }
            failure
        };
        Ok(found.into_iter().map(with_launches).collect())
    }

    fn stray_writes(&self, role: usize) -> Result<Vec<(usize, Failure)>> {
        let allocations = self
            .slots
            .iter()
            .enumerate()
            .filter_map(|(index, slot)| Some((index, slot.allocations[role].as_ref()?)));
        let guards: Vec<_> = allocations
            .flat_map(|(slot, allocation)| {
                allocation.guards().map(move |guard| (slot, allocation, guard))
            })
            .collect();
        let (queue, mut found) = (&self.queues[role], Vec::new());
        // Few enough requests that their replies cannot back up behind them.
        for batch in guards.chunks(256) {
            for &(_, allocation, (offset, guard)) in batch {
                queue.send(&Request::Read { buffer: allocation.root, offset, len: guard.len() })?;
            }
            for &(slot, allocation, (offset, guard)) in batch {
                let now = queue.with(|worker| worker.receive_bytes())?;
                let changed = (0..guard.len()).filter(|&at| now.get(at) != Some(&guard[at]));
                if !now.starts_with(guard) {
                    found.push((
                        slot,
                        stray_write(
                            allocation.buffer,
                            changed.map(|at| (offset + at) as isize - allocation.origin as isize),
                        ),
                    ));
                }
            }
        }
        Ok(found)
    }

    /// Notes a change to a gap or to a read-only buffer, before a step overwrites the evidence.
    pub(super) fn check_unchanged(&mut self, index: usize, role: usize) -> Result<()> {
        let Some(allocation) = &mut self.slots[index].allocations[role] else { return Ok(()) };
        if std::mem::take(&mut allocation.has_fresh_gaps)
            && let changed @ [first, ..] = &allocation.changed_gaps()?[..]
            && let Buffer { name, shape, layout: Some(layout), .. } = allocation.buffer
            && self.changes.iter().all(|(changed, _)| *changed != index)
        {
            let before = (0..allocation.buffer.count()).filter(|&flat| layout.place(flat) < *first);
            let after =
                before.max_by_key(|&flat| layout.place(flat)).map(|flat| unravel(flat, shape));
            let cause = Cause::GapWritten {
                buffer: name.clone(),
                count: changed.len(),
                first: *first,
                after,
            };
            self.changes.push((index, cause.into()));
        }
        let (Some(baseline), buffer) = (allocation.baseline.take(), allocation.buffer) else {
            return Ok(());
        };
        if buffer.element.is_dense() {
            let mut is_same = true;
            allocation.read(|start, piece| {
                is_same &= *piece == baseline[0].bytes()[start..][..piece.len()]
            })?;
            if is_same {
                return Ok(());
            }
        }
        let tolerance = Tolerance { bits: true, ..Tolerance::default() };
        let now = Part::whole(buffer, &allocation.download()?);
        let mut leaves = now.iter().zip(&baseline);
        if let Some(evidence) =
            leaves.find_map(|(now, before)| now.compare(&now.array, before, tolerance.into()))
            && self.changes.iter().all(|(changed, _)| *changed != index)
        {
            self.changes.push((index, Cause::Differs(Against::Initial, evidence).into()));
        }
        Ok(())
    }
}

/// Describes writes at the byte offsets `changed`, which count from the start of `buffer`.
fn stray_write(buffer: &Buffer, changed: impl Iterator<Item = isize>) -> Failure {
    let mut elements: Vec<_> =
        changed.map(|offset| offset.div_euclid(buffer.element.size() as isize)).collect();
    elements.dedup();
    let (count, first, last) = (elements.len(), elements[0], elements[elements.len() - 1]);
    Cause::StrayWrite { buffer: buffer.name.clone(), len: buffer.extent(), count, first, last }
        .into()
}
