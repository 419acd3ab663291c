//! Expressions that fill an array.

use std::ops::Range;
use std::time::Instant;

use kernjob_array::{Array, Native, Region, Scalar, with_native};
use rayon::prelude::*;

use crate::compile::{Compiler, FLAT, Input, POSITION};
use crate::lanes::{BLOCK, Block, Lanes, Machine, Node};
use crate::ops::{Overflow, Wide, widened};
use crate::value::misfit;
use crate::{Error, Expr, Kind, Result, Scope};

/// Rows at least this long get blocks of their own, in which the outer indices stand still.
const LONG_ROW: usize = 48;

/// An expression compiled for a region of an array.
pub struct Formula {
    root: Node,
    region: Region,
    scalar: Scalar,
    slots: usize,
    inputs: Vec<Input>,
}

impl Formula {
    /// Compiles `expr` to give a `scalar` for each element of `region`. Named indices count from the
    /// corner of the whole array.
    pub fn compile(
        expr: &Expr,
        scalar: Scalar,
        region: &Region,
        scope: &dyn Scope,
    ) -> Result<Self> {
        Self::compile_with(Overflow::Wraps, expr, scalar, region, scope)
    }

    /// Like [`Self::compile`], with a choice of what an overflow does.
    pub fn compile_with(
        overflow: Overflow,
        expr: &Expr,
        scalar: Scalar,
        region: &Region,
        scope: &dyn Scope,
    ) -> Result<Self> {
        let mut compiler = Compiler::new(scope, Some(region));
        compiler.overflow = overflow;
        let mut body = expr;
        if let Kind::Indexed(names, inner) = &expr.kind {
            if names.len() != region.shape().len() {
                let message = format!(
                    "this formula names {} indices, but it fills shape {:?}",
                    names.len(),
                    region.shape()
                );
                return Err(expr
                    .span
                    .error(message)
                    .help("name one index for each axis; a vector's lanes are the last axis"));
            }
            for (axis, name) in names.iter().enumerate() {
                if names[..axis].contains(name) {
                    return Err(expr.span.error(format!("the index `{name}` is named twice")));
                }
                compiler.name_slot(name, FLAT + 1 + axis);
            }
            body = inner;
        }
        let mut root = compiler.node(body)?;
        if scalar.is_float() {
            root.forbid_remainder()?;
        }
        if let crate::lanes::Form::Constant(value) = root.form {
            value.to_bytes(scalar, root.span)?;
        }
        let Compiler { slots, inputs, .. } = compiler;
        Ok(Self { root, region: region.clone(), scalar, slots, inputs })
    }

    /// Fetches the arrays that it reads. Evaluation fails from `deadline` on.
    pub fn bind(&self, scope: &dyn Scope, deadline: Instant) -> Result<Evaluator<'_>> {
        let fetching = Instant::now();
        let arrays = self.inputs.iter().map(|input| input.fetch(scope)).collect::<Result<_>>()?;
        Ok(Evaluator {
            formula: self,
            machine: Machine::new(arrays, self.slots, deadline + fetching.elapsed()),
        })
    }

    /// The variables of the elements at `positions`.
    fn block(&self, positions: Range<usize>) -> Block {
        let mut block = Block::new(positions.len(), self.slots);
        for &slot in &self.root.reads {
            block.variables[slot] = match slot {
                POSITION => Lanes::Counting(positions.start as u64),
                FLAT => match self.region.runs(positions.clone()).next() {
                    Some(run) if run.len() == positions.len() => Lanes::Counting(run.start as u64),
                    _ => Lanes::Each(
                        self.region
                            .runs(positions.clone())
                            .flatten()
                            .map(|flat| flat as u64)
                            .collect(),
                    ),
                },
                _ => self.index(slot - FLAT - 1, positions.clone()),
            };
        }
        block
    }

    fn index(&self, axis: usize, positions: Range<usize>) -> Lanes {
        let range = &self.region.ranges()[axis];
        let repeats: usize = self.region.ranges()[axis + 1..].iter().map(Range::len).product();
        let mut index = range.start + positions.start / repeats % range.len();
        let mut left = repeats - positions.start % repeats;
        if positions.len() <= left {
            return Lanes::Same(index as u64);
        }
        if repeats == 1 && index + positions.len() <= range.end {
            return Lanes::Counting(index as u64);
        }
        let next = |_| {
            if left == 0 {
                (index, left) =
                    (if index + 1 == range.end { range.start } else { index + 1 }, repeats);
            }
            left -= 1;
            index as u64
        };
        Lanes::Each(positions.map(next).collect())
    }
}

