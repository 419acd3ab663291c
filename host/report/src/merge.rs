//! Joins the JSON reports of a suite's shards.

use std::collections::{BTreeMap, HashSet};
use std::hash::Hash;
use std::path::{Path, PathBuf};

use kernjob_job::Problem;
use kernjob_record::{Digest, parse_versioned};

use crate::limits::ReportLimits;
use crate::model::{Depth, FORMAT, Report, Shard};

/// How many missing shards an error names.
const NAMED: usize = 10;

impl Report {
    /// The report of the whole run, from that of every shard, or from one of a run without shards.
    pub fn merge(paths: &[PathBuf]) -> Result<Self, Problem> {
        let mut whole = Self { format: FORMAT, ..Self::default() };
        let mut seen = SeenShards::default();
        let mut limits = ReportLimits::default();
        for (position, path) in paths.iter().enumerate() {
            let part = Self::read(path)?;
            if part.shard.is_some() || paths.len() > 1 {
                seen.add(path, &part)?;
            }
            if position == 0 {
                (whole.goal, whole.started) = (part.goal, part.started);
            }
            whole.absorb(part, &mut limits);
        }
        seen.check_all_present()?;
        whole.cases.sort_unstable_by_key(|case| case.index);
        // Every shard reads every job, and so finds the same mistakes.
        keep_distinct(&mut whole.errors);
        keep_distinct(&mut whole.warnings);
        Ok(whole)
    }

    fn read(path: &Path) -> Result<Self, Problem> {
        let name = path.display().to_string();
        let text = kernjob_os::read(path, u64::MAX)
            .map_err(|error| Problem::cannot("read", path, error))?;
        let report: Self =
            parse_versioned(&text, &name, "JSON report", FORMAT).map_err(|problem| {
                problem.or_help("`kernjob test --shard I/N --json FILE` writes one")
            })?;
        if report.incomplete {
            return Err(Problem::new(format!("{name} is incomplete: its run was interrupted"))
                .help("run it again"));
        }
        Ok(report)
    }

    fn absorb(&mut self, part: Self, limits: &mut ReportLimits) {
        self.deny_skips |= part.deny_skips;
        self.started = self.started.min(part.started);
        self.seconds = self.seconds.max(part.seconds);
        let sums = [
            (&mut self.not_run, part.not_run),
            (&mut self.omitted.outputs, part.omitted.outputs),
            (&mut self.omitted.details, part.omitted.details),
            (&mut self.omitted.pictures, part.omitted.pictures),
            (&mut self.omitted.intervals, part.omitted.intervals),
        ];
        sums.into_iter().for_each(|(sum, more)| *sum = sum.saturating_add(more));
        self.errors.extend(part.errors);
        self.warnings.extend(part.warnings);
        for mut case in part.cases {
            limits.admit(&mut case, &mut self.omitted);
            self.cases.push(case);
        }
    }
}

fn keep_distinct<T: Clone + Eq + Hash>(items: &mut Vec<T>) {
    let mut seen = HashSet::new();
    items.retain(|item| seen.insert(item.clone()));
}

/// The shards seen so far.
#[derive(Default)]
struct SeenShards<'a> {
    first: Option<(&'a Path, Shard, Depth)>,
    present: BTreeMap<usize, &'a Path>,
    /// Each with the first report that has it.
    sources: BTreeMap<String, (&'a Path, Digest)>,
}

impl<'a> SeenShards<'a> {
    fn add(&mut self, path: &'a Path, report: &Report) -> Result<(), Problem> {
        let name = path.display();
        let Some(shard) =
            report.shard.as_ref().filter(|shard| (1..=shard.count).contains(&shard.index))
        else {
            let help = match report.errors.first() {
                Some(error) => format!("its run had an error: {}", error.problem.message),
                None => "name only the reports of runs with `--shard I/N`".to_owned(),
            };
            return Err(Problem::new(format!("{name} is not the report of a shard")).help(help));
        };
        let (other, first, goal) =
            self.first.get_or_insert_with(|| (path, shard.clone(), report.goal));
        let other = other.display();
        let (Shard { index, count, .. }, expected) = (shard, first.count);
        if *count != expected {
            let message =
                format!("{other} is one of {expected} shards, but {name} is one of {count}");
            return Err(Problem::new(message).help("give every shard the same N in `--shard I/N`"));
        }
        if shard.suite != first.suite || report.goal != *goal {
            return Err(Problem::new(format!("{other} and {name} are shards of different suites"))
                .help("run every shard on the same jobs, with the same paths and flags"));
        }
        for (source, digest) in &shard.sources {
            let (other, known) =
                self.sources.entry(source.clone()).or_insert((path, digest.clone()));
            if known != digest {
                let message = format!(
                    "{} and {name} tested different versions of {source}, or of a file that it reads",
                    other.display()
                );
                return Err(Problem::new(message).help("run every shard again, on the same files"));
            }
        }
        let Some(other) = self.present.insert(*index, path) else { return Ok(()) };
        let message = format!("{} and {name} are both shard {index}/{count}", other.display());
        Err(Problem::new(message).help("name each shard once"))
    }

    fn check_all_present(&self) -> Result<(), Problem> {
        let count = self.first.as_ref().map_or(0, |(_, shard, _)| shard.count);
        let absent = (1..=count).filter(|index| !self.present.contains_key(index));
        let named: Vec<_> = absent.take(NAMED).map(|index| format!("{index}/{count}")).collect();
        let message = match count - self.present.len() {
            0 => return Ok(()),
            1 => format!("shard {} is missing", named[0]),
            2..=NAMED => format!("shards {} are missing", named.join(", ")),
            more => format!("shards {} and {} more are missing", named.join(", "), more - NAMED),
        };
        Err(Problem::new(message).help("name the report of every shard"))
    }
}
