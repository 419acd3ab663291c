//! Reads elements of arrays.

use kernjob_array::{Native, Scalar, with_native};

use super::{Block, Gather, Lanes, Machine};
use crate::ops::{from_lane, to_lane};
use crate::{Result, Span};

/// Refuses an `index` that an axis of `size` elements lacks. A negative one is a huge lane.
pub(crate) fn check_index(
    index: u64,
    declared: Scalar,
    size: usize,
    label: &str,
    span: Span,
) -> Result<usize> {
    if index < size as u64 {
        return Ok(index as usize);
    }
    let index = from_lane(index, declared);
    Err(span
        .error(format!("index {index} is out of range: this axis of {label} has {size} elements")))
}

impl Machine {
    pub(super) fn gather(&self, gather: &Gather, block: &mut Block) -> Result<Lanes> {
        let (mut base, mut stride) = (0, 1);
        let mut varying = Vec::new();
        for (node, &size) in gather.indices.iter().zip(&gather.shape).rev() {
            let index = self.run(node, block)?;
            let largest = match &index {
                Lanes::Each(values) => values.iter().fold(0, |largest, &value| largest.max(value)),
                _ => index.get(0).max(index.get(block.len - 1)),
            };
            check_index(largest, node.declared, size, &gather.label, node.span)?;
            match index {
                Lanes::Same(index) => base += index as usize * stride,
                index => varying.push((index, stride)),
            }
            stride *= size;
        }
        let array = &self.arrays[gather.array];
        Ok(
            with_native!(array.scalar(), T => load(&array.as_slice::<T>()[base..], &varying, block.len)),
        )
    }
}

/// The elements at the sum of the `varying` indices, each times its stride.
fn load<T: Native>(elements: &[T], varying: &[(Lanes, usize)], len: usize) -> Lanes {
    let lane = |element: &T| to_lane(element.widen());
    Lanes::Each(match varying {
        [] => return Lanes::Same(lane(&elements[0])),
        [(Lanes::Counting(first), 1)] => {
            elements[*first as usize..][..len].iter().map(lane).collect()
        }
        [(index, stride)] => {
            index.spread(len).iter().map(|&at| lane(&elements[at as usize * stride])).collect()
        }
        _ => offsets(varying, len).into_iter().map(|at| lane(&elements[at])).collect(),
    })
}

fn offsets(varying: &[(Lanes, usize)], len: usize) -> Vec<usize> {
    let mut offsets = vec![0; len];
    for (index, stride) in varying {
        offsets
            .iter_mut()
            .zip(index.spread(len).iter())
            .for_each(|(sum, &at)| *sum += at as usize * stride);
    }
    offsets
}
