//! The normal distribution, by the ziggurat method (Marsaglia and Tsang, 2000).
//!
//! Layers of equal area cover the bell curve. A word picks a layer and a point across it, which
//! nearly always lies under the curve; only the rest need more numbers.

use std::sync::LazyLock;

use bytemuck::cast_vec;
use kernjob_sdk::{Draws, Output, Random, Result, Scalar, generator, refuse};

const LAYERS: usize = 256;
/// Where the tail begins.
const TAIL: f64 = 3.654_152_885_361_009;
/// The area of each layer.
const AREA: f64 = 0.004_928_673_233_974_655;

static ZIGGURAT: LazyLock<Ziggurat> = LazyLock::new(Ziggurat::new);

/// Random numbers from the normal distribution with this `mean` and standard deviation `sd`.
#[generator]
pub(crate) fn normal(
    out: &mut Output,
    random: Random,
    #[default(0)] mean: f64,
    #[default(1)] sd: f64,
) -> Result {
    let scalar = out.scalar_or(Scalar::Float);
    if !scalar.is_float() {
        refuse!("normal makes floating-point numbers; for {scalar}, use integers(min, max)");
    }
    if !(mean.is_finite() && sd.is_finite() && sd >= 0.0) {
        refuse!("the mean must be finite, and sd finite and not negative");
    }
    out.fill(|range| {
        let ziggurat = &*ZIGGURAT;
        let words = match scalar {
            Scalar::Double => random.wide_words(range.clone()),
            // The layer stays in the low 8 bits, and the other 24 go to the top.
            _ => random
                .words(range.clone())
                .into_iter()
                .map(|word| u64::from(word >> 8) << 40 | u64::from(word & 0xff))
                .collect(),
        };
        let mut values: Vec<f64> = cast_vec(words);
        for (offset, value) in values.iter_mut().enumerate() {
            let word = value.to_bits();
            *value = ziggurat
                .quick(word)
                .unwrap_or_else(|| ziggurat.slow(word, random.at(range.start + offset as u64)));
        }
        values.iter_mut().for_each(|value| *value = mean + sd * *value);
        values
    })
}

/// Layer `i` spans `-x[i]..x[i]` and `y[i]..y[i + 1]`. Layer 0 is stretched to include the tail.
struct Ziggurat {
    x: [f64; LAYERS + 1],
    y: [f64; LAYERS + 1],
}

fn bell(x: f64) -> f64 {
    libm::exp(-0.5 * x * x)
}

impl Ziggurat {
    fn new() -> Self {
        let (mut x, mut y) = ([0.0; LAYERS + 1], [1.0; LAYERS + 1]);
        (x[0], x[1], y[1]) = (AREA / bell(TAIL), TAIL, bell(TAIL));
        for layer in 2..LAYERS {
            y[layer] = y[layer - 1] + AREA / x[layer - 1];
            x[layer] = (-2.0 * libm::log(y[layer])).sqrt();
        }
        Self { x, y }
    }

    fn point(&self, word: u64) -> (usize, f64) {
        let layer = word as usize % LAYERS;
        (layer, (f64::from_bits(2f64.to_bits() | word >> 12) - 3.0) * self.x[layer])
    }

    /// The point, if the layer above covers it too.
    fn quick(&self, word: u64) -> Option<f64> {
        let (layer, x) = self.point(word);
        (x.abs() < self.x[layer + 1]).then_some(x)
    }

    #[cold]
    #[inline(never)]
    fn slow(&self, mut word: u64, mut draws: Draws) -> f64 {
        loop {
            let (layer, x) = self.point(word);
            if layer == 0 {
                return tail(&mut draws).copysign(x);
            }
            if self.y[layer] + draws.unit() * (self.y[layer + 1] - self.y[layer]) < bell(x) {
                return x;
            }
            word = draws.bits();
            if let Some(x) = self.quick(word) {
                return x;
            }
        }
    }
}

fn tail(draws: &mut Draws) -> f64 {
    let mut exponential = || -libm::log(1.0 - draws.unit());
    loop {
        let beyond = exponential() / TAIL;
        if 2.0 * exponential() > beyond * beyond {
            return TAIL + beyond;
        }
    }
}
