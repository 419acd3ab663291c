//! Finds every header that a source could include, without running a preprocessor.
//!
//! It errs on the side of too many: a directive in a comment or a dead branch counts too.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use kernjob_cache::Key;
use regex::Regex;

const MAX_HEADERS: usize = 4096;

/// A directive or test that names a file, and the name if it is written out.
static DIRECTIVE: LazyLock<Regex> = LazyLock::new(|| {
    let gap = r"(?:[ \t\x0b\x0c]|/\*(?s:.*?)\*/)*";
    let directive = format!(r"(?:#|%:|\?\?=){gap}(?:include_next|include|import|embed)(?-u:\b)");
    let test = format!(r"__has_(?:include_next|include|embed){gap}\(");
    Regex::new(&format!(r#"(?:{directive}|{test}){gap}(?:"([^"\n]+)"|<([^>\n]+)>)?"#))
        .expect("the pattern is valid")
});

pub(super) enum Headers {
    /// The source includes nothing.
    None,
    /// The digest of what lies at every place where the compiler could look.
    Known(Key),
    /// A macro names a header, or one cannot be read.
    Unknown,
}

pub(super) fn scan(source: &str, folders: &[PathBuf]) -> Headers {
    match named_in(source) {
        Some(names) if names.is_empty() => Headers::None,
        names => {
            names.and_then(|names| digest(names, folders)).map_or(Headers::Unknown, Headers::Known)
        }
    }
}

fn digest(names: Vec<String>, folders: &[PathBuf]) -> Option<Key> {
    let mut pending: Vec<(Option<PathBuf>, String)> =
        names.into_iter().map(|name| (None, name)).collect();
    let mut seen = HashSet::new();
    let mut found = Vec::new();
    while let Some((beside, name)) = pending.pop() {
        for path in beside
            .iter()
            .chain(folders)
            .map(|folder| folder.join(&name))
            .filter(|path| path.is_file())
        {
            let folder = path.parent().unwrap_or(Path::new("/")).canonicalize().ok()?;
            let text = kernjob_job::read_text(&path).ok()?;
            found.push((
                path.to_string_lossy().into_owned(),
                Key::of_bytes(&std::fs::read(&path).ok()?),
            ));
            if seen.insert(folder.join(path.file_name()?)) {
                pending
                    .extend(named_in(&text)?.into_iter().map(|name| (Some(folder.clone()), name)));
            }
        }
        if seen.len() > MAX_HEADERS {
            return None;
        }
    }
    Some(Key::new("headers", &found))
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
