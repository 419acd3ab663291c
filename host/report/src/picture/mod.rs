//! Digests a failed comparison, of any size, into a few kilobytes that show where its errors lie.

mod grid;
mod histogram;
mod map;
mod plot;
pub(crate) mod scale;
#[cfg(test)]
mod tests;

use kernjob_events::Evidence;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use grid::{Grid, Table};
use histogram::Bar;
use map::Map;
use plot::Plot;

/// Where the errors of a failed comparison lie, and how large they are. It is meant for drawing.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Picture {
    /// What was compared.
    label: String,
    /// The shape of the compared part.
    shape: Vec<usize>,
    /// How many elements are outside the tolerance.
    wrong: usize,
    /// Those elements, by the size of their error.
    histogram: Vec<Bar>,
    /// For one axis.
    plot: Option<Plot>,
    /// For more axes.
    map: Option<Map>,
}

impl Picture {
    /// None if the arrays cannot be laid over each other, or agree.
    pub fn of(evidence: &Evidence) -> Option<Self> {
        let Evidence { actual, expected, shape, .. } = evidence;
        let is_sound = actual.scalar() == expected.scalar()
            && actual.len() == expected.len()
            && kernjob_array::count(shape) == Some(actual.len());
        if !is_sound || actual.is_empty() {
            return None;
        }
        let table = Table::of(evidence);
        let is_flat = table.rows == 1 && !evidence.is_image;
        let most = if is_flat { plot::COLUMNS } else { map::SIDE };
        let (width, height) = (table.columns.min(most), table.rows.min(most));
        let (grid, histogram) = Grid::survey(evidence, table, width, height);
        let wrong = histogram.total();
        (wrong > 0).then(|| Self {
            label: evidence.label.clone(),
            shape: shape.clone(),
            wrong,
            histogram: histogram.bars(),
            plot: is_flat.then(|| Plot::new(evidence, table, &grid)),
            map: (!is_flat).then(|| Map::new(evidence, table, &grid)),
        })
    }

    pub fn bytes(&self) -> usize {
        self.plot.as_ref().map_or(0, Plot::bytes) + self.map.as_ref().map_or(0, Map::bytes)
    }
}
