//! Verifiers that measure how far a whole array is from a reference.

use kernjob_sdk::{Array, Merge, PIECE, Result, Scalar, Verdict, refuse, verifier};

use super::sizes::Sizes;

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
    let mut verdict = Verdict::pass();
    let sizes = Sizes::of(actual, reference, actual.split(PIECE)?, &mut verdict)?;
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
