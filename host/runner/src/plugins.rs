//! The plugins that a run may load.

use std::path::Path;
use std::sync::Arc;

use kernjob_cache::Cache;
use kernjob_plugin::{Limits, Loader, Plugin, PluginError, python_not_allowed};
use kernjob_python::Python;
use kernjob_sandbox::Sandbox;

type Loaded = Result<Arc<dyn Plugin>, PluginError>;

/// Components always, and Python files if the user allows them.
pub struct Plugins {
    sandbox: Sandbox,
    pub(crate) python: Option<Python>,
}

impl Plugins {
    /// Nothing is set up until a plugin is asked for.
    pub fn new(cache: Cache, allow_python: bool) -> Self {
        Self { sandbox: Sandbox::new(cache), python: allow_python.then(Python::default) }
    }
}

impl Loader for Plugins {
    fn standard(&self) -> Loaded {
        self.sandbox.standard()
    }

    fn load(&self, path: &Path, sha256: Option<&str>, limits: Limits) -> Loaded {
        self.sandbox.load(path, sha256, limits)
    }

    fn python(&self, path: &Path, sha256: Option<&str>, limits: Limits) -> Loaded {
        self.python.as_ref().ok_or_else(python_not_allowed)?.load(path, sha256, limits)
    }
}
