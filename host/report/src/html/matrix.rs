//! Cases against devices, job by job.

use std::collections::{BTreeMap, HashSet};

use kernjob_events::Status;
use serde::Serialize;

use crate::model::{Case, Report};

/// With no more rows than this, a run's jobs start open; a job with more lists its failures first.
const FEW_ROWS: usize = 60;

type Column<'a> = Option<(Option<usize>, &'a str)>;

#[derive(Serialize)]
pub(super) struct Matrix<'a> {
    devices: Vec<String>,
    jobs: Vec<Job<'a>>,
}

#[derive(Serialize)]
struct Job<'a> {
    path: &'a str,
    is_open: bool,
    /// For each device, how many cases have each status.
    tallies: Vec<Vec<(Status, usize)>>,
    rows: Vec<Row<'a>>,
}

/// A case's name, and its marks under each device. Tuples, since a template holds maps at ten times the size.
#[derive(Serialize)]
struct Row<'a>(&'a str, Vec<Vec<Mark<'a>>>);

/// The status, its word, the time, a note, and the number of the case's card if it has one.
#[derive(Serialize)]
struct Mark<'a>(Status, Option<&'a str>, f64, Option<&'a str>, Option<usize>);

impl<'a> Matrix<'a> {
    pub fn new(report: &'a Report, with_cards: &HashSet<usize>) -> Self {
        let groups = || report.cases.chunk_by(|a, b| (&a.job, &a.name) == (&b.job, &b.name));
        let mut columns = devices_as_asked(groups());
        // A case that was tried on each device in turn is under the device that it could not use.
        let devices = columns.clone();
        let is_in_turn = |group: &[Case]| {
            group.len() == devices.len()
                && group
                    .iter()
                    .zip(&devices)
                    .all(|(case, device)| case.device.is_none() || case.device_key() == *device)
        };
        if groups()
            .any(|group| !is_in_turn(group) && group.iter().any(|case| case.device.is_none()))
        {
            columns.push(None);
        }
        let mut jobs = BTreeMap::<_, Vec<_>>::new();
        for group in groups() {
            let mut cells: Vec<Vec<_>> = columns.iter().map(|_| Vec::new()).collect();
            for (turn, case) in group.iter().enumerate() {
                let own = columns.iter().position(|column| *column == case.device_key());
                cells[own.filter(|_| !is_in_turn(group)).unwrap_or(turn)]
                    .push(Mark::new(case, with_cards));
            }
            cells.iter_mut().for_each(Vec::shrink_to_fit);
            jobs.entry(&*group[0].job).or_default().push(Row(&group[0].name, cells));
        }
        let is_small = groups().count() <= FEW_ROWS;
        let mut jobs: Vec<_> =
            jobs.into_iter().map(|(path, rows)| Job::new(path, rows, is_small)).collect();
        jobs.sort_by_key(|job| !job.rows.iter().any(Row::has_failed));
        Self { devices: columns.iter().map(|column| heading(*column, &columns)).collect(), jobs }
    }
}

/// The devices, in the order in which each case took them.
fn devices_as_asked<'a>(groups: impl Iterator<Item = &'a [Case]>) -> Vec<Column<'a>> {
    let mut turns = BTreeMap::new();
    for (turn, case) in groups.flat_map(|group| group.iter().enumerate()) {
        if let Some(device) = case.device_key() {
            let latest = turns.entry(device).or_insert(turn);
            *latest = turn.max(*latest);
        }
    }
    let mut devices: Vec<_> = turns.keys().copied().collect();
    devices.sort_by_key(|device| turns[device]);
    devices.into_iter().map(Some).collect()
}

fn heading(column: Column<'_>, all: &[Column<'_>]) -> String {
    let is_shared = |name| all.iter().flatten().filter(|(_, other)| *other == name).count() > 1;
    match column {
        None => "No device".to_owned(),
        Some((Some(id), name)) if is_shared(name) => format!("{id}: {name}"),
        Some((_, name)) => name.to_owned(),
    }
}

impl<'a> Job<'a> {
    fn new(path: &'a str, mut rows: Vec<Row<'a>>, is_run_small: bool) -> Self {
        let tally = |column: usize| {
            let mut counts = BTreeMap::new();
            rows.iter()
                .flat_map(|row| &row.1[column])
                .for_each(|mark| *counts.entry(mark.0).or_insert(0) += 1);
            counts.into_iter().collect()
        };
        let tallies = (0..rows[0].1.len()).map(tally).collect();
        if rows.len() > FEW_ROWS {
            rows.sort_by_key(|row| !row.has_failed());
        }
        // The tally of a job with one case says it all.
        let is_open = rows.len() <= FEW_ROWS
            && (is_run_small && rows.len() > 1 || rows.iter().any(Row::has_failed));
        Self { path, is_open, tallies, rows }
    }
}

impl Row<'_> {
    fn has_failed(&self) -> bool {
        self.1.iter().flatten().any(|mark| mark.0 == Status::Failed)
    }
}

impl<'a> Mark<'a> {
    fn new(case: &'a Case, with_cards: &HashSet<usize>) -> Self {
        let failure = case.failures.first().filter(|_| case.status == Status::Failed);
        let is_unchecked = case.unchecked && case.status == Status::Passed;
        let word =
            failure.map(|failure| failure.kind.word()).or(is_unchecked.then_some("unchecked"));
        let card = with_cards.contains(&case.index).then_some(case.index);
        let note = failure.filter(|_| card.is_none()).map(|failure| failure.headline());
        Self(case.status, word, case.seconds, note.or(case.reason.as_deref()), card)
    }
}
