//! Turns the events of a run into terminal output and reports.

mod devices;
mod json;
mod summary;
mod terminal;

pub use devices::{devices_json, devices_table, devices_verbose};
pub use json::JsonReport;
pub use summary::{Exit, Summary};
pub use terminal::{Terminal, TerminalOptions, print_error, print_warning};
