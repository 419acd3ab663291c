//! Finds every header that a source could include, without running a preprocessor.
//!
//! It errs on the side of too many: a directive in a comment or a dead branch counts too.

use std::borrow::Cow;
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;
use serde_bytes::ByteBuf;

const MAX_HEADERS: usize = 4096;

/// A directive or test that names a file, and the name if it is written out.
static DIRECTIVE: LazyLock<Regex> = LazyLock::new(|| {
    let gap = r"(?:[ \t\x0b\x0c]|/\*(?s:.*?)\*/)*";
    let directive = format!(r"(?:#|%:|\?\?=){gap}(?:include_next|include|import|embed)(?-u:\b)");
    let test = format!(r"__has_(?:include_next|include|embed){gap}\(");
    Regex::new(&format!(r#"(?:{directive}|{test}){gap}(?:"([^"\n]+)"|<([^>\n]+)>)?"#))
        .expect("the pattern is valid")
});

/// What could be the name of a header, where a macro hides which is meant.
static FILE_NAME: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"[A-Za-z0-9_./-]+\.[A-Za-z]+").expect("the pattern is valid"));

/// The headers that a source could include.
pub struct Headers {
    /// Every file that could be included, with its contents.
    pub found: Vec<(PathBuf, ByteBuf)>,
    /// Every place where a new file would be included, or would shadow one.
    pub absent: Vec<PathBuf>,
    /// False if a macro names a header, or one cannot be read. `found` is then a best guess.
    pub is_complete: bool,
    /// The name of a header that several folders have, where the wrong one would be included.
    pub ambiguous: Option<String>,
}

impl Headers {
    /// Why the compiler must not be asked to include them.
    pub fn mistake(&self) -> Option<String> {
        if let Some(name) = &self.ambiguous {
            return Some(format!(
                "the sources' folders have different files called `{name}`: include it by its name and not through a macro, or rename one"
            ));
        }
        // The compiler would wait for ever on a pipe or a device.
        let is_irregular =
            |path: &&PathBuf| path.metadata().is_ok_and(|metadata| !metadata.is_dir());
        let path = self.absent.iter().find(is_irregular)?;
        Some(format!("cannot include {}: it is not a regular file", path.display()))
    }
}

/// Joined sources are one file to the compiler, which searches `folders` for every header. Gives
/// `code`, which follows `before`, with each header pointed at the file that the order `wanted` finds.
/// The error is a name for which that cannot be done.
pub(super) fn pointed<'a>(
    code: &'a str,
    before: &str,
    wanted: &[&PathBuf],
    folders: &[PathBuf],
) -> Result<Cow<'a, str>, String> {
    if wanted.iter().zip(folders).all(|(wanted, folder)| *wanted == folder) {
        return Ok(code.into());
    }
    let shadowed = |name: &str| {
        let file = |folder: &PathBuf| folder.join(name).canonicalize().ok();
        let right = wanted.iter().find(|folder| file(folder).is_some())?;
        (file(right) != folders.iter().find_map(file)).then_some(*right)
    };
    let (mut text, mut copied) = (String::new(), 0);
    for name in DIRECTIVE.captures_iter(code).filter_map(|found| found.get(1).or(found.get(2))) {
        let Some(folder) = shadowed(name.as_str()) else { continue };
        let way = way_between(&folders[0], folder).ok_or(name.as_str())?;
        text.extend([&code[copied..name.start()], &way]);
        copied = name.start();
    }
    if named_in(code).is_none()
        && let Some(name) = [before, code]
            .iter()
            .flat_map(|text| FILE_NAME.find_iter(text))
            .find(|name| shadowed(name.as_str()).is_some())
    {
        return Err(name.as_str().to_owned());
    }
    Ok((text + &code[copied..]).into())
}

/// A relative path that a directive can hold, with a slash at its end.
fn way_between(from: &Path, to: &Path) -> Option<String> {
    let (from, to) = (from.canonicalize().ok()?, to.canonicalize().ok()?);
    let (up, common) = from.ancestors().enumerate().find(|(_, common)| to.starts_with(common))?;
    let down = to.strip_prefix(common).ok()?.to_str()?;
    (!down.contains(['"', '>', '\\', '\n'])).then(|| format!("{}./{down}/", "../".repeat(up)))
}

/// The headers that `source` could include from these `folders`.
pub fn scan(source: &str, folders: &[PathBuf]) -> Headers {
    let mut headers =
        Headers { found: Vec::new(), absent: Vec::new(), is_complete: true, ambiguous: None };
    let mut pending: Vec<(Option<PathBuf>, String)> = vec![(None, source.to_owned())];
    let mut seen = HashSet::new();
    while let Some((beside, text)) = pending.pop() {
        let names = named_in(&text).unwrap_or_else(|| {
            headers.is_complete = false;
            [source, &text]
                .iter()
                .flat_map(|text| FILE_NAME.find_iter(text))
                .map(|name| name.as_str().to_owned())
                .collect()
        });
        for path in names
            .iter()
            .flat_map(|name| beside.iter().chain(folders).map(move |folder| folder.join(name)))
        {
            if !path.is_file() {
                headers.absent.push(path);
            } else if headers.found.iter().all(|(known, _)| *known != path) {
                let contents = kernjob_job::read_text(&path)
                    .and_then(|text| Ok((text, std::fs::read(&path)?)));
                let Some((text, bytes)) =
                    contents.ok().filter(|_| headers.found.len() < MAX_HEADERS)
                else {
                    headers.is_complete = false;
                    continue;
                };
                // A header that includes itself through `..` has ever new paths.
                let folder = path.parent().unwrap_or(Path::new("/"));
                if seen.insert((folder.canonicalize().ok(), path.file_name().map(PathBuf::from))) {
                    pending.push((Some(folder.to_owned()), text));
                }
                headers.found.push((path, bytes.into()));
            }
        }
    }
    headers
}

/// The files that `text` names, unless it names one through a macro.
fn named_in(text: &str) -> Option<Vec<String>> {
    let lines = text.lines().flat_map(|line| {
        match line.trim_end().strip_suffix('\\').or_else(|| line.trim_end().strip_suffix("??/")) {
            Some(continued) => [continued, ""],
            None => [line, "\n"],
        }
    });
    let joined: String = lines.collect();
    if !["include", "import", "embed"].iter().any(|word| joined.contains(word)) {
        return Some(Vec::new());
    }
    DIRECTIVE
        .captures_iter(&joined)
        .map(|directive| Some(directive.get(1).or(directive.get(2))?.as_str().to_owned()))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_directive_is_found() {
        let source = "#include \"a.h\"\r\n # /* x */ inc\\\nlude<b.h>\n%:include \"c.h\"\n#if __has_include(\"d.h\")\n// important";
        assert_eq!(named_in(source).unwrap(), ["a.h", "b.h", "c.h", "d.h"]);
        assert_eq!(named_in("#include HEADER"), None);
    }
}
