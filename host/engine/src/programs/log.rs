//! Finds the places that a compiler's log points at.

use std::path::Path;
use std::sync::LazyLock;

use kernjob_job::{Excerpt, Program, SourceFile};
use regex::Regex;

use super::request;

const MAX_MESSAGES: usize = 10;

/// Clang puts the level after the place, and PoCL before it.
static MESSAGE: LazyLock<Regex> = LazyLock::new(|| {
    let level = "(?:fatal )?(error|warning|note): ";
    Regex::new(&format!(
        r"^(?:{level})?(.+?):([0-9]+):([0-9]+)(?: <Spelling=[^>]*>)?: (?:{level})?(.*)$"
    ))
    .expect("the pattern is valid")
});

/// The messages of the given `level` that have a place; or, if none has, the lines of the log.
pub(super) fn parse(
    log: &str,
    level: &str,
    programs: &[Program],
    index: usize,
) -> (Vec<(Excerpt, String)>, Vec<String>) {
    let placed = |line| {
        let parts = MESSAGE.captures(line).filter(|parts| {
            parts.get(1).or(parts.get(5)).is_some_and(|found| found.as_str() == level)
        })?;
        let (name, line) = match (&parts[2], parts[3].parse().ok()?) {
            ("<kernel>", physical) => request::presumed_line(programs, index, physical)?,
            (name, line) => (name.to_owned(), line),
        };
        Some((
            place(&name, line, parts[4].parse().ok()?, &request::source_files(programs, index))?,
            parts[6].to_owned(),
        ))
    };
    let messages: Vec<_> = log
        .lines()
        .filter(|line| line.contains(level))
        .filter_map(placed)
        .take(MAX_MESSAGES)
        .collect();
    // Intel's remarks on what it vectorised can outnumber the lines that are kept.
    let is_telling = |line: &&str| !line.trim().is_empty() && !line.contains("remark: ");
    let lines = log.lines().filter(|line| messages.is_empty() && is_telling(line));
    let rest = lines.take(5 * MAX_MESSAGES).map(str::to_owned).collect();
    (messages, rest)
}

/// The word at a line and a byte column of a source or a header.
pub(super) fn place(
    name: &str,
    line: usize,
    column: usize,
    files: &[(String, &SourceFile)],
) -> Option<Excerpt> {
    let (path, text, code_start) = match files.iter().find(|(label, _)| label == name) {
        Some((_, file)) => (file.path.clone(), file.text.clone(), file.start),
        None => {
            let path = Some(Path::new(name)).filter(|path| path.is_absolute())?;
            let shown = std::env::current_dir()
                .ok()
                .and_then(|here| path.strip_prefix(here).ok())
                .unwrap_or(path);
            (shown.to_owned(), kernjob_job::read_text(path).ok()?.into(), 0)
        }
    };
    let line_start: usize =
        text[code_start..].split_inclusive('\n').take(line.checked_sub(1)?).map(str::len).sum();

    let start = text.floor_char_boundary(code_start + line_start + column.saturating_sub(1));
    let word = text[start..]
        .find(|c: char| !c.is_alphanumeric() && c != '_')
        .unwrap_or(text.len() - start);
    Some(Excerpt { path, range: start..text.ceil_char_boundary(start + word.max(1)), text })
}
