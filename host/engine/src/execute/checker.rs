//! A checked run on one device: its rewritten kernels, their shadow memory, and their reports.

use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;

use kernjob_expr::Value;
use kernjob_job::Buffer;
use kernjob_protocol::{Access, Argument, Id, Request};
use kernjob_sanitizer::launch::{self, Facts, LAUNCHES_BETWEEN_CLEARS, SHIFT, shadow_bytes};
use kernjob_sanitizer::{Extra, Report};

use super::memory::Memory;
use super::queue::Queue;
use crate::bind::{Binding, Bound};
use crate::limits;
use crate::poison::{poison, variable_poison};
use crate::programs::Checked;
use crate::sanitize::{Launch, Sightings};
use crate::stop::{Result, Stop};

/// Reports are read this often, since what each launch got is kept until then.
const MOST_UNREAD_LAUNCHES: usize = 1024;
/// Past this, a cell stands for so many bytes that following each of them takes too many runs.
const MOST_LOCAL_SHIFT: u32 = 7;
/// For the runtime's own words, and for padding.
const SPARE_LOCAL_BYTES: usize = 128;

pub(super) struct Checker<'a> {
    sightings: &'a Sightings,
    /// By a program's position and its local shift. Absent for one that cannot be checked.
    programs: HashMap<(usize, u32), Option<Checked>>,
    /// Each kernel has its own, so that `[[allow]]` for one hides nothing of another.
    reports: HashMap<(usize, &'a str), (Id, Checked)>,
    /// The largest first. Cells go stale with each launch, so any buffer may use any.
    shadows: Vec<Shadow>,
    /// The launches since the reports were read, the first of which has the number `read`.
    unread: Vec<Launch<'a>>,
    read: u32,
}

struct Shadow {
    id: Id,
    bytes: usize,
    /// The first launch since it was cleared.
    cleared_at: Option<u32>,
}

/// The rewritten kernel for a launch.
#[derive(Clone)]
pub(super) struct Rewritten {
    pub checked: Checked,
    local_shift: u32,
}

impl<'a> Checker<'a> {
    pub(super) fn new(sightings: &'a Sightings) -> Self {
        Self {
            sightings,
            programs: HashMap::new(),
            reports: HashMap::new(),
            shadows: Vec::new(),
            unread: Vec::new(),
            read: 0,
        }
    }

    /// The kernel of `binding` for a launch with so many bytes of local memory, if it can be checked.
    pub(super) fn kernel(
        &mut self,
        binding: &Binding<'_>,
        local_bytes: usize,
        queue: &Queue<'_, '_>,
    ) -> Result<Option<Rewritten>> {
        let (index, kernels) = (binding.found.program, queue.kernels);
        let (_, plain) = kernels
            .loaded
            .iter()
            .find(|(position, _)| *position == index)
            .expect("its kernel was found there");
        // A driver may refuse the whole program for one kernel's local memory.
        let bytes = plain
            .built
            .kernels
            .iter()
            .fold(local_bytes, |most, kernel| most.max(kernel.local_mem_size));
        let room = queue.device().limit("local_mem_size").saturating_sub(bytes + SPARE_LOCAL_BYTES);
        let Some(local_shift) = (SHIFT..=MOST_LOCAL_SHIFT)
            .find(|&shift| bytes == 0 || shadow_bytes(bytes, shift) <= room)
        else {
            let name = &kernels.programs.all[index].name;
            self.sightings
                .miss(format!("the program `{name}` leaves no local memory for the sanitizer"));
            return Ok(None);
        };
        if !self.programs.contains_key(&(index, local_shift)) {
            let built = queue.without_timeout(|| {
                let lease = &mut *kernels.lease.borrow_mut();
                let built = kernels.programs.build_checked(index, plain, local_shift, lease)?;
                built.iter().try_for_each(|checked| {
                    lease.programs.reset_variables(&checked.loaded, &mut *lease.worker)
                })?;
                Ok(built)
            });
            let built = built.inspect_err(|stop| {
                self.sightings.lacks_clang.set(matches!(stop, Stop::Unavailable(_)))
            })?;
            self.programs
                .insert((index, local_shift), built.map_err(|why| self.sightings.miss(why)).ok());
        }
        Ok(self.programs[&(index, local_shift)]
            .clone()
            .map(|checked| Rewritten { checked, local_shift }))
    }

