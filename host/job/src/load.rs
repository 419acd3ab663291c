//! Reads a job, and finds its cases.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::time::{Duration, Instant};

use kernjob_array::{Number, count};
use kernjob_expr::{Error, Kind, Result, Span, Table, Written};

use crate::identifier::check_identifier;
use crate::job::Variant;
use crate::manifest::read::{all, required};
use crate::manifest::{self, Data, Manifest, Node, Read, merge};
use crate::matrix::Combinations;
use crate::{Job, Names, Problem, Problems, Setting, functions, read_text, selection, unread};

const MAX_COMBINATIONS: usize = 10_000_000;
/// Up to here, `where` is quick enough on one combination at a time.
const FEW_COMBINATIONS: usize = 10_000;
const MAX_TRIED_SINGLY: usize = 1_000_000;
/// Each entry of `[[cases]]` holds a copy of the job's values.
const MAX_VALUES: usize = 3_000_000;
const MAX_CASES: usize = 100_000;
/// For finding the cases of a job.
const TIME_LIMIT: Duration = Duration::from_secs(60);

impl Job {
    /// Reads the job at `path`, with `settings` in place of its own values.
    pub fn load(path: &Path, settings: &[Setting]) -> Result<Self, Vec<Problem>> {
        // Snapshots and receipts are named after the job, and could not tell such names apart.
        if path.file_name().is_some_and(|name| name.to_str().is_none()) {
            return Err(vec![
                Problem::new(format!("the name of {} is not UTF-8", path.display()))
                    .help("rename the file"),
            ]);
        }
        let text = read_text(path).map_err(|error| vec![Problem::cannot("read", path, error)])?;
        Self::parse(path, text, settings)
    }

    /// Like [`Self::load`], for text that stands for the file at `path`.
    pub fn parse(path: &Path, text: String, settings: &[Setting]) -> Result<Self, Vec<Problem>> {
        let mut job = Self { path: path.to_owned(), ..Self::default() };
        let mut problems = Problems::default();
        let document = manifest::parse(path, text, &mut job.files, &mut problems);
        if problems.errors().is_empty() {
            let expanded = job.expand(&document, settings, &mut problems);
            problems.keep(expanded.map_err(|error| match error {
                Error::TimedOut(span) => too_slow(span),
                error => error,
            }));
        }
        let Err(problems) = problems.or(()) else { return Ok(job) };
        let found = job.files.problems(&problems);
        // A job must never drop out of a run without a word.
        let message = format!(
            "finding the cases of {} takes longer than the limit of {TIME_LIMIT:?}",
            path.display()
        );
        Err(if found.is_empty() { vec![Problem::new(message)] } else { found })
    }

    fn expand(
        &mut self,
        document: &Node,
        settings: &[Setting],
        problems: &mut Problems,
    ) -> Result<()> {
        check_format(document)?;
        if let Some(name) = document.get("name") {
            let error = name.span.error("a job has no `name`: its file gives the name");
            return Err(error.help("use `description`; `name` belongs in `[[cases]]`"));
        }
        let written = &Written::default();
        self.variants = match document.get("cases") {
            None => vec![self.variant(document, None, settings, written, problems)?],
            Some(cases) if cases.list()?.is_empty() => {
                return Err(cases.span.error("`cases` is empty"));
            }
            Some(cases) if cases.list()?.len() > MAX_CASES => {
                return Err(too_many_cases(cases.span));
            }
            Some(cases) if cases.list()?.len() * document.weight() > MAX_VALUES => {
                let error = cases.span.error("each case copies the job's values, and the total is more than the limit of 3 million");
                return Err(error.help("use `[matrix]`, which makes no copies, or split the job"));
            }
            Some(cases) => {
                let mut names = HashSet::new();
                all(cases.list()?, problems, |case, problems| {
                    check_case(case, &mut names)?;
                    self.variant(&merge(document, case), Some(case), settings, written, problems)
                })?
            }
        };
        unread::keep_common_axes(
            self.variants.iter_mut().map(|variant| &mut variant.unread).collect(),
        );
        self.cases = self.select(settings)?;
        Ok(())
    }

