//! End-to-end tests.
mod commands;
mod errors;
mod gallery;
mod language;
mod plugins;
mod support;
mod verdicts;
