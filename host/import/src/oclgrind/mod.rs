//! Oclgrind's `.sim` files: a program, a kernel, the work-items, and a `<header>` with values for
//! each argument.

mod contents;
mod header;

use std::path::Path;

use kernjob_array::{Element, Scalar};
use kernjob_expr::Result;

use crate::job::{Case, Job, Range};
use crate::kernels::{Parameter, Settings};
use crate::program::{Program, locate};
use crate::words::{Word, Words};
use crate::write::string;
use crate::{Error, Reader};
use contents::Contents;
use header::Header;

pub(crate) fn convert(
    path: &Path,
    text: &str,
    read: Reader<'_>,
) -> std::result::Result<Job, Error> {
    let mut words = words(Word::file(text));
    let name = words.next("the program's file")?;
    let file = locate(path, name.text).ok_or_else(|| {
        name.error(format!("there is no file {}", name.text))
            .help("kernjob looked in this file's folder, and in each folder above it")
    })?;
    let program = Program::from_file(&file, &Settings::default())
        .map_err(|error| name.error(format!("cannot read {}: {error}", file.display())))?;
    let kernel = words.next("the kernel's name")?;
    let kernels = program.kernels(read)?;
    let unknown = || kernel.span().unknown("kernel", kernel.text, kernels.keys());
    let parameters = &kernels.get(kernel.text).ok_or_else(unknown)?.parameters;
    let mut sizes =
        |what| (0..3).map(|_| words.next(what)?.positive_size()).collect::<Result<Vec<_>>>();
    let range = Range {
        global: sizes("three global sizes")?,
        local: Some(sizes("three local sizes")?),
        offset: None,
    };

    // Without a name it is the job itself, and not one of its cases.
    let mut case = Case::new(String::new(), Some(parameters));
    for parameter in parameters {
        pass(parameter, &mut words, &mut case)?;
    }
    words.end().map_err(|error| {
        error.help(format!(
            "`{}` has {} parameters, and all of them have values already",
            kernel.text,
            parameters.len()
        ))
    })?;
    case.launch(kernel.text, range);
    Ok(Job { cases: vec![case], ..Job::new(path, program) })
}

/// `<` and `>` are words of their own.
fn words(file: Word<'_>) -> Words<'_> {
    let pieces =
        file.lines().flat_map(Word::words).flat_map(|word| word.text.split_inclusive(['<', '>']));
    let parts = pieces.flat_map(|piece| {
        <[&str; 2]>::from(piece.split_at(piece.trim_end_matches(['<', '>']).len()))
    });
    Words::new(
        parts.filter(|part| !part.is_empty()).map(|part| file.part(part)),
        Default::default(),
    )
}

fn pass(Parameter { name, ty }: &Parameter, words: &mut Words<'_>, case: &mut Case) -> Result<()> {
    let header = Header::parse(name, words)?;
    let is_buffer = ty.is_pointer && !ty.is_local;
    if let Some(flag) = header.flags.iter().find(|flag| !is_buffer && !flag.is("hex")) {
        return Err(flag.error(format!(
            "`{}` needs a global or constant buffer, but `{name}` is not one",
            flag.text
        )));
    }
    if header.has("null") {
        case.pass("null", true.to_string());
        return Ok(());
    }
    let size = header.size.ok_or_else(|| header.span.error("this needs a `size=` in bytes"))?;
    if ty.is_local {
        case.pass("local", size.to_string());
        return Ok(());
    }
    let declared = match ty.element {
        Some(Element::Numeric(scalar, _)) => Some(scalar),
        _ => ty.is_void.then_some(Scalar::Uchar),
    };
    let scalar = header.scalar.or(declared).ok_or_else(|| {
        header
            .span
            .error(format!("the values for `{name}` need a type"))
            .help("name it in the header, as in `<size=16 float>`")
    })?;
    if !size.is_multiple_of(scalar.size()) {
        let message = format!("{size} bytes are not a whole number of {scalar} values");
        return Err(header.span.error(message));
    }
    let count = size / scalar.size();
    let contents = Contents::parse(&header, scalar, count, words)?;
    if !is_buffer {
        let declared = ty.element.as_ref().ok_or_else(|| {
            header.span.error(format!("cannot import a value for the type of `{name}`"))
        })?;
        let values = contents.values().filter(|_| size == declared.size());
        case.pass_value(&values.ok_or_else(|| {
            header.span.error(format!("`{name}` has {} bytes, not {size}", declared.size()))
        })?);
        return Ok(());
    }
    let access =
        [("ro", "read-only"), ("wo", "write-only")].into_iter().find(|(flag, _)| header.has(flag));
    let keys = access.map(|(_, access)| ("access", string(access))).into_iter();
    let keys = keys.chain(contents.to_toml().map(|source| ("init", source))).collect();
    let buffer = case.pass_buffer(&Element::Numeric(scalar, 1), &[count], keys);
    if header.has("dump") {
        case.check(&buffer, vec![("snapshot", true.to_string())]);
    }
    Ok(())
}
