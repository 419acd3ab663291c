//! End-to-end tests.
mod cluster;
mod commands;
mod errors;
mod gallery;
mod import;
mod language;
mod plugins;
mod reports;
mod snapshots;
mod support;
mod verdicts;
