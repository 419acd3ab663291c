//! The numbers along an axis.

/// The least and greatest of the finite `values`.
pub(crate) fn range(values: impl Iterator<Item = f64>) -> Option<(f64, f64)> {
    let finite = values.filter(|value| value.is_finite());
    let (low, high) = finite.fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), value| {
        (low.min(value), high.max(value))
    });
    (low <= high).then_some((low, high))
}

/// How far `value` lies from `low` towards `high`. Halves, since the whole distance may overflow.
pub(crate) fn fraction(value: f64, (low, high): (f64, f64)) -> Option<f64> {
    Some((value / 2.0 - low / 2.0) / (high / 2.0 - low / 2.0))
        .filter(|fraction| fraction.is_finite())
}

/// Three significant digits or so, for an axis.
pub(super) fn brief(value: f64) -> String {
    let rounded: f64 = format!("{value:.2e}").parse().unwrap_or(value);
    match value.abs() {
        100.0..1e6 => format!("{value:.0}"),
        0.0 | 1e-3..100.0 => rounded.to_string(),
        _ => format!("{value:.2e}").replace(".00e", "e"),
    }
}
