//! Arrays from lists.

use kernjob_array::{Array, Region, Scalar, with_native};
use kernjob_expr::{Numeric, Result, Scope, Span, Value, evaluate};

use super::Way;
use crate::manifest::Elements;

/// The `elements` as an array of `scalar`, shaped as they nest.
pub(super) fn array(elements: &Elements, scalar: Scalar, scope: &dyn Scope) -> Result<Array> {
    let mut array = store(
        elements.numbers().map(|(number, span)| (number.into(), span)),
        scalar,
        &elements.shape,
        elements.span,
    )?;
    for (position, expr) in &elements.computed {
        let bytes = evaluate(expr, scope)?.numeric(expr.span)?.to_bytes(scalar, expr.span)?;
        array.bytes_mut()[position * bytes.len()..][..bytes.len()].copy_from_slice(&bytes);
    }
    Ok(array)
}

/// Like [`array`], for a list that an expression gave.
pub(super) fn from_value(list: &Value, scalar: Scalar, span: Span) -> Result<Array> {
    let (shape, numbers) = list.grid(span)?;
    store(numbers.into_iter().map(|number| (number, span)), scalar, &shape, span)
}

fn store(
    numbers: impl Iterator<Item = (Numeric, Span)>,
    scalar: Scalar,
    shape: &[usize],
    span: Span,
) -> Result<Array> {
    let mut array = Array::zeroed(scalar, shape).map_err(|error| span.error(error.to_string()))?;
    with_native!(scalar, T => {
        for (stored, (numeric, span)) in array.as_mut_slice().iter_mut().zip(numbers) {
            *stored = numeric.fit::<T>(span)?;
        }
    });
    Ok(array)
}

/// A list as the elements of `region` or of its whole array: flat, or nested like the shape.
pub(super) fn listed(list: Array, region: &Region, span: Span) -> Result<Way> {
    let extent = region.extent();
    let without_ones =
        |shape: &[usize]| shape.iter().copied().filter(|&size| size != 1).collect::<Vec<_>>();
    let fits = |shape: &&[usize]| match list.shape() {
        [len] => *len == shape.iter().product::<usize>(),
        nested => without_ones(nested) == without_ones(shape),
    };
    match [&extent[..], region.shape()].into_iter().find(fits) {
        Some(shape) => Ok(Way::Ready(list.reshaped(shape).into())),
        None => {
            let message = match list.shape() {
                [len] => format!(
                    "this list has {len} elements, but shape {extent:?} holds {}",
                    region.count()
                ),
                nested => {
                    format!("this list has shape {nested:?}, but the shape to fill is {extent:?}")
                }
            };
            let help = "count each lane of a vector; to repeat a list, write `{ cycle = […] }`";
            Err(span.error(message).help(help))
        }
    }
}
