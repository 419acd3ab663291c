//! Whether two arrays hold the same values, in memory that does not grow with them.
//!
//! A sum of hashes does not depend on the order. Only if the sums differ are values counted.

use std::collections::BTreeMap;
use std::ops::Range;

use kernjob_sdk::{
    Array, Element, Merge, PIECE, Result, Scalar, Verdict, chunks, refuse, verifier, with_element,
};

use super::elements::show;

/// Figures are floats, which add exactly up to 2^53, so each 64-bit sum travels in two halves.
const FIGURES: [[&str; 2]; 2] = [["first low", "first high"], ["second low", "second high"]];

const BUCKET_BITS: u32 = 16;

/// About the most elements whose values are counted to explain a failure.
const MAX_COUNTED: u64 = 1 << 20;

/// Passes if the array holds the same values as `x`, each as often, in any order.
///
/// All NaNs count as one value, and so do the two zeros.
#[verifier]
pub(crate) fn permutation_of(actual: &Array, x: &Array) -> Result<Verdict> {
    if (actual.scalar(), actual.len()) != (x.scalar(), x.len()) {
        let (len, scalar) = (actual.len(), actual.scalar());
        refuse!(
            "the buffer has {len} elements of {scalar}, but `x` has {} of {}",
            x.len(),
            x.scalar()
        );
    }
    let piece = actual.split(PIECE)?;
    let (ours, theirs) = (hash_sums(actual, piece.clone())?, hash_sums(x, piece)?);
    let mut verdict = Verdict::pass();
    for (sum, [low, high]) in FIGURES.into_iter().enumerate() {
        let difference = ours[sum].wrapping_sub(theirs[sum]);
        verdict = verdict.merged_figure(low, f64::from(difference as u32), Merge::Sum);
        verdict = verdict.merged_figure(high, (difference >> 32) as f64, Merge::Sum);
    }
    actual.conclude(verdict, |mut whole| {
        let halves = FIGURES.map(|names| names.map(|name| whole.take_figure(name) as u64));
        if halves.iter().all(|[low, high]| low.wrapping_add(high << 32) == 0) {
            Ok(whole)
        } else {
            explain(actual, x)
        }
    })
}

/// One to one, so a single wrong element always shows. The factors are SplitMix64's.
fn hash(key: u64) -> u64 {
    let x = (key ^ key >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let x = (x ^ x >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    x ^ x >> 31
}

/// The elements as integers that are equal where the values are.
fn keys(array: &Array, range: Range<u64>) -> Result<Vec<u64>> {
    Ok(match array.scalar() {
        Scalar::Ulong => array.read::<u64>(range)?.to_vec(),
        // Adding zero makes every zero positive.
        scalar if scalar.is_float() => {
            let key = |value: f64| if value.is_nan() { u64::MAX } else { (value + 0.0).to_bits() };
            array.read(range)?.iter().map(|&value| key(value)).collect()
        }
        _ => array.read::<i64>(range)?.iter().map(|&value| value as u64).collect(),
    })
}

fn hash_sums(array: &Array, range: Range<u64>) -> Result<[u64; 2]> {
    let mut sums = [0u64; 2];
    for chunk in chunks(range) {
        for key in keys(array, chunk)? {
            let first = hash(key);
            let second = (first >> 32) * (first & 0xffff_ffff);
            sums = [sums[0].wrapping_add(first), sums[1].wrapping_add(second)];
        }
    }
    Ok(sums)
}

fn visit(array: &Array, visitor: &mut dyn FnMut(u64, u64)) -> Result {
    for chunk in chunks(0..array.len()) {
        chunk.clone().zip(keys(array, chunk)?).for_each(|(index, key)| visitor(index, hash(key)));
    }
    Ok(())
}

/// Blames the elements of `actual` that `x` has no match for, among the values in buckets whose sums differ.
fn explain(actual: &Array, x: &Array) -> Result<Verdict> {
    let bucket = |hash: u64| (hash >> (64 - BUCKET_BITS)) as usize;
    // The count and the sum of hashes that `actual` has too much of.
    let mut surplus = vec![(0i64, 0u64); 1 << BUCKET_BITS];
    for (array, sign) in [(actual, 1), (x, -1)] {
        visit(array, &mut |_, hash| {
            let (count, sum) = &mut surplus[bucket(hash)];
            (*count, *sum) = (*count + sign, sum.wrapping_add(hash.wrapping_mul(sign as u64)));
        })?;
    }
    let mut room = (MAX_COUNTED << BUCKET_BITS).div_ceil(actual.len());
    let mut is_suspect = |&(count, sum): &(i64, u64)| {
        let is_suspect =
            room > 0 && (count > 0 || count == 0 && sum != 0 || actual.len() <= MAX_COUNTED);
        room -= u64::from(is_suspect);
        is_suspect
    };
    let suspects: Vec<bool> = surplus.iter().map(&mut is_suspect).collect();

    let mut unmatched = BTreeMap::<u64, u64>::new();
    visit(x, &mut |_, hash| {
        if suspects[bucket(hash)] {
            *unmatched.entry(hash).or_default() += 1;
        }
    })?;
    let mut verdict = Verdict::fail("the values differ from those of `x`");
    visit(
        actual,
        &mut |index, hash| match suspects[bucket(hash)].then(|| unmatched.get_mut(&hash)) {
            None => {}
            Some(Some(count @ 1..)) => *count -= 1,
            Some(_) => verdict.blame(index, String::new),
        },
    )?;
    if let Some(&index) = verdict.indices.first() {
        let value =
            with_element!(actual.scalar(), T => actual.read::<T>(index..index + 1)?[0].widen());
        verdict.message = format!("{} occurs more often than in `x`", show(value, actual.scalar()));
    }
    Ok(verdict)
}
