//! Finds the checked and saved elements that nothing wrote.
//!
//! An element that holds the poison may have been given that very value. Another run with another
//! poison tells the two apart.

use std::collections::{BTreeSet, HashMap, HashSet};

use kernjob_array::{Array, Element, Region};
use kernjob_events::{Cause, Failure};
use kernjob_expr::{Expr, Span};
use kernjob_job::{Check, Frame, Method, Plan, Results};

use super::altered::Altered;
use crate::observation::Observation;
use crate::part::Part;
use crate::poison::{poison, poisoned};
use crate::stop::Result;

/// The elements of one leaf that have held the poison in every run so far.
struct Suspects<'a> {
    /// The check that looks at them, unless they are only saved.
    check: Option<usize>,
    span: Span,
    after: Option<&'a str>,
    buffer: usize,
    leaf: usize,
    label: String,
    region: Region,
    /// One bit for each position in the region.
    bits: Vec<u64>,
    /// Whether the check's reference reads the leaf, and so may need only some of them.
    is_read: bool,
}

/// The elements that nothing wrote.
pub struct Unwritten<'a> {
    plan: &'a Plan<'a>,
    suspects: Vec<Suspects<'a>>,
    /// For a result that was computed from poison. It counts if the checks find nothing.
    pub(crate) tainted: Option<Failure>,
}

impl<'a> Unwritten<'a> {
    /// The suspects after the first run.
    pub(crate) fn new(plan: &'a Plan<'a>, observation: &Observation) -> Result<Self> {
        let mut suspects = Vec::new();
        for (position, check) in plan.checks.iter().enumerate() {
            // A slice that its results put out of range fails when the check is judged.
            let moment = observation.moment(check);
            let Ok(target) = check.target(&Frame::running(&plan.names, &[], moment)) else {
                continue;
            };
            let buffer = plan.names.buffer_named(&check.part.name.buffer, check.span)?.index;
            let after = check.after.map(|after| after.value.as_str());
            let mut suspect = |buffer, leaf, label, region, is_read| {
                let (check, span, bits) = (Some(position), check.span, Vec::new());
                suspects.push(Suspects {
                    check,
                    span,
                    after,
                    buffer,
                    leaf,
                    label,
                    region,
                    bits,
                    is_read,
                });
            };
            for (leaf, part) in
                (check.part.name.leaf..).zip(observation.parts(check, &target, plan)?)
            {
                suspect(buffer, leaf, part.label, part.region, false);
            }
            // Poison in a reference would match the poison that a kernel made of it.
            let Method::Expect(source) = check.method else { continue };
            for name in
                source.expressions().into_iter().flat_map(Expr::results).collect::<BTreeSet<_>>()
            {
                let source = plan.names.buffer_named(name, check.span)?;
                for (leaf, read) in
                    Part::whole(source, &moment.0[&source.index].leaves).into_iter().enumerate()
                {
                    suspect(source.index, leaf, read.label, read.region, true);
                }
            }
        }
        for buffer in plan.buffers().filter(|buffer| buffer.save.is_some()) {
            for (leaf, layout) in buffer.element.leaves().iter().enumerate() {
                let (label, region) =
                    (layout.name_in(&buffer.name), Region::whole(&layout.shape_in(&buffer.shape)));
                suspects.push(Suspects {
                    check: None,
                    span: buffer.span,
                    after: None,
                    buffer: buffer.index,
                    leaf,
                    label,
                    region,
                    bits: Vec::new(),
                    is_read: false,
                });
            }
        }
        let mut unwritten = Self { plan, suspects, tainted: None };
        unwritten.narrow(observation, 0);
        Ok(unwritten)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.suspects.is_empty()
    }

    /// Drops suspicions that no further run can settle.
    pub(crate) fn clear(&mut self) {
        self.suspects.clear();
    }

    /// Clears the elements that do not hold the poison of `attempt`.
    pub(crate) fn narrow(&mut self, observation: &Observation, attempt: usize) {
        // A buffer that is checked and saved is looked through once.
        let mut found = HashMap::new();
        for suspects in &mut self.suspects {
            let seen = &observation.moments[&suspects.after.map(str::to_owned)].0[&suspects.buffer];
            let element: &Element = &self.plan.buffer(suspects.buffer).element;
            let (array, byte) = (&seen.leaves[suspects.leaf], poison(element, attempt));
            let look = || {
                if seen.may_hold_poison {
                    poisoned(array, &suspects.region, byte)
                } else {
                    Vec::new()
                }
            };
            let mut bits = found.entry(suspects.place()).or_insert_with(look).clone();
            bits.iter_mut().zip(&suspects.bits).for_each(|(now, before)| *now &= before);
            suspects.bits = bits;
        }
        self.suspects.retain(|suspects| suspects.bits.iter().any(|&word| word != 0));
    }

