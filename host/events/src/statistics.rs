//! Medians and their intervals, which assume nothing about how times are distributed.

use crate::Estimate;

/// The normal deviate for 99% confidence.
const Z: f64 = 2.576;
/// With fewer samples, not even the smallest and the largest give that confidence.
pub const FEWEST_SAMPLES: usize = 10;

impl Estimate {
    /// From the order statistics of `samples`, which are not empty.
    pub fn of(samples: &[f64]) -> Self {
        let mut sorted = samples.to_vec();
        sorted.sort_by(f64::total_cmp);
        let count = sorted.len();
        // How many samples fall below the true median is binomial.
        let outside = ((count as f64 - 1.0 - Z * (count as f64).sqrt()) / 2.0).max(0.0) as usize;
        Self {
            median: sorted[(count - 1) / 2].midpoint(sorted[count / 2]),
            low: sorted[outside],
            high: sorted[count - 1 - outside],
        }
    }

    /// Whether the interval reaches no further than `fraction` of the median to either side.
    pub fn is_within(&self, fraction: f64) -> bool {
        self.high - self.low <= 2.0 * fraction * self.median
    }

    /// This divided by an estimate that was made apart from it.
    pub fn over(&self, other: &Self) -> Self {
        Self {
            median: ratio(self.median, other.median),
            low: ratio(self.low, other.high),
            high: ratio(self.high, other.low),
        }
    }

    /// Whether this ratio is over the `threshold`, and surely over half of it: one process is
    /// always a little faster or slower than the next, which no interval within it can show.
    pub fn is_slowdown(&self, threshold: f64) -> bool {
        self.median > 1.0 + threshold && self.low > 1.0 + threshold / 2.0
    }

    /// Whether more samples could still move this ratio to the other side of the `threshold`.
    pub fn is_undecided(&self, threshold: f64) -> bool {
        (self.low..=self.high).contains(&(1.0 + threshold))
    }
}

/// A device's clock may give 0 for a very short kernel.
pub fn ratio(time: f64, other: f64) -> f64 {
    const NANOSECOND: f64 = 1e-9;
    time.max(NANOSECOND) / other.max(NANOSECOND)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Times around `scale`, with a long tail as on a busy machine.
    fn noisy(random: &mut fastrand::Rng, scale: f64, count: usize) -> Vec<f64> {
        (0..count)
            .map(|_| {
                scale
                    * (1.0
                        + 0.1 * random.f64()
                        + if random.u8(..10) == 0 { random.f64() } else { 0.0 })
            })
            .collect()
    }

    #[test]
    fn the_interval_holds_the_true_median() {
        let mut random = fastrand::Rng::with_seed(1);
        for count in [FEWEST_SAMPLES, 25, 200] {
            let misses = (0..2000).filter(|_| {
                let estimate = Estimate::of(&(0..count).map(|_| random.f64()).collect::<Vec<_>>());
                !(estimate.low..=estimate.high).contains(&0.5)
            });
            assert!(misses.count() <= 30, "{count}");
        }
    }

    #[test]
    fn noise_is_no_slowdown_and_a_slowdown_is_no_noise() {
        let mut random = fastrand::Rng::with_seed(2);
        let mut flagged = |scale| {
            let mut trial = || {
                Estimate::of(&noisy(&mut random, scale, 100))
                    .over(&Estimate::of(&noisy(&mut random, 1.0, 100)))
                    .is_slowdown(0.05)
            };
            (0..500).filter(|_| trial()).count()
        };
        assert_eq!((flagged(1.0), flagged(1.15)), (0, 500));
    }
}
