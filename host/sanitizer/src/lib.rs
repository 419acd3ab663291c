//! Rewrites OpenCL C so that it checks its own accesses, on whatever device runs it.
//!
//! [`instrument`] has `rewrite` turn each access into a call of the `runtime`, which is OpenCL C too. It
//! goes by the `facts` of the whole program, by which values are `uniform` in a work-group, and by
//! the `intervals` between barriers. The
//! result has a `map` from numbers to the source. A [`launch`] gives its kernels further arguments,
//! and their findings come back in a [`Report`].

mod builtins;
mod facts;
mod intervals;
pub mod launch;
mod map;
mod report;
mod rewrite;
mod uniform;

pub use map::{Action, Extra, Instrumented, Map, Object, Site};
pub use report::{Detail, Record, Report};
pub use rewrite::instrument;
