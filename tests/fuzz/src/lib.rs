//! Feeds kernjob's parsers any bytes. Each function tells whether they were valid, and never panics.
//!
//! The files in `inputs/` are where the fuzzer starts, and what it has found.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use kernjob_array::format::{Format, Wanted};
use kernjob_array::{Array, Conversion, Element, Region, Scalar};
use kernjob_expr::{ArrayRef, Binding, Error, Expr, Formula, Origin, Scope, Span, Template, Value};
use kernjob_job::{Host, Job, Plan, Problem};
use kernjob_plugin::{Limits, Loader, Plugin, PluginError};
use kernjob_protocol::{Reply, Request, wire};
use kernjob_record::{Pack, Receipt};
use tempfile::TempDir;

const MAX_BYTES: usize = 1 << 20;
const PATIENCE: Duration = Duration::from_millis(20);

/// The number `n`, the list `list`, and the buffers `x` and `b`.
struct Names;

impl Scope for Names {
    fn lookup(&self, name: &str) -> kernjob_expr::Result<Option<Binding>> {
        Ok(match name {
            "n" => Some(Binding::Value(7i64.into())),
            "list" => Some(Binding::Value([3i64, 1, 2].map(Value::from).into_iter().collect())),
            "x" => Some(Binding::Buffer(Element::Numeric(Scalar::Half, 3), vec![4])),
            "b" => Some(Binding::Buffer(Element::Numeric(Scalar::Char, 1), vec![4, 3])),
            _ => None,
        })
    }

    fn names(&self) -> Vec<String> {
        vec!["list".to_owned()]
    }

    fn fetch(&self, array: &ArrayRef) -> kernjob_expr::Result<Arc<Array>> {
        Ok(Arc::new(Array::zeroed(array.scalar, &array.shape).expect("it is small")))
    }

    fn time_limit(&self) -> Duration {
        PATIENCE
    }
}

/// An expression, as a value, a formula and a template.
pub fn expression(bytes: &[u8]) -> bool {
    let text = String::from_utf8_lossy(bytes);
    let _ = Template::parse(&text, Origin::At(0), Span::default()).map(|text| text.render(&Names));
    let filled = Expr::parse(&text, Origin::At(0)).and_then(|expr| {
        let _ = kernjob_expr::evaluate(&expr, &Names).map(|value| value.to_string());
        let formula = Formula::compile(&expr, Scalar::Float, &Region::whole(&[4, 3]), &Names)?;
        formula.bind(&Names, Instant::now() + PATIENCE)?.to_array()
    });
    if let Err(Error::Invalid(mistake)) = &filled {
        assert!(text.get(mistake.span.start..mistake.span.end).is_some(), "{mistake:?}");
    }
    filled.is_ok()
}

struct NoPlugins;

impl Loader for NoPlugins {
    fn standard(&self) -> Result<Arc<dyn Plugin>, PluginError> {
        Err(PluginError::Failed("no plugins here".to_owned()))
    }

    fn load(&self, _: &Path, _: Option<&str>, _: Limits) -> Result<Arc<dyn Plugin>, PluginError> {
        self.standard()
    }
}

/// Showing a problem takes its text at its place.
fn show(problem: &Problem) {
    if let Some(excerpt) = &problem.excerpt {
        assert!(excerpt.text.get(excerpt.range.clone()).is_some(), "{problem:?}");
    }
}

/// A job file, as far as its first cases' plans and inputs.
pub fn job(bytes: &[u8]) -> bool {
    let text = String::from_utf8_lossy(bytes).into_owned();
    let job = Job::parse(Path::new("a.job.toml"), text, &[]);
    let Ok(job) = job.map_err(|problems| problems.iter().for_each(show)) else { return false };
    let host = Host {
        plugins: &NoPlugins,
        types: &(),
        log: Default::default(),
        max_bytes: MAX_BYTES,
        shared: None,
    };
    (0..job.case_count().min(2)).map(|index| job.case(index)).all(|case| {
        let _ = case.name();
        let plan = Plan::new(&case, None, &host);
        let plan = plan.map_err(|problems| job.files.problems(&problems).iter().for_each(show));
        plan.is_ok_and(|plan| {
            plan.buffers().all(|buffer| plan.names.initial_contents(buffer.index).is_ok())
        })
    })
}

