//! `schemas/job.schema.json`.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::support::{Project, repository};

fn schema() -> String {
    fs::read_to_string(repository().join("schemas/job.schema.json")).unwrap()
}

fn complaints(job: &str) -> Vec<String> {
    let validator = jsonschema::validator_for(&serde_json::from_str(&schema()).unwrap()).unwrap();
    // JSON has no NaN and no infinity, which become null.
    fn numbered(value: Value) -> Value {
        match value {
            Value::Null => 0.5.into(),
            Value::Array(items) => items.into_iter().map(numbered).collect(),
            Value::Object(table) => table.into_iter().map(|(k, v)| (k, numbered(v))).collect(),
            other => other,
        }
    }
    let job = numbered(toml::from_str(job).unwrap());
    validator.iter_errors(&job).map(|error| error.to_string()).collect()
}

fn jobs_below(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| jobs_below(&entry.unwrap().path())).collect(),
        Err(_) if path.to_string_lossy().ends_with(".job.toml") => vec![path.to_owned()],
        Err(_) => vec![],
    }
}

#[test]
fn the_committed_schema_is_current() {
    let is_current = Project::new().kernjob("schema").exits(0).stdout == schema();
    assert!(is_current, "run `kernjob schema > schemas/job.schema.json`");
}

#[test]
fn it_accepts_every_job_of_the_gallery() {
    let jobs = jobs_below(&repository().join("jobs"));
    assert!(jobs.len() >= 12);
    for job in jobs {
        assert_eq!(complaints(&fs::read_to_string(&job).unwrap()), [""; 0], "{}", job.display());
    }
}

#[test]
fn it_rejects_a_misspelt_key_and_a_wrong_type() {
    assert_eq!(complaints(super::JOB), [""; 0]);
    let mistakes = [
        ("buffers.z", "bufers.z"),
        ("shape", "shap"),
        ("local", "locale"),
        ("expect", "tolerance.absolute = 1, expect"),
        ("\"float\"", "32"),
    ];
    for (from, to) in mistakes {
        assert!(!complaints(&super::JOB.replacen(from, to, 1)).is_empty(), "{to}");
    }
}
