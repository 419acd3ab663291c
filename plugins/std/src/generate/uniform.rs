//! Evenly spread floating-point numbers.

use bytemuck::cast_vec;
use kernjob_sdk::{Output, Random, Result, Scalar, generator, refuse};

use crate::format::Format;

/// Random numbers, evenly spread from `min` up to but never including `max`.
#[generator]
pub(crate) fn uniform(
    out: &mut Output,
    random: Random,
    #[default(0)] min: f64,
    #[default(1)] max: f64,
) -> Result {
    let scalar = out.scalar_or(Scalar::Float);
    let Some(format) = Format::of(scalar) else {
        refuse!("uniform makes floating-point numbers; for {scalar}, use integers(min, max)");
    };
    if !(min.abs() <= format.max() && max.abs() <= format.max()) {
        refuse!("{min:?} and {max:?} must both be finite values of {scalar}");
    }
    // Rounding cannot pass these two, since the type holds them.
    let (least, most) = (format.round(min, f64::ceil), format.round(max.next_down(), f64::floor));
    if least > most {
        refuse!("no {scalar} is at least {min:?} and less than {max:?}");
    }
    // Unlike `max - min`, these cannot overflow.
    let (middle, radius) = (min / 2.0 + max / 2.0, max / 2.0 - min / 2.0);

    if scalar == Scalar::Double {
        return out.fill(|range| {
            let mut values: Vec<f64> = cast_vec(random.wide_words(range));
            for value in &mut values {
                let signed_unit = f64::from_bits(2f64.to_bits() | value.to_bits() >> 12) - 3.0;
                *value = clamp(middle + signed_unit * radius, least, most);
            }
            values
        });
    }
    let [least, most, middle, radius] = [least, most, middle, radius].map(|value| value as f32);
    out.fill(|range| {
        let mut values: Vec<f32> = cast_vec(random.words(range));
        for value in &mut values {
            let signed_unit = (value.to_bits() as i32 >> 8) as f32 / (1 << 23) as f32;
            *value = clamp(middle + signed_unit * radius, least, most);
        }
        values
    })
}

/// In this form each bound is one vector instruction.
fn clamp<T: PartialOrd>(value: T, least: T, most: T) -> T {
    let value = if value < least { least } else { value };
    if most < value { most } else { value }
}
