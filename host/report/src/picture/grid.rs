//! Lays the elements out as a table, and finds the worst error in each part of it.

use kernjob_array::Scalar;
use kernjob_array::compare::for_each_miss;
use kernjob_events::Evidence;
use rayon::prelude::*;

use super::histogram::Histogram;
use super::scale::range;

/// The elements as a table. All axes but the last that is longer than 1 make up the rows.
#[derive(Clone, Copy)]
pub(super) struct Table {
    pub rows: usize,
    pub columns: usize,
    /// The scalars in each element.
    pub lanes: usize,
    /// The axis that runs along a row.
    pub axis: usize,
}

/// The largest error in each of a few cells, so that a single one is never averaged away.
pub(super) struct Grid {
    pub width: usize,
    pub height: usize,
    /// Infinite where a side is not finite.
    pub worst: Vec<Option<f64>>,
}

impl Table {
    pub fn of(evidence: &Evidence) -> Self {
        let (lanes, axes) = match evidence.shape.split_last() {
            Some((&lanes, axes)) if evidence.lanes > 1 => (lanes, axes),
            _ => (1, &evidence.shape[..]),
        };
        let axis = axes.iter().rposition(|&size| size > 1 || evidence.is_image).unwrap_or(0);
        let columns = axes.get(axis).copied().unwrap_or(1);
        Self { rows: evidence.actual.len() / lanes / columns, columns, lanes, axis }
    }

    /// The indices, in the whole buffer, of the first and last column.
    pub fn column_ends(&self, evidence: &Evidence) -> [usize; 2] {
        let first = evidence.origin.get(self.axis).copied().unwrap_or(0);
        [first, first + self.columns - 1]
    }

    /// Likewise of the rows, which may span several axes.
    pub fn row_ends(&self, evidence: &Evidence) -> [String; 2] {
        [0, self.rows - 1].map(|row| {
            let index = kernjob_array::unravel(row, &evidence.shape[..self.axis]);
            let corner = evidence.origin.iter().chain(std::iter::repeat(&0));
            index
                .iter()
                .zip(corner)
                .map(|(index, corner)| (index + corner).to_string())
                .collect::<Vec<_>>()
                .join(", ")
        })
    }

    /// Whether the elements read as pixels.
    pub fn is_image(&self, evidence: &Evidence) -> bool {
        evidence.is_image
            || evidence.actual.scalar() == Scalar::Uchar
                && self.axis == 1
                && matches!(self.lanes, 3 | 4)
    }
}

impl Grid {
    /// Goes through every miss, on all cores.
    pub fn survey(
        evidence: &Evidence,
        table: Table,
        width: usize,
        height: usize,
    ) -> (Self, Histogram) {
        let Evidence { actual, expected, tolerance, .. } = evidence;
        let share = |part: usize, parts, whole: usize| {
            (part * whole).div_ceil(parts)..((part + 1) * whole).div_ceil(parts)
        };
        let of_cell = |mut histogram: Box<Histogram>, (cell, worst): (usize, &mut Option<f64>)| {
            let columns = share(cell % width, width, table.columns);
            for row in share(cell / width, height, table.rows) {
                let [start, end] = [columns.start, columns.end]
                    .map(|column| (row * table.columns + column) * table.lanes);
                for_each_miss(actual, expected, tolerance, start..end, |error| {
                    *worst = Some(worst.map_or(error, |worst| worst.max(error)));
                    histogram.add(error);
                });
            }
            histogram
        };
        let mut worst = vec![None; width * height];
        let histograms: Vec<_> =
            worst.par_iter_mut().enumerate().fold(Box::default, of_cell).collect();
        let mut histogram = Histogram::default();
        histograms.iter().for_each(|part| histogram.merge(part));
        (Self { width, height, worst }, histogram)
    }

    /// The least and greatest of the cells' finite errors.
    pub fn range(&self) -> Option<(f64, f64)> {
        range(self.worst.iter().flatten().copied())
    }
}