    fn variant(
        &self,
        node: &Node,
        case: Option<&Node>,
        settings: &[Setting],
        written: &Written,
        problems: &mut Problems,
    ) -> Result<Variant> {
        let node = &functions::define(node, written, problems)?;
        let unread = unread::find(node, case, problems)?;
        let manifest = Manifest::read(node, problems)?;
        let mut set = Table::new();
        for setting in settings {
            let name = &setting.name;
            let literal = |kind: &'_ Kind| {
                if let Kind::Literal(value) = kind { Some(value.clone()) } else { None }
            };
            let replaced = (manifest
                .params
                .get(name)
                .map(|param| (Some(param.value.0.clone()), param.span)))
            .or_else(|| {
                manifest.r#let.get(name).map(|named| (literal(&named.value.kind), named.span))
            });
            if let Some((old, span)) = replaced {
                set.insert(name.clone(), setting.value(old.as_ref(), span)?);
            }
        }
        let mut variant =
            Variant { manifest, settings: set, combinations: Combinations::default(), unread };
        variant.combinations = Combinations::new(
            &variant.manifest.matrix,
            settings,
            &Names::bare(&self.combine(&variant, 0)),
        )?;
        variant.check_names(problems)?;
        Ok(variant)
    }

    /// The combinations that `where` keeps. One that needs the device to tell is kept for now.
    fn select(&self, settings: &[Setting]) -> Result<Vec<(u32, u32)>> {
        let mut cases = Vec::new();
        let (mut combinations, mut tried_singly, deadline) =
            (0usize, 0, Instant::now() + TIME_LIMIT);
        for (index, variant) in self.variants.iter().enumerate() {
            let matrix = &variant.manifest.matrix;
            let span = matrix.axes.first().map_or(variant.manifest.span, |(_, axis)| axis.span);
            let count = count(&variant.combinations.shape()).unwrap_or(usize::MAX);
            combinations = combinations.saturating_add(count);
            if combinations > MAX_COMBINATIONS {
                return Err(
                    span.error("the matrix has more combinations than the limit of 10 million")
                );
            }
            let before = cases.len();
            let mut keep = |combination: usize| {
                cases.push((index as u32, combination as u32));
                if cases.len() > MAX_CASES { Err(too_many_cases(span)) } else { Ok(()) }
            };
            let Some(condition) = &matrix.condition else {
                (0..count).try_for_each(keep)?;
                continue;
            };
            let at_once =
                || selection::at_once(condition, &self.combine(variant, 0), count, deadline);
            if let Some(kept) = (count > FEW_COMBINATIONS).then(at_once).flatten() {
                (0..count)
                    .filter(|&combination| kept.bytes()[combination] == 1)
                    .try_for_each(keep)?;
            } else {
                tried_singly += count;
                for combination in 0..count {
                    match condition.holds(&Names::bare(&self.combine(variant, combination))) {
                        Ok(true) | Err(Error::Deferred) => keep(combination)?,
                        Ok(false) => {}
                        Err(error) => return Err(error),
                    }
                    // The first few may show a mistake, which matters more.
                    if tried_singly > MAX_TRIED_SINGLY
                        && combination >= FEW_COMBINATIONS.min(count - 1)
                    {
                        return Err(too_many_to_try(condition.span));
                    }
                    if Instant::now() > deadline {
                        return Err(too_slow(span));
                    }
                }
            }
            // `--set` may well pick a value that only other cases have.
            if let Some(name) = &variant.manifest.name
                && cases.len() == before
                && settings.is_empty()
            {
                let error = condition.span.error(format!(
                    "`where` drops every combination of the case `{}`, so it would test nothing",
                    name.value
                ));
                return Err(error.help("correct `where`, or the values of the matrix"));
            }
        }
        Ok(cases)
    }
}

impl Variant {
    /// Values and buffers share one set of names, which expressions must be able to spell.
    fn check_names(&self, problems: &mut Problems) -> Result<()> {
        let Manifest { params, r#let, buffers, .. } = &self.manifest;
        let names = (params.iter().map(|(name, param)| (name.clone(), param.span, "params")))
            .chain(self.combinations.names().into_iter().map(|(name, span)| (name, span, "matrix")))
            .chain(r#let.iter().map(|(name, value)| (name.clone(), value.span, "let")))
            .chain(buffers.iter().map(|(name, buffer)| (name.clone(), buffer.span, "buffers")));
        let mut tables = HashMap::new();
        all(names, problems, |(name, span, table), _| {
            check_identifier(&name, span)?;
            match tables.insert(name.clone(), table) {
                Some(first) => Err(span
                    .error(format!("`{name}` is in `[{first}]` already"))
                    .help("keep one, or rename it")),
                None => Ok(()),
            }
        })
    }
}

fn too_many_cases(span: Span) -> Error {
    span.error("the job has more cases than the limit of 100,000")
}

fn too_many_to_try(span: Span) -> Error {
    span.error("the matrix has more combinations than the limit of 1 million for this kind of `where`")
        .help("make the matrix smaller. The limit is 10 million if each axis that `where` reads has only integers or only floats, and nothing overflows or divides by zero")
}

fn too_slow(span: Span) -> Error {
    span.error(format!("finding the job's cases takes longer than the limit of {TIME_LIMIT:?}"))
        .help("make `where` simpler, or the matrix smaller")
}

/// Comes before all else, since another format's keys would only confuse.
fn check_format(document: &Node) -> Result<()> {
    match document.get("format") {
        None | Some(Node { data: Data::Number(Number::Int(1)), .. }) => Ok(()),
        Some(format) => Err(format
            .span
            .error("this kernjob reads job format 1 only")
            .help("install a newer kernjob")),
    }
}

fn check_case(case: &Node, names: &mut HashSet<String>) -> Result<()> {
    if let Some((key, (place, _))) =
        case.table()?.iter().find(|(key, _)| matches!(key.as_str(), "cases" | "extends" | "format"))
    {
        return Err(place.error(format!("`{key}` belongs at the top of the file, not in a case")));
    }
    let name = required(case.get("name"), "a case", "name", case.span)?;
    if !names.insert(name.text()?.0.to_lowercase()) {
        return Err(name.span.error("another case has this name"));
    }
    Ok(())
}
