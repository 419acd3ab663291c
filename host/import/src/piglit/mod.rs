//! piglit's program tests: a `.cl` file with a `/*! … !*/` comment, or a `.program_test` file.

mod argument;
mod numbers;
mod requirements;
mod sections;
mod test;

use std::io;
use std::path::Path;

use kernjob_expr::Span;

use crate::job::Job;
use crate::kernels::{Kernels, Settings};
use crate::program::Program;
use crate::words::Word;
use crate::write::string;
use crate::{Error, Reader};
use sections::{Document, is_set};

const OPEN: &str = "/*!";
const CLOSE: &str = "!*/";

/// Whether a kernel's source has a test in a comment, well formed or not. Doxygen opens comments
/// in the same way.
pub(crate) fn has_config(source: &str) -> bool {
    let is_header = |line: Word<'_>| line.is("[config]") || line.is("[test]");
    source
        .split_once(OPEN)
        .is_some_and(|(_, rest)| rest.contains(CLOSE) || Word::file(rest).lines().any(is_header))
}

/// As in piglit, a kernel without a test in it only has to build.
pub(crate) fn from_kernel(path: &Path, source: &str, read: Reader<'_>) -> Result<Job, Error> {
    let program = |settings: &Settings| {
        Program::from_source(path, source.to_owned(), settings)
            .map_err(|error| unreadable(path, &error, Span::default()))
    };
    let Some((before, rest)) = source.split_once(OPEN).filter(|_| has_config(source)) else {
        return Ok(Job::new(path, program(&Settings::default())?));
    };
    let opening = Span { start: before.len(), end: before.len() + OPEN.len() };
    let (config, _) = rest
        .rsplit_once(CLOSE)
        .ok_or_else(|| opening.error(format!("this comment does not end with `{CLOSE}`")))?;
    convert(path, &Document::parse(Word::file(source).part(config))?, read, program)
}

pub(crate) fn from_program_test(path: &Path, text: &str, read: Reader<'_>) -> Result<Job, Error> {
    let document = Document::parse(Word::file(text))?;
    let config = &document.config;
    let beside = |name: String| path.parent().unwrap_or(Path::new("")).join(name);
    convert(path, &document, read, |settings| {
        match (config.get("program_source_file"), config.get("program_binary_file"), document.source) {
        (Some(entry), None, None) => {
            let file = beside(entry.text());
            Program::from_file(&file, settings).map_err(|error| unreadable(&file, &error, entry.key.span()))
        }
        (None, Some(entry), None) => {
            let file = beside(entry.text());
            Program::from_binary(&file).map_err(|error| unreadable(&file, &error, entry.key.span()))
        }
        (None, None, Some(source)) => Program::from_source(&path.with_extension("cl"), source.to_owned(), settings)
            .map_err(|error| unreadable(path, &error, config.header.span())),
        _ => Err((config.header.error("a test needs exactly one program"))
            .help("give one of `program_source_file`, `program_binary_file` and a `[program source]` section")),
    }
    })
}

fn unreadable(path: &Path, error: &io::Error, span: Span) -> kernjob_expr::Error {
    span.error(format!("cannot read {}: {error}", path.display()))
}

fn convert(
    path: &Path,
    document: &Document<'_>,
    read: Reader<'_>,
    program: impl FnOnce(&Settings) -> kernjob_expr::Result<Program>,
) -> Result<Job, Error> {
    let Document { config, tests, .. } = document;
    let (build, settings) = requirements::build(config, path)?;
    let mut job =
        Job { device: requirements::device(config)?, build, ..Job::new(path, program(&settings)?) };
    if let Some(name) = config.get("name") {
        job.description = name.text();
    }
    if is_set(config.get("expect_build_fail"))? {
        if let Some(test) = tests.first() {
            let message = "a file with `expect_build_fail` cannot have a `[test]`";
            return Err(test.header.error(message).into());
        }
        job.xfail.push(vec![
            ("kind", string("build")),
            ("reason", string("the test has expect_build_fail")),
        ]);
    }
    let has_arguments = tests.iter().flat_map(|test| &test.entries).any(test::is_argument);
    let kernels = if has_arguments { job.program.kernels(read)? } else { Kernels::new() };
    job.cases =
        tests.iter().map(|test| test::case(test, config, &kernels)).collect::<Result<_, _>>()?;
    Ok(job)
}
