//! The matrix product.

use std::ops::Range;

use kernjob_sdk::{Array, Output, Result, reference, refuse};

use super::accumulator::{Accumulator, accumulate, add_scaled, common_type};

/// The elements of `b` that are used at a time; they should stay in the processor's cache.
const BLOCK: u64 = 1 << 15;

/// The matrix product of `a` and `b`, summed in 64 bits.
///
/// A one-dimensional `a` is a row and a one-dimensional `b` a column. Axes before the last two
/// count matrices: `b` has the same as `a`, or none.
#[reference]
pub(crate) fn matmul(out: &mut Output, a: &Array, b: &Array) -> Result {
    let (batch, rows, depth) = match a.shape() {
        [batch @ .., rows, depth] => (batch, Some(*rows), *depth),
        [depth] => (&[][..], None, *depth),
        [] => refuse!("`a` has no axes"),
    };
    let columns = match b.shape() {
        [others @ .., inner, columns]
            if *inner == depth && (others.is_empty() || others == batch) =>
        {
            Some(*columns)
        }
        [inner] if *inner == depth => None,
        shape => refuse!(
            "a matrix of shape {:?} cannot be multiplied by one of shape {shape:?}",
            a.shape()
        ),
    };
    let shape = [batch, rows.as_slice(), columns.as_slice()].concat();
    out.set_shape(if shape.is_empty() { &[1] } else { &shape });
    let scalar = common_type(a, b);
    out.scalar_or(scalar);

    let (rows, columns) = (rows.unwrap_or(1), columns.unwrap_or(1).max(1));
    // Each piece reads all of `b`, which enough rows make up for.
    let rows_in_piece =
        (BLOCK * BLOCK / 64 / (depth * columns).max(1)).max(64).min(BLOCK * 64 / columns).max(1);
    let piece = out.split(rows_in_piece * columns)?;
    let (mut row, end) = (piece.start / columns, piece.end / columns);
    while row < end {
        let (matrix, is_shared) = (row / rows, b.shape().len() <= 2);
        let until = if is_shared { end } else { end.min((matrix + 1) * rows) };
        let b_start = if is_shared { 0 } else { matrix * depth * columns };
        accumulate!(
            scalar,
            multiply(out, a, b, &Part { rows: row..until, depth, columns, b_start })
        )?;
        row = until;
    }
    Ok(())
}

/// Rows of the product that use one matrix of `b`.
struct Part {
    rows: Range<u64>,
    depth: u64,
    columns: u64,
    b_start: u64,
}

fn multiply<T: Accumulator>(out: &mut Output, a: &Array, b: &Array, part: &Part) -> Result {
    let &Part { ref rows, depth, columns, b_start } = part;
    let mut sums = vec![T::zeroed(); ((rows.end - rows.start) * columns).try_into()?];
    let step = (BLOCK / columns).max(1).next_multiple_of(4);
    for from in (0..depth).step_by(step as usize) {
        let to = depth.min(from + step);
        let block = b.read::<T>(b_start + from * columns..b_start + to * columns)?;
        for (row, sums) in rows.clone().zip(sums.chunks_mut(columns as usize)) {
            add_products(sums, &a.read(row * depth + from..row * depth + to)?, &block);
        }
    }
    out.write(rows.start * columns, &sums)
}

/// Adds to `sums` each row of `block` times its factor, in order.
fn add_products<T: Accumulator>(sums: &mut [T], factors: &[T], block: &[T]) {
    let len = sums.len();
    let mut rows = block.chunks_exact(len);
    let mut next_row = || &rows.next().expect("there is a row for each factor")[..len];
    // Four rows at a time load and store the sums a quarter as often.
    let (fours, rest) = factors.as_chunks::<4>();
    for factors in fours {
        let rows = [next_row(), next_row(), next_row(), next_row()];
        for column in 0..len {
            sums[column] = (0..4)
                .fold(sums[column], |sum, row| sum.plus(factors[row].times(rows[row][column])));
        }
    }
    rest.iter().for_each(|&factor| add_scaled(sums, factor, next_row()));
}
