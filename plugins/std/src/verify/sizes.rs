//! The sizes of a reference and of an array's difference from it, at any scale.

use std::ops::{Add, Mul, Range, Sub};

use bytemuck::{Pod, bytes_of_mut, cast_slice, pod_read_unaligned};
use kernjob_sdk::{Array, Element, Result, Scalar, Verdict, chunks};
use wide::{f32x8, f64x4};

/// What some of the elements add to the sizes of all.
#[derive(Default)]
pub(super) struct Sizes {
    /// The root of the mean square of the differences.
    pub(super) error: f64,
    /// The same for the reference's elements.
    pub(super) signal: f64,
    /// The greatest magnitude in the reference.
    pub(super) greatest: f64,
}

impl Sizes {
    /// NaNs and infinities are left out, and blamed unless they match.
    pub(super) fn of(
        actual: &Array,
        reference: &Array,
        piece: Range<u64>,
        verdict: &mut Verdict,
    ) -> Result<Self> {
        let fits_float =
            |array: &Array| array.scalar() == Scalar::Float || array.scalar().size() < 4;
        let weight = 1.0 / (actual.len() as f64).sqrt();
        let mut sizes = Self::default();
        for chunk in chunks(piece) {
            let quick = match fits_float(actual) && fits_float(reference) {
                true => quick::<f32x8>(
                    &actual.read(chunk.clone())?,
                    &reference.read(chunk.clone())?,
                    weight,
                ),
                false => quick::<f64x4>(
                    &actual.read(chunk.clone())?,
                    &reference.read(chunk.clone())?,
                    weight,
                ),
            };
            let part =
                quick.map_or_else(|| careful(actual, reference, chunk, weight, verdict), Ok)?;
            sizes.error = libm::hypot(sizes.error, part.error);
            sizes.signal = libm::hypot(sizes.signal, part.signal);
            sizes.greatest = sizes.greatest.max(part.greatest);
        }
        Ok(sizes)
    }
}

/// Neighbouring elements, for vector instructions.
trait Lanes: Pod + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> {
    type Element: Element;
    /// Beside a value of this size, squares that vanish do not matter.
    const SMALL: f64;
    /// The greater of this and the magnitude of `other`.
    fn cover(self, other: Self) -> Self;
}

impl Lanes for f32x8 {
    type Element = f32;
    const SMALL: f64 = 1e-13;
    fn cover(self, other: Self) -> Self {
        self.fast_max(other.abs())
    }
}

impl Lanes for f64x4 {
    type Element = f64;
    const SMALL: f64 = 1e-130;
    fn cover(self, other: Self) -> Self {
        self.fast_max(other.abs())
    }
}

/// The sum of the squares of some values, and their greatest magnitude.
#[derive(Clone, Copy)]
struct Tally<L>(L, L);

impl<L: Lanes> Tally<L> {
    fn add(&mut self, Self(squares, values): Self) {
        *self = Self(self.0 + squares, self.1.cover(values));
    }

    /// The 2-norm and the greatest magnitude, unless squares were out of range.
    fn total(self) -> Option<(f64, f64)> {
        let widen = |lanes: L| -> Vec<_> {
            cast_slice::<L, L::Element>(&[lanes]).iter().map(|lane| lane.widen().to_f64()).collect()
        };
        let (squares, greatest) =
            (widen(self.0).iter().sum::<f64>(), widen(self.1).into_iter().fold(0.0, f64::max));
        (squares.is_finite() && (greatest == 0.0 || greatest > L::SMALL))
            .then_some((squares.sqrt(), greatest))
    }
}

fn quick<L: Lanes>(values: &[L::Element], expected: &[L::Element], weight: f64) -> Option<Sizes> {
    let nothing = [Tally(L::zeroed(), L::zeroed()); 2];
    let add = |[mut error, mut signal]: [Tally<L>; 2], (values, expected): (L, L)| {
        let difference = values - expected;
        error.add(Tally(difference * difference, difference));
        signal.add(Tally(expected * expected, expected));
        [error, signal]
    };
    let whole = size_of_val(values) / size_of::<L>() * size_of::<L>();
    let [(values, last_values), (expected, last_expected)] =
        [values, expected].map(|all| cast_slice::<_, u8>(all).split_at(whole));
    let pad = |rest: &[u8]| {
        let mut padded = L::zeroed();
        bytes_of_mut(&mut padded)[..rest.len()].copy_from_slice(rest);
        padded
    };
    let [mut error, mut signal] = add(nothing, (pad(last_values), pad(last_expected)));
    // Sums of short sums keep six digits even in single precision.
    let block = 32 * size_of::<L>();
    for (values, expected) in values.chunks(block).zip(expected.chunks(block)) {
        let [values, expected] = [values, expected]
            .map(|block| block.chunks_exact(size_of::<L>()).map(pod_read_unaligned));
        let sums = values.zip(expected).fold(nothing, add);
        error.add(sums[0]);
        signal.add(sums[1]);
    }
    let ((error, _), (signal, greatest)) = (error.total()?, signal.total()?);
    Some(Sizes { error: error * weight, signal: signal * weight, greatest })
}

fn careful(
    actual: &Array,
    reference: &Array,
    chunk: Range<u64>,
    weight: f64,
    verdict: &mut Verdict,
) -> Result<Sizes> {
    let (mut values, mut expected) =
        (actual.read::<f64>(chunk.clone())?, reference.read::<f64>(chunk.clone())?);
    for (index, (value, expected)) in chunk.zip(values.iter_mut().zip(expected.iter_mut())) {
        if value.is_finite() && expected.is_finite() {
            *value -= *expected;
            continue;
        }
        if !(value == expected || value.is_nan() && expected.is_nan()) {
            verdict
                .blame(index, || format!("{value:?} stands where the reference has {expected:?}"));
        }
        (*value, *expected) = (0.0, 0.0);
    }
    let ((error, _), (signal, greatest)) =
        (scaled_norm(&values, weight), scaled_norm(&expected, weight));
    Ok(Sizes { error, signal, greatest })
}

/// The 2-norm times `weight`, and the greatest magnitude.
fn scaled_norm(values: &[f64], weight: f64) -> (f64, f64) {
    let greatest = values.iter().map(|value| value.abs()).fold(0.0, f64::max);
    if greatest == 0.0 || greatest.is_infinite() {
        return (greatest, greatest);
    }
    let squares: f64 = values.iter().map(|value| value / greatest).map(|value| value * value).sum();
    // A difference, however small, must not pass for none.
    ((squares.sqrt() * weight * greatest).max(f64::from_bits(1)), greatest)
}
