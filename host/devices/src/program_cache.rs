//! The programs that a worker keeps from case to case, and their way into the cache on disk.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use kernjob_cache::{Cache, Key};
use kernjob_protocol::{Built, Id, Request, Transport, WorkerError};
use kernjob_sanitizer::Instrumented;
use serde_bytes::ByteBuf;

/// How many programs a worker keeps between cases.
const MOST_KEPT: usize = 64;

/// What a worker has built.
#[derive(Default)]
pub struct ProgramCache {
    /// Least recently used first.
    pub loaded: Vec<Loaded>,
    /// What its compiler has said about programs.
    pub answers: HashMap<Key, Vec<u64>>,
    /// Programs as the sanitizer has rewritten them, or why it cannot.
    pub rewritten: HashMap<Key, Result<Arc<Instrumented>, String>>,
    /// The programs whose variables a run may have changed.
    changed: HashSet<Id>,
}

/// A program in a worker.
#[derive(Clone)]
pub struct Loaded {
    /// Its name there.
    pub id: Id,
    /// What the driver tells of it.
    pub built: Arc<Built>,
    /// Absent where its inputs cannot all be known.
    pub key: Option<Key>,
    /// Whether the cache on disk still lacks it.
    pub is_new: bool,
    /// For building it again from its binary.
    pub options: String,
}

impl Loaded {
    /// Its binary; empty if the driver gives none.
    pub fn binary(&self, worker: &mut dyn Transport) -> Result<Vec<u8>, WorkerError> {
        worker.send(&Request::Binary(self.id))?;
        worker.receive_bytes()
    }
}

impl ProgramCache {
    /// The program with this `key`, which then counts as the last used.
    pub fn take(&mut self, key: Key) -> Option<Loaded> {
        let position = self.loaded.iter().position(|loaded| loaded.key == Some(key))?;
        self.loaded[position..].rotate_left(1);
        self.loaded.last().cloned()
    }

    /// Before a run, gives a program's variables their initial values.
    pub fn reset_variables(
        &mut self,
        loaded: &Loaded,
        worker: &mut dyn Transport,
    ) -> Result<(), WorkerError> {
        if loaded.built.has_state && !self.changed.insert(loaded.id) {
            worker.send(&Request::Renew(loaded.id, loaded.options.clone()))?;
            worker.finish()?;
        }
        Ok(())
    }

    pub(crate) fn has_changed_variables(&self) -> bool {
        !self.changed.is_empty()
    }

    /// Whether giving the worker back is slow: asking for a binary can compile it again.
    pub fn has_new(&self) -> bool {
        self.loaded.iter().any(|loaded| loaded.is_new)
    }

    /// Saves the new programs in `cache`, and frees those that will not be used again.
    pub(crate) fn tidy(
        &mut self,
        worker: &mut dyn Transport,
        cache: &Cache,
    ) -> Result<(), WorkerError> {
        if self.rewritten.len() > MOST_KEPT {
            self.rewritten.clear();
        }
        let is_slow = self.has_new();
        let programs = std::mem::take(&mut self.loaded);
        let too_old = programs.len().saturating_sub(MOST_KEPT);
        for (position, loaded) in programs.into_iter().enumerate() {
            if let Some(key) = loaded.key.filter(|_| loaded.is_new) {
                let binary = loaded.binary(worker)?;
                if !binary.is_empty() {
                    cache.save(key, &(&*loaded.built, ByteBuf::from(binary)));
                }
            }
            if position < too_old || loaded.key.is_none() {
                worker.send(&Request::Release(loaded.id))?;
            } else {
                self.loaded.push(Loaded { is_new: false, ..loaded });
            }
        }
        if is_slow {
            worker.take_output();
        }
        Ok(())
    }
}
