//! Failures and problems as plain text, for reports that have no richer form.

use crate::model::{Case, Failure, Place, Problem};

fn lines(message: String, places: &[Place], help: Option<&String>) -> String {
    let places = places.iter().map(|Place { file, line, column, label, .. }| {
        format!("at {file}:{line}:{column} {label}").trim_end().to_owned()
    });
    let help = help.map(|help| format!("help: {help}"));
    [message].into_iter().chain(places).chain(help).collect::<Vec<_>>().join("\n")
}

pub(crate) fn problem(problem: &Problem) -> String {
    lines(problem.message.clone(), &problem.places, problem.help.as_ref())
}

/// Some failures of `case`, and how to see them again.
pub(crate) fn failures(case: &Case, failures: &[Failure]) -> String {
    let failure = |failure: &Failure| {
        let message = format!("{}: {}", failure.kind.word(), String::from(failure.message.clone()));
        lines(message, &failure.places, failure.help.as_ref())
    };
    let rerun = case.rerun.iter().map(|command| format!("rerun: {command}"));
    failures.iter().map(failure).chain(rerun).collect::<Vec<_>>().join("\n\n")
}
