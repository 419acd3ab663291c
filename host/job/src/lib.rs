//! Resolves jobs into cases and plans.
//!
//! `load` reads a [`manifest`] and expands its `matrix` into a [`Job`]'s [`Case`]s. `scope` gives
//! the names of a case their values, and `plan` makes a [`Plan`] for one case on one device.
//! A [`Setting`] replaces a value, and a [`Space`] is what `tune` searches.

mod case;
mod functions;
mod identifier;
mod job;
mod load;
mod matrix;
mod plan;
mod scope;
mod selection;
mod setting;
mod space;
#[cfg(test)]
mod tests;
mod unread;

pub use case::{Case, file_name_for};
pub use job::{EXTENSION, Job};
pub use kernjob_manifest as manifest;
pub use manifest::{Excerpt, Files, Problem, Problems, read_text, schema};
pub use plan::{
    Check, Code, CopyPlan, Method, Plan, Program, SourceFile, file_and_line, split_options,
    unwrap_raw_strings,
};
pub use scope::source::{PluginCall, PluginFailure, Recipe, Target};
pub use scope::{Buffer, DeviceValues, Frame, Host, Names, ProgramTypes, Results, Shared};
pub use setting::Setting;
pub use space::Space;
