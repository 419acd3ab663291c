//! What the snapshot commands print.

use std::io::Write;

use kernjob_job::Problem;
use kernjob_snapshot::SnapshotError;

pub fn problem(error: SnapshotError) -> Problem {
    Problem::new(error.0)
}

/// Prints a line, in which names from files cannot steer the terminal. A closed pipe is no error.
pub fn say(line: &str) {
    let _ = writeln!(std::io::stdout(), "{}", line.replace(char::is_control, "\u{fffd}"));
}
