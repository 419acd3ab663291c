//! Shows pending snapshots one by one, and asks.

use std::io::{self, IsTerminal, Write};

use kernjob_job::Problem;
use kernjob_report::{Exit, print_error};
use kernjob_snapshot::Pending;

use super::decision::{Decision, settle};
use super::say;

pub fn run(all: &[Pending]) -> Result<Exit, Problem> {
    let show = |position: usize, pending: &Pending| -> Result<(), Problem> {
        say(&format!("{}/{} {}", position + 1, all.len(), pending.title()));
        say(&format!("    {}", pending.path().display()));
        pending.diff()?.iter().for_each(|line| say(&format!("    {line}")));
        Ok(())
    };
    if io::stdin().is_terminal() && io::stdout().is_terminal() {
        return Ok(settle(all, |position, pending| show(position, pending).map(|()| ask())));
    }
    for (position, pending) in all.iter().enumerate() {
        show(position, pending).unwrap_or_else(|error| print_error(&error));
    }
    Err(Problem::new("`review` needs a terminal, so nothing was changed")
        .help("use `kernjob accept` or `kernjob reject`, with the same paths and filters"))
}

fn ask() -> Decision {
    loop {
        let mut out = io::stdout();
        let _ = write!(out, "[a]ccept, [r]eject, [s]kip or [q]uit? ").and_then(|()| out.flush());
        let Some(Ok(answer)) = io::stdin().lines().next() else {
            say("");
            return Decision::Quit;
        };
        match answer.trim().to_lowercase().as_str() {
            "a" | "accept" => return Decision::Accept,
            "r" | "reject" => return Decision::Reject,
            "s" | "skip" => return Decision::Skip,
            "q" | "quit" => return Decision::Quit,
            _ => {}
        }
    }
}