    /// Of the elements that a reference could read, keeps the first that it really depends on.
    pub(crate) fn drop_unread(&mut self, observation: &Observation) {
        let spoilt: HashSet<_> = self
            .suspects
            .iter()
            .filter(|suspects| !suspects.is_read)
            .map(|suspects| (suspects.check, suspects.buffer))
            .collect();
        self.suspects.retain_mut(|suspects| {
            let Some(check) = suspects.check.filter(|_| suspects.is_read) else { return true };
            if spoilt.contains(&(Some(check), suspects.buffer)) {
                return false;
            }
            let Some(first) =
                suspects.first_needed(&self.plan.checks[check], self.plan, observation)
            else {
                return false;
            };
            suspects.bits.fill(0);
            suspects.bits[first / 64] = 1 << (first % 64);
            true
        });
    }

    /// Whether the check at `position` looks at an unwritten element.
    pub(crate) fn spoils(&self, position: usize) -> bool {
        self.suspects.iter().any(|suspects| suspects.check == Some(position))
    }

    pub(crate) fn failures(&self) -> Vec<Failure> {
        let mut told = HashSet::new();
        let distinct = self.suspects.iter().filter(|suspects| told.insert(suspects.place()));
        distinct.map(|suspects| suspects.failure(self.plan)).collect()
    }
}

impl<'a> Suspects<'a> {
    fn place(&self) -> (Option<&'a str>, usize, usize, Region) {
        (self.after, self.buffer, self.leaf, self.region.clone())
    }

    fn positions(&self) -> impl DoubleEndedIterator<Item = usize> {
        (0..self.region.count())
            .filter(|position| self.bits[position / 64] >> (position % 64) & 1 == 1)
    }

    /// The first of them for which another value changes the reference of `check`.
    fn first_needed(
        &self,
        check: &Check<'_>,
        plan: &Plan<'_>,
        observation: &Observation,
    ) -> Option<usize> {
        /// Bytes that make zero, a large number, and one with the top bit set.
        const OTHERS: [u8; 3] = [0, 0x7b, 0xfb];
        let Method::Expect(source) = check.method else { return None };
        let (moment, variables) = (observation.moment(check), observation.usage.variables());
        let target = check.target(&Frame::running(&plan.names, &[], moment)).ok()?;
        let reference = |results: &dyn Results| {
            let frame = Frame::running(&plan.names, &variables, results);
            let recipes = check.references(source, &target, &frame).ok()?;
            recipes
                .iter()
                .map(|recipe| Some(recipe.make(&frame).ok()?.bytes().to_vec()))
                .collect::<Option<Vec<_>>>()
        };
        let with = |byte: u8, end: usize| {
            let mut leaves = moment.0[&self.buffer].leaves.clone();
            let old = &leaves[self.leaf];
            let (mut new, size) =
                (Array::zeroed(old.scalar(), old.shape()).ok()?, old.scalar().size());
            new.bytes_mut().copy_from_slice(old.bytes());
            for position in self.positions().take_while(|&position| position < end) {
                new.bytes_mut()[position * size..][..size].fill(byte);
            }
            leaves[self.leaf] = new.into();
            reference(&Altered { moment, replaced: [(self.buffer, leaves)].into() })
        };
        let real = reference(moment);
        let (mut same, mut changed) = (0, self.region.count());
        let byte = OTHERS.into_iter().find(|&byte| with(byte, changed) != real)?;
        while changed - same > 1 {
            let middle = same.midpoint(changed);
            *(if with(byte, middle) == real { &mut same } else { &mut changed }) = middle;
        }
        Some(same)
    }

    fn failure(&self, plan: &Plan<'_>) -> Failure {
        let count: usize = self.bits.iter().map(|word| word.count_ones() as usize).sum();
        let mut positions = self.positions();
        let first = positions.next().unwrap_or_default();
        let last = positions.next_back().unwrap_or(first);
        let (label, is_checked) = (self.label.clone(), self.check.is_some());
        let cause = if self.is_read {
            Cause::ReadUnwritten { label, index: self.region.index(first) }
        } else {
            let (total, are_adjacent) = (self.region.count(), last - first + 1 == count);
            let ends = [first, last].map(|position| self.region.index(position));
            Cause::Unwritten { label, count, total, ends, are_adjacent, is_checked }
        };
        let role = if is_checked { "is checked here" } else { "is saved" };
        cause.at(plan.names.case.job.files.excerpt(self.span), role)
    }
}
