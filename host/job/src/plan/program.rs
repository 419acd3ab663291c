//! A program's sources, macros and options.

use std::path::PathBuf;

use kernjob_expr::{Result, Span, Value, evaluate};

use super::code::{self, Code};
use crate::identifier::check_identifier;
use crate::manifest::read::all;
use crate::manifest::{self, Define, Text};
use crate::{Names, Problems};

/// A resolved program.
#[derive(Clone, Debug)]
pub struct Program {
    /// Its name in the job.
    pub name: String,
    /// Where that name stands.
    pub span: Span,
    /// What it is made from.
    pub code: Code,
    /// Its macros, each on one line.
    pub defines: Vec<(String, String)>,
    /// The folders to search for headers, in order.
    pub include: Vec<PathBuf>,
    /// The compiler's other options, none with a space in it.
    pub options: Vec<String>,
    /// The positions of the programs that are linked into it, directly or not.
    pub links: Vec<usize>,
    /// Whether it is built only as a part of other programs.
    pub is_library: bool,
}

pub(super) fn resolve_all(names: &Names<'_>, problems: &mut Problems) -> Result<Vec<Program>> {
    let manifest = names.case.manifest();
    if manifest.programs.is_empty() {
        let help = "add `[programs.NAME]` with `source = \"kernel.cl\"`";
        return Err(manifest.span.error("this job has no program").help(help));
    }
    let mut programs: Vec<Program> =
        all(&manifest.programs, problems, |(name, declared), problems| {
            Program::new(name, declared.span, &declared.value, names, problems)
        })?;
    for index in 0..programs.len() {
        for linked in programs[index].links.clone() {
            programs[linked].is_library = true;
        }
    }
    Ok(programs)
}

impl Program {
    /// The programs without the macros and options that `names` cannot resolve, each with whether it
    /// has them all. Mistakes are left to the plan.
    pub(crate) fn as_far_as_known(names: &Names<'_>) -> impl Iterator<Item = (Self, bool)> {
        names.case.manifest().programs.iter().filter_map(|(name, declared)| {
            let (span, declared) = (declared.span, &declared.value);
            let mut program =
                Self::without_options(name, span, declared, names, &mut Problems::default())
                    .ok()?;
            let defines = declared
                .defines
                .iter()
                .map(|(name, value)| define(name, value.span, &value.value, names));
            let mut outcomes: Vec<_> =
                defines.map(|define| define.map(|define| program.defines.extend(define))).collect();
            outcomes.extend(
                declared.options.0.iter().map(|options| program.add_options(options, names)),
            );
            Some((program, outcomes.iter().all(Result::is_ok)))
        })
    }

    fn new(
        name: &str,
        span: Span,
        declared: &manifest::Program,
        names: &Names<'_>,
        problems: &mut Problems,
    ) -> Result<Self> {
        let defines: Result<Vec<_>> = all(&declared.defines, problems, |(name, value), _| {
            define(name, value.span, &value.value, names)
        });
        let mut program = Self::without_options(name, span, declared, names, problems)?;
        program.defines.extend(defines?.into_iter().flatten());
        declared.options.0.iter().try_for_each(|options| program.add_options(options, names))?;
        let preprocesses = !declared.defines.is_empty() || !declared.include.0.is_empty();
        if preprocesses && !matches!(program.code, Code::Source(_)) {
            let error = span.error("`defines` and `include` have no effect on compiled code");
            return Err(error.help("remove them, or use `source`"));
        }
        Ok(program)
    }

    /// It has no macros either.
    fn without_options(
        name: &str,
        span: Span,
        declared: &manifest::Program,
        names: &Names<'_>,
        problems: &mut Problems,
    ) -> Result<Self> {
        let (code, links) = (code::resolve(declared, span, names), links(name, declared, names));
        let include: Result<Vec<_>> = all(&declared.include.0, problems, |folder, _| {
            let path = names.case.job.files.resolve(&folder.render(names)?, folder.span);
            if path.join(".").is_dir() {
                Ok(path)
            } else {
                Err(folder.span.error(format!("there is no folder {}", path.display())))
            }
        });
        let ((code, mut folders), links) = (code?, links?);
        folders.extend(include?);
        Ok(Self {
            name: name.to_owned(),
            span,
            code,
            defines: Vec::new(),
            include: folders,
            options: Vec::new(),
            links,
            is_library: false,
        })
    }