    /// The further arguments for a launch of `kernel` whose own are `values`.
    pub(super) fn arguments(
        &mut self,
        kernel: &Rewritten,
        binding: &Rc<Binding<'a>>,
        values: &[&Bound],
        round: Vec<(&'a str, Value)>,
        memory: &Memory<'_, '_>,
        queue: &Queue<'_, '_>,
    ) -> Result<Vec<Argument>> {
        if self.unread.len() == MOST_UNREAD_LAUNCHES {
            self.collect(memory, queue)?;
        }
        let number = self.read + self.unread.len() as u32;
        let only_reads = |position: usize, buffer: &Buffer| {
            binding.arguments[position].parameter().only_reads()
                || buffer.flags.kernel == Access::ReadOnly
        };
        let buffers = values.iter().enumerate().filter_map(|(position, value)| match value {
            Bound::Buffer(index, part) => {
                Some((position, memory.plan.buffer(*index), part.clone()))
            }
            _ => None,
        });
        let buffers: Vec<(_, _, Option<Range<usize>>)> = buffers.collect();
        let written = buffers.iter().filter(|(position, buffer, _)| {
            buffer.image.is_none() && !only_reads(*position, buffer)
        });
        let mut written: Vec<_> =
            written.map(|(_, buffer, _)| (buffer.bytes(), buffer.index)).collect();
        written.sort_unstable_by(|a, b| b.cmp(a));
        written.dedup();
        self.prepare_shadows(
            written.iter().map(|(bytes, _)| shadow_bytes(*bytes, SHIFT)),
            number,
            memory,
            queue,
        )?;

        let run = launch::run(
            number,
            self.sightings.phase,
            variable_poison(memory.poison),
            self.sightings.watches_bytes,
        );
        let mut arguments = vec![
            Argument::Object(self.report(kernel, binding, queue)?),
            Argument::Bytes(run.into()),
        ];
        let extras = kernel.checked.instrumented.map.kernels.get(&binding.found.kernel.name);
        for &(position, extra) in extras.into_iter().flatten() {
            let (facts, cells) = match values[position] {
                Bound::Buffer(index, part) => {
                    let (slot, buffer) =
                        (&memory.slots[memory.names[*index]], memory.plan.buffer(*index));
                    let part = part.clone().unwrap_or(0..buffer.bytes());
                    let facts = Facts {
                        size: part.len(),
                        offset: part.start,
                        forbids_writes: only_reads(position, slot.buffer),
                        forbids_reads: slot.buffer.flags.kernel == Access::WriteOnly,
                        poison: (!slot.buffer.has_init || slot.is_changed)
                            .then(|| poison(&slot.buffer.element, memory.poison)),
                        ..Facts::default()
                    };
                    let shadow = written.iter().position(|(_, written)| written == index);
                    (
                        facts,
                        shadow
                            .map_or(Argument::Null, |rank| Argument::Object(self.shadows[rank].id)),
                    )
                }
                &Bound::Local(size) => (
                    Facts { size, ..Facts::default() },
                    Argument::Local(shadow_bytes(size, kernel.local_shift)),
                ),
                Bound::Sampler(sampler) => {
                    let facts = Facts {
                        has_no_addressing: sampler.addressing == 0,
                        is_normalised: sampler.normalized,
                        ..Facts::default()
                    };
                    (facts, Argument::Null)
                }
                Bound::Null | Bound::Bytes(..) => (Facts::default(), Argument::Null),
            };
            arguments.push(Argument::Bytes(facts.bytes().into()));
            arguments.extend((extra != Extra::Sampler).then_some(cells));
        }
        let buffers = buffers
            .into_iter()
            .map(|(position, buffer, part)| (position, buffer.index, part))
            .collect();
        self.unread.push(Launch {
            binding: binding.clone(),
            buffers,
            round,
            local_shift: kernel.local_shift,
        });
        Ok(arguments)
    }

    /// Has shadows of these `sizes` ready for the launch `number`.
    fn prepare_shadows(
        &mut self,
        sizes: impl Iterator<Item = usize>,
        number: u32,
        memory: &Memory<'_, '_>,
        queue: &Queue<'_, '_>,
    ) -> Result<()> {
        let mut in_all: usize = memory
            .slots
            .iter()
            .filter(|slot| slot.is_touched)
            .map(|slot| slot.buffer.bytes())
            .sum();
        for (rank, bytes) in sizes.enumerate() {
            in_all += bytes;
            if self.shadows.get(rank).is_none_or(|shadow| shadow.bytes < bytes) {
                limits::within(bytes, "max_mem_alloc_size", queue.device(), || {
                    "the size of the shadow memory in bytes".to_owned()
                })?;
                limits::within(in_all, "global_mem_size", queue.device(), || {
                    "the size of the buffers and their shadows in bytes".to_owned()
                })?;
                let smaller = (rank < self.shadows.len()).then(|| self.shadows.remove(rank));
                smaller.iter().try_for_each(|shadow| queue.send(&Request::Release(shadow.id)))?;
                self.shadows.insert(rank, Shadow { id: queue.new_id(), bytes, cleared_at: None });
                queue.send(&Request::Allocate { id: self.shadows[rank].id, size: bytes })?;
            }
            let Shadow { id, bytes, cleared_at } = &mut self.shadows[rank];
            if cleared_at.is_none_or(|launch| number - launch >= LAUNCHES_BETWEEN_CLEARS) {
                *cleared_at = Some(number);
                queue.enqueue(&Request::Fill { buffer: *id, offset: 0, len: *bytes, byte: 0 })?;
            }
        }
        Ok(())
    }

    fn report(
        &mut self,
        kernel: &Rewritten,
        binding: &Binding<'a>,
        queue: &Queue<'_, '_>,
    ) -> Result<Id> {
        let key = (binding.found.program, &*binding.found.kernel.name);
        if let Some((id, _)) = self.reports.get(&key) {
            return Ok(*id);
        }
        let (id, size) = (queue.new_id(), Report::size(&kernel.checked.instrumented.map));
        self.reports.insert(key, (id, kernel.checked.clone()));
        queue.send(&Request::Allocate { id, size })?;
        queue.send(&Request::Fill { buffer: id, offset: 0, len: size, byte: 0 }).map(|()| id)
    }

    /// Reads the reports of the launches so far.
    pub(super) fn collect(&mut self, memory: &Memory<'_, '_>, queue: &Queue<'_, '_>) -> Result<()> {
        let launches = std::mem::take(&mut self.unread);
        let read = |buffer, len| {
            queue.with(|worker| {
                worker
                    .send(&Request::Read { buffer, offset: 0, len })
                    .and_then(|()| worker.receive_bytes())
            })
        };
        for (id, checked) in self.reports.values() {
            let (report, map) =
                (Report::new(&read(*id, Report::BYTES)?), &checked.instrumented.map);
            if let Some(narrowest) = report.narrowest {
                let widest =
                    launches.iter().map(|launch| launch.local_shift).max().unwrap_or(SHIFT);
                self.sightings.need_phases(narrowest, 1 << widest);
            }
            if report.has_records {
                let len = Report::size(map);
                for record in Report::records(&read(*id, len)?, map) {
                    let launch = launches.get(record.launch.wrapping_sub(self.read) as usize);
                    launch.inspect(|launch| {
                        self.sightings.add(
                            &record,
                            map,
                            launch,
                            memory.plan,
                            &queue.kernels.programs,
                        )
                    });
                }
                queue.send(&Request::Fill { buffer: *id, offset: 0, len, byte: 0 })?;
            }
        }
        self.read += launches.len() as u32;
        Ok(())
    }
}
