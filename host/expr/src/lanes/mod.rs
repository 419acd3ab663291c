//! Runs compiled trees on a block of elements at a time.
//!
//! Every element's value is independent of the block it is in, so any number of cores gives the
//! same bits.

mod gather;
mod node;
mod reduce;

use std::rc::Rc;
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use kernjob_array::Array;

pub(crate) use gather::check_index;
pub(crate) use node::{Form, Gather, Node, Reduce, Reduction};

use crate::ops::Op;
use crate::{Error, Result, Span};

/// The most elements in a block: a few of them fit the first-level cache.
pub(crate) const BLOCK: usize = 1024;

/// One value for each element of a block.
#[derive(Clone, Debug)]
pub(crate) enum Lanes {
    /// The same in all.
    Same(u64),
    /// Counting up from here, so that arrays can be read without gathering.
    Counting(u64),
    Each(Rc<[u64]>),
}

impl Lanes {
    pub(crate) fn get(&self, lane: usize) -> u64 {
        match self {
            Self::Same(value) => *value,
            Self::Counting(first) => first.wrapping_add(lane as u64),
            Self::Each(values) => values[lane],
        }
    }

    pub(crate) fn spread(&self, len: usize) -> Rc<[u64]> {
        match self {
            Self::Same(value) => std::iter::repeat_n(*value, len).collect(),
            Self::Counting(first) => (0..len as u64).map(|lane| first.wrapping_add(lane)).collect(),
            Self::Each(values) => values.clone(),
        }
    }

    fn is_same(&self) -> bool {
        matches!(self, Self::Same(_))
    }

    /// The values at the ascending positions `picked`.
    fn pick(&self, picked: &[usize]) -> Self {
        if self.is_same() || picked.first() == picked.last() {
            return Self::Same(self.get(picked[0]));
        }
        Self::Each(picked.iter().map(|&lane| self.get(lane)).collect())
    }
}

/// A block of elements with the values of the variables in scope, by slot.
#[derive(Clone, Debug)]
pub(crate) struct Block {
    pub len: usize,
    pub variables: Vec<Lanes>,
}

impl Block {
    pub(crate) fn new(len: usize, slots: usize) -> Self {
        Self { len, variables: vec![Lanes::Same(0); slots] }
    }

    /// The elements `picked`, with the variables that `node` reads.
    fn pick(&self, picked: &[usize], node: &Node) -> Self {
        let mut part = Self::new(picked.len(), self.variables.len());
        for &slot in &node.reads {
            part.variables[slot] = self.variables[slot].pick(picked);
        }
        part
    }
}

/// What one run of a tree needs besides its variables.
pub(crate) struct Machine {
    arrays: Vec<Arc<Array>>,
    /// By slot, the reductions that are the same for every element, once they are needed.
    invariants: Vec<OnceLock<Result<u64>>>,
    deadline: Instant,
}

impl Machine {
    pub(crate) fn new(arrays: Vec<Arc<Array>>, slots: usize, deadline: Instant) -> Self {
        Self { arrays, invariants: (0..slots).map(|_| OnceLock::new()).collect(), deadline }
    }

    pub(crate) fn check_time(&self, span: Span) -> Result<()> {
        if Instant::now() < self.deadline { Ok(()) } else { Err(Error::TimedOut(span)) }
    }

    pub(crate) fn run(&self, node: &Node, block: &mut Block) -> Result<Lanes> {
        match &node.form {
            Form::Constant(value) => Ok(Lanes::Same(crate::ops::to_lane(value.number))),
            Form::Variable(slot) => Ok(block.variables[*slot].clone()),
            Form::Apply(op, operands) | Form::Divide(op, operands) => {
                let operands: Result<Vec<_>> =
                    operands.iter().map(|operand| self.run(operand, block)).collect();
                apply(op, &operands?, block.len, node.span)
            }
            Form::Gather(gather) => self.gather(gather, block),
            Form::Choice(parts) => self.choose(parts, block),
            Form::Let(slot, parts) => {
                block.variables[*slot] = self.run(&parts[0], block)?;
                self.run(&parts[1], block)
            }
            Form::Reduce(reduce) => self.reduce(reduce, node, block),
        }
    }

    /// Runs a branch that may fail only for the elements that take it.
    fn choose(&self, [condition, then, otherwise]: &[Node; 3], block: &mut Block) -> Result<Lanes> {
        let condition = self.run(condition, block)?;
        let condition = condition.spread(if condition.is_same() { 1 } else { block.len });
        let taken = condition.iter().filter(|&&lane| lane != 0).count();
        if taken == 0 || taken == condition.len() {
            return self.run(if taken == 0 { otherwise } else { then }, block);
        }
        let mut branch = |node: &Node, when: bool| -> Result<Rc<[u64]>> {
            if !node.can_fail {
                return Ok(self.run(node, block)?.spread(block.len));
            }
            let picked: Vec<_> =
                (0..block.len).filter(|&lane| (condition[lane] != 0) == when).collect();
            let values = self.run(node, &mut block.pick(&picked, node))?.spread(picked.len());
            let mut spread = vec![0; block.len];
            picked.iter().zip(values.iter()).for_each(|(&lane, &value)| spread[lane] = value);
            Ok(spread.into())
        };
        let (then, otherwise) = (branch(then, true)?, branch(otherwise, false)?);
        let lanes = condition.iter().zip(then.iter().zip(otherwise.iter()));
        Ok(Lanes::Each(lanes.map(|(&c, (&a, &b))| if c == 0 { b } else { a }).collect()))
    }
}

pub(crate) fn apply(op: &Op, operands: &[Lanes], len: usize, span: Span) -> Result<Lanes> {
    let all_same = operands.iter().all(Lanes::is_same);
    let spread: Vec<_> =
        operands.iter().map(|lanes| lanes.spread(if all_same { 1 } else { len })).collect();
    let blocks: Vec<&[u64]> = spread.iter().map(|lanes| &lanes[..]).collect();
    match (op.apply)(&blocks) {
        Ok(result) if all_same => Ok(Lanes::Same(result[0])),
        Ok(result) => Ok(Lanes::Each(result)),
        Err(refusal) => Err(span.error(refusal.message).help_if(refusal.help.map(str::to_owned))),
    }
}
