//! The part of a result that is compared.

use std::sync::Arc;

use kernjob_array::compare::{Tally, Tolerances};
use kernjob_array::{Array, Element, Leaf, Region};
use kernjob_events::Evidence;
use kernjob_job::{Buffer, Check, Plan, Problem, Target};

use crate::stop::Result;

/// One leaf of a check's result, and the part of it that is checked.
pub struct Part {
    /// How the job names it.
    pub label: String,
    /// All of the leaf.
    pub array: Arc<Array>,
    pub(crate) region: Region,
    /// How many lanes its last axis holds; 1 if it has none.
    lanes: usize,
    is_image: bool,
}

impl Part {
    /// Each leaf of `target`, given the arrays of `buffer` from its first leaf on.
    pub(crate) fn each(buffer: &Buffer, target: &Target, arrays: &[Arc<Array>]) -> Vec<Self> {
        let lanes = if let Element::Numeric(_, lanes) = target.element { lanes } else { 1 };
        let part = |(leaf, array): (&Leaf, &Arc<Array>)| Self {
            label: leaf.name_in(&target.label),
            array: array.clone(),
            region: target.region(&leaf.shape_in(&target.shape)),
            lanes,
            is_image: buffer.image.is_some(),
        };
        target.element.leaves().iter().zip(arrays).map(part).collect()
    }

    /// All of each leaf of `buffer`.
    pub fn whole(buffer: &Buffer, arrays: &[Arc<Array>]) -> Vec<Self> {
        Self::each(buffer, &Target::of_buffer(buffer), arrays)
    }

    /// The checked elements.
    pub(crate) fn selected(&self) -> Result<Arc<Array>> {
        if self.region.is_whole() {
            return Ok(self.array.clone());
        }
        Ok(Arc::new(
            self.array.select(&self.region).map_err(|error| Problem::new(error.to_string()))?,
        ))
    }

    /// How far `check` lets each of the checked elements be off.
    pub fn tolerances(&self, check: &Check<'_>, plan: &Plan<'_>) -> Result<Tolerances> {
        Ok(check.tolerance.over(&self.region, None, &plan.names)?)
    }

    /// The evidence, unless `actual`, which holds the checked elements, is close enough to `expected`.
    pub(crate) fn compare(
        &self,
        actual: &Arc<Array>,
        expected: &Arc<Array>,
        tolerance: Tolerances,
    ) -> Option<Box<Evidence>> {
        let tally = tolerance.tally(actual, expected);
        (!tally.passes(&tolerance.fixed))
            .then(|| self.evidence([actual, expected], tolerance, tally))
    }

    pub(crate) fn evidence(
        &self,
        [actual, expected]: [&Arc<Array>; 2],
        tolerance: Tolerances,
        tally: Tally,
    ) -> Box<Evidence> {
        let shape = self.region.extent();
        Box::new(Evidence {
            label: self.label.clone(),
            origin: self.region.ranges().iter().map(|range| range.start).collect(),
            lanes: if self.lanes > 1 { shape[shape.len() - 1] } else { 1 },
            shape,
            is_image: self.is_image,
            actual: actual.clone(),
            expected: expected.clone(),
            tolerance,
            tally,
        })
    }
}