/// A formula with the data of its arrays.
pub struct Evaluator<'a> {
    formula: &'a Formula,
    machine: Machine,
}

impl Evaluator<'_> {
    /// How many elements one core should take at a time.
    pub fn piece_len(&self) -> usize {
        let fair_share = self.formula.region.count().div_ceil(8 * rayon::current_num_threads());
        // Without a reduction or a gather an element is too cheap for small pieces to pay.
        fair_share.clamp(if self.formula.root.can_fail { 1 } else { 16 * BLOCK }, 16 * BLOCK)
    }

    /// Every element of the region, computed on all cores.
    pub fn to_array(&self) -> Result<Array> {
        let Formula { root, region, scalar, .. } = self.formula;
        let mut array = Array::zeroed(*scalar, &region.extent())
            .map_err(|error| root.span.error(error.to_string()))?;
        let piece_len = self.piece_len();
        let pieces = array.bytes_mut().par_chunks_mut(piece_len * scalar.size()).enumerate();
        match pieces.find_map_first(|(index, piece)| self.fill(index * piece_len, piece).err()) {
            None => Ok(array),
            Some(error) => Err(error),
        }
    }

    /// Computes the elements from position `start` on into `out`, which is aligned for their type.
    pub fn fill(&self, mut start: usize, mut out: &mut [u8]) -> Result<()> {
        let Formula { root, region, scalar, .. } = self.formula;
        self.machine.check_time(root.span)?;
        let has_named_index = root.reads.iter().any(|&slot| slot > FLAT);
        let row = region
            .ranges()
            .last()
            .map(Range::len)
            .filter(|&row| has_named_index && row >= LONG_ROW);
        while !out.is_empty() {
            let room = row.map_or(BLOCK, |row| (row - start % row).min(BLOCK));
            let (head, rest) = out.split_at_mut(out.len().min(room * scalar.size()));
            if let Err(error) = self.fill_block(start, head) {
                return Err(self.locate(error, start, head));
            }
            start += head.len() / scalar.size();
            out = rest;
        }
        Ok(())
    }

    fn fill_block(&self, start: usize, out: &mut [u8]) -> Result<()> {
        let Formula { root, scalar, .. } = self.formula;
        let len = out.len() / scalar.size();
        let lanes =
            self.machine.run(root, &mut self.formula.block(start..start + len))?.spread(len);
        let fits = with_native!(*scalar, T => match widened(root.declared) {
            Scalar::Double => store::<f64, T>(&lanes, out),
            Scalar::Long => store::<i64, T>(&lanes, out),
            _ => store::<u64, T>(&lanes, out),
        });
        if fits {
            Ok(())
        } else {
            Err(misfit(crate::ops::from_lane(lanes[0], root.declared), *scalar, root.span))
        }
    }

    /// Repeats a failed block element by element, to name the first that fails.
    fn locate(&self, error: Error, start: usize, out: &mut [u8]) -> Error {
        if !matches!(error, Error::Invalid(_)) {
            return error;
        }
        let elements = (start..).zip(out.chunks_mut(self.formula.scalar.size()));
        let mut failures = elements
            .filter_map(|(position, out)| Some((position, self.fill_block(position, out).err()?)));
        failures.next().map_or(error, |(position, error)| {
            let index = self.formula.region.index(position);
            error.amend(|diagnostic| diagnostic.message += &format!(", at element {index:?}"))
        })
    }
}

/// Narrows `lanes` into `out`, and tells whether all of them fit.
fn store<A: Wide, T: Native>(lanes: &[u64], out: &mut [u8]) -> bool {
    let mut all_fit = true;
    for (stored, &lane) in bytemuck::cast_slice_mut::<u8, T>(out).iter_mut().zip(lanes) {
        let number = A::from_lane(lane).widen();
        *stored = T::cast(number);
        all_fit &= T::fit(number).is_some();
    }
    all_fit
}
