//! The discrete Fourier transform, for any length.

use std::f64::consts::PI;

use kernjob_sdk::{Array, Output, PIECE, Result, Scalar, reference, refuse};

/// The real and the imaginary part.
type Complex = [f64; 2];

/// The discrete Fourier transform of `x` along its last axis, in double precision, for any length.
///
/// Complex numbers are a further last axis of 2, as in a float2 buffer; `x` may be real. The forward
/// transform is not scaled, and the `inverse` divides by the length.
#[reference]
pub(crate) fn fft(out: &mut Output, x: &Array, #[default(false)] inverse: bool) -> Result {
    let (shape, is_complex) = match x.shape() {
        [shape @ .., 2] if !shape.is_empty() => (shape, true),
        shape => (shape, false),
    };
    let Some(&len @ 1..) = shape.last() else { refuse!("`x` has no elements") };
    if !out
        .scalar_or(if x.scalar() == Scalar::Double { Scalar::Double } else { Scalar::Float })
        .is_float()
    {
        refuse!("the result of fft needs a floating-point type, such as float2");
    }
    out.set_shape(&[shape, &[2]].concat());

    let piece = out.split(PIECE.next_multiple_of(2 * len))?;
    let plan = Plan::new(len.try_into()?);
    // The inverse is the transform of the conjugate, conjugated.
    let (sign, scale) = if inverse { (-1.0, 1.0 / len as f64) } else { (1.0, 1.0) };
    for start in (piece.start / 2..piece.end / 2).step_by(len as usize) {
        let mut values: Vec<Complex> = match is_complex {
            true => x
                .read::<f64>(2 * start..2 * (start + len))?
                .as_chunks()
                .0
                .iter()
                .map(|&[re, im]| [re, sign * im])
                .collect(),
            false => x.read::<f64>(start..start + len)?.iter().map(|&re| [re, 0.0]).collect(),
        };
        plan.transform(&mut values);
        values.iter_mut().for_each(|[re, im]| (*re, *im) = (*re * scale, *im * sign * scale));
        out.write(2 * start, values.as_flattened())?;
    }
    Ok(())
}

fn times([a, b]: Complex, [c, d]: Complex) -> Complex {
    [a * c - b * d, a * d + b * c]
}

fn conjugate([re, im]: Complex) -> Complex {
    [re, -im]
}

/// The point `part / whole` of a half turn clockwise from 1.
fn rotation(part: u64, whole: usize) -> Complex {
    let (sin, cos) = libm::sincos(-PI * part as f64 / whole as f64);
    [cos, sin]
}

/// Other lengths than powers of two become a convolution with a chirp, of such a length (Bluestein).
struct Plan {
    roots: Vec<Complex>,
    /// Empty for a power of two, like `filter`.
    chirp: Vec<Complex>,
    /// The transform of the conjugate chirp.
    filter: Vec<Complex>,
}

impl Plan {
    fn new(len: usize) -> Self {
        let padded = if len.is_power_of_two() { len } else { (2 * len - 1).next_power_of_two() };
        let roots = (0..padded as u64 / 2).map(|index| rotation(index, padded / 2)).collect();
        let mut plan = Self { roots, chirp: Vec::new(), filter: Vec::new() };
        if padded > len {
            plan.chirp = (0..len as u64)
                .map(|index| rotation(index * index % (2 * len as u64), len))
                .collect();
            let mut filter = vec![[0.0; 2]; padded];
            for (index, &chirp) in plan.chirp.iter().enumerate() {
                filter[index] = conjugate(chirp).map(|part| part / padded as f64);
                filter[(padded - index) % padded] = filter[index];
            }
            plan.power_of_two(&mut filter);
            plan.filter = filter;
        }
        plan
    }

    fn transform(&self, values: &mut Vec<Complex>) {
        if self.chirp.is_empty() {
            return self.power_of_two(values);
        }
        let combine =
            |values: &mut [Complex], factors: &[Complex], with: fn(Complex, Complex) -> Complex| {
                values
                    .iter_mut()
                    .zip(factors)
                    .for_each(|(value, &factor)| *value = with(*value, factor));
            };
        combine(values, &self.chirp, times);
        values.resize(self.filter.len(), [0.0; 2]);
        self.power_of_two(values);
        combine(values, &self.filter, |value, factor| conjugate(times(value, factor)));
        self.power_of_two(values);
        values.truncate(self.chirp.len());
        combine(values, &self.chirp, |value, factor| times(conjugate(value), factor));
    }

    /// Stockham's form of the radix-2 transform, which runs through memory in order.
    fn power_of_two(&self, values: &mut Vec<Complex>) {
        let mut next = vec![[0.0; 2]; values.len()];
        for stride in (0..values.len().ilog2()).map(|pass| 1 << pass) {
            let (low, high) = values.split_at(values.len() / 2);
            let halves = low.chunks_exact(stride).zip(high.chunks_exact(stride));
            for (group, ((low, high), next)) in
                halves.zip(next.chunks_exact_mut(2 * stride)).enumerate()
            {
                let (root, (sums, differences)) =
                    (self.roots[group * stride], next.split_at_mut(stride));
                for ((a, b), (sum, difference)) in
                    low.iter().zip(high).zip(sums.iter_mut().zip(differences))
                {
                    *sum = [a[0] + b[0], a[1] + b[1]];
                    *difference = times([a[0] - b[0], a[1] - b[1]], root);
                }
            }
            std::mem::swap(values, &mut next);
        }
    }
}
