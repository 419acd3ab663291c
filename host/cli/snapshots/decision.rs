//! Accepts and rejects pending snapshots.

use kernjob_job::Problem;
use kernjob_report::{Exit, print_error};
use kernjob_snapshot::Pending;

use super::say;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Decision {
    Accept,
    Reject,
    Skip,
    Quit,
}

/// Carries out a decision on each snapshot. One that is damaged does not hold up the others.
pub fn settle(
    all: &[Pending],
    decide: impl Fn(usize, &Pending) -> Result<Decision, Problem>,
) -> Exit {
    let (mut accepted, mut rejected, mut exit) = (0, 0, Exit::Success);
    for (position, pending) in all.iter().enumerate() {
        let done = match decide(position, pending) {
            Ok(Decision::Accept) => pending.accept().map(|()| ("accepted", &mut accepted)),
            Ok(Decision::Reject) => pending.reject().map(|()| ("rejected", &mut rejected)),
            Ok(Decision::Skip) => continue,
            Ok(Decision::Quit) => break,
            Err(error) => Err(error),
        };
        match done {
            Ok((verb, count)) => {
                *count += 1;
                say(&format!("{verb} {}", pending.title()));
            }
            Err(error) => {
                print_error(&error);
                exit = Exit::Invalid;
            }
        }
    }
    let left = all.len() - accepted - rejected;
    say(&format!("{accepted} accepted, {rejected} rejected, {left} still pending"));
    exit
}
