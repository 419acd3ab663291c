//! Verifiers that measure how far a whole array is from a reference.

use kernjob_sdk::{Array, Merge, PIECE, Result, Scalar, Verdict, chunks, refuse, verifier};

/// Passes if the 2-norm of the difference from `reference` is at most `max` times the reference's.
///
/// NaN matches only NaN and an infinity only itself. Reports the figure `relative_error`.
#[verifier]
pub(crate) fn relative_error(actual: &Array, reference: &Array, max: f64) -> Result<Verdict> {
    if !(max.is_finite() && max >= 0.0) {
        refuse!("max must be finite and not negative");
    }
    measure(actual, reference, &|mut verdict, Sizes { error, signal, .. }| {
        let relative = if error == 0.0 { 0.0 } else { error / signal };
        require(
            &mut verdict,
            relative <= max,
            format!("the relative error is {relative:.3e}, more than {max:e}"),
        );
        verdict.figure("relative_error", relative)
    })
}

/// Passes if the peak signal-to-noise ratio against `reference` is at least `min` decibels.
///
/// A `peak` of 0 stands for 255 if the reference is uchar, and otherwise for its greatest magnitude.
/// NaN matches only NaN and an infinity only itself. Reports the figure `psnr`.
#[verifier]
pub(crate) fn psnr(
    actual: &Array,
    reference: &Array,
    min: f64,
    #[default(0)] peak: f64,
) -> Result<Verdict> {
    if !(min.is_finite() && peak.is_finite() && peak >= 0.0) {
        refuse!("min must be finite, and peak finite and not negative");
    }
    measure(actual, reference, &|mut verdict, Sizes { error, greatest, .. }| {
        let usual = if reference.scalar() == Scalar::Uchar { 255.0 } else { greatest };
        let peak = if peak > 0.0 { peak } else { usual };
        let psnr = if error == 0.0 {
            f64::INFINITY
        } else {
            20.0 * (libm::log10(peak) - libm::log10(error))
        };
        require(&mut verdict, psnr >= min, format!("the PSNR is {psnr:.2} dB, less than {min:?}"));
        verdict.figure("psnr", psnr)
    })
}

fn require(verdict: &mut Verdict, condition: bool, otherwise: String) {
    if verdict.passed && !condition {
        (verdict.passed, verdict.message) = (false, otherwise);
    }
}

#[derive(Default)]
struct Sizes {
    /// The root of the mean square of the differences.
    error: f64,
    /// The same for the reference's elements.
    signal: f64,
    /// The greatest magnitude in the reference.
    greatest: f64,
}

fn measure(
    actual: &Array,
    reference: &Array,
    decide: &dyn Fn(Verdict, Sizes) -> Verdict,
) -> Result<Verdict> {
    let is_flat = actual.shape().len() == 1 || reference.shape().len() == 1;
    if actual.shape() != reference.shape() && !(is_flat && actual.len() == reference.len()) {
        refuse!(
            "the buffer has shape {:?}, but the reference has {:?}",
            actual.shape(),
            reference.shape()
        );
    }
    let (mut verdict, mut sizes) = (Verdict::pass(), Sizes::default());
    let mean = 1.0 / (actual.len() as f64).sqrt();
    for chunk in chunks(actual.split(PIECE)?) {
        let (mut values, mut expected) =
            (actual.read::<f64>(chunk.clone())?, reference.read::<f64>(chunk.clone())?);
        let [error, signal, greatest] = sum_squares(&values, &expected);
        // Squares of the other types can neither overflow nor vanish.
        let is_small = |sum: f64| {
            sum < 1e-250 && [actual.scalar(), reference.scalar()].contains(&Scalar::Double)
        };
        let (error, signal, greatest) =
            if (error + signal).is_finite() && !is_small(error) && !is_small(signal) {
                (error.sqrt() * mean, signal.sqrt() * mean, greatest)
            } else {
                for (index, (value, expected)) in
                    chunk.zip(values.iter_mut().zip(expected.iter_mut()))
                {
                    if value.is_finite() && expected.is_finite() {
                        *value -= *expected;
                        continue;
                    }
                    if !(value == expected || value.is_nan() && expected.is_nan()) {
                        verdict.blame(index, || {
                            format!("{value:?} stands where the reference has {expected:?}")
                        });
                    }
                    (*value, *expected) = (0.0, 0.0);
                }
                (scaled_norm(&values, mean), scaled_norm(&expected, mean), greatest_of(&expected))
            };
        sizes.error = libm::hypot(sizes.error, error);
        sizes.signal = libm::hypot(sizes.signal, signal);
        sizes.greatest = sizes.greatest.max(greatest);
    }
    let verdict = verdict
        .merged_figure("error", sizes.error, Merge::Norm)
        .merged_figure("signal", sizes.signal, Merge::Norm)
        .merged_figure("greatest", sizes.greatest, Merge::Max);
    actual.conclude(verdict, |mut whole| {
        let [error, signal, greatest] =
            ["error", "signal", "greatest"].map(|name| whole.take_figure(name));
        Ok(decide(whole, Sizes { error, signal, greatest }))
    })
}

/// The sums of the squared differences and of the squared `expected`, and its greatest magnitude.
fn sum_squares(values: &[f64], expected: &[f64]) -> [f64; 3] {
    // Separate sums for neighbouring elements let the loop use vector instructions.
    const LANES: usize = 4;
    let [mut errors, mut signals, mut greatest] = [[0.0; LANES]; 3];
    let mut add = |values: &[f64; LANES], expected: &[f64; LANES]| {
        for lane in 0..LANES {
            let (difference, size) = (values[lane] - expected[lane], expected[lane].abs());
            errors[lane] += difference * difference;
            signals[lane] += size * size;
            greatest[lane] = if greatest[lane] < size { size } else { greatest[lane] };
        }
    };
    let ((values, last_values), (expected, last_expected)) =
        (values.as_chunks(), expected.as_chunks());
    values.iter().zip(expected).for_each(|(values, expected)| add(values, expected));
    let pad = |rest: &[f64]| std::array::from_fn(|lane| rest.get(lane).copied().unwrap_or(0.0));
    add(&pad(last_values), &pad(last_expected));
    [errors.iter().sum(), signals.iter().sum(), greatest_of(&greatest)]
}

fn greatest_of(values: &[f64]) -> f64 {
    values
        .iter()
        .fold(0.0, |greatest, value| if greatest < value.abs() { value.abs() } else { greatest })
}

/// The 2-norm times `factor`, for values whose squares may be out of range.
fn scaled_norm(values: &[f64], factor: f64) -> f64 {
    let scale = greatest_of(values);
    if scale == 0.0 || scale.is_infinite() {
        return scale;
    }
    let norm = values.iter().map(|value| (value / scale) * (value / scale)).sum::<f64>().sqrt()
        * factor
        * scale;
    // A difference, however small, must not pass for none.
    norm.max(f64::from_bits(1))
}