/// Writes `bytes` in a folder that this thread keeps.
fn file(name: &str, bytes: &[u8]) -> PathBuf {
    thread_local!(static FOLDER: TempDir = TempDir::new().expect("there is a temporary folder"));
    let path = FOLDER.with(|folder| folder.path().join(name));
    std::fs::write(&path, bytes).expect("the folder takes files");
    path
}

/// A piglit test; or an Oclgrind one, whose kernel `k.cl` follows a line of `---`.
pub fn import(bytes: &[u8]) -> bool {
    let text = String::from_utf8_lossy(bytes);
    let (test, kernel) = text.split_once("\n---\n").unwrap_or((&text, ""));
    file("k.cl", kernel.as_bytes());
    let imports = |name| match kernjob_import::import(&file(name, test.as_bytes())) {
        Ok(_) => true,
        Err(kernjob_import::Error::Invalid(problem)) => {
            show(&problem);
            false
        }
        Err(kernjob_import::Error::NoClang(problem)) => panic!("{problem:?}"),
    };
    ["a.cl", "a.program_test", "a.sim"].map(imports).contains(&true)
}

/// Messages from a worker, or to one.
pub fn protocol(bytes: &[u8]) -> bool {
    let request = wire::decode::<Request>(&mut &bytes[..], &mut Vec::new());
    let reply = wire::decode::<Reply>(&mut &bytes[..], &mut Vec::new());
    match &reply {
        Ok(Reply::Listing(listing)) => listing.devices.iter().for_each(|info| {
            let _ = (
                info.model(),
                info.defect(),
                info.alignment(),
                kernjob_job::DeviceValues::from(info),
            );
        }),
        Ok(Reply::Fault(fault)) => _ = fault.to_string(),
        _ => {}
    }
    request.is_ok() || reply.is_ok()
}

/// A pack, with its receipt.
pub fn pack(bytes: &[u8]) -> bool {
    Pack::open(&file("a.zip", bytes), MAX_BYTES as u64).is_ok_and(|pack| {
        assert!(pack.job.starts_with(pack.folder()));
        pack.receipt().is_none_or(|receipt| Receipt::read(&receipt).is_ok())
    })
}

/// A data file in any format.
pub fn array(bytes: &[u8]) -> bool {
    let path = file("data", bytes);
    let reads = |format: Format| {
        let mut elements = [None, Some(&Element::Numeric(Scalar::Float, 3))].into_iter();
        elements.any(|element| {
            let conversion = Conversion::Exact;
            format
                .read(
                    &path,
                    Wanted { key: None, element, shape: None, conversion, max_bytes: MAX_BYTES },
                )
                .is_ok()
        })
    };
    [Format::Npy, Format::Npz, Format::Safetensors, Format::Csv, Format::Png]
        .map(reads)
        .contains(&true)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// An input whose name starts with `valid` is; any other is refused.
    #[test]
    fn every_kept_input_is_read_or_refused() {
        type Target = fn(&[u8]) -> bool;
        let targets: [(_, Target); _] = [
            ("expression", expression),
            ("job", job),
            ("import", import),
            ("protocol", protocol),
            ("pack", pack),
            ("array", array),
        ];
        for (name, is_valid) in targets {
            let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("inputs").join(name);
            for entry in folder.read_dir().unwrap().map(Result::unwrap) {
                let expected = entry.file_name().to_string_lossy().starts_with("valid");
                assert_eq!(is_valid(&std::fs::read(entry.path()).unwrap()), expected, "{entry:?}");
            }
        }
    }
}
