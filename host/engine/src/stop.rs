//! The ways in which a case ends early.

use std::sync::Arc;

use kernjob_events::Failure;
use kernjob_expr::Error;
use kernjob_job::{Problem, Problems};
use kernjob_protocol::WorkerError;

/// Why a case ends early.
#[derive(Clone, Debug, thiserror::Error)]
#[error("the case ended early")]
pub enum Stop {
    /// Evaluating the job went wrong: a mistake in it, a failed plugin or a slow formula.
    Job(Problems),
    /// It has failed.
    Failed(Box<Failure>),
    /// The worker is lost. Whoever knows what it was doing turns this into a failure.
    Worker(WorkerError),
    /// A file other than the job, or a flag, has a mistake.
    Invalid(Box<Problem>),
    /// The case is past a limit of the device.
    Skipped(String),
    /// The machine cannot do it.
    Unavailable(Box<Problem>),
}

/// An outcome, unless the case ends early.
pub type Result<T, E = Stop> = std::result::Result<T, E>;

impl Stop {
    /// For a mistake in a file other than the job, or in a flag.
    pub fn invalid(problem: Problem) -> Self {
        Self::Invalid(Box::new(problem))
    }

    /// One line that says what happened.
    pub fn summary(&self) -> String {
        match self {
            Self::Job(problems) => match problems.errors().first() {
                Some(Error::Invalid(mistake)) => mistake.message.clone(),
                Some(Error::Host(inner)) => {
                    inner.downcast_ref().map_or(inner.to_string(), Self::summary)
                }
                Some(Error::TimedOut(_)) => "a formula ran past its time limit".to_owned(),
                _ => "it could not be resolved".to_owned(),
            },
            Self::Failed(failure) => failure.message(),
            Self::Worker(error) => error.to_string(),
            Self::Skipped(reason) => reason.clone(),
            Self::Invalid(problem) | Self::Unavailable(problem) => problem.message.clone(),
        }
    }
}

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
