//! Verifiers that look at one element, or two neighbours, at a time.

use kernjob_sdk::{
    Array, Element, Number, PIECE, Result, Scalar, Verdict, chunks, refuse, verifier, with_element,
};

use crate::format::{Format, is_nan};

/// Passes if no element is NaN or infinite.
#[verifier]
pub(crate) fn finite(actual: &Array) -> Result<Verdict> {
    let explain = |value: f64| format!("{value} is not finite");
    match actual.scalar() {
        Scalar::Double => actual.each(|value: f64| value.abs() <= f64::MAX, explain),
        Scalar::Half | Scalar::Float => actual.each(f32::is_finite, |value| explain(value.into())),
        scalar => {
            refuse!("every {scalar} is finite, so this would check nothing; use within(min, max)")
        }
    }
}

/// Passes if every element is from `min` to `max`, both included. NaN never is.
///
/// For floats the bounds are rounded to the element type; for integers they are exact.
#[verifier]
pub(crate) fn within(actual: &Array, min: Number, max: Number) -> Result<Verdict> {
    let scalar = actual.scalar();
    let bounds = match (Format::of(scalar), scalar.integers()) {
        _ if min.to_f64().is_nan() || max.to_f64().is_nan() => None,
        (Some(format), _) => {
            let round = |bound: f64| match bound.is_finite() {
                true => {
                    format.round(bound, f64::round_ties_even).clamp(-format.max(), format.max())
                }
                false => bound,
            };
            let (min, max) = (min.to_f64(), max.to_f64());
            (min <= max).then(|| [round(min), round(max)].map(Number::Float))
        }
        (_, range) => range.and_then(|range| {
            let whole = |bound: Number, round: fn(f64) -> f64| {
                bound.to_integer().unwrap_or(round(bound.to_f64()) as i128)
            };
            let (min, max) = (
                whole(min, f64::ceil).max(*range.start()),
                whole(max, f64::floor).min(*range.end()),
            );
            (min <= max).then(|| [min, max].map(Number::Integer))
        }),
    };
    let Some(bounds) = bounds else { refuse!("no {scalar} is from {min} to {max}") };
    let explain = |value| format!("{} is not from {min} to {max}", show(value, scalar));
    with_element!(scalar, T => {
        let [min, max] = bounds.map(T::cast);
        actual.each(|value: T| (min <= value) & (value <= max), |value| explain(value.widen()))
    })
}

/// Passes if the elements never fall along the last axis. NaNs belong at the end.
#[verifier]
pub(crate) fn sorted(actual: &Array) -> Result<Verdict> {
    let row = actual.shape().last().map_or(1, |&row| row.max(1));
    let mut verdict = Verdict::pass();
    for chunk in chunks(actual.split(PIECE)?) {
        let first = chunk.start.saturating_sub(1);
        let mut blame = |offset: usize, before, value| {
            let index = first + offset as u64;
            if !index.is_multiple_of(row) {
                let show = |value| show(value, actual.scalar());
                verdict.blame(index, || format!("{} comes after {}", show(value), show(before)));
            }
        };
        with_element!(actual.scalar(), T => find_falls::<T>(&actual.read(first..chunk.end)?, &mut blame));
    }
    Ok(verdict)
}

/// Reports the position of each element that is out of order, the one before it, and itself.
fn find_falls<T: Element>(values: &[T], report: &mut dyn FnMut(usize, Number, Number)) {
    let pairs = || values.iter().zip(&values[1..]);
    if pairs().fold(true, |all, (before, value)| all & (before <= value)) {
        return;
    }
    for (position, (&before, &value)) in pairs().enumerate() {
        if !(before <= value || is_nan(value)) {
            report(position + 1, before.widen(), value.widen());
        }
    }
}

/// The shortest text that reads back as this value of type `scalar`.
pub(crate) fn show(value: Number, scalar: Scalar) -> String {
    match scalar {
        Scalar::Half | Scalar::Float => format!("{:?}", f32::cast(value)),
        _ => value.to_string(),
    }
}
