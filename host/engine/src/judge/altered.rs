//! Results with some arrays replaced, to learn what a check depends on.

use std::collections::HashMap;
use std::sync::Arc;

use kernjob_array::Array;
use kernjob_job::{Buffer, Results};

use crate::observation::{Leaves, Moment};

pub(super) struct Altered<'a> {
    pub moment: &'a Moment,
    /// By the buffer's position.
    pub replaced: HashMap<usize, Leaves>,
}

impl Results for Altered<'_> {
    fn fetch(&self, buffer: &Buffer, leaf: usize) -> kernjob_expr::Result<Arc<Array>> {
        match self.replaced.get(&buffer.index) {
            Some(leaves) => Ok(leaves[leaf].clone()),
            None => self.moment.fetch(buffer, leaf),
        }
    }
}
