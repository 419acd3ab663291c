//! What Clang tells about the kernels in a source. `kernjob init` uses it too.

mod types;

use std::collections::{BTreeMap, HashMap};
use std::ffi::OsString;
use std::path::PathBuf;

use kernjob_clc::{Clang, Dialect, Error, Kind, Node};
use kernjob_job::Problem;
use kernjob_os::linux::INSTALL_CLANG;

pub use types::Type;
use types::Types;

/// A long expression makes a deep tree.
const STACK_BYTES: usize = 1 << 28;

/// The kernels of a source, by name.
pub type Kernels = BTreeMap<String, Kernel>;

/// One kernel.
#[derive(Clone, Debug)]
pub struct Kernel {
    /// Its parameters, in order.
    pub parameters: Vec<Parameter>,
    /// How many axes of work-items it asks about, itself or in the functions that it calls.
    pub rank: usize,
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
}

/// The kernels in `text`. Of a source with errors, it gives as much as Clang makes out: a test may
/// be meant not to build, or be for another compiler. So it fails only if Clang does not run.
pub fn read(text: &str, settings: &Settings) -> Result<Kernels, Problem> {
    let found = std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
        let reading = thread.spawn_scoped(scope, || parse(text, settings))?;
        reading.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    });
    found.or_else(|error| match error {
        Error::Rejected(_) => Ok(Kernels::new()),
        _ => Err(Problem::new(format!("cannot read the kernel's source: {error}"))
            .help(format!("install Clang 14 or later:\n{INSTALL_CLANG}"))),
    })
}

fn parse(text: &str, settings: &Settings) -> Result<Kernels, Error> {
    let include: Vec<_> = settings.folders.iter().map(OsString::from).collect();
    let options: Vec<_> = settings.defines.iter().map(|define| format!("-D{define}")).collect();
    let options: Vec<_> = options.iter().map(String::as_str).collect();
    let source = kernjob_clc::Source { text, include: &include, options: &options };
    let unit = Clang::find()?.tolerant().parse(source, &dialect(settings))?;

    let (mut types, mut kernels) = (Types::default(), Kernels::new());
    types.declare(&unit.declarations);
    let mut ranks = HashMap::new();
    for function in unit.declarations.iter().filter(|node| node.kind == Kind::FunctionDecl) {
        let rank = rank(function, &ranks);
        ranks.entry(&*function.name).and_modify(|known| *known = rank.max(*known)).or_insert(rank);
        if function.is_kernel() {
            let parameter = |node: &Node| Parameter { name: node.name.clone(), ty: types.of(node) };
            let parameters = function.parts(Kind::ParmVarDecl).map(parameter).collect();
            kernels.insert(function.name.clone(), Kernel { parameters, rank });
        }
    }
    Ok(kernels)
}

/// An ordinary OpenCL 1.2 device. It has `cl_khr_fp16` only where that is asked for.
fn dialect(settings: &Settings) -> Dialect {
    let macros = [
        ("__OPENCL_VERSION__", Some("120")),
        ("__IMAGE_SUPPORT__", Some("1")),
        ("cl_khr_fp16", None),
    ];
    let is_given =
        |name| settings.defines.iter().any(|given| given.split('=').next() == Some(name));
    let macros = macros.into_iter().filter(|(name, _)| !is_given(*name));
    let macros = macros.map(|(name, value)| (name.to_owned(), value.map(str::to_owned)));
    Dialect { macros: macros.collect(), ..Dialect::default() }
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
