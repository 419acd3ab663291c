//! `receipt.json`. The comments are the descriptions in its schema.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::Path;

use kernjob_job::Problem;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::digest::Digest;
use crate::{format, paths};

/// How the files beside it were made.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[schemars(title = "kernjob receipt")]
pub struct Receipt {
    /// The version of this format: 1.
    pub format: u32,
    /// The job file or pack, from the receipt's folder or else from where kernjob ran.
    pub job: String,
    /// Each case, once for each device that it ran on.
    pub cases: Vec<CaseRecord>,
}

/// One run of one case.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct CaseRecord {
    /// Its name in the job.
    pub name: String,
    /// What another run should give again.
    pub repeatable: Repeatable,
    /// Where and when it ran.
    pub circumstances: Circumstances,
}

/// What went into a case and what came out.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Repeatable {
    /// `passed`, `failed`, `skipped` or `xfailed`.
    pub verdict: String,
    /// The kind of each failure.
    pub failures: Vec<String>,
    /// How many checks it has.
    pub checks: usize,
    /// Each `--set`, as NAME=VALUE.
    pub settings: Vec<String>,
    /// The values that `--tuned` gave, likewise.
    pub tuned: Vec<String>,
    /// The seed of its random values.
    pub seed: u64,
    /// Its params, matrix values and `[let]`s, resolved. They are text, so that no digit is lost.
    pub values: BTreeMap<String, String>,
    /// How each program was built.
    pub programs: BTreeMap<String, Build>,
    /// Each file that it read, from the job's folder. Null for one that changed during the run.
    pub inputs: BTreeMap<String, Option<Digest>>,
    /// The initial contents of each buffer or field that has an `init`.
    pub initial: BTreeMap<String, Digest>,
    /// The final contents of each buffer or field that is checked or saved.
    pub results: BTreeMap<String, Digest>,
    /// The folder of its outputs, from the receipt's.
    pub folder: String,
    /// The file that each saved buffer is in.
    pub outputs: BTreeMap<String, Output>,
}

/// What the compiler was given beside the code.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Build {
    /// The macros, as NAME=VALUE.
    pub defines: Vec<String>,
    /// The folders that were searched for headers, from the job's.
    pub include: Vec<String>,
    /// The other options.
    pub options: Vec<String>,
}

/// A saved file.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Output {
    /// Its path, from the receipt's folder.
    pub path: String,
    /// The digest of the file.
    pub digest: Digest,
}

/// What differs from one run, or one machine, to the next.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Circumstances {
    /// The version of kernjob, and so of its standard plugin.
    pub kernjob: String,
    /// The case's devices, in the order of `[devices]`.
    pub devices: Vec<DeviceRecord>,
    /// The versions of Python and of the packages that the job's Python files import, if it has any.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub python: BTreeMap<String, String>,
    /// When it began, in UTC.
    pub started: String,
    /// How long it took.
    pub seconds: f64,
}

/// A device and its driver.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct DeviceRecord {
    /// Its name.
    pub name: String,
    /// Its vendor.
    pub vendor: String,
    /// The version of its driver.
    pub driver: String,
    /// The name of its platform.
    pub platform: String,
    /// The version of that platform.
    pub platform_version: String,
    /// The environment variables that steer drivers.
    pub variables: BTreeMap<String, String>,
}

impl CaseRecord {
    /// Whether the case passed, and so has results.
    pub fn has_passed(&self) -> bool {
        self.repeatable.verdict == "passed"
    }
}

impl Receipt {
    /// The name of the file.
    pub const FILE: &str = "receipt.json";
    pub(crate) const MAX_BYTES: u64 = 1 << 30;

    /// A receipt of the current format.
    pub fn new(job: String, cases: Vec<CaseRecord>) -> Self {
        Self { format: format::FORMAT, job, cases }
    }

    /// Whether `path` holds nothing, or what starts like a receipt.
    pub fn may_replace(path: &Path) -> bool {
        let mut head = Vec::new();
        let _ = kernjob_os::open(path).and_then(|file| file.take(64).read_to_end(&mut head));
        head.retain(|byte| !byte.is_ascii_whitespace());
        head.is_empty() || head.starts_with(br#"{"format":"#)
    }

    /// Reads the receipt at `path`.
    pub fn read(path: &Path) -> Result<Self, Problem> {
        let (name, mut bytes) = (path.display().to_string(), Vec::new());
        kernjob_os::open(path)
            .and_then(|file| file.take(Self::MAX_BYTES).read_to_end(&mut bytes))
            .map_err(|error| Problem::cannot("read", path, error))?;
        let receipt: Self = format::parse_versioned(&bytes, &name, "receipt", format::FORMAT)
            .map_err(|problem| {
                problem.or_help("`kernjob run` writes receipt.json beside its outputs")
            })?;
        if let Some(stray) = receipt.outputs().find(|output| !paths::stays_inside(&output.path)) {
            return Err(Problem::new(format!(
                "{name} lists {}, which is outside its folder",
                stray.path
            )));
        }
        Ok(receipt)
    }

    /// Every file that it vouches for.
    pub fn outputs(&self) -> impl Iterator<Item = &Output> {
        self.cases.iter().flat_map(|case| case.repeatable.outputs.values())
    }

    /// Writes it as JSON.
    pub fn write(&self, out: &mut dyn std::io::Write) -> std::io::Result<()> {
        serde_json::to_writer_pretty(&mut *out, self)?;
        writeln!(out)
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_published_schema_is_current() {
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../schemas/receipt.schema.json");
        let schema = format!("{:#}\n", schemars::schema_for!(super::Receipt).as_value());
        if std::env::var_os("UPDATE_SCHEMA").is_some() {
            std::fs::write(path, &schema).unwrap();
        }
        assert!(std::fs::read_to_string(path).unwrap() == schema, "run this with UPDATE_SCHEMA=1");
    }
}
