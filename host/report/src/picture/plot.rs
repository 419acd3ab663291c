//! Values and errors along one axis.

use kernjob_array::{Array, Native, with_native};
use kernjob_events::Evidence;
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::grid::{Grid, Table};
use super::scale::{brief, fraction, range};

pub(super) const COLUMNS: usize = 250;
/// The side of the square that paths are drawn in.
const SIDE: f64 = 1000.0;
/// The least height of an error's bar, however small the error is beside the worst.
const LEAST_BAR: f64 = 0.2;

/// SVG paths in a square of side 1000. A column spans the least and greatest of its elements.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub(super) struct Plot {
    /// The first and last index.
    pub columns: [usize; 2],
    /// The values at the bottom and the top.
    pub values: [String; 2],
    pub expected: String,
    pub actual: String,
    /// A bar for each column with a finite error, as high as its worst.
    pub errors: String,
    /// The error of a bar at full height.
    pub worst: Option<String>,
    /// A bar for each column with a wrong NaN or infinity.
    pub not_finite: String,
}

type Band = Vec<Option<(f64, f64)>>;

impl Plot {
    pub fn new(evidence: &Evidence, table: Table, grid: &Grid) -> Self {
        let [expected, actual] =
            [&evidence.expected, &evidence.actual].map(|array| band(array, table, grid.width));
        let ends = expected.iter().chain(&actual).flatten().flat_map(|&(low, high)| [low, high]);
        let values = range(ends).unwrap_or_default();
        let worst = grid.range().map(|(_, worst)| worst);
        let bars = |of_finite: bool| {
            let bar = |(column, error): (usize, &Option<f64>)| {
                let error = error.filter(|error| error.is_finite() == of_finite)?;
                let height =
                    fraction(error, (0.0, worst.unwrap_or(0.0))).unwrap_or(1.0).max(LEAST_BAR);
                Some(format!("M{:.0} {SIDE}v-{:.0}", middle(column, grid.width), height * SIDE))
            };
            grid.worst.iter().enumerate().filter_map(bar).collect()
        };
        Self {
            columns: table.column_ends(evidence),
            values: [brief(values.0), brief(values.1)],
            expected: outline(&expected, values),
            actual: outline(&actual, values),
            errors: bars(true),
            worst: worst.map(brief),
            not_finite: bars(false),
        }
    }

    pub fn bytes(&self) -> usize {
        self.expected.len() + self.actual.len() + self.errors.len() + self.not_finite.len()
    }
}

fn middle(column: usize, width: usize) -> f64 {
    (column as f64 + 0.5) / width as f64 * SIDE
}

/// The range of the finite values in each column.
fn band(array: &Array, table: Table, width: usize) -> Band {
    let start = |column: usize| (column * table.columns).div_ceil(width) * table.lanes;
    let column = |column| {
        with_native!(array.scalar(), T => {
            let values = &array.as_slice::<T>()[start(column)..start(column + 1)];
            range(values.iter().map(|value| value.widen().to_f64()))
        })
    };
    (0..width).into_par_iter().map(column).collect()
}

/// Along the tops and back along the bottoms, with a gap where a column has no finite value.
fn outline(band: &Band, values: (f64, f64)) -> String {
    let point = |column, value| {
        format!(
            "{:.0} {:.0}",
            middle(column, band.len()),
            (1.0 - fraction(value, values).unwrap_or(0.5)) * SIDE
        )
    };
    let columns: Vec<_> =
        band.iter().enumerate().filter_map(|(column, ends)| Some((column, (*ends)?))).collect();
    let shape = |run: &[(usize, (f64, f64))]| {
        let tops = run.iter().map(|&(column, (_, high))| point(column, high));
        let bottoms = run.iter().rev().map(|&(column, (low, _))| point(column, low));
        format!("M{}Z", tops.chain(bottoms).collect::<Vec<_>>().join(" "))
    };
    columns.chunk_by(|a, b| a.0 + 1 == b.0).map(shape).collect()
}