    /// Folders, and macros with spaces, take a safer way than the driver's options.
    fn add_options(&mut self, options: &Text, names: &Names<'_>) -> Result<()> {
        let span = options.span;
        let (folders, words) = split_options(&options.render(names)?, span)?;
        self.include.extend(folders.iter().map(|name| names.case.job.files.resolve(name, span)));
        for word in words {
            if !word.contains(|c: char| c.is_whitespace() || "\"'\\\0".contains(c)) {
                self.options.push(word);
            } else if let Some((name, value)) =
                word.strip_prefix("-D").and_then(|define| define.split_once('='))
            {
                self.defines.push(one_line_define(name, value.to_owned(), span)?);
            } else {
                return Err(span.error(format!(
                    "drivers cannot take the option `{word}`, which has a space or a quote in it"
                )));
            }
        }
        Ok(())
    }
}

/// Splits a compiler's options at `span` as a shell would, into the folders of `-I` and the other
/// words. `-D NAME` becomes one word.
pub fn split_options(text: &str, span: Span) -> Result<(Vec<String>, Vec<String>)> {
    let unclosed = || span.error("a quote in these options is not closed");
    let mut words = shlex::split(text).ok_or_else(unclosed)?.into_iter();
    let (mut folders, mut others) = (Vec::new(), Vec::new());
    while let Some(mut word) = words.next() {
        if word == "-I" || word == "-D" {
            word += &words.next().ok_or_else(|| span.error(format!("`{word}` needs a value")))?;
        }
        match word.strip_prefix("-I") {
            Some(folder) => folders.push(folder.to_owned()),
            None => others.push(word),
        }
    }
    Ok((folders, others))
}

fn define(
    name: &str,
    span: Span,
    value: &Define,
    names: &Names<'_>,
) -> Result<Option<(String, String)>> {
    let text = match value {
        Define::Literal(Value::Bool(false)) => return Ok(None),
        Define::Literal(Value::Bool(true)) => "1".to_owned(),
        Define::Literal(value) => value.to_string(),
        Define::Text(text) => {
            let is_value = |plain: &&str| {
                names.case.value(plain).is_some()
                    || names.case.manifest().r#let.contains_key(*plain)
            };
            if let Some(plain) = text.as_plain().filter(is_value) {
                let help = format!(
                    "write \"{{{plain}}}\" for its value, or \"{{'{plain}'}}\" for the word itself"
                );
                let error = text.span.error(format!("this defines {name} as the word `{plain}`"));
                return Err(error.help(help));
            }
            if let Some(condition) = text.as_expression().filter(|expr| names.is_condition(expr))
                && !evaluate(condition, names)?.is_true(condition.span)?
            {
                return Ok(None);
            }
            text.render(names)?
        }
    };
    one_line_define(name, text, span).map(Some)
}

/// Macros are written as `#define` lines, so a value must not reach into the next line.
fn one_line_define(name: &str, value: String, span: Span) -> Result<(String, String)> {
    let (identifier, parameters) = name.split_once('(').unwrap_or((name, ""));
    check_identifier(identifier, span)?;
    let line = format!("{parameters}{value}");
    let opens_comment = line
        .rsplit_once("/*")
        .is_some_and(|(_, after)| !after.contains("*/") && !after.contains('"'));
    if line.contains(['\n', '\r', '\0'])
        || line.trim_end().ends_with('\\')
        || line.trim_end().ends_with("??/")
        || opens_comment
    {
        return Err(span.error(format!("the value of {identifier} must stay on one line")));
    }
    Ok((name.to_owned(), value))
}

/// The programs that `name` links, and those that they link.
fn links(name: &str, declared: &manifest::Program, names: &Names<'_>) -> Result<Vec<usize>> {
    let programs = &names.case.manifest().programs;
    let mut found = Vec::new();
    let mut pending: Vec<_> = declared.link.0.iter().collect();
    while let Some(link) = pending.pop() {
        let (index, _, linked) = programs
            .get_full(&link.value)
            .ok_or_else(|| link.span.unknown("program", &link.value, programs.keys()))?;
        if link.value == name {
            return Err(link.span.error(format!("`{name}` is linked into itself")));
        }
        if [declared, &linked.value]
            .iter()
            .any(|program| program.spirv.is_some() || program.binary.is_some())
        {
            return Err(link.span.error("only programs from `source` or `code` can be linked"));
        }
        if !found.contains(&index) {
            found.push(index);
            pending.extend(&linked.value.link.0);
        }
    }
    Ok(found)
}
