//! Explains a comparison that has failed.

use std::ops::Range;

use rayon::prelude::*;

use super::{Tolerance, Tolerant, is_finite, steps};
use crate::array::PIECE;
use crate::{Array, Native, Number, with_native};

/// How many of the first wrong elements a [`Differences`] lists.
pub(super) const LISTED: usize = 3;

/// Where two arrays differ and by how much: the explanation of a failed [`Tally`].
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Differences {
    /// The positions of the first few misses.
    pub first: Vec<usize>,
    /// The position of the last miss.
    pub last: Option<usize>,
    /// The position and distance of the worst miss; infinite where a side is not finite.
    pub worst: Option<(usize, f64)>,
    /// The `abs`, `rel` and `ulp` that would each, alone, pass every finite element.
    /// `abs` or `rel` is infinite where no value would, as for `rel` against an expected zero.
    pub needed: Tolerance,
}

impl Differences {
    /// Examines every element of two arrays of the same type and length, on all cores.
    pub fn between(actual: &Array, expected: &Array, tolerance: &impl Tolerant) -> Self {
        let examine = |start: usize| {
            let piece = start..actual.len().min(start + PIECE);
            with_native!(actual.scalar(), T => Self::in_piece::<T>(
                start,
                &actual.as_slice()[piece.clone()],
                &expected.as_slice()[piece],
                tolerance,
            ))
        };
        (0..actual.len())
            .into_par_iter()
            .step_by(PIECE)
            .map(examine)
            .reduce(Self::default, Self::then)
    }

    fn in_piece<T: Native>(
        start: usize,
        actual: &[T],
        expected: &[T],
        tolerance: &impl Tolerant,
    ) -> Self {
        let mut found = Self::default();
        for (position, (&a, &e)) in (start..).zip(actual.iter().zip(expected)) {
            if is_finite(a) && is_finite(e) {
                found.make_room_for(a, e);
            }
            if !tolerance.at(position).accepts(a, e) {
                if found.first.len() < LISTED {
                    found.first.push(position);
                }
                found.last = Some(position);
                found.consider_worst(position, distance(a, e));
            }
        }
        found
    }

    /// Few elements need more than all before them did, and only those cost a division.
    #[inline]
    fn make_room_for<T: Native>(&mut self, actual: T, expected: T) {
        let exact = Tolerance::default();
        let by_abs = |abs| Tolerance { abs, ..exact }.is_near(actual, expected);
        let by_rel = |rel| Tolerance { rel, ..exact }.is_near(actual, expected);
        self.needed.ulp = self.needed.ulp.max(steps(actual, expected));
        if !(by_abs(self.needed.abs) && by_rel(self.needed.rel)) {
            let distance = distance(actual, expected);
            let ratio = distance / expected.widen().to_f64().abs();
            self.widen_to(at_least(distance, by_abs), at_least(ratio, by_rel), 0);
        }
    }

    /// The misses to show, each with a title: the first few, the last and the worst.
    pub fn examples(&self) -> impl Iterator<Item = (&'static str, usize)> {
        let last = self.last.filter(|last| !self.first.contains(last));
        let worst = self.worst.filter(|_| self.first.len() > 1);
        let titles = ["first"].into_iter().chain(std::iter::repeat(""));
        (titles.zip(self.first.iter().copied()))
            .chain(last.map(|position| ("last", position)))
            .chain(worst.map(|(position, _)| ("worst", position)))
    }

    /// The tolerances that would each pass every finite element, as they are written in a job.
    pub fn choices(&self, is_float: bool) -> String {
        let Tolerance { abs, rel, ulp, .. } = self.needed;
        let abs = abs.is_finite().then(|| format!("abs = {}", rounded_up(abs)));
        let rel = rel.is_finite().then(|| format!("rel = {}", rounded_up(rel)));
        let ulp = (is_float || abs.is_none()).then(|| format!("ulp = {ulp}"));
        [abs, rel, ulp].into_iter().flatten().collect::<Vec<_>>().join(", or ")
    }

    fn widen_to(&mut self, abs: f64, rel: f64, ulp: u64) {
        // `max` passes over the NaN that 0 / 0 gives.
        self.needed.abs = self.needed.abs.max(abs);
        self.needed.rel = self.needed.rel.max(rel);
        self.needed.ulp = self.needed.ulp.max(ulp);
    }

    fn consider_worst(&mut self, position: usize, distance: f64) {
        if self.worst.is_none_or(|(_, worst)| distance > worst) {
            self.worst = Some((position, distance));
        }
    }

    fn then(mut self, later: Self) -> Self {
        self.first.extend(later.first);
        self.first.truncate(LISTED);
        self.last = later.last.or(self.last);
        self.widen_to(later.needed.abs, later.needed.rel, later.needed.ulp);
        if let Some((position, distance)) = later.worst {
            self.consider_worst(position, distance);
        }
        self
    }
}

/// The smallest tolerance from `guess` up that `passes`, since rounding can leave a guess short.
fn at_least(mut guess: f64, passes: impl Fn(f64) -> bool) -> f64 {
    while guess.is_finite() && !passes(guess) {
        guess = guess.next_up();
    }
    guess
}

/// How far apart two values are; infinite only where one is not finite.
#[inline]
fn distance<T: Native>(actual: T, expected: T) -> f64 {
    match (actual.widen(), expected.widen()) {
        _ if !(is_finite(actual) && is_finite(expected)) => f64::INFINITY,
        (Number::Float(actual), Number::Float(expected)) => (actual - expected).abs().min(f64::MAX),
        _ => steps(actual, expected) as f64,
    }
}

/// Calls `visit` with the distance of each element at `positions` that is outside the tolerance.
pub fn for_each_miss(
    actual: &Array,
    expected: &Array,
    tolerance: &impl Tolerant,
    positions: Range<usize>,
    mut visit: impl FnMut(f64),
) {
    with_native!(actual.scalar(), T => {
        let (actual, expected) = (actual.as_slice::<T>(), expected.as_slice::<T>());
        positions
            .filter(|&at| !tolerance.at(at).accepts(actual[at], expected[at]))
            .for_each(|at| visit(distance(actual[at], expected[at])));
    });
}

/// Three digits that read back as no less than `value`.
fn rounded_up(value: f64) -> String {
    let read_back = |value: f64| format!("{value:.2e}").parse().unwrap_or(value);
    let rounded = [1.0, 1.003, 1.006, 1.01]
        .map(|factor| read_back(value * factor))
        .into_iter()
        .find(|rounded| *rounded >= value);
    format!("{:?}", rounded.filter(|rounded| rounded.is_finite()).unwrap_or(value))
}
