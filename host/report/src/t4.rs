//! A search in the T4 results format, which Kernel Tuner and KTT share.

use kernjob_events::{Candidate, CandidateStatus, Tuning};
use serde_json::{Value, json};

/// The whole file. Its times are in milliseconds.
pub fn t4_results(tuning: &Tuning) -> String {
    let results: Vec<_> = tuning.candidates.iter().map(result).collect();
    format!(
        "{:#}\n",
        json!({ "schema_version": "1.0.0", "metadata": { "timeunit": "milliseconds" }, "results": results })
    )
}

fn result(candidate: &Candidate) -> Value {
    let invalidity = match candidate.status {
        CandidateStatus::Passed => "correct",
        CandidateStatus::Wrong => "correctness",
        CandidateStatus::Unbuilt => "compile",
        CandidateStatus::Crashed => "runtime",
        CandidateStatus::Hung => "timeout",
        CandidateStatus::Unfit => "constraints",
    };
    let measurements: Vec<_> = candidate
        .seconds
        .iter()
        .map(|seconds| json!({ "name": "time", "value": 1e3 * seconds, "unit": "ms" }))
        .collect();
    json!({
        "timestamp": candidate.timestamp,
        "configuration": candidate.values,
        "times": {
            // The schema has the first name, and Kernel Tuner itself uses the second.
            "compilation_time": 1e3 * candidate.build_seconds,
            "compilation": 1e3 * candidate.build_seconds,
            "validation": 1e3 * candidate.check_seconds,
            "runtimes": candidate.samples.iter().map(|seconds| 1e3 * seconds).collect::<Vec<_>>(),
        },
        "invalidity": invalidity,
        "correctness": u8::from(candidate.status == CandidateStatus::Passed),
        "measurements": measurements,
        "objectives": ["time"],
    })
}
