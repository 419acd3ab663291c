//! The JSON report.

use std::io::{self, Write};
use std::path::Path;

use kernjob_job::{Excerpt, Problem};
use kernjob_runner::{CaseReport, Event, Failure, Status};
use serde_json::{Value, json};

use crate::Summary;

const FORMAT: u32 = 1;

/// Collects events, and writes them as one JSON document.
#[derive(Default)]
pub struct JsonReport {
    /// Each case with its position in the run.
    cases: Vec<(usize, Value)>,
    errors: Vec<Value>,
    warnings: Vec<Value>,
}

impl JsonReport {
    /// Takes note of `event`.
    pub fn record(&mut self, event: &Event) {
        match event {
            Event::Finished(report) => self.cases.push((report.id.index, case(report))),
            Event::Invalid(error) | Event::Unavailable(error) => self.errors.push(problem(error)),
            Event::Warning(warning) => self.warnings.push(problem(warning)),
            _ => {}
        }
    }

    /// Writes the report.
    pub fn write(&mut self, summary: &Summary, out: &mut dyn Write) -> io::Result<()> {
        self.cases.sort_by_key(|(index, _)| *index);
        let report = json!({
            "format": FORMAT,
            "incomplete": summary.interrupted,
            "exit_code": summary.exit() as u8,
            "cases": self.cases.iter().map(|(_, case)| case).collect::<Vec<_>>(),
            "errors": self.errors,
            "warnings": self.warnings,
        });
        writeln!(out, "{report:#}")
    }
}

fn path(path: &Path) -> Value {
    path.to_string_lossy().into()
}

fn case(report: &CaseReport) -> Value {
    let status = match report.status {
        Status::Passed => "passed",
        Status::Failed => "failed",
        Status::Skipped => "skipped",
        Status::Xfailed => "xfailed",
    };
    // JSON has no NaN or infinity, so those are text.
    let number = |value: f64| {
        if value.is_finite() { json!(value) } else { json!(value.to_string().to_lowercase()) }
    };
    let figures = report.figures.iter().map(|figure| json!({ "check": figure.check, "name": figure.name, "value": number(figure.value) }));
    json!({
        "job": path(&report.id.job),
        "name": report.id.name,
        "device": report.device,
        "status": status,
        "failures": report.failures.iter().map(failure).collect::<Vec<_>>(),
        "reason": report.reason,
        "unchecked": report.unchecked,
        "warnings": report.warnings.iter().map(problem).collect::<Vec<_>>(),
        "figures": figures.collect::<Vec<_>>(),
        "output": report.output,
        "saved": report.saved.iter().map(|file| path(file)).collect::<Vec<_>>(),
        "rerun": report.rerun,
        "seconds": report.time.as_secs_f64(),
    })
}

fn failure(failure: &Failure) -> Value {
    let places = failure.places.iter().map(|(excerpt, label)| place(excerpt, label));
    json!({
        "kind": failure.kind,
        "message": ([std::slice::from_ref(&failure.message), &failure.details].concat().join("\n")),
        "help": failure.help,
        "places": places.collect::<Vec<_>>(),
        "indices": failure.indices,
        "files": failure.files.iter().map(|file| path(file)).collect::<Vec<_>>(),
    })
}

fn problem(problem: &Problem) -> Value {
    json!({ "message": problem.message, "help": problem.help, "places": problem.excerpt.iter().map(|excerpt| place(excerpt, "")).collect::<Vec<_>>() })
}

fn place(excerpt: &Excerpt, label: &str) -> Value {
    let (line, column) = excerpt.position();
    json!({ "file": path(&excerpt.path), "line": line, "column": column, "label": label })
}
