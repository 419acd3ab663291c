//! The ways in which a case ends early.

use std::sync::Arc;

use kernjob_expr::Error;
use kernjob_job::{Problem, Problems};
use kernjob_opencl::WorkerError;

use crate::Failure;

#[derive(Clone, Debug, thiserror::Error)]
#[error("the case ended early")]
pub(crate) enum Stop {
    /// Evaluating the job went wrong: a mistake in it, a failed plugin or a slow formula.
    Job(Problems),
    Failed(Box<Failure>),
    /// The worker is lost. Whoever knows what it was doing turns this into a failure.
    Worker(WorkerError),
    /// The case is past a limit of the device.
    Skipped(String),
    /// The machine cannot do it.
    Unavailable(Box<Problem>),
}

pub(crate) type Result<T, E = Stop> = std::result::Result<T, E>;

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        if let Error::Host(inner) = &error
            && let Some(stop) = inner.downcast_ref::<Self>()
        {
            return stop.clone();
        }
        Self::Job(error.into())
    }
}

/// Lets a stop pass through an expression that reads a result.
impl From<Stop> for Error {
    fn from(stop: Stop) -> Self {
        Self::Host(Arc::new(stop))
    }
}

impl From<Problems> for Stop {
    fn from(problems: Problems) -> Self {
        match problems.errors() {
            [only] => only.clone().into(),
            _ => Self::Job(problems),
        }
    }
}

impl From<Failure> for Stop {
    fn from(failure: Failure) -> Self {
        Self::Failed(Box::new(failure))
    }
}

impl From<WorkerError> for Stop {
    fn from(error: WorkerError) -> Self {
        Self::Worker(error)
    }
}

impl From<Problem> for Stop {
    fn from(problem: Problem) -> Self {
        Self::Unavailable(Box::new(problem))
    }
}
