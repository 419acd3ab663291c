//! The sandbox and the standard plugin, tested on real components.

mod calls;
mod generators;
mod loading;
mod references;
mod support;
mod verifiers;
