//! Loads the files that a job `extends`.

use std::path::{Path, PathBuf};

use kernjob_expr::{Result, Span};

use crate::{At, Files, Node, OneOrMany, Problems, Read, merge, read_text};

/// How deep loops, structs and `extends` may nest.
pub const MAX_NESTING: usize = 16;

/// Parses `text`, the contents of `path`, with the files that it extends merged beneath it.
pub fn parse(path: &Path, text: String, files: &mut Files, problems: &mut Problems) -> Node {
    let identity = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    Loader { files, problems, chain: vec![identity], merged: Vec::new() }.parse(path, text)
}

struct Loader<'a> {
    files: &'a mut Files,
    problems: &'a mut Problems,
    /// The files that led here.
    chain: Vec<PathBuf>,
    /// A file reached by two ways is merged once, or its checks would run twice.
    merged: Vec<PathBuf>,
}

impl Loader<'_> {
    fn parse(&mut self, path: &Path, text: String) -> Node {
        let (start, text) = self.files.add(path, text);
        let document = Node::parse(&text, start, self.problems);
        let extends =
            document.get("extends").map(|node| OneOrMany::<At<String>>::read(node, self.problems));
        let mut beneath = Vec::new();
        for base in extends.and_then(|extends| self.problems.keep(extends)).unwrap_or_default().0 {
            let loaded = self.base(&base.value, base.span);
            beneath.extend(self.problems.keep(loaded).flatten());
        }
        beneath
            .into_iter()
            .chain([document])
            .reduce(|base, over| merge(&base, &over))
            .expect("there is the document")
    }

    fn base(&mut self, name: &str, span: Span) -> Result<Option<Node>> {
        let path = self.files.resolve(name, span);
        let unreadable = |error| span.error(format!("cannot read {}: {error}", path.display()));
        let identity = path.canonicalize().map_err(unreadable)?;
        if self.chain.contains(&identity) {
            return Err(span.error(format!("{} extends itself", path.display())));
        }
        if self.chain.len() > MAX_NESTING {
            return Err(
                span.error(format!("`extends` nests deeper than the limit of {MAX_NESTING}"))
            );
        }
        if self.merged.contains(&identity) {
            return Ok(None);
        }
        let text = read_text(&path).map_err(unreadable)?;
        self.chain.push(identity);
        let document = self.parse(&path, text);
        self.merged.extend(self.chain.pop());
        Ok(Some(document))
    }
}
