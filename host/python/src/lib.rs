//! Runs a job's Python functions in the user's own interpreter, with no sandbox.
//!
//! [`Python`] turns a file into a `plugin`. Each call borrows an `interpreter` from the `pool`: a
//! process that runs `server.py`, answers `messages`, and finds its arrays in the `exchange`.

mod exchange;
mod interpreter;
mod messages;
mod plugin;
mod pool;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use kernjob_plugin::{Limits, Plugin, PluginError, check_digest};
use sha2::{Digest as _, Sha256};

use crate::plugin::{Module, PythonPlugin};
use crate::pool::Pool;

const MAX_BYTES: u64 = 16 << 20;

type Memo<T> = OnceLock<Result<T, PluginError>>;

/// Imports Python files, each once. Only a user who has allowed Python may get one of these.
#[derive(Default)]
pub struct Python {
    files: Mutex<HashMap<PathBuf, Arc<File>>>,
    pool: Arc<Pool>,
}

#[derive(Default)]
struct File {
    /// Its bytes and their digest.
    source: Memo<(Vec<u8>, String)>,
    module: Memo<Arc<Module>>,
}

impl Python {
    /// The functions of the file at `path`, which must have the hexadecimal digest `sha256` if given.
    pub fn load(
        &self,
        path: &Path,
        sha256: Option<&str>,
        limits: Limits,
    ) -> Result<Arc<dyn Plugin>, PluginError> {
        let mut files = self.files.lock().expect("a lookup does not panic");
        let file = Arc::clone(files.entry(path.to_owned()).or_default());
        drop(files);
        let (source, digest) =
            file.source.get_or_init(|| read(path)).as_ref().map_err(Clone::clone)?;
        sha256.map_or(Ok(()), |expected| check_digest(digest, expected))?;
        let import = || Module::import(path, source, limits.timeout, &self.pool).map(Arc::new);
        let module = file.module.get_or_init(import).clone()?;
        Ok(Arc::new(PythonPlugin { module, timeout: limits.timeout }))
    }

    /// Ends the idle interpreters, so that each file and all that it imports is read again.
    pub fn forget(&self) {
        self.files.lock().expect("a lookup does not panic").clear();
        self.pool.clear();
    }
}

fn read(path: &Path) -> Result<(Vec<u8>, String), PluginError> {
    let source = kernjob_os::read(path, MAX_BYTES).map_err(|error| PluginError::Unusable {
        message: format!("cannot read {}: {error}", path.display()),
        help: "`python` names a Python file, relative to the job".to_owned(),
    })?;
    let digest = hex::encode(Sha256::digest(&source));
    Ok((source, digest))
}
