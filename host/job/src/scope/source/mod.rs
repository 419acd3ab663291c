//! Turns a source into arrays: first a recipe for each leaf, which finds mistakes, then the data.

mod call;
mod file;
mod infer;
mod literal;
mod portable;
mod resolve;

use std::ops::Range;
use std::sync::Arc;
use std::time::Instant;

use kernjob_array::{Array, ArrayError, Conversion, Element, Region, Scalar};
use kernjob_expr::{ArrayName, ArrayRef, Error, Formula, Result, Scope, Span};

pub use call::{PluginCall, PluginFailure};
pub(crate) use file::FileMemo;
pub(crate) use infer::infer;

use crate::{Buffer, Frame};

/// What is known of a buffer.
#[derive(Clone, Debug)]
pub(crate) struct Known {
    pub element: Option<Element>,
    pub shape: Option<Vec<usize>>,
}

/// The elements that a source must give.
#[derive(Clone, Debug)]
pub struct Target {
    /// The buffer or field, which also keys its random values.
    pub label: String,
    /// Its element type.
    pub element: Element,
    /// Its shape, without a vector's lanes.
    pub shape: Vec<usize>,
    /// The part of it that is wanted, on the leading axes.
    pub slice: Vec<Range<usize>>,
    /// What reading a file may do to its values.
    pub conversion: Conversion,
}

impl Target {
    /// All of a value of the given type and shape.
    pub fn whole(label: &str, element: &Element, shape: &[usize]) -> Self {
        Self {
            label: label.to_owned(),
            element: element.clone(),
            shape: shape.to_vec(),
            slice: Vec::new(),
            conversion: Conversion::Exact,
        }
    }

    /// All of a buffer.
    pub fn of_buffer(buffer: &Buffer) -> Self {
        Self::whole(&buffer.name, &buffer.element, &buffer.shape)
    }

    /// The wanted part of a leaf's array, which has `shape`.
    pub fn region(&self, shape: &[usize]) -> Region {
        Region::new(shape, &self.slice)
    }
}

/// How the wanted part of one leaf is made.
pub struct Recipe {
    way: Way,
    scalar: Scalar,
    region: Region,
    span: Span,
}

/// A way gives the region's elements, or those of the whole array to take the region from.
enum Way {
    Ready(Arc<Array>),
    /// These bytes, repeated.
    Cycle(Vec<u8>),
    /// These bytes, then zeros.
    Padded(Vec<u8>),
    /// Another array of the same type.
    Copy(ArrayRef),
    Formula(Formula),
    Iterate {
        rounds: usize,
        first: Box<Recipe>,
        previous: ArrayRef,
        next: Formula,
    },
    /// With the type and shape that the function gives.
    Call(PluginCall, Scalar, Vec<usize>),
}

impl Recipe {
    /// The array that it is a plain copy of.
    pub(crate) fn copies(&self) -> Option<&ArrayName> {
        if let Way::Copy(array) = &self.way { Some(&array.name) } else { None }
    }

    /// The formula, if it is one. That can be evaluated in pieces instead of [made](Self::make).
    pub fn formula(&self) -> Option<&Formula> {
        if let Way::Formula(formula) = &self.way { Some(formula) } else { None }
    }

    /// The size of what it makes.
    pub fn bytes(&self) -> usize {
        self.region.count() * self.scalar.size()
    }

    /// The elements of the region.
    pub fn make(&self, frame: &Frame<'_>) -> Result<Arc<Array>> {
        let failed = |error: ArrayError| -> Error { self.span.error(error.to_string()) };
        let deadline = || Instant::now() + frame.time_limit();
        let filled = |fill: &dyn Fn(&mut Array)| {
            let mut array = Array::zeroed(self.scalar, &self.region.extent()).map_err(failed)?;
            fill(&mut array);
            Ok::<_, Error>(Arc::new(array))
        };
        let array = match &self.way {
            Way::Ready(array) => array.clone(),
            Way::Cycle(pattern) => filled(&|array| array.fill_cycle(pattern))?,
            Way::Padded(bytes) => {
                filled(&|array| array.bytes_mut()[..bytes.len()].copy_from_slice(bytes))?
            }
            Way::Copy(array) => frame.fetch(array)?,
            Way::Formula(formula) => Arc::new(formula.bind(frame, deadline())?.to_array()?),
            Way::Iterate { rounds, first, previous, next } => {
                let mut array = first.make(frame)?;
                let deadline = deadline();
                for _ in 0..*rounds {
                    let round = next.bind(
                        &Frame { previous: Some((previous, Some(&array))), ..*frame },
                        deadline,
                    )?;
                    array = Arc::new(round.to_array()?);
                }
                array
            }
            Way::Call(call, scalar, shape) => {
                let mut array = Array::zeroed(*scalar, shape).map_err(failed)?;
                call.produce(&mut array, frame)?;
                Arc::new(if *scalar == self.scalar {
                    array
                } else {
                    array.convert(self.scalar, Conversion::Round).map_err(failed)?
                })
            }
        };
        if array.len() == self.region.count() {
            Ok(array)
        } else {
            array.select(&self.region).map(Arc::new).map_err(failed)
        }
    }
}
