//! The programs that a worker keeps from case to case, and their way into the cache.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Instant;

use kernjob_cache::{Cache, Key};
use kernjob_opencl::WorkerError;
use kernjob_opencl::protocol::{Built, Id, Request};
use serde_bytes::ByteBuf;

use super::{BUILD_LIMIT, Lease};

/// How many programs a worker keeps between cases.
const SHELF_SIZE: usize = 16;

/// What a worker has built, least recently used first.
#[derive(Default)]
pub(crate) struct Shelf {
    pub programs: Vec<Loaded>,
    pub answers: HashMap<Key, Vec<u64>>,
    /// The programs whose variables a run may have changed.
    changed: HashSet<Id>,
}

/// A program in a worker.
#[derive(Clone)]
pub(crate) struct Loaded {
    pub id: Id,
    pub built: Arc<Built>,
    /// Absent where its inputs cannot all be known.
    pub key: Option<Key>,
    /// Whether the cache still lacks it.
    pub is_new: bool,
    /// For building it again from its binary.
    pub options: String,
}

impl Lease<'_> {
    /// The binary of a program; empty if the driver gives none.
    pub(crate) fn binary(&mut self, program: Id) -> Result<Vec<u8>, WorkerError> {
        self.worker.set_deadline(Instant::now() + BUILD_LIMIT);
        self.worker.send(&Request::Binary(program))?;
        self.worker.receive_bytes()
    }

    /// Before a run, gives a program's variables their initial values.
    pub(crate) fn reset_variables(&mut self, loaded: &Loaded) -> Result<(), WorkerError> {
        if loaded.built.has_state && !self.shelf.changed.insert(loaded.id) {
            self.worker.set_deadline(Instant::now() + BUILD_LIMIT);
            self.worker.send(&Request::Renew(loaded.id, loaded.options.clone()))?;
            self.worker.finish()?;
        }
        Ok(())
    }

    /// Whether only a new worker has the initial values of program-scope variables.
    pub(crate) fn is_spent(&self) -> bool {
        self.keeps_variables && !self.shelf.changed.is_empty()
    }

    /// Whether [`Self::tidy`] has slow work to do: asking for a binary can compile it again.
    pub(crate) fn has_new_programs(&self) -> bool {
        self.shelf.programs.iter().any(|loaded| loaded.is_new)
    }

    /// After a case, caches its new programs, frees those that will not be used again, and gives
    /// the worker back.
    pub(crate) fn tidy(mut self, cache: &Cache) {
        if self.tidy_shelf(cache).is_ok() && !self.is_spent() {
            self.give_back();
        }
    }

    fn tidy_shelf(&mut self, cache: &Cache) -> Result<(), WorkerError> {
        let is_slow = self.has_new_programs();
        let programs = std::mem::take(&mut self.shelf.programs);
        let too_old = programs.len().saturating_sub(SHELF_SIZE);
        for (position, loaded) in programs.into_iter().enumerate() {
            if let Some(key) = loaded.key.filter(|_| loaded.is_new) {
                let binary = self.binary(loaded.id)?;
                if !binary.is_empty() {
                    cache.save(key, &(&*loaded.built, ByteBuf::from(binary)));
                }
            }
            if position < too_old || loaded.key.is_none() {
                self.worker.send(&Request::Release(loaded.id))?;
            } else {
                self.shelf.programs.push(Loaded { is_new: false, ..loaded });
            }
        }
        if is_slow {
            self.worker.take_output();
        }
        Ok(())
    }
}
