//! Evenly spread integers, with no bias at any width.
//!
//! A random word times the span has the value in its high half. The few words that would make some
//! values likelier are drawn again (Lemire, "Fast random integer generation in an interval", 2019).

use std::ops::Range;

use bytemuck::cast_vec;
use kernjob_sdk::{Number, Output, Random, Result, Scalar, generator, refuse};

use crate::format::exact_integers;

/// Random whole numbers, evenly spread from `min` up to but never including `max`.
#[generator]
pub(crate) fn integers(out: &mut Output, random: Random, min: Number, max: Number) -> Result {
    let scalar = out.scalar_or(Scalar::Int);
    let (Some(min), Some(max)) = (min.to_integer(), max.to_integer()) else {
        refuse!("{min} and {max} must both be whole numbers");
    };
    if min >= max {
        refuse!("no integer is at least {min} and less than {max}");
    }
    let exact = exact_integers(scalar);
    if !exact.contains(&min) || !exact.contains(&(max - 1)) {
        let (least, most) = exact.into_inner();
        refuse!(
            "{scalar} holds the integers from {least} to {most}, not all from {min} to {}",
            max - 1
        );
    }

    // The values depend on the bounds alone, so every type that holds them gets the same.
    let span = (max - min) as u128;
    let wide = |range| match u32::try_from(span - 1) {
        Ok(_) => narrow(random, range, span as u64, 0)
            .into_iter()
            .map(|x| (min as u64).wrapping_add(x.into()))
            .collect(),
        Err(_) => wide(random, range, span, min as u64),
    };
    match scalar {
        Scalar::Ulong => out.fill(wide),
        Scalar::Long | Scalar::Double => out.fill(|range| cast_vec::<u64, i64>(wide(range))),
        Scalar::Uint => out.fill(|range| narrow(random, range, span as u64, min as u32)),
        _ => out.fill(|range| cast_vec::<u32, i32>(narrow(random, range, span as u64, min as u32))),
    }
}

/// For a span of at most 2^32.
pub(crate) fn narrow(random: Random, range: Range<u64>, span: u64, min: u32) -> Vec<u32> {
    let mut values = random.words(range.clone());
    if span.is_power_of_two() && span > 1 {
        let shift = 32 - span.ilog2();
        values.iter_mut().for_each(|word| *word = min.wrapping_add(*word >> shift));
        return values;
    }
    let (biased, span) = (((1 << 32) % span) as u32, span as u32);
    let scale = |word: u32| min.wrapping_add(((u64::from(word) * u64::from(span)) >> 32) as u32);
    let is_fair = |word: u32| word.wrapping_mul(span) >= biased;
    for (start, words) in range.step_by(64).zip(values.chunks_mut(64)) {
        if words.iter().fold(true, |all, &word| all & is_fair(word)) {
            words.iter_mut().for_each(|word| *word = scale(*word));
            continue;
        }
        for (index, word) in (start..).zip(words) {
            *word = if is_fair(*word) {
                scale(*word)
            } else {
                min.wrapping_add(random.at(index).below(span.into()) as u32)
            };
        }
    }
    values
}

/// For a span of at most 2^64.
fn wide(random: Random, range: Range<u64>, span: u128, min: u64) -> Vec<u64> {
    let mut values = random.wide_words(range.clone());
    let biased = ((1 << 64) % span) as u64;
    for (index, word) in range.zip(&mut values) {
        let offset = match u64::try_from(span) {
            Err(_) => *word,
            Ok(span) if word.wrapping_mul(span) < biased => random.at(index).below(span),
            Ok(span) => high_product(*word, span),
        };
        *word = min.wrapping_add(offset);
    }
    values
}

/// The high half of `a * b`, which as a `u128` product would be a slow call.
fn high_product(a: u64, b: u64) -> u64 {
    let halves = |x: u64| (x >> 32, x & 0xffff_ffff);
    let ((a_high, a_low), (b_high, b_low)) = (halves(a), halves(b));
    let (carry, middle) = halves(a_high * b_low + ((a_low * b_low) >> 32));
    a_high * b_high + carry + ((a_low * b_high + middle) >> 32)
}
