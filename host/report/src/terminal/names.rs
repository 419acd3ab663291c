//! Text from the user, as the terminal shows it.

use kernjob_job::Case;

/// Text from a job, a kernel or a plugin, with nothing in it that could steer the terminal.
pub(super) fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() && c != '\n' && c != '\t', "\u{fffd}")
}

/// A case's id, or just its job if that has no other.
pub(super) fn label(job: impl std::fmt::Display, name: &str) -> String {
    printable(&if name == Case::DEFAULT_NAME { job.to_string() } else { format!("{job}[{name}]") })
}
