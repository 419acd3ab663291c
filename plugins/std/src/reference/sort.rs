//! Sorting. Every type is sorted as integer keys, which keeps the plugin to two copies of the sort.

use bytemuck::{Pod, cast_slice_mut};
use kernjob_sdk::{Array, Element, Number, Output, PIECE, Result, Scalar, reference};

use crate::format::is_nan;

/// `x` in rising order along its last axis, with NaNs at the end.
#[reference]
pub(crate) fn sort(out: &mut Output, x: &Array) -> Result {
    out.scalar_or(x.scalar());
    out.set_shape(x.shape());
    match x.scalar() {
        Scalar::Double => {
            by_key::<f64, i64>(out, x, |key| if key < 0 { key ^ i64::MAX } else { key })
        }
        Scalar::Half | Scalar::Float => {
            by_key::<f32, i32>(out, x, |key| if key < 0 { key ^ i32::MAX } else { key })
        }
        Scalar::Ulong => by_key::<u64, i64>(out, x, |key| key ^ i64::MIN),
        Scalar::Uint => by_key::<u32, i32>(out, x, |key| key ^ i32::MIN),
        Scalar::Long => by_key::<i64, i64>(out, x, |key| key),
        _ => by_key::<i32, i32>(out, x, |key| key),
    }
}

/// `key` turns an element's bits into an integer in the same order, and back.
fn by_key<T: Element, K: Pod + Ord>(out: &mut Output, x: &Array, key: impl Fn(K) -> K) -> Result {
    let row = x.shape().last().map_or(1, |&row| row.max(1));
    let piece = out.split(PIECE.next_multiple_of(row))?;
    let mut values = x.read::<T>(piece.clone())?;
    if T::SCALAR.is_float() {
        // A NaN with its sign bit set would come first.
        let nan = T::cast(Number::Float(f64::NAN));
        values.iter_mut().filter(|value| is_nan(**value)).for_each(|value| *value = nan);
    }
    let keys: &mut [K] = cast_slice_mut(&mut values);
    keys.iter_mut().for_each(|bits| *bits = key(*bits));
    keys.chunks_mut(row as usize).for_each(<[K]>::sort_unstable);
    keys.iter_mut().for_each(|bits| *bits = key(*bits));
    out.write(piece.start, &values)
}
