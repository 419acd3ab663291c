//! The text below the header: a heading for each array, then its elements or a summary of them.

use std::sync::Arc;

use kernjob_array::{Array, MAX_RANK, Native, Scalar, count, unravel, with_native};

use crate::value;

/// The most elements of an array that are written as text.
const MAX_TEXT: usize = 1024;
const DIGEST_KEY: &str = "blake3 = ";

pub fn is_small(arrays: &[&Array]) -> bool {
    arrays.iter().all(|array| array.len() <= MAX_TEXT)
}

/// The elements of `arrays`; or, where a data file with `digest` has them, their summaries.
pub fn write(arrays: &[(String, Arc<Array>)], digest: Option<&blake3::Hash>) -> String {
    let section = |(label, array): &(String, Arc<Array>)| {
        let lines = match digest {
            Some(_) => summary(array),
            None => (0..array.len()).map(|position| element(array, position)).collect(),
        };
        [vec![format!("{label}: {}", layout(array))], lines].concat().join("\n") + "\n"
    };
    let digest = digest.map(|digest| format!("{DIGEST_KEY}{digest}\n"));
    arrays.iter().map(section).chain(digest).collect::<Vec<_>>().join("\n")
}

/// The type and shape, as in `float[4, 3]`.
pub fn layout(array: &Array) -> String {
    format!("{}{:?}", array.scalar(), array.shape())
}

pub fn element(array: &Array, position: usize) -> String {
    format!("{:?} = {}", unravel(position, array.shape()), value::show(array, position))
}

/// The range and mean of the finite elements, and how many others there are.
pub fn summary(array: &Array) -> Vec<String> {
    with_native!(array.scalar(), T => summary_of::<T>(array.as_slice()))
}

fn summary_of<T: Native>(values: &[T]) -> Vec<String> {
    let (mut range, mut sum, mut nans, mut infinities) = (None::<(T, T)>, 0.0, 0, 0);
    for &value in values {
        let wide = value.widen().to_f64();
        if wide.is_finite() {
            let (min, max) = range.unwrap_or((value, value));
            range = Some((
                if value < min { value } else { min },
                if value > max { value } else { max },
            ));
            sum += wide;
        } else {
            *if wide.is_nan() { &mut nans } else { &mut infinities } += 1;
        }
    }
    let mut lines = Vec::new();
    if let Some((min, max)) = range {
        lines.push(format!("min = {}", min.widen().show_as(T::SCALAR)));
        lines.push(format!("max = {}", max.widen().show_as(T::SCALAR)));
        lines.push(format!("mean = {:.6e}", sum / (values.len() - nans - infinities) as f64));
    }
    lines.extend((nans > 0).then(|| format!("nans = {nans}")));
    lines.extend((infinities > 0).then(|| format!("infinities = {infinities}")));
    lines
}

/// The digest of the data file, if the snapshot `text` has one.
pub fn digest(text: &str) -> Option<blake3::Hash> {
    text.lines().find_map(|line| line.strip_prefix(DIGEST_KEY)?.trim_end().parse().ok())
}

/// The arrays in `text`, whose first `skip` lines are its header. They are zero if it has a digest.
pub fn read(text: &str, skip: usize, max_bytes: usize) -> Result<Vec<(String, Array)>, String> {
    let is_summary = digest(text).is_some();
    let mut lines = (1..)
        .zip(text.lines().map(str::trim))
        .skip(skip)
        .filter(|(_, line)| !line.is_empty() && (!is_summary || !line.contains(" = ")));
    let expected = |number: Option<usize>, what: &str| {
        let place = number.map_or("it ends early".to_owned(), |number| format!("line {number}"));
        format!("{place}: expected {what}; {}", crate::REMEDY)
    };
    let mut arrays = Vec::new();
    let mut room = max_bytes;
    while let Some((number, line)) = lines.next() {
        let (label, scalar, shape) = heading(line)
            .ok_or_else(|| expected(Some(number), "a heading such as `z: float[4]`"))?;
        room = count(&shape)
            .and_then(|count| room.checked_sub(count.checked_mul(scalar.size())?))
            .ok_or_else(|| {
                format!("its arrays need more than the memory limit of {max_bytes} bytes")
            })?;
        let mut array = Array::zeroed(scalar, &shape).map_err(|error| error.to_string())?;
        let listed = if is_summary { 0 } else { array.len() };
        for (position, bytes) in (0..listed).zip(array.bytes_mut().chunks_mut(scalar.size())) {
            let start = format!("{:?} = ", unravel(position, &shape));
            let next = lines.next();
            let value = next
                .and_then(|(_, line)| value::parse(line.strip_prefix(&start)?, scalar))
                .ok_or_else(|| {
                    expected(next.map(|(number, _)| number), &format!("`{start}` and a {scalar}"))
                })?;
            bytes.copy_from_slice(&value);
        }
        arrays.push((label.to_owned(), array));
    }
    if arrays.is_empty() { Err(expected(None, "an array")) } else { Ok(arrays) }
}

fn heading(line: &str) -> Option<(&str, Scalar, Vec<usize>)> {
    let (label, layout) = line.rsplit_once(": ")?;
    let (scalar, sizes) = layout.strip_suffix(']')?.split_once('[')?;
    let shape: Vec<usize> =
        sizes.split_terminator(", ").map(|size| size.parse().ok()).collect::<Option<_>>()?;
    (shape.len() <= MAX_RANK).then_some((label, Scalar::from_name(scalar)?, shape))
}
