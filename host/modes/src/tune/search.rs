//! Chooses which candidates to try next. A large space is never enumerated.

use std::collections::HashSet;

use kernjob_array::{count, unravel};
use kernjob_expr::Result;

use super::settings::{SearchBudget, Strategy, Tune};

/// A position on each axis.
pub(super) type Point = Vec<usize>;

/// Up to this many combinations are listed, to learn how many `where` allows.
const LISTED: usize = 100_000;
/// Up to this many allowed ones are all tried, unless there is a budget.
const SMALL: usize = 2000;
const DEFAULT_BUDGET: usize = 200;
/// A local search takes this many candidates between looks at the results, whatever the core count.
const LOCAL_BATCH: usize = 16;
/// Random draws after which a space counts as having nothing more that `where` allows.
const DRAWS: usize = 200_000;

pub(super) struct Search<'a> {
    shape: Vec<usize>,
    allows: &'a dyn Fn(&[usize]) -> Result<bool>,
    strategy: Strategy,
    /// The most candidates to try.
    pub limit: usize,
    /// The allowed points that have not been proposed, last first, if the space was listed.
    listed: Option<Vec<Point>>,
    /// How far an exhaustive search of a space that was not listed has come.
    cursor: usize,
    random: fastrand::Rng,
}

impl<'a> Search<'a> {
    pub(super) fn new(
        shape: Vec<usize>,
        tune: &Tune,
        allows: &'a dyn Fn(&[usize]) -> Result<bool>,
    ) -> Result<Self> {
        let list = |size| {
            let points = (0..size).rev().map(|flat| unravel(flat, &shape));
            points
                .filter_map(|point| {
                    allows(&point).map(|is_allowed| is_allowed.then_some(point)).transpose()
                })
                .collect::<Result<Vec<_>>>()
        };
        let mut listed = count(&shape).filter(|&size| size <= LISTED).map(list).transpose()?;
        let size = listed.as_ref().map(Vec::len).or(count(&shape)).unwrap_or(usize::MAX);
        let (limit, is_small) = match tune.budget {
            Some(SearchBudget::Candidates(limit)) => (limit, size <= limit),
            Some(SearchBudget::Time(_)) => (size, false),
            None if size <= SMALL || tune.strategy == Some(Strategy::Exhaustive) => (size, true),
            None => (DEFAULT_BUDGET, false),
        };
        let strategy =
            tune.strategy.unwrap_or(if is_small { Strategy::Exhaustive } else { Strategy::Local });
        let mut random = fastrand::Rng::with_seed(tune.seed);
        if let Some(listed) = listed.as_mut().filter(|_| strategy != Strategy::Exhaustive) {
            random.shuffle(listed);
        }
        Ok(Self { shape, allows, strategy, limit: limit.min(size), listed, cursor: 0, random })
    }

