//! Turns the events of a run into terminal output and reports.
//!
//! An event that tells a result becomes a [`Finding`], which is a part of the `model`. The
//! [`Terminal`] shows it, and the [`Summary`] counts it for the [`Exit`] code. A [`Recorder`] keeps
//! it in a [`Report`], within `limits` and with a `picture` of each failed comparison. `merge` joins
//! reports, and their findings take the same way again.
//!
//! `html`, `junit`, `trace`, `github` and `t4` write the files, with the words in `text`.

mod exit;
mod finding;
mod format;
mod github;
mod html;
mod junit;
mod limits;
mod merge;
mod model;
mod picture;
mod recorder;
mod run;
mod summary;
mod t4;
mod terminal;
mod text;
mod trace;

pub use exit::Exit;
pub use finding::Finding;
pub use format::Format;
pub use github::Actions;
pub use model::{Case, Report};
pub use recorder::Recorder;
pub use run::{Purpose, Run};
pub use summary::Summary;
pub use t4::t4_results;
pub use terminal::{
    Terminal, TerminalOptions, plain_failures, plain_problem, print_error, print_warning,
};
