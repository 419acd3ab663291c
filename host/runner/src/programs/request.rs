//! What the compiler is given for a program, and the key of all that the result depends on.

use std::fmt::Write;
use std::path::Path;
use std::sync::LazyLock;

use kernjob_cache::Key;
use kernjob_job::{Program, SourceFile};
use kernjob_opencl::DeviceInfo;
use kernjob_opencl::protocol::{Code, Unit};

use super::headers::{self, Headers};

/// How the variables that steer drivers' compilers begin.
const DRIVER_PREFIXES: [&str; 17] = [
    "POCL_",
    "RUSTICL_",
    "CLOVER_",
    "CLC_",
    "MESA_",
    "GALLIVM_",
    "LP_",
    "OCLGRIND_",
    "CUDA_",
    "__NV",
    "AMD_",
    "GPU_",
    "HSA_",
    "IGC_",
    "NEO",
    "CL_CONFIG_",
    "OCL_",
];

/// The driver variables that are set, other than those that only say where a driver caches.
pub(crate) static DRIVER_VARIABLES: LazyLock<Vec<(String, String)>> = LazyLock::new(|| {
    let text = |text: std::ffi::OsString| text.to_string_lossy().into_owned();
    let mut variables: Vec<_> = (std::env::vars_os()
        .map(|(name, value)| (text(name), text(value))))
    .filter(|(name, _)| {
        DRIVER_PREFIXES.iter().any(|prefix| name.starts_with(prefix)) && !name.contains("CACHE")
    })
    .collect();
    variables.sort();
    variables
});

pub(super) struct Order {
    pub code: Code,
    /// The options, for building again from a binary.
    pub options: String,
    /// Absent where a header could change unseen.
    pub key: Option<Key>,
}

impl Order {
    pub(super) fn new(programs: &[Program], index: usize, device: &DeviceInfo) -> Self {
        let program = &programs[index];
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
                Code::Source(
                    members(programs, index)
                        .map(|member| unit(member, &mut labels, &mut headers))
                        .collect(),
                )
            }
        };
        let hidden_headers =
            DRIVER_VARIABLES.iter().any(|(_, value)| value.split_whitespace().any(names_headers));
        let headers = headers.into_iter().collect::<Option<Vec<_>>>().filter(|_| !hidden_headers);
        let driver = (
            device.platform.text("version_text"),
            device.device.text("version_text"),
            device.device.text("driver_version"),
        );
        let key = headers.map(|headers| {
            Key::new("program", &(&code, headers, device.name(), driver, &*DRIVER_VARIABLES))
        });
        if let Code::Source(units) = &mut code {
            // NVIDIA's own cache looks at the source and not at its headers.
            let stamp = key.map_or_else(
                || format!("{:?}", std::time::SystemTime::now()),
                |key| key.to_string(),
            );
            units.iter_mut().for_each(|unit| unit.text += &format!("\n// {stamp}\n"));
        }
        Self { code, options, key }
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
        .map(|(number, file)| (label(number, &file.path), file))
        .collect()
}

fn label(number: usize, path: &Path) -> String {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let name = name.replace(|c: char| !c.is_ascii_alphanumeric() && !"._-".contains(c), "_");
    if number == 0 { name } else { format!("{number}/{name}") }
}

/// Whether a compiler option brings in headers that [`headers::scan`] is not told of.
fn names_headers(option: &str) -> bool {
    ["-I", "-i", "--include", "--sysroot", "@"].iter().any(|prefix| option.starts_with(prefix))
}

fn unit(
    program: &Program,
    labels: &mut impl Iterator<Item = usize>,
    digests: &mut Vec<Option<Key>>,
) -> Unit {
    // As lines of source, macros need none of the quoting that drivers disagree on.
    let mut text: String =
        program.defines.iter().map(|(name, value)| format!("#define {name} {value}\n")).collect();
    for (file, number) in files(program).iter().zip(labels) {
        let line = 1 + file.text[..file.start].matches('\n').count();
        write!(text, "#line {line} \"{}\"\n{}\n\n", label(number, &file.path), file.code)
            .expect("a string takes any text");
    }
    let mut include: Vec<_> = program
        .include
        .iter()
        .filter_map(|folder| std::path::absolute(Path::new(".").join(folder)).ok())
        .collect();
    include.dedup();
    let has_hidden = program.options.iter().any(|option| names_headers(option));
    match headers::scan(&text, &include) {
        _ if has_hidden => digests.push(None),
        Headers::None => include.clear(),
        Headers::Known(digest) => digests.push(Some(digest)),
        Headers::Unknown => digests.push(None),
    }
    let options = program
        .options
        .iter()
        .map(String::as_str)
        .chain(["-cl-kernel-arg-info"])
        .collect::<Vec<_>>()
        .join(" ");
    Unit { text, options, include }
}
