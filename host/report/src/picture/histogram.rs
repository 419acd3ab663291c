//! Counts errors by their order of magnitude.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::scale::brief;

const MOST_BARS: usize = 10;
/// The biased exponent of infinity.
const NOT_FINITE: usize = 2047;

/// The wrong elements whose absolute error lies in one range.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub(super) struct Bar {
    /// The range, in words.
    pub errors: String,
    pub count: usize,
}

pub(super) struct Histogram {
    /// Values that are equal but for their bits, as 0 and -0 are.
    zeros: usize,
    by_exponent: [usize; NOT_FINITE + 1],
}

impl Default for Histogram {
    fn default() -> Self {
        Self { zeros: 0, by_exponent: [0; _] }
    }
}

impl Histogram {
    pub fn add(&mut self, error: f64) {
        *if error == 0.0 {
            &mut self.zeros
        } else {
            &mut self.by_exponent[(error.to_bits() >> 52) as usize]
        } += 1;
    }

    pub fn merge(&mut self, other: &Self) {
        self.zeros += other.zeros;
        self.by_exponent
            .iter_mut()
            .zip(&other.by_exponent)
            .for_each(|(count, more)| *count += more);
    }

    pub fn total(&self) -> usize {
        self.zeros + self.by_exponent.iter().sum::<usize>()
    }

    pub fn bars(&self) -> Vec<Bar> {
        let apart =
            |errors: &str, count| (count > 0).then(|| Bar { errors: errors.to_owned(), count });
        let finite = &self.by_exponent[..NOT_FINITE];
        let first = finite.iter().position(|&count| count > 0).unwrap_or(0);
        let end = finite.iter().rposition(|&count| count > 0).map_or(0, |last| last + 1);
        let step = (end - first).div_ceil(MOST_BARS).max(1);
        let edge = |exponent: usize| brief(f64::from_bits((exponent.min(end) as u64) << 52));
        let ranges =
            (first..).step_by(step).zip(finite[first..end].chunks(step)).map(|(low, counts)| Bar {
                errors: format!("{} to < {}", edge(low), edge(low + step)),
                count: counts.iter().sum(),
            });
        let not_finite = apart("NaN or infinite", self.by_exponent[NOT_FINITE]);
        apart("only the bits", self.zeros).into_iter().chain(ranges).chain(not_finite).collect()
    }
}
