//! What Clang tells about the kernels in a source. `kernjob init` uses it too.

mod sum;
mod usage;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ffi::OsString;
use std::path::PathBuf;

use kernjob_clc::{Clang, Dialect, Error, Kind, Node, Types, Unit, tested_macros};
use kernjob_job::Problem;
use kernjob_os::linux::INSTALL_CLANG;
use regex::Regex;

pub use kernjob_clc::Declared as Type;
pub use sum::{Sum, Symbol};
pub use usage::{Usage, Use};

/// A long expression makes a deep tree.
const STACK_BYTES: usize = 1 << 28;

/// The kernels of a source, by name.
pub type Kernels = BTreeMap<String, Kernel>;

/// One kernel.
#[derive(Clone, Debug, Default)]
pub struct Kernel {
    /// Its parameters, in order.
    pub parameters: Vec<Parameter>,
    /// How many axes of work-items it asks about, itself or in the functions that it calls.
    pub rank: usize,
    /// What it does with its parameters.
    pub usage: Usage,
}

/// One parameter of a kernel.
#[derive(Clone, Debug)]
pub struct Parameter {
    /// Empty if it has none.
    pub name: String,
    /// Its type.
    pub ty: Type,
}

/// What the preprocessor is told.
#[derive(Clone, Default)]
pub struct Settings {
    /// The folders to search for headers.
    pub folders: Vec<PathBuf>,
    /// `NAME` or `NAME=VALUE`.
    pub defines: Vec<String>,
    /// The version of OpenCL C, such as `CL3.0`, if it is not 1.2.
    pub standard: Option<String>,
}

impl Settings {
    fn defines(&self, name: &str) -> bool {
        self.defines.iter().any(|given| given.split('=').next() == Some(name))
    }
}

/// The kernels in `text`. Of a source with errors, it gives as much as Clang makes out: a test may
/// be meant not to build, or be for another compiler. So it fails only if Clang does not run.
pub fn read(text: &str, settings: &Settings) -> Result<Kernels, Problem> {
    let found = parse(text, settings, Clang::tolerant, kernels);
    found.or_else(|error| match error {
        Error::Rejected(_) => Ok(Kernels::new()),
        _ => Err(Problem::new(format!("cannot read the kernel's source: {error}"))
            .help(format!("install Clang 14 or later:\n{INSTALL_CLANG}"))),
    })
}

/// The names that `text` uses and does not declare.
pub fn missing_names(text: &str, settings: &Settings) -> Vec<String> {
    let Err(Error::Rejected(errors)) = parse(text, settings, |clang| clang, |_| ()) else {
        return Vec::new();
    };
    let name = |error: &String| {
        let starts = ["undeclared identifier '", "unknown type name '"];
        let (_, rest) = starts.iter().find_map(|start| error.split_once(start))?;
        Some(rest.split('\'').next()?.to_owned())
    };
    let names: BTreeSet<_> = errors.iter().filter_map(name).collect();
    // In `real x;` only the type is missing, but Clang then misses `x` too.
    let types = Vec::from_iter(names.iter().map(|name| regex::escape(name))).join("|");
    let is_variable = |name: &String| {
        let declaration =
            format!(r"\b(?:{types})[ \t]+(?:[\w \t]+,[ \t]*)*{}\s*[=;,\[]", regex::escape(name));
        Regex::new(&declaration).is_ok_and(|declaration| declaration.is_match(text))
    };
    names.iter().filter(|name| !is_variable(name)).cloned().collect()
}

/// The macros that `#if` tests in `texts`, and that neither they, the settings nor a driver define.
pub fn open_macros(texts: &[String], settings: &Settings) -> Vec<String> {
    let is_open = |name: &String| {
        !["_", "cl_", "CL_", "FP_"].iter().any(|start| name.starts_with(start))
            && !settings.defines(name)
    };
    tested_macros(texts.iter().map(String::as_str)).into_iter().filter(is_open).collect()
}

fn parse<T: Send>(
    text: &str,
    settings: &Settings,
    adjust: fn(Clang) -> Clang,
    then: fn(&Unit) -> T,
) -> Result<T, Error> {
    let include: Vec<_> = settings.folders.iter().map(OsString::from).collect();
    let options: Vec<_> = settings.defines.iter().map(|define| format!("-D{define}")).collect();
    let options: Vec<_> = options.iter().map(String::as_str).collect();
    let source = kernjob_clc::Source { text, include: &include, options: &options };
    let read = || Ok(then(&adjust(Clang::find()?).parse(source, &dialect(settings))?));
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
        let reading = thread.spawn_scoped(scope, read)?;
        reading.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

fn kernels(unit: &Unit) -> Kernels {
    let defined = unit.declarations.iter().filter(|node| node.body().is_some());
    let functions: HashMap<_, _> = defined.map(|node| (&*node.name, node)).collect();
    let (mut types, mut kernels) = (Types::default(), Kernels::new());
    types.declare(&unit.declarations);
    let mut ranks = HashMap::new();
    for function in unit.declarations.iter().filter(|node| node.kind == Kind::FunctionDecl) {
        let rank = rank(function, &ranks);
        ranks.entry(&*function.name).and_modify(|known| *known = rank.max(*known)).or_insert(rank);
        if function.is_kernel() {
            let parameter = |node: &Node| Parameter { name: node.name.clone(), ty: types.of(node) };
            let parameters = function.parts(Kind::ParmVarDecl).map(parameter).collect();
            let usage = usage::of(function, &functions, &types);
            kernels.insert(function.name.clone(), Kernel { parameters, rank, usage });
        }
    }
    kernels
}

/// An ordinary OpenCL 1.2 device. It has `cl_khr_fp16` only where that is asked for.
fn dialect(settings: &Settings) -> Dialect {
    let macros = [
        ("__OPENCL_VERSION__", Some("120")),
        ("__IMAGE_SUPPORT__", Some("1")),
        ("cl_khr_fp16", None),
    ];
    let macros = macros.into_iter().filter(|(name, _)| !settings.defines(name));
    let macros = macros.map(|(name, value)| (name.to_owned(), value.map(str::to_owned)));
    let usual = Dialect::default();
    let standard = settings.standard.clone().unwrap_or(usual.standard);
    Dialect { macros: macros.collect(), standard, ..usual }
}

/// The rank of `function`, from the `ranks` of those that stand before it.
fn rank(function: &Node, ranks: &HashMap<&str, usize>) -> usize {
    let asked = |call: &Node| match call.callee()? {
        "get_global_id" | "get_local_id" | "get_group_id" => {
            let axis = &call.children.get(1)?.bare().detail;
            ["0", "1", "2"].iter().position(|known| known == axis).map(|axis| axis + 1)
        }
        other => ranks.get(other).copied(),
    };
    function.all().filter_map(asked).max().unwrap_or(1)
}
