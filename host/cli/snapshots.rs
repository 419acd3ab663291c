//! `review`, `accept` and `reject`.

use std::path::PathBuf;

use clap::Subcommand;
use kernjob_job::Problem;
use kernjob_report::Exit;

#[derive(Subcommand)]
pub enum Command {
    /// Show what each pending snapshot changes, and ask whether to accept it
    Review,
}

pub fn run(_command: Command) -> Result<Exit, Problem> {
    Err(Problem::new("not written yet"))
}

pub fn orphan_warnings(_jobs: &[PathBuf]) -> Vec<Problem> {
    Vec::new()
}
