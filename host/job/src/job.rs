//! A job file, read and expanded into cases.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use kernjob_expr::Table;

use crate::manifest::{Files, Manifest};
use crate::matrix::Combinations;
use crate::unread::Unread;

/// How the names of job files end.
pub const EXTENSION: &str = ".job.toml";

/// A job whose keys are valid and whose cases are known.
#[derive(Debug, Default)]
pub struct Job {
    /// Its path, as the user gave it.
    pub path: PathBuf,
    /// Its text and that of the files it extends.
    pub files: Files,
    pub(crate) variants: Vec<Variant>,
    /// The variant and the combination of each case.
    pub(crate) cases: Vec<(u32, u32)>,
}

/// The job with one of its `[[cases]]` laid over it.
#[derive(Debug)]
pub(crate) struct Variant {
    pub manifest: Manifest,
    /// The values that `--set` gives to params and to `[let]`.
    pub settings: Table,
    pub combinations: Combinations,
    pub unread: Vec<Unread>,
}

impl Job {
    /// The name of the job at `path`: its file's name without the ending.
    pub fn name_of(path: &Path) -> String {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        name.strip_suffix(EXTENSION)
            .or_else(|| name.strip_suffix(".toml"))
            .unwrap_or(&name)
            .to_owned()
    }

    /// The number of cases.
    pub fn case_count(&self) -> usize {
        self.cases.len()
    }

    /// The names that `--set` can replace.
    pub fn settable(&self) -> HashSet<String> {
        let of_variant = |variant: &Variant| {
            let names =
                variant.manifest.params.keys().chain(variant.manifest.r#let.keys()).cloned();
            names
                .chain(variant.combinations.names().into_iter().map(|(name, _)| name))
                .collect::<Vec<_>>()
        };
        self.variants.iter().flat_map(of_variant).collect()
    }
}
