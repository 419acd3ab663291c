//! The plots of `bench` and `tune`, as SVG paths in a square of side 1000.

use kernjob_events::{Candidate, StepTiming, Tuning};
use minijinja::{Value, context};

use crate::model::Case;
use crate::picture::scale;
use crate::terminal::timing::{counts, facts, seconds};

const SIDE: f64 = 1000.0;
const BINS: usize = 50;
/// A larger search shows evenly chosen candidates.
const MOST_DOTS: usize = 2000;
/// An axis with more values names only its ends.
const MOST_LABELS: usize = 10;
const LEADERS: usize = 5;

/// The plots of each case that has some, by its index.
pub(super) fn plots<'a>(cases: impl Iterator<Item = &'a Case>) -> Value {
    let timed = cases.filter(|case| !case.timings.is_empty() || case.tuning.is_some());
    let plots = |case: &Case| context! { steps => case.timings.iter().map(distribution).collect::<Value>(), search => case.tuning.as_ref().map(search) };
    timed.map(|case| (case.index, plots(case))).collect()
}

fn span(values: impl Iterator<Item = f64>) -> (f64, f64) {
    scale::range(values).unwrap_or_default()
}

/// Where `value` lies in a span, from 0 to 1.
fn fraction(value: f64, span: (f64, f64)) -> f64 {
    scale::fraction(value, span).map_or(0.5, |fraction| fraction.clamp(0.0, 1.0))
}

fn distribution(timing: &StepTiming) -> Value {
    let reference = timing
        .reference
        .iter()
        .map(|other| ("expected", "reference", &other.samples, other.seconds.median));
    let layers: Vec<_> =
        reference.chain([("actual", "now", &timing.samples, timing.seconds.median)]).collect();
    // The few slowest runs would squeeze all others into one bin, so they go in the last.
    let (low, high) = span(layers.iter().flat_map(|(.., samples, median)| {
        let mut sorted = samples.to_vec();
        sorted.sort_by(f64::total_cmp);
        sorted.truncate(sorted.len() - sorted.len() / 25);
        sorted.into_iter().chain([*median])
    }));
    let margin = (high - low) / 20.0;
    let times = ((low - margin).max(0.0), high + margin);
    let layer = |&(class, label, samples, median): &(&str, &str, &Vec<f64>, f64)| {
        context! { class, label, bins => histogram(samples, times), median => (SIDE * fraction(median, times)).round() }
    };
    context! { name => timing.step, facts => facts(timing).join(" · "), times => [seconds(times.0), seconds(times.1)], layers => layers.iter().map(layer).collect::<Value>() }
}

fn histogram(samples: &[f64], times: (f64, f64)) -> String {
    let mut counts = [0.0; BINS];
    samples.iter().for_each(|&time| {
        counts[((fraction(time, times) * BINS as f64) as usize).min(BINS - 1)] += 1.0
    });
    let (most, width) = (span(counts.into_iter()).1, SIDE / BINS as f64);
    let bars = counts.iter().enumerate().filter(|(_, count)| **count > 0.0);
    bars.map(|(bin, count)| {
        format!("M{} {SIDE}v-{:.0}h{width}V{SIDE}", bin as f64 * width, SIDE * count / most)
    })
    .collect()
}

fn search(tuning: &Tuning) -> Value {
    let mut passed: Vec<_> = tuning
        .candidates
        .iter()
        .filter_map(|candidate| Some((candidate, candidate.seconds?)))
        .collect();
    let is_best = |candidate: &Candidate| Some(&candidate.values) == tuning.best.as_ref();
    passed.sort_by(|a, b| is_best(b.0).cmp(&is_best(a.0)).then(a.1.total_cmp(&b.1)));
    let row = |(candidate, time): &(&Candidate, f64)| {
        candidate.values.values().map(label).chain([seconds(*time)]).collect::<Value>()
    };
    let times = span(passed.iter().map(|(_, time)| *time));
    let names = tuning.best.iter().flat_map(|best| best.keys());
    context! {
        counts => counts(tuning),
        leaders => passed.iter().take(LEADERS).map(row).collect::<Value>(),
        times => [seconds(times.0), seconds(times.1)],
        axes => names.map(|name| axis(name, &passed, times)).collect::<Value>(),
    }
}

/// A column of dots for each value of one parameter. The winner is the first that `passed`.
fn axis(name: &str, passed: &[(&Candidate, f64)], times: (f64, f64)) -> Value {
    let shown = passed.iter().step_by(passed.len().div_ceil(MOST_DOTS).max(1));
    let shown: Vec<_> =
        shown.filter_map(|(candidate, time)| Some((candidate.values.get(name)?, *time))).collect();
    let mut values: Vec<_> = shown.iter().map(|(value, _)| *value).collect();
    values.sort_by(|a, b| {
        a.as_f64()
            .unwrap_or(0.0)
            .total_cmp(&b.as_f64().unwrap_or(0.0))
            .then_with(|| label(a).cmp(&label(b)))
    });
    values.dedup();
    let log = |time: f64| time.max(f64::MIN_POSITIVE).ln();
    let dot = |(number, &(value, time)): (usize, &(&serde_json::Value, f64))| {
        let column = values.iter().position(|known| *known == value).unwrap_or(0);
        // Steps of the golden ratio spread the dots evenly across their column.
        let across = 0.2 + 0.6 * (0.5 + number as f64 * 0.618_034).fract();
        let height = fraction(log(time), (log(times.0), log(times.1)));
        format!(
            "M{:.0} {:.0}h0",
            SIDE * (column as f64 + across) / values.len() as f64,
            SIDE * (1.0 - height)
        )
    };
    let dots: Vec<_> = shown.iter().enumerate().map(dot).collect();
    let labels_each = values.len() <= MOST_LABELS;
    let labels = values
        .iter()
        .step_by(if labels_each { 1 } else { values.len() - 1 })
        .map(|value| label(value));
    context! { name, winner => dots.first(), dots => dots.concat(), labels_each, labels => labels.collect::<Value>() }
}

fn label(value: &serde_json::Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}
