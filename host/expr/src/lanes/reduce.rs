//! `sum`, `product`, `min`, `max`, `argmin` and `argmax`.
//!
//! Each element takes its terms one after another in the order of the range, however they are
//! grouped into blocks.

use kernjob_array::Scalar;

use super::{BLOCK, Block, Lanes, Machine, Node, Reduce, Reduction};
use crate::ops::{Overflow, Wide, widened};
use crate::{Result, Sequence};

/// From this many elements on, a block advances through a shared range in step.
const WIDE_ENOUGH: usize = 32;

/// One element's range.
#[derive(Clone, Copy)]
struct Trip {
    start: i64,
    step: i64,
    len: usize,
}

impl Trip {
    fn at(self, position: usize) -> u64 {
        self.start.wrapping_add(self.step.wrapping_mul(position as i64)) as u64
    }
}

/// Each element's value so far, and beside it where that was found or whether it overflowed.
type Partials = (Vec<u64>, Vec<u64>);

impl Machine {
    pub(super) fn reduce(&self, reduce: &Reduce, node: &Node, block: &mut Block) -> Result<Lanes> {
        let once = |block: &Block| {
            self.reduce_each(reduce, node, &mut block.pick(&[0], node)).map(|values| values[0])
        };
        if node.reads.is_empty() {
            self.invariants[reduce.slot].get_or_init(|| once(block)).clone().map(Lanes::Same)
        } else if node.reads.iter().all(|&slot| block.variables[slot].is_same()) {
            once(block).map(Lanes::Same)
        } else {
            Ok(Lanes::Each(self.reduce_each(reduce, node, block)?.into()))
        }
    }

    fn reduce_each(&self, reduce: &Reduce, node: &Node, block: &mut Block) -> Result<Vec<u64>> {
        use Reduction::{ArgMax, ArgMin, Max, Min, Product, Sum};
        let [start, end, step, term] = &reduce.parts;
        let bounds = [self.run(start, block)?, self.run(end, block)?, self.run(step, block)?];
        let shared = bounds.iter().all(Lanes::is_same);
        let trip = |lane| match bounds.each_ref().map(|bound| bound.get(lane) as i64) {
            [.., 0] => Err(step.span.error("the step of a range cannot be 0")),
            [start, end, step] => {
                Ok(Trip { start, step, len: Sequence::range_len(start, end, step) })
            }
        };
        let trips = (0..block.len).map(trip).collect::<Result<Vec<_>>>()?;
        let accumulates = matches!(reduce.reduction, Sum | Product);
        if !accumulates && trips.iter().any(|trip| trip.len == 0) {
            let message = "this range is empty, so it has no smallest or largest term";
            return Err(node.span.error(message));
        }
        let mut fold = Fold { machine: self, reduce, block, trips: &trips, shared };
        let (values, notes) = match (reduce.reduction, widened(term.declared)) {
            (Sum, Scalar::Double) => fold.accumulate(0.0, |a, b| (a + b, false)),
            (Sum, Scalar::Long) => fold.accumulate(0, i64::overflowing_add),
            (Sum, _) => fold.accumulate(0, u64::overflowing_add),
            (Product, Scalar::Double) => fold.accumulate(1.0, |a, b| (a * b, false)),
            (Product, Scalar::Long) => fold.accumulate(1, i64::overflowing_mul),
            (Product, _) => fold.accumulate(1, u64::overflowing_mul),
            // The first NaN wins, so that a reference does not hide it.
            (Min | ArgMin, Scalar::Double) => {
                fold.best(f64::INFINITY, |new, old| new < old || new.is_nan() && !old.is_nan())
            }
            (Min | ArgMin, Scalar::Long) => fold.best(i64::MAX, |new, old| new < old),
            (Min | ArgMin, _) => fold.best(u64::MAX, |new, old| new < old),
            (Max | ArgMax, Scalar::Double) => {
                fold.best(-f64::INFINITY, |new, old| new > old || new.is_nan() && !old.is_nan())
            }
            (Max | ArgMax, Scalar::Long) => fold.best(i64::MIN, |new, old| new > old),
            (Max | ArgMax, _) => fold.best(u64::MIN, |new, old| new > old),
        }?;
        if accumulates && reduce.overflow == Overflow::Fails && notes.contains(&1) {
            return Err(node.span.error("this overflows 64 bits"));
        }
        Ok(if let ArgMin | ArgMax = reduce.reduction { notes } else { values })
    }
}

