//! One case of a job.

use kernjob_array::unravel;
use kernjob_expr::{Result, Table, Value};

use crate::job::Variant;
use crate::manifest::Manifest;
use crate::{Job, Problem, unread};

/// A job with one entry of `[[cases]]` and one combination of `[matrix]`.
#[derive(Clone, Debug)]
pub struct Case<'a> {
    /// The job.
    pub job: &'a Job,
    pub(crate) variant: &'a Variant,
    /// The combination's values, which win over the params.
    pub values: Table,
    /// Tuned values, which win over the params too but are no part of the name.
    pub tuned: Table,
}

impl Job {
    /// The case at `index`.
    pub fn case(&self, index: usize) -> Case<'_> {
        let (variant, combination) = self.cases[index];
        self.combine(&self.variants[variant as usize], combination as usize)
    }

    pub(crate) fn combine<'a>(&'a self, variant: &'a Variant, combination: usize) -> Case<'a> {
        let positions = unravel(combination, &variant.combinations.shape());
        Case {
            job: self,
            variant,
            values: variant.combinations.values(&positions),
            tuned: Table::new(),
        }
    }
}

impl<'a> Case<'a> {
    /// The name of a job's only case.
    pub const DEFAULT_NAME: &'static str = "default";

    /// Its keys.
    pub fn manifest(&self) -> &'a Manifest {
        &self.variant.manifest
    }

    /// Its name, such as `small,tile=8`: unique in the job, and independent of its position.
    pub fn name(&self) -> String {
        let values = self.values.iter().map(|(name, value)| format!("{name}={value}"));
        let parts: Vec<_> =
            self.manifest().name.iter().map(|name| name.value.clone()).chain(values).collect();
        if parts.is_empty() { Self::DEFAULT_NAME.to_owned() } else { parts.join(",") }
    }

    /// The value of a param or of a name in the matrix.
    pub fn value(&self, name: &str) -> Option<&Value> {
        self.values
            .get(name)
            .or_else(|| self.tuned.get(name))
            .or_else(|| self.variant.settings.get(name))
            .or_else(|| Some(&self.manifest().params.get(name)?.value.0))
    }

    /// Refuses a value that should be read and is not, and gives the warnings about axes.
    ///
    /// `is_parameter` tells whether some kernel has a parameter of a name.
    pub fn check_unread(&self, is_parameter: &dyn Fn(&str) -> bool) -> Result<Vec<Problem>> {
        unread::check(&self.variant.unread, &self.manifest().steps, &self.job.files, is_parameter)
    }
}

/// A safe file name that stands for `name` alone.
pub fn file_name_for(name: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "=,+-_.".contains(c);
    let plain: String = name.chars().map(|c| if is_plain(c) { c } else { '_' }).take(80).collect();
    if plain == name && !name.starts_with(['.', '-']) && !name.is_empty() {
        return plain;
    }
    format!(
        "{}~{}",
        plain.trim_start_matches(['.', '-']),
        &blake3::hash(name.as_bytes()).to_hex()[..8]
    )
}
