//! The lines that `bench` and `tune` add to a case.

use kernjob_events::{Candidate, CandidateStatus, Estimate, Reference, StepTiming, Tuning};

use crate::model::counted;

/// Three or four digits, in the unit that suits.
pub(crate) fn seconds(seconds: f64) -> String {
    let (scale, unit) = [(1.0, "s"), (1e-3, "ms")]
        .into_iter()
        .find(|(scale, _)| seconds >= *scale)
        .unwrap_or((1e-6, "µs"));
    let value = seconds / scale;
    let decimals = 1 + usize::from(value < 100.0) + usize::from(value < 10.0);
    format!("{value:.decimals$} {unit}")
}

fn interval(time: &Estimate) -> String {
    format!("{} [{}, {}]", seconds(time.median), seconds(time.low), seconds(time.high))
}

/// What is known of a step's time.
pub(crate) fn facts(timing: &StepTiming) -> Vec<String> {
    let percent = |ratio: f64| format!("{:+.1}%", 100.0 * (ratio - 1.0));
    let parts = [
        Some(interval(&timing.seconds)),
        (timing.launches > 1).then(|| format!("for {} launches", timing.launches)),
        timing.bytes_per_second.map(|rate| format!("{:.1} GB/s", rate / 1e9)),
        timing.flops_per_second.map(|rate| format!("{:.1} GFLOP/s", rate / 1e9)),
        timing.reference.as_ref().map(|Reference { ratio, seconds: time, .. }| {
            let [median, low, high] = [ratio.median, ratio.low, ratio.high].map(percent);
            format!("{median} [{low}, {high}] against {}", seconds(time.median))
        }),
        Some(format!("{} runs", timing.runs)),
    ];
    parts.into_iter().flatten().collect()
}

pub(super) fn steps(timings: &[StepTiming]) -> String {
    let width = timings.iter().map(|timing| timing.step.chars().count()).max().unwrap_or(0);
    let line = |timing: &StepTiming| {
        format!("      {:width$}  {}\n", timing.step, facts(timing).join("  "))
    };
    timings.iter().map(line).collect()
}

/// How many candidates there were, and how they fared.
pub(crate) fn counts(tuning: &Tuning) -> String {
    use CandidateStatus::{Crashed, Hung, Passed, Unbuilt, Unfit, Wrong};
    let words = [
        (Passed, "passed"),
        (Wrong, "wrong"),
        (Unbuilt, "did not build"),
        (Crashed, "crashed"),
        (Hung, "hung"),
        (Unfit, "did not fit"),
    ];
    let counts = words.map(|(status, word)| {
        (tuning.candidates.iter().filter(|candidate| candidate.status == status).count(), word)
    });
    let counts: Vec<_> = counts
        .iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, word)| format!("{count} {word}"))
        .collect();
    let resumed = if tuning.resumed > 0 {
        format!(", resumed after {}", tuning.resumed)
    } else {
        String::new()
    };
    let all =
        format!("{} ({}{resumed})", counted(tuning.candidates.len(), "candidate"), tuning.strategy);
    if counts.is_empty() { all } else { format!("{all}: {}", counts.join(", ")) }
}

/// The counts, the winner, and every candidate if `verbose`.
pub(super) fn tuning(tuning: &Tuning, verbose: bool) -> String {
    let values = |values: &serde_json::Map<_, _>| {
        values
            .iter()
            .map(|(name, value)| format!("{name} = {value}"))
            .collect::<Vec<_>>()
            .join(", ")
    };
    let line = |candidate: &Candidate| {
        let outcome = candidate.seconds.map(seconds).or(candidate.message.clone());
        format!("      {}: {}\n", values(&candidate.values), outcome.unwrap_or_default())
    };
    let mut text: String = tuning.candidates.iter().filter(|_| verbose).map(line).collect();
    text += &format!("      {}\n", counts(tuning));
    if let (Some(best), Some(time)) = (&tuning.best, &tuning.best_seconds) {
        text += &format!("      best: {}  {}\n", values(best), interval(time));
    }
    text
}
