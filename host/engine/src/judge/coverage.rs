//! What a case's checks look at, taken together.

use std::cell::Cell;
use std::sync::Arc;

use kernjob_array::{Array, Number, Region, unravel};
use kernjob_job::{Buffer, Check, Frame, Results};

use super::Judge;
use crate::stop::Result;

impl Judge<'_> {
    /// Refuses a case whose checks would pass whatever its kernels write.
    pub(crate) fn require_checked_output(&self) -> Result<()> {
        let buffers = &self.plan.names.case.manifest().buffers;
        let is_output = |name| {
            buffers.get_index_of(name).is_some_and(|index| self.observation.usage.is_output(index))
        };
        match self.plan.checks.first() {
            Some(check)
                if !self.plan.checks.iter().flat_map(Check::results_read).any(is_output) =>
            {
                let error = check.span.error(
                    "no check looks at a buffer that a kernel can write, so any output would pass",
                );
                Err(error.help("check a buffer that a kernel takes without `const`").into())
            }
            _ => Ok(()),
        }
    }

    /// Whether the slice of `check` is empty by a count that other checks look at.
    pub(super) fn is_rightly_empty(&self, check: &Check<'_>) -> bool {
        let counts = Counts { judge: self, check, are_checked: Cell::new(true) };
        check.is_emptied(&Frame::running(&self.plan.names, &[], &counts))
            && counts.are_checked.get()
    }
}

/// The results, noting whether all that is read of them is checked.
struct Counts<'a> {
    judge: &'a Judge<'a>,
    check: &'a Check<'a>,
    are_checked: Cell<bool>,
}

impl Counts<'_> {
    fn read(
        &self,
        buffer: &Buffer,
        leaf: usize,
        is_enough: impl Fn(&Region) -> bool,
    ) -> kernjob_expr::Result<Arc<Array>> {
        let Judge { plan, observation, .. } = self.judge;
        let moment = observation.moment(self.check);
        let array = moment.fetch(buffer, leaf)?;
        let covers = |other: &Check<'_>| {
            let first = other.part.name.leaf;
            other.part.name.buffer == buffer.name
                && (first..first + other.part.element.leaves().len()).contains(&leaf)
                && (other.target(&Frame::running(&plan.names, &[], observation.moment(other))))
                    .is_ok_and(|target| is_enough(&target.region(array.shape())))
                // A check after another step counts if it saw the same.
                && observation.moment(other).fetch(buffer, leaf).is_ok_and(|seen| seen.bytes() == array.bytes())
        };
        self.are_checked.set(self.are_checked.get() && plan.checks.iter().any(covers));
        Ok(array)
    }
}

impl Results for Counts<'_> {
    fn fetch(&self, buffer: &Buffer, leaf: usize) -> kernjob_expr::Result<Arc<Array>> {
        self.read(buffer, leaf, Region::is_whole)
    }

    fn fetch_element(
        &self,
        buffer: &Buffer,
        leaf: usize,
        flat: usize,
    ) -> kernjob_expr::Result<Number> {
        let has_it = |region: &Region| {
            region
                .ranges()
                .iter()
                .zip(unravel(flat, region.shape()))
                .all(|(range, index)| range.contains(&index))
        };
        Ok(self.read(buffer, leaf, has_it)?.get(flat))
    }
}
