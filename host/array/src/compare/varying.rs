//! Tolerances that differ from element to element.

use std::sync::Arc;

use rayon::prelude::*;

use super::{Tally, Tolerance};
use crate::array::PIECE;
use crate::{Array, with_native};

/// What gives each element its tolerance.
pub trait Tolerant: Sync {
    /// The tolerance of the element at `position`.
    fn at(&self, position: usize) -> Tolerance;
}

impl Tolerant for Tolerance {
    #[inline]
    fn at(&self, _: usize) -> Tolerance {
        *self
    }
}

/// The tolerances of the elements of one array.
#[derive(Clone, Debug, Default)]
pub struct Tolerances {
    /// What is the same for all.
    pub fixed: Tolerance,
    /// Doubles that replace its `abs`, `rel` and `ulp`, one for each element.
    pub varying: [Option<Arc<Array>>; 3],
}

impl From<Tolerance> for Tolerances {
    fn from(fixed: Tolerance) -> Self {
        Self { fixed, ..Self::default() }
    }
}

impl Tolerant for Tolerances {
    #[inline]
    fn at(&self, position: usize) -> Tolerance {
        self.with(|distances| distances[position])
    }
}

impl Tolerances {
    /// Whether elements may have different tolerances.
    pub fn vary(&self) -> bool {
        self.varying.iter().any(Option::is_some)
    }

    /// One tolerance that passes whatever these do.
    pub fn widest(&self) -> Tolerance {
        self.with(|distances| distances.iter().copied().fold(0.0, f64::max))
    }

    #[inline]
    fn with(&self, pick: impl Fn(&[f64]) -> f64) -> Tolerance {
        let [abs, rel, ulp] =
            self.varying.each_ref().map(|array| Some(pick(array.as_ref()?.as_slice())));
        Tolerance {
            abs: abs.unwrap_or(self.fixed.abs),
            rel: rel.unwrap_or(self.fixed.rel),
            ulp: ulp.map_or(self.fixed.ulp, |ulp| ulp as u64),
            ..self.fixed
        }
    }

    /// Compares two arrays of the same type and length, on all cores.
    pub fn tally(&self, actual: &Array, expected: &Array) -> Tally {
        if !self.vary() {
            return Tally::of_arrays(actual, expected, &self.fixed);
        }
        let of_piece = |start: usize| {
            with_native!(actual.scalar(), T => {
                let (actual, expected) = (actual.as_slice::<T>(), expected.as_slice::<T>());
                (start..actual.len().min(start + PIECE))
                    .map(|at| Tally::of_native(&actual[at..=at], &expected[at..=at], &self.at(at)))
                    .fold(Tally::default(), Tally::merge)
            })
        };
        let starts = (0..actual.len()).into_par_iter().step_by(PIECE);
        starts.map(of_piece).reduce(Tally::default, Tally::merge)
    }

    /// The distances of the element at `position`, as a job writes them.
    pub fn show_at(&self, position: usize) -> String {
        let Tolerance { abs, rel, ulp, .. } = self.at(position);
        let keys = [
            (abs != 0.0).then(|| format!("abs = {:?}", abs as f32)),
            (rel != 0.0).then(|| format!("rel = {:?}", rel as f32)),
            (ulp != 0).then(|| format!("ulp = {ulp}")),
        ];
        keys.into_iter().flatten().reduce(|a, b| format!("{a}, {b}")).unwrap_or("0".to_owned())
    }
}
