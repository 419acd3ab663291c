//! The results of a run, one at a time.

use kernjob_events::Event;

use crate::model::{Case, Error, ErrorKind, Problem, Report};

/// A result, from an event or from the report of an earlier run.
#[derive(Debug)]
pub enum Finding {
    /// A case has its verdict.
    Case(Box<Case>),
    /// Something kept cases from running.
    Error(Error),
    /// Something that changes no verdict.
    Warning(Problem),
}

impl Finding {
    /// None for an event that only tells how the run is going.
    pub fn of(event: &Event) -> Option<Self> {
        let error = |kind, problem| Self::Error(Error { kind, problem });
        Some(match event {
            Event::Finished(case) => Self::Case(Box::new(Case::from(&**case))),
            Event::Invalid(problem) => error(ErrorKind::Invalid, problem.into()),
            Event::Unavailable(problem) => error(ErrorKind::Unavailable, problem.into()),
            Event::Warning(problem) => Self::Warning(problem.into()),
            _ => return None,
        })
    }

    /// Moves the warnings, errors and cases out of `report`.
    pub fn drain(report: &mut Report) -> Vec<Self> {
        let warnings = report.warnings.drain(..).map(Self::Warning);
        let cases = report.cases.drain(..).map(Box::new).map(Self::Case);
        warnings.chain(report.errors.drain(..).map(Self::Error)).chain(cases).collect()
    }
}