    pub(super) fn name(&self) -> &'static str {
        match self.strategy {
            Strategy::Exhaustive => "exhaustive",
            Strategy::Random => "random",
            Strategy::Local => "local",
        }
    }

    /// Up to about `wanted` new points, given each that was `tried` with its time if it passed.
    pub(super) fn propose(
        &mut self,
        tried: &[(&Point, Option<f64>)],
        wanted: usize,
    ) -> Result<Vec<Point>> {
        let wanted = if self.strategy == Strategy::Local { LOCAL_BATCH } else { wanted }
            .min(self.limit.saturating_sub(tried.len()));
        let mut taken: HashSet<Point> = tried.iter().map(|(point, _)| (*point).clone()).collect();
        let mut batch = Vec::new();
        // A local search first looks around, and always keeps a quarter of its picks for elsewhere.
        if self.strategy == Strategy::Local && tried.len() >= (self.limit / 4).min(4 * LOCAL_BATCH)
        {
            batch = self.near_the_fastest(tried, wanted - wanted / 4, &mut taken)?;
        }
        while batch.len() < wanted
            && let Some(point) = self.untried(&mut taken)?
        {
            batch.push(point);
        }
        Ok(batch)
    }

    /// The next point in order, or one at random.
    fn untried(&mut self, taken: &mut HashSet<Point>) -> Result<Option<Point>> {
        if let Some(listed) = &mut self.listed {
            return Ok(
                std::iter::from_fn(|| listed.pop()).find(|point| taken.insert(point.clone()))
            );
        }
        let is_in_order = self.strategy == Strategy::Exhaustive;
        for _ in 0..if is_in_order {
            count(&self.shape).unwrap_or(usize::MAX) - self.cursor
        } else {
            DRAWS
        } {
            let point = if is_in_order {
                unravel(self.cursor, &self.shape)
            } else {
                self.shape.iter().map(|&size| self.random.usize(..size)).collect()
            };
            self.cursor += usize::from(is_in_order);
            if (self.allows)(&point)? && taken.insert(point.clone()) {
                return Ok(Some(point));
            }
        }
        Ok(None)
    }

    fn near_the_fastest(
        &mut self,
        tried: &[(&Point, Option<f64>)],
        wanted: usize,
        taken: &mut HashSet<Point>,
    ) -> Result<Vec<Point>> {
        let mut ranked: Vec<_> =
            tried.iter().filter_map(|(point, seconds)| Some((*point, (*seconds)?))).collect();
        ranked.sort_by(|a, b| a.1.total_cmp(&b.1));
        let mut batch = Vec::new();
        for (centre, _) in ranked {
            for point in self.neighbours(centre) {
                if batch.len() == wanted {
                    return Ok(batch);
                }
                if !taken.contains(&point) && (self.allows)(&point)? {
                    taken.insert(point.clone());
                    batch.push(point);
                }
            }
        }
        Ok(batch)
    }

    /// Nearest first: a step on one axis; a longer jump on one; then a step on each of two, which
    /// follows a `where` that ties axes together.
    fn neighbours(&mut self, centre: &Point) -> Vec<Point> {
        let shape = &self.shape;
        let moved = |from: &Point, axis: usize, distance: usize| {
            let positions = [
                from[axis].checked_sub(distance),
                from[axis].checked_add(distance).filter(|&position| position < shape[axis]),
            ];
            let points = positions
                .into_iter()
                .flatten()
                .map(|position| [&from[..axis], &[position], &from[axis + 1..]].concat());
            points.collect::<Vec<_>>()
        };
        let axes = || 0..centre.len();
        let steps: Vec<_> = axes().flat_map(|axis| moved(centre, axis, 1)).collect();
        let distances = |axis: usize| {
            (1..usize::BITS)
                .map(|power| 1 << power)
                .take_while(move |&distance| distance < shape[axis])
        };
        let jumps = axes()
            .flat_map(|axis| {
                distances(axis).flat_map(move |distance| moved(centre, axis, distance))
            })
            .collect();
        let pairs = steps
            .iter()
            .flat_map(|step| {
                axes()
                    .filter(|&axis| step[axis] == centre[axis])
                    .flat_map(|axis| moved(step, axis, 1))
            })
            .collect();
        let mut rings: [Vec<Point>; 3] = [steps, jumps, pairs];
        rings.iter_mut().for_each(|ring| self.random.shuffle(ring));
        rings.concat()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The best time that `strategy` finds in a bowl of a billion points, with half of them forbidden.
    fn best_found(strategy: Strategy, seed: u64) -> f64 {
        let budget = Some(SearchBudget::Candidates(300));
        let tune = Tune {
            strategy: Some(strategy),
            budget,
            samples: 1.try_into().unwrap(),
            seed,
            sanitize: crate::Sanitize::Off,
        };
        let allows = |point: &[usize]| Ok(point[0] <= point[1]);
        let mut search = Search::new(vec![32; 6], &tune, &allows).unwrap();
        let time = |point: &Point| {
            point
                .iter()
                .zip([5, 20, 9, 30, 1, 16])
                .map(|(&at, best)| at.abs_diff(best).pow(2) as f64)
                .sum::<f64>()
        };
        let mut tried: Vec<Point> = Vec::new();
        loop {
            let batch = search
                .propose(
                    &tried.iter().map(|point| (point, Some(time(point)))).collect::<Vec<_>>(),
                    8,
                )
                .unwrap();
            if batch.is_empty() {
                break;
            }
            tried.extend(batch);
        }
        assert_eq!(tried.iter().collect::<HashSet<_>>().len(), 300);
        assert!(tried.iter().all(|point| point[0] <= point[1]));
        tried.iter().map(time).fold(f64::INFINITY, f64::min)
    }

    #[test]
    fn the_local_search_beats_chance_and_repeats_with_its_seed() {
        let total = |strategy| (0..10).map(|seed| best_found(strategy, seed)).sum::<f64>();
        assert!(2.0 * total(Strategy::Local) < total(Strategy::Random));
        assert_eq!(best_found(Strategy::Local, 3), best_found(Strategy::Local, 3));
    }
}
