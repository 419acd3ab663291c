//! Counts of values.

use kernjob_sdk::{Array, Output, Result, Scalar, chunks, reference, refuse};

/// How many elements of `x` fall in each bin; the output's length is the number of bins.
///
/// Bin `i` takes values from `min + i * width` up to but not including the next bin's, so by default
/// it counts the integer `i`. Values in no bin are not counted.
#[reference]
pub(crate) fn histogram(
    out: &mut Output,
    x: &Array,
    #[default(0)] min: f64,
    #[default(1)] width: f64,
) -> Result {
    if !(min.is_finite() && width.is_finite() && width > 0.0) {
        refuse!("min must be finite, and width finite and greater than 0");
    }
    out.scalar_or(Scalar::Uint);
    let bins: usize = out.split(0)?.end.try_into()?;
    // The last one takes what is in no bin.
    let mut counts = vec![0u64; bins + 1];
    let beyond = bins as f64;
    for chunk in chunks(0..x.len()) {
        let mut positions = x.read::<f64>(chunk)?;
        for value in positions.iter_mut() {
            let position = (*value - min) / width;
            *value = if *value >= min && position < beyond { position } else { beyond };
        }
        positions.iter().for_each(|&position| counts[position as i32 as usize] += 1);
    }
    out.write(0, &counts[..bins])
}
