//! What a program is made from: sources, a SPIR-V module or a binary.

use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use kernjob_expr::{Origin, Result, Span};
use regex::Regex;

use crate::Names;
use crate::manifest::read::one_of;
use crate::manifest::{self, Text, Verbatim};
use crate::read_text;

const MAX_BINARY_BYTES: u64 = 1 << 30;

/// What a program is made from.
#[derive(Clone, Debug)]
pub enum Code {
    /// OpenCL C, joined in order.
    Source(Vec<SourceFile>),
    /// A SPIR-V module.
    Spirv(Vec<u8>),
    /// A device's binary.
    Binary(Vec<u8>),
}

/// A piece of OpenCL C, and the file in which the user sees it.
#[derive(Clone, Debug)]
pub struct SourceFile {
    /// What the compiler is told that it is called. Inline code is one program in whichever job.
    pub name: String,
    /// The file.
    pub path: PathBuf,
    /// All of the file's text.
    pub text: Arc<str>,
    /// The code.
    pub code: String,
    /// The offset in `text` at which the code starts.
    pub start: usize,
}

/// The code, and the folders that it lies in.
pub(super) fn resolve(
    declared: &manifest::Program,
    span: Span,
    names: &Names<'_>,
) -> Result<(Code, Vec<PathBuf>)> {
    let folder = |file: &Path| file.parent().unwrap_or(Path::new("")).to_owned();
    let read = |path: &Text| {
        let file = names.input(path, names)?;
        kernjob_os::read(&file, MAX_BINARY_BYTES)
            .map_err(|error| unreadable(&file, &error, path.span))
    };
    let sources = declared.source.as_ref().map(|paths| {
        let files = paths
            .0
            .iter()
            .map(|path| source_file(path, declared.unwrap.is_some(), names))
            .collect::<Result<Vec<_>>>()?;
        let folders = files.iter().map(|file| folder(&file.path)).collect();
        if files.is_empty() {
            Err(span.error("`source` names no file"))
        } else {
            Ok((Code::Source(files), folders))
        }
    });
    let inline = declared.code.as_ref().map(|code| {
        Ok((
            Code::Source(vec![inline_file(code, names)]),
            vec![names.case.job.files.resolve("", code.span)],
        ))
    });
    let spirv = declared.spirv.as_ref().map(|path| Ok((Code::Spirv(read(path)?), vec![])));
    let binary = declared.binary.as_ref().map(|path| Ok((Code::Binary(read(path)?), vec![])));
    let choices = [("source", sources), ("code", inline), ("spirv", spirv), ("binary", binary)];
    one_of("a program", span, choices)?
}

fn unreadable(path: &Path, error: &std::io::Error, span: Span) -> kernjob_expr::Error {
    let is_missing = error.kind() == std::io::ErrorKind::NotFound;
    span.error(format!("cannot read {}: {error}", path.display()))
        .help_if(is_missing.then(|| "paths are relative to the file that names them".to_owned()))
}

fn source_file(name: &Text, is_wrapped: bool, names: &Names<'_>) -> Result<SourceFile> {
    let path = names.input(name, names)?;
    let text = read_text(&path).map_err(|error| unreadable(&path, &error, name.span))?;
    if let Some(line) = line_of_lost_bytes(&text) {
        let error = name
            .span
            .error(format!("line {line} of {} has a string that is not UTF-8", path.display()));
        return Err(error.help("save the file as UTF-8, or write the bytes as in `\\xe9`"));
    }
    let code = if is_wrapped { unwrap_raw_strings(&text) } else { Some(text.clone()) };
    let code = code.ok_or_else(|| {
        name.span.error(format!("{} holds no complete raw string `R\"( … )\"`", path.display()))
    })?;
    let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    Ok(SourceFile { name, path, text: text.into(), code, start: 0 })
}

/// The first line on which a legacy encoding changes what a kernel computes: a comment or a
/// message does no harm.
fn line_of_lost_bytes(text: &str) -> Option<usize> {
    static PARTS: LazyLock<Regex> = LazyLock::new(|| {
        let string = r#""(?:\\.|[^"\\\n])*""#;
        let harmless = format!(r"//.*|/\*(?s:.*?)\*/|printf\s*\(\s*{string}");
        Regex::new(&format!(r"{harmless}|({string}|'(?:\\.|[^'\\\n])*')"))
            .expect("the pattern is valid")
    });
    let is_lossy = |text: &str| text.contains(char::REPLACEMENT_CHARACTER);
    let mut literals =
        is_lossy(text).then(|| PARTS.captures_iter(text))?.filter_map(|part| part.get(1));
    let lossy = literals.find(|literal| is_lossy(literal.as_str()))?;
    Some(1 + text[..lossy.start()].matches('\n').count())
}

fn inline_file(code: &Verbatim, names: &Names<'_>) -> SourceFile {
    let place = names.case.job.files.excerpt(code.origin.span(0..0));
    let name = "code".to_owned();
    match code.origin {
        Origin::At(_) => SourceFile {
            name,
            path: place.path,
            text: place.text,
            code: code.text.to_string(),
            start: place.range.start,
        },
        // Escapes put the code's lines out of step with the file's.
        Origin::Within(_) => {
            let path =
                format!("{} (the code at line {})", place.path.display(), place.position().0)
                    .into();
            SourceFile {
                name,
                path,
                text: code.text.clone(),
                code: code.text.to_string(),
                start: 0,
            }
        }
    }
}

/// The contents of the raw strings in `text`, on the lines where they stand.
pub fn unwrap_raw_strings(text: &str) -> Option<String> {
    let mut code = None;
    let mut rest = text;
    while let Some((before, after)) = rest.split_once("R\"") {
        let (delimiter, after) = after.split_once('(')?;
        let (inside, after) = after.split_once(&format!("){delimiter}\""))?;
        code.get_or_insert_with(String::new).extend(before.matches('\n').chain([inside]));
        rest = after;
    }
    code
}
