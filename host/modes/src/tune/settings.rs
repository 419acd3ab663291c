//! The settings of `tune`.

use std::num::NonZero;
use std::time::Duration;

use crate::test::Sanitize;

/// How `tune` searches.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tune {
    /// Absent to choose by the size of the space.
    pub strategy: Option<Strategy>,
    /// Absent for all of a small space, and a few hundred candidates of a large one.
    pub budget: Option<SearchBudget>,
    /// How many timed runs each candidate gets.
    pub samples: NonZero<usize>,
    /// The seed of the search's random choices.
    pub seed: u64,
    /// Whether the accesses of the fastest candidates are checked.
    pub sanitize: Sanitize,
}

/// The ways to search.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strategy {
    /// Every candidate, in order.
    Exhaustive,
    /// Candidates at random.
    Random,
    /// A random start, then the neighbours of the fastest so far.
    Local,
}

/// When a search ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SearchBudget {
    /// After this many candidates.
    Candidates(usize),
    /// After this long.
    Time(Duration),
}
