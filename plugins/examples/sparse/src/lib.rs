//! Random sparse systems in CSR form, and a verifier for their solutions.

use kernjob_sdk::{Array, Merge, Output, Random, Result, Scalar, Verdict};
use kernjob_sdk::{export, generator, reference, refuse, verifier};

/// Where each row starts, for rows of 1 to `longest` entries. It has one element more than rows.
#[generator]
fn row_starts(out: &mut [u32], random: Random, #[default(8)] longest: u64) -> Result {
    if longest == 0 {
        refuse!("a row needs room for its diagonal");
    }
    for row in 1..out.len() {
        out[row] = out[row - 1] + 1 + random.at(row as u64).below(longest) as u32;
    }
    Ok(())
}

/// A column for each entry: the diagonal first in its row, the others at random.
#[reference]
fn columns(out: &mut [u32], random: Random, starts: &[u32]) {
    let rows = starts.len() as u64 - 1;
    for (row, ends) in (0..).zip(starts.windows(2)) {
        let (entries, mut draws) = (&mut out[ends[0] as usize..ends[1] as usize], random.at(row));
        entries.fill_with(|| draws.below(rows) as u32);
        entries[0] = row as u32;
    }
}

/// A value for each entry. The diagonal outweighs the rest of its row, so Jacobi's method converges.
#[reference]
fn values(out: &mut Output, random: Random, starts: &Array) -> Result {
    out.scalar_or(Scalar::Float);
    for (row, ends) in (0..).zip(starts.read_all::<u64>()?.windows(2)) {
        let mut draws = random.at(row);
        let mut entries: Vec<_> = (ends[0]..ends[1]).map(|_| draws.unit() - 0.5).collect();
        entries[0] = 1.0 + 2.0 * entries.iter().map(|entry| entry.abs()).sum::<f64>();
        out.write(ends[0], &entries)?;
    }
    Ok(())
}

/// Passes if the array solves A x = b: no element of A x - b is further from zero than `max`.
#[verifier]
fn residual(
    x: &Array,
    starts: &Array,
    columns: &Array,
    values: &Array,
    b: &Array,
    #[default(1e-5)] max: f64,
) -> Result<Verdict> {
    if starts.len() != x.len() + 1 || b.len() != x.len() {
        refuse!("{} unknowns need as many elements in `b`, and one more in `starts`", x.len());
    }
    // From here on the function runs once for each piece of rows, on all cores.
    let rows = x.split(1 << 18)?;
    let (x, b) = (x.read_all::<f64>()?, b.read::<f64>(rows.clone())?);
    let starts = starts.read::<u64>(rows.start..rows.end + 1)?;

    let (mut verdict, mut norm) = (Verdict::pass(), 0f64);
    for ((row, ends), b) in rows.zip(starts.windows(2)).zip(b.iter()) {
        let (columns, values) =
            (columns.read::<u32>(ends[0]..ends[1])?, values.read::<f64>(ends[0]..ends[1])?);
        let product: f64 = columns
            .iter()
            .zip(values.iter())
            .map(|(&column, value)| value * x[column as usize])
            .sum();
        let residual = product - b;
        if residual.is_nan() || residual.abs() > max {
            verdict.blame(row, || format!("row {row} of A x - b is {residual:.3e}"));
        }
        norm = norm.hypot(residual);
    }
    Ok(verdict.merged_figure("residual", norm, Merge::Norm))
}

export!(row_starts, columns, values, residual);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_diagonal_outweighs_its_row() {
        let mut out = Output::new(Scalar::Float, &[4]);
        values(&mut out, Random::new(1), &Array::new(&[0, 1, 4], &[3])).unwrap();
        let entries = out.to_vec::<f32>();
        assert!(entries[1] > entries[2].abs() + entries[3].abs());
    }

    #[test]
    fn the_residual_blames_the_row_that_is_off() {
        // 2 x = 2, and 4 y + x = 9.
        let (starts, columns) = (Array::new(&[0, 1, 3], &[3]), Array::new(&[0, 1, 0], &[3]));
        let (values, b) = (Array::new(&[2, 4, 1], &[3]), Array::new(&[2, 9], &[2]));
        let judge = |x: &[f64]| {
            residual(&Array::new(x, &[2]), &starts, &columns, &values, &b, 1e-9).unwrap()
        };
        assert!(judge(&[1.0, 2.0]).passed);
        assert_eq!(judge(&[1.0, 2.5]).indices, [1]);
    }
}
