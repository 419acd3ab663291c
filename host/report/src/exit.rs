//! Exit codes.

/// How the process ends. Where several apply, the first here does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    /// Ctrl-C or a termination signal cut the run short.
    Interrupted = 130,
    /// A job or the command line is invalid.
    Invalid = 2,
    /// A case failed.
    Failed = 1,
    /// The machine cannot run it.
    Unavailable = 3,
    /// No job was found, no case matched, or all were skipped.
    NothingRan = 4,
    /// Every case that ran passed, or failed as expected.
    Success = 0,
}
