//! Runs WebAssembly plugins with nothing but their arguments.
//!
//! [`Sandbox`] turns a file (`source`) into machine code (`runtime`, `compiler`) and that into a `plugin`. A call
//! is cut into pieces (`split`), which run in fresh `instance`s. These reach arrays through
//! `transfer`, an empty operating system through `wasi`, and are held to their `limits`. `wit`
//! has the types of the interface, and `verdict` merges what the pieces of a verifier say.

mod compiler;
mod instance;
mod limits;
mod memo;
mod plugin;
mod runtime;
mod source;
mod split;
mod transfer;
mod verdict;
mod wasi;
mod wit;

use std::path::Path;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use kernjob_cache::Cache;
use kernjob_plugin::{Limits, Loader, Plugin, PluginError};

pub use crate::compiler::host_compiler;
use crate::memo::Memo;
use crate::plugin::WasmPlugin;
use crate::runtime::Runtime;
use crate::source::{Digest, Files, Source};

/// The standard plugin, as `plugins/build.sh` built it.
const STANDARD: &[u8] = include_bytes!("../standard/plugin.wasm");

type Loaded = Result<Arc<dyn Plugin>, PluginError>;

/// Loads plugins, each once.
#[derive(Default)]
pub struct Sandbox {
    cache: Cache,
    /// By whether they are for other plugins than the standard one.
    runtimes: Memo<bool, Result<Arc<Runtime>, PluginError>>,
    standard: OnceLock<Loaded>,
    files: Files,
    plugins: Memo<(Digest, Limits), Loaded>,
}

impl Sandbox {
    /// A sandbox that keeps machine code in `cache`. Nothing is set up until a plugin is asked for.
    pub fn new(cache: Cache) -> Self {
        Self { cache, ..Self::default() }
    }

    fn plugin(&self, source: &Source, limits: Limits) -> Loaded {
        self.plugins.get((source.sha256, limits), || {
            let foreign = limits.timeout != Duration::MAX;
            let failed = |why| PluginError::Failed(format!("cannot start the sandbox: {why:#}"));
            let start = || Runtime::new(foreign).map(Arc::new).map_err(failed);
            let runtime = self.runtimes.get(foreign, start)?;
            let compiled = runtime.compile(source, &self.cache, foreign.then_some(limits))?;
            Ok(Arc::new(WasmPlugin::new(compiled, limits)?))
        })
    }
}

impl Loader for Sandbox {
    fn standard(&self) -> Loaded {
        // Its functions all end, after a time that only the job's own sizes decide.
        // They make the NaNs that they write canonical themselves.
        let limits = Limits { timeout: Duration::MAX, ..Limits::default() };
        self.standard.get_or_init(|| self.plugin(&Source::new(STANDARD.into()), limits)).clone()
    }

    fn load(&self, path: &Path, sha256: Option<&str>, limits: Limits) -> Loaded {
        let source = self.files.read(path)?;
        if let Some(expected) = sha256 {
            source.check_digest(expected)?;
        }
        self.plugin(&source, limits)
    }
}

/// The error for a file that is no plugin.
fn unusable(message: impl Into<String>) -> PluginError {
    let help = "a plugin is a WebAssembly component for kernjob:plugin@1: \
                `kernjob plugin new NAME` starts one, and \
                `cargo build --release --target wasm32-wasip2` builds it";
    PluginError::Unusable { message: message.into(), help: help.to_owned() }
}
