//! What the compiler is given for a program, and the key of all that the result depends on.

use std::fmt::Write;
use std::path::Path;

use kernjob_cache::Key;
use kernjob_job::{Program, SourceFile};
use kernjob_protocol::{Code, Unit};
use serde_bytes::ByteBuf;

use super::headers::{self, Headers};
use kernjob_devices::Device;

pub(super) struct Order {
    pub code: Code,
    /// The options, for building again from a binary.
    pub options: String,
    /// Absent where a header could change unseen.
    pub key: Option<Key>,
    /// Why its headers cannot be included.
    pub mistake: Option<String>,
    /// Its newest `-cl-std`, such as `CL2.0`; empty for compiled code that names none.
    pub standard: String,
    /// The contents of the headers that it could include.
    pub headers: Vec<ByteBuf>,
}

impl Order {
    pub(super) fn new(programs: &[Program], index: usize, device: &Device) -> Self {
        let (program, info) = (&programs[index], &device.info);
        let options = program.options.join(" ");
        let mut headers = Vec::new();
        let mut code = match &program.code {
            kernjob_job::Code::Spirv(module) => {
                Code::Spirv(module.clone().into(), format!("{options} -cl-kernel-arg-info"))
            }
            kernjob_job::Code::Binary(binary) => {
                Code::Binary(binary.clone().into(), options.clone())
            }
            kernjob_job::Code::Source(_) => {
                let mut labels = 0..;
                let units;
                (units, headers) =
                    members(programs, index).map(|member| unit(member, &mut labels)).unzip();
                Code::Source(units)
            }
        };
        let mistake = headers.iter().find_map(Headers::mistake);
        let steering = info.variables.iter().map(|(_, value)| value);
        let all_options =
            members(programs, index).flat_map(|member| &member.options).chain(steering);
        let named = all_options.filter_map(|option| option.split("-cl-std=").nth(1));
        let default = if let Code::Source(_) = code { "CL1.2" } else { "" };
        let standard = named.max().unwrap_or(default).to_owned();
        let is_known = headers.iter().all(|headers: &Headers| headers.is_complete)
            && !info.variables.iter().any(|(_, value)| value.split_whitespace().any(names_headers));
        let key = is_known.then(|| {
            let files = headers.iter().flat_map(|headers| &headers.found);
            let files: Vec<_> = files
                .map(|(path, contents)| (path.to_string_lossy(), Key::of_bytes(contents)))
                .collect();
            Key::new("program", &(&code, files, driver_key(device)))
        });
        let found = headers.iter().flat_map(|headers| &headers.found);
        let contents = found.map(|(_, contents)| contents.clone()).collect();
        if let Code::Source(units) = &mut code {
            // NVIDIA's own cache looks at the source and not at its headers.
            let stamp = key.map_or_else(
                || format!("{:?}", std::time::SystemTime::now()),
                |key| key.to_string(),
            );
            for (unit, headers) in units.iter_mut().zip(headers) {
                unit.text += &format!("\n// {stamp}\n");
                let found =
                    headers.found.into_iter().map(|(path, contents)| (path.into(), contents));
                unit.headers = device.remote().map(|_| found.collect());
            }
        }
        Self { code, options, key, mistake, standard, headers: contents }
    }
}

/// Stands for a device's compiler. A binary from another machine never runs on this one.
pub(super) fn driver_key(device: &Device) -> Key {
    let info = &device.info;
    let versions = [&info.platform, &info.device].map(|properties| properties.text("version_text"));
    let driver = (versions, info.device.text("driver_version"), &info.variables);
    Key::new("driver", &(info.name(), driver, device.remote()))
}

impl Headers {
    /// Those that `code` could include from `folders`.
    pub fn of_code(code: &str, folders: &[std::path::PathBuf]) -> Self {
        headers::scan(code, folders)
    }

    /// Those that `program` could include.
    pub(crate) fn of(program: &Program) -> Self {
        unit(program, &mut (0..)).1
    }
}

/// A program and those that are linked into it.
fn members(programs: &[Program], index: usize) -> impl Iterator<Item = &Program> {
    [index].into_iter().chain(programs[index].links.iter().copied()).map(|member| &programs[member])
}

fn files(program: &Program) -> &[SourceFile] {
    if let kernjob_job::Code::Source(files) = &program.code { files } else { &[] }
}

/// The files of a program, each with the name that the compiler's log has for it.
pub(super) fn source_files(programs: &[Program], index: usize) -> Vec<(String, &SourceFile)> {
    members(programs, index)
        .flat_map(files)
        .enumerate()
        .map(|(number, file)| (label(number, file), file))
        .collect()
}

/// NVIDIA ignores `#line`, and counts the lines of all that it was given. Gives the name and the
/// line that other compilers would, unless several units make it unclear which is meant.
pub(super) fn presumed_line(
    programs: &[Program],
    index: usize,
    physical: usize,
) -> Option<(String, usize)> {
    let program = Some(&programs[index]).filter(|program| program.links.is_empty())?;
    let text = unit(program, &mut (0..)).0.text;
    let before: Vec<_> = text.lines().take(physical.checked_sub(1)?).collect();
    before.iter().rev().enumerate().find_map(|(distance, line)| {
        let (number, name) = line.strip_prefix("#line ")?.split_once(' ')?;
        Some((name.trim_matches('"').to_owned(), number.parse::<usize>().ok()? + distance))
    })
}

fn label(number: usize, file: &SourceFile) -> String {
    let name = file.name.replace(|c: char| !c.is_ascii_alphanumeric() && !"._-".contains(c), "_");
    if number == 0 { name } else { format!("{number}/{name}") }
}

/// Whether a compiler option brings in headers that [`headers::scan`] is not told of.
fn names_headers(option: &str) -> bool {
    ["-I", "-i", "--include", "--sysroot", "@"].iter().any(|prefix| option.starts_with(prefix))
}

pub(super) fn unit(program: &Program, labels: &mut impl Iterator<Item = usize>) -> (Unit, Headers) {
    // As lines of source, macros need none of the quoting that drivers disagree on.
    let mut text: String =
        program.defines.iter().map(|(name, value)| format!("#define {name} {value}\n")).collect();
    let absolute = |folder| std::path::absolute(Path::new(".").join(folder)).ok();
    let mut include: Vec<_> = program.include.iter().filter_map(absolute).collect();
    // The sources' own folders come first, one for each.
    let (own, named) = include.split_at(files(program).len().min(include.len()));
    let mut ambiguous = None;
    for ((file, beside), number) in files(program).iter().zip(own).zip(labels) {
        let wanted: Vec<_> = [beside].into_iter().chain(named).chain(own).collect();
        let code = headers::pointed(&file.code, &text, &wanted, &include).unwrap_or_else(|name| {
            ambiguous = Some(name);
            file.code.as_str().into()
        });
        write!(text, "#line 1 \"{}\"\n{code}\n\n", label(number, file))
            .expect("a string takes any text");
    }
    include.dedup();
    let mut headers = Headers { ambiguous, ..headers::scan(&text, &include) };
    headers.is_complete &= !program.options.iter().any(|option| names_headers(option));
    // Without them, one kernel in two folders is one program.
    if headers.is_complete && headers.found.is_empty() {
        include.clear();
    }
    let options = program
        .options
        .iter()
        .map(String::as_str)
        .chain(["-cl-kernel-arg-info"])
        .collect::<Vec<_>>()
        .join(" ");
    let include = include.into_iter().map(Into::into).collect();
    (Unit { text, options, include, headers: None }, headers)
}
