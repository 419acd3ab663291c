//! The YAML at the top of a snapshot.
//!
//! Every value is on one line, bare or quoted as in JSON: what insta writes when it accepts one.

use std::collections::HashMap;
use std::fmt;

use kernjob_array::compare::Tolerance;

/// The version of the format. Every later kernjob reads it.
const FORMAT: u64 = 1;
/// The key of the version, which also tells our snapshots from those of other tools.
const FORMAT_KEY: &str = "kernjob_format";
const FENCE: &str = "---";

/// What a snapshot is of.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Subject {
    /// The name of the job's file.
    pub job: String,
    pub case: String,
    pub check: String,
    pub device: Option<String>,
}

pub struct Header {
    pub subject: Subject,
    pub element: String,
    pub tolerance: Tolerance,
}

/// Whether `text` is a snapshot by kernjob, be it damaged or of a later format.
pub fn is_ours(text: &str) -> bool {
    format(text).is_some()
}

/// Refuses what another tool or a later kernjob wrote.
pub fn check_format(text: &str) -> Result<(), String> {
    match format(text) {
        Some(FORMAT) => Ok(()),
        Some(other) => Err(format!(
            "it has snapshot format {other}, and this kernjob reads format {FORMAT}; \
             use a later kernjob"
        )),
        None => Err("it is not a kernjob snapshot; restore it or move it away".to_owned()),
    }
}

fn format(text: &str) -> Option<u64> {
    let start = format!("  {FORMAT_KEY}: ");
    fenced(text).find_map(|line| line.strip_prefix(&start)?.parse().ok())
}

fn fenced(text: &str) -> impl Iterator<Item = &str> {
    text.lines().skip(1).map(str::trim_end).take_while(|line| *line != FENCE)
}

impl Header {
    /// The header of `text`, and how many lines it takes.
    pub fn read(text: &str) -> Result<(Self, usize), String> {
        check_format(text)?;
        let fields: HashMap<_, _> =
            fenced(text).filter_map(|line| line.trim_start().split_once(": ")).collect();
        let damaged = |key: &str| format!("its `{key}` is damaged; {}", crate::REMEDY);
        let optional = |key: &str| match fields.get(key) {
            Some(value) if value.starts_with('"') => {
                serde_json::from_str(value).map(Some).map_err(|_| damaged(key))
            }
            value => Ok(value.map(|value| value.to_string())),
        };
        let required = |key: &str| optional(key)?.ok_or_else(|| damaged(key));
        let subject = Subject {
            job: required("source")?,
            case: required("case")?,
            check: required("check")?,
            device: optional("device")?,
        };
        let tolerance = read_tolerance(&optional("tolerance")?.unwrap_or_default())
            .ok_or_else(|| damaged("tolerance"))?;
        Ok((Self { subject, element: required("element")?, tolerance }, fenced(text).count() + 2))
    }
}

impl fmt::Display for Header {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Subject { job, case, check, device } = &self.subject;
        let quoted = |text: &str| serde_json::Value::from(text);
        writeln!(f, "{FENCE}\nsource: {}\ninfo:\n  {FORMAT_KEY}: {FORMAT}", quoted(job))?;
        let tolerance = show_tolerance(&self.tolerance);
        let fields = [
            ("case", Some(case)),
            ("check", Some(check)),
            ("device", device.as_ref()),
            ("element", Some(&self.element)),
            ("tolerance", Some(&tolerance).filter(|text| !text.is_empty())),
        ];
        for (key, value) in fields {
            value.map_or(Ok(()), |value| writeln!(f, "  {key}: {}", quoted(value)))?;
        }
        writeln!(f, "{FENCE}")
    }
}

/// The keys that are set, as a job writes them.
pub fn show_tolerance(&Tolerance { abs, rel, ulp, outliers, bits }: &Tolerance) -> String {
    let keys = [
        (abs != 0.0).then(|| format!("abs = {abs:?}")),
        (rel != 0.0).then(|| format!("rel = {rel:?}")),
        (ulp != 0).then(|| format!("ulp = {ulp}")),
        (outliers != 0).then(|| format!("outliers = {outliers}")),
        bits.then(|| "bits = true".to_owned()),
    ];
    keys.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

fn read_tolerance(text: &str) -> Option<Tolerance> {
    let mut tolerance = Tolerance::default();
    for entry in text.split_terminator(", ") {
        match entry.split_once(" = ")? {
            ("abs", value) => tolerance.abs = value.parse().ok()?,
            ("rel", value) => tolerance.rel = value.parse().ok()?,
            ("ulp", value) => tolerance.ulp = value.parse().ok()?,
            ("outliers", value) => tolerance.outliers = value.parse().ok()?,
            ("bits", value) => tolerance.bits = value.parse().ok()?,
            _ => return None,
        }
    }
    Some(tolerance)
}
