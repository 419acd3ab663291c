//! What all the cases of a run share.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Mutex;

use bytesize::ByteSize;
use kernjob_engine::{Result, Setup, SourceTypes};
use kernjob_events::{CaseId, Emit};
use kernjob_job::{Host, Problem};
use kernjob_plugin::{Loader, Log};

use crate::memory::MemoryBudget;
use crate::options::Options;

/// The settings and resources of a run.
pub struct Context<'a> {
    /// Its settings.
    pub options: &'a Options,
    /// Where its events go.
    pub emit: Emit<'a>,
    pub(crate) plugins: &'a dyn Loader,
    pub(crate) types: SourceTypes<'a>,
    pub(crate) memory: &'a MemoryBudget,
    /// The snapshots for which it has written a pending file.
    pub(crate) proposed: Mutex<HashSet<PathBuf>>,
}

impl Context<'_> {
    /// What planning a case needs, with a log of its own.
    pub fn host(&self) -> Host<'_> {
        let max_bytes = self.options.max_memory;
        Host {
            plugins: self.plugins,
            types: &self.types,
            log: Log::default(),
            max_bytes,
            shared: None,
        }
    }

    /// Waits until the machine's memory has room for a case, and keeps that room until it is dropped.
    pub fn reserve_memory(&self, id: &CaseId, setup: &Setup<'_>) -> Result<impl Drop + use<'_>> {
        let ((on_host, total), limit) = (setup.memory()?, self.options.max_memory);
        if on_host > limit {
            let [needed, limit] = [on_host, limit].map(|bytes| ByteSize(bytes as u64));
            let message =
                format!("{id} needs {needed} for its arrays, past the memory limit of {limit}");
            return Err(Problem::new(message).help("raise the limit with `--max-memory`").into());
        }
        Ok(self.memory.reserve(total))
    }
}
