//! `review`, `accept`, `reject` and `prune`.

mod decision;
mod orphans;
mod places;
mod review;

use std::io::Write;
use std::path::PathBuf;

use clap::{Args, Subcommand};
use kernjob_job::Problem;
use kernjob_report::{Exit, print_error, print_warning};
use kernjob_snapshot::Pending;

use decision::{Decision, settle};
pub use orphans::orphan_warnings;
use places::Places;

#[derive(Subcommand)]
pub enum Command {
    /// Show what each pending snapshot changes, and ask whether to accept it
    Review(Selection),
    /// Accept pending snapshots
    Accept(Selection),
    /// Remove pending snapshots
    Reject(Selection),
    /// Remove the snapshot files that no job, case or check uses
    Prune {
        /// Job files, and folders to search [default: .]
        paths: Vec<PathBuf>,
        /// List them, and remove nothing
        #[arg(long)]
        dry_run: bool,
    },
}

#[derive(Args)]
pub struct Selection {
    /// Job files, snapshot files, and folders to search [default: .]
    paths: Vec<PathBuf>,
    /// Take only the cases whose id, such as `saxpy.job.toml[n=64]`, contains TEXT; repeatable
    #[arg(long, value_name = "TEXT")]
    filter: Vec<String>,
}

pub fn run(command: Command) -> Result<Exit, Problem> {
    let (selection, decision) = match command {
        Command::Review(selection) => (selection, None),
        Command::Accept(selection) => (selection, Some(Decision::Accept)),
        Command::Reject(selection) => (selection, Some(Decision::Reject)),
        Command::Prune { paths, dry_run } => return orphans::prune(&paths, dry_run),
    };
    let places = Places::below(&selection.paths)?;
    let mut pending = places.pending()?;
    if decision != Some(Decision::Reject) {
        let orphans = orphans::find(&places)?;
        pending.retain(|pending| orphans.binary_search(&pending.path().to_owned()).is_err());
        orphans::warning(&orphans).iter().for_each(print_warning);
    }
    if let Err(exit) = keep_matching(&mut pending, &selection.filter) {
        return Ok(exit);
    }
    if pending.is_empty() {
        say("no snapshot is pending");
        return Ok(Exit::Success);
    }
    match decision {
        Some(decision) => Ok(settle(&pending, |_, _| Ok(decision))),
        None => review::run(&pending),
    }
}

/// As in `test`, a filter that matches nothing is an error, and if none matches, nothing ran.
fn keep_matching(pending: &mut Vec<Pending>, filters: &[String]) -> Result<(), Exit> {
    if filters.is_empty() {
        return Ok(());
    }
    let matches = |pending: &Pending, filter: &str| pending.case_id().contains(filter);
    pending.retain(|pending| filters.iter().any(|filter| matches(pending, filter)));
    let mut outcome = Ok(());
    for filter in filters.iter().filter(|filter| !pending.iter().any(|one| matches(one, filter))) {
        print_error(
            &Problem::new(format!("`--filter {filter}` matches no pending snapshot"))
                .help("a filter is a part of a case's id, such as `saxpy.job.toml[n=64]`"),
        );
        outcome = Err(if pending.is_empty() { Exit::NothingRan } else { Exit::Invalid });
    }
    outcome
}

/// Prints a line, in which names from files cannot steer the terminal. A closed pipe is no error.
pub fn say(line: &str) {
    let _ = writeln!(std::io::stdout(), "{}", line.replace(char::is_control, "\u{fffd}"));
}