struct Fold<'a> {
    machine: &'a Machine,
    reduce: &'a Reduce,
    block: &'a mut Block,
    trips: &'a [Trip],
    /// Whether all elements have the same range.
    shared: bool,
}

impl Fold<'_> {
    fn accumulate<T: Wide>(
        &mut self,
        identity: T,
        combine: impl Fn(T, T) -> (T, bool),
    ) -> Result<Partials> {
        let len = self.trips.len();
        self.run((vec![identity.to_lane(); len], vec![0; len]), |value, overflowed, term, _| {
            let (combined, wrapped) = combine(T::from_lane(*value), T::from_lane(term));
            *value = combined.to_lane();
            if wrapped {
                *overflowed = 1;
            }
        })
    }

    fn best<T: Wide>(&mut self, worst: T, beats: impl Fn(T, T) -> bool) -> Result<Partials> {
        let firsts = self.trips.iter().map(|trip| trip.at(0)).collect();
        self.run((vec![worst.to_lane(); self.trips.len()], firsts), |value, found, term, at| {
            if beats(T::from_lane(term), T::from_lane(*value)) {
                (*value, *found) = (term, at);
            }
        })
    }

    /// Hands `take` each element's partial result with each of its terms and where that stands.
    fn run(
        &mut self,
        (mut values, mut notes): Partials,
        take: impl Fn(&mut u64, &mut u64, u64, u64),
    ) -> Result<Partials> {
        let (term, trip) = (&self.reduce.parts[3], self.trips[0]);
        if self.shared && (self.trips.len() >= WIDE_ENOUGH || trip.len <= self.trips.len()) {
            for position in 0..trip.len {
                if position % 64 == 0 {
                    self.machine.check_time(term.span)?;
                }
                let at = trip.at(position);
                self.block.variables[self.reduce.slot] = Lanes::Same(at);
                let terms = self.machine.run(term, self.block)?.spread(self.block.len);
                for ((value, note), &term) in values.iter_mut().zip(&mut notes).zip(terms.iter()) {
                    take(value, note, term, at);
                }
            }
            return Ok((values, notes));
        }
        // Long or ragged ranges: the terms of all elements in a row, cut into blocks.
        let (mut lane, mut position) = (0, 0);
        loop {
            let (mut owners, mut ats) = (Vec::with_capacity(BLOCK), Vec::with_capacity(BLOCK));
            while let Some(trip) = self.trips.get(lane).filter(|_| ats.len() < BLOCK) {
                let taken = (trip.len - position).min(BLOCK - ats.len());
                owners.resize(owners.len() + taken, lane);
                ats.extend((position..position + taken).map(|position| trip.at(position)));
                (lane, position) = if position + taken == trip.len {
                    (lane + 1, 0)
                } else {
                    (lane, position + taken)
                };
            }
            if owners.is_empty() {
                return Ok((values, notes));
            }
            let terms = self.terms(&owners, &ats)?;
            let mut done = 0;
            for run in owners.chunk_by(usize::eq) {
                let (mut value, mut note) = (values[run[0]], notes[run[0]]);
                for (&term, &at) in terms[done..done + run.len()].iter().zip(&ats[done..]) {
                    take(&mut value, &mut note, term, at);
                }
                (values[run[0]], notes[run[0]]) = (value, note);
                done += run.len();
            }
        }
    }

    /// The term for each pair of an element and a value of the running variable.
    fn terms(&self, owners: &[usize], ats: &[u64]) -> Result<std::rc::Rc<[u64]>> {
        let term = &self.reduce.parts[3];
        self.machine.check_time(term.span)?;
        let mut pairs = self.block.pick(owners, term);
        let counts_up = owners.first() == owners.last() && self.trips[owners[0]].step == 1;
        pairs.variables[self.reduce.slot] =
            if counts_up { Lanes::Counting(ats[0]) } else { Lanes::Each(ats.into()) };
        Ok(self.machine.run(term, &mut pairs)?.spread(owners.len()))
    }
}
