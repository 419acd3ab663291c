//! Finds every header that a source could include, without running a preprocessor.
//!
//! It errs on the side of too many: a directive in a comment or a dead branch counts too.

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

pub(crate) struct Headers {
    /// Every file that could be included, with its contents.
    pub found: Vec<(PathBuf, ByteBuf)>,
    /// Every place where a new file would be included, or would shadow one.
    pub absent: Vec<PathBuf>,
    /// False if a macro names a header, or one cannot be read. `found` is then a best guess.
    pub is_complete: bool,
}

impl Headers {
    /// A pipe or a device where a header belongs, on which the compiler would wait for ever.
    pub(super) fn irregular(&self) -> Option<&PathBuf> {
        self.absent.iter().find(|path| path.metadata().is_ok_and(|metadata| !metadata.is_dir()))
    }
}

pub(super) fn scan(source: &str, folders: &[PathBuf]) -> Headers {
    let mut headers = Headers { found: Vec::new(), absent: Vec::new(), is_complete: true };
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
