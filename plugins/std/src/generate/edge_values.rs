//! The values at which arithmetic most often goes wrong.

use kernjob_sdk::{Element, Output, Random, Result, Scalar, generator};

use super::integers;
use crate::format::Format;

/// The type's special values: each once, then at random, so that two buffers meet in every pair.
///
/// For floats: NaN and, with both signs, zero, infinity, the greatest value, the least normal one,
/// the least and greatest denormals, and 1 with its neighbours. For integers: 0, 1, 2, -1, -2, the
/// limits and their neighbours, and for unsigned types the two values around the top bit.
#[generator]
pub(crate) fn edge_values(out: &mut Output, random: Random) -> Result {
    let scalar = out.scalar_or(Scalar::Float);
    if let Some(format) = Format::of(scalar) {
        let (tiny, normal, step) = (format.step(0.0), format.min_normal(), format.step(1.0));
        let sizes = [
            0.0,
            f64::INFINITY,
            format.max(),
            normal,
            tiny,
            normal - tiny,
            1.0,
            1.0 + step,
            1.0 - step / 2.0,
        ];
        let signed = sizes.into_iter().flat_map(|size| [size, -size]);
        return pick(out, random, &[f64::NAN].into_iter().chain(signed).collect::<Vec<_>>());
    }
    let (min, max) = scalar.integers().map_or((0, 0), |range| range.into_inner());
    if min < 0 {
        pick(out, random, &[0, min, max, -1, 1, min + 1, max - 1, -2, 2].map(|value| value as i64))
    } else {
        pick(out, random, &[0, max, 1, max - 1, max / 2, max / 2 + 1, 2].map(|value| value as u64))
    }
}

fn pick<T: Element>(out: &mut Output, random: Random, edges: &[T]) -> Result {
    out.fill(|range| {
        let mut choices = integers::narrow(random, range.clone(), edges.len() as u64, 0);
        (range.start..edges.len() as u64)
            .zip(&mut choices)
            .for_each(|(index, choice)| *choice = index as u32);
        choices.into_iter().map(|choice| edges[choice as usize]).collect()
    })
}
