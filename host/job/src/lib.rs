//! Reads job files and resolves them into plans.
//!
//! The passes, in order: `document` (TOML with places, `extends` merged), [`manifest`] (the keys as
//! typed), `matrix` (a [`Job`]'s [`Case`]s) and `plan` (a [`Plan`] for one case on one device).
//! `source` turns `init`, `expect` and `set` into arrays. A [`Setting`] replaces a value, a [`Space`] is
//! what `tune` searches, and every pass collects its mistakes as [`Problems`].

mod case;
mod document;
mod identifier;
mod job;
pub mod manifest;
mod matrix;
mod plan;
mod problems;
mod selection;
mod setting;
mod source;
mod space;
#[cfg(test)]
mod tests;
mod unread;

pub use case::{Case, file_name_for};
pub use document::{Excerpt, Files, read_text};
pub use job::{EXTENSION, Job};
pub use manifest::schema;
pub use plan::{
    Buffer, Check, Code, CopyPlan, DeviceValues, Frame, Host, Method, Names, Plan, Program,
    Results, Shared, SourceFile,
};
pub use problems::{Problem, Problems};
pub use setting::Setting;
pub use source::{PluginCall, PluginFailure, Recipe, Target};
pub use space::Space;
