//! End-to-end tests.
mod cluster;
mod commands;
mod errors;
mod gallery;
mod import;
mod language;
mod manual;
mod plugins;
mod regression;
mod reports;
mod reproduce;
mod sanitizer;
mod snapshots;
mod support;
mod timing;
mod verdicts;
