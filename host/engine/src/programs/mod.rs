//! Builds a case's programs, from what the worker has or the cache where it can.

mod checked;
mod headers;
mod log;
mod probe;
mod request;
mod types;

use std::sync::Arc;
use std::time::Instant;

use kernjob_cache::{Cache, Key};
use kernjob_devices::{BUILD_LIMIT, Device, Lease, Loaded};
use kernjob_events::{Cause, Failure};
use kernjob_job::{Files, Problem, Program};
use kernjob_protocol::WorkerError;
use kernjob_protocol::{Built, Code, Id, Reply, Request};
use serde_bytes::ByteBuf;

pub(crate) use checked::Checked;
pub use headers::{Headers, scan as scan_headers};
pub(crate) use probe::element_for_code;
pub(crate) use probe::type_code;
use request::Order;
pub use types::SourceTypes;

use crate::limits;
use crate::stop::Result;

/// The programs of one case on one device.
#[derive(Clone, Copy)]
pub(crate) struct Programs<'a> {
    pub all: &'a [Program],
    pub device: &'a Device,
    pub cache: &'a Cache,
    pub files: &'a Files,
}

impl Programs<'_> {
    /// Builds the program at `index`.
    pub(crate) fn build(&self, index: usize, lease: &mut Lease<'_>) -> Result<Loaded> {
        let program = &self.all[index];
        limits::program(&program.code, &self.device.info)?;
        let order = Order::new(self.all, index, self.device);
        if let Some(mistake) = &order.mistake {
            return Err(program.span.error(mistake).into());
        }
        self.build_order(order, index, lease)
    }

    fn build_order(&self, order: Order, index: usize, lease: &mut Lease<'_>) -> Result<Loaded> {
        if let Some(kept) = order.key.and_then(|key| lease.programs.take(key)) {
            return Ok(kept);
        }
        let loaded = (self.load(order, index, lease))
            .map_err(|error| self.lost(&self.all[index], &error, lease))??;
        lease.programs.loaded.push(loaded.clone());
        Ok(loaded)
    }

    /// Whether `key` still holds. A header that changed during a build leaves it unknown what was compiled.
    fn is_current(&self, index: usize, key: Key) -> bool {
        Order::new(self.all, index, self.device).key == Some(key)
    }

    fn load(
        &self,
        order: Order,
        index: usize,
        lease: &mut Lease<'_>,
    ) -> Result<Result<Loaded, Failure>, WorkerError> {
        let (key, options) = (order.key, order.options.clone());
        let loaded = |id, built, key, is_new| Loaded {
            id,
            built: Arc::new(built),
            key,
            is_new,
            options: options.clone(),
        };
        if let Some((built, binary)) = key.and_then(|key| self.cache.load::<(Built, ByteBuf)>(key))
        {
            // A binary may not carry the signatures or the log, so those come from the entry.
            if let Ok((id, _)) = compile(Code::Binary(binary, order.options.clone()), lease)? {
                return Ok(Ok(loaded(id, built, key, false)));
            }
        }
        let is_source = matches!(order.code, Code::Source(_) | Code::Spirv(..));
        let mut outcome = compile(order.code, lease)?;
        if let Ok((_, built)) = &mut outcome {
            let quirks = self.device.info.quirks();
            built.has_state |= quirks.hides_variables && order.standard.starts_with("CL2");
            // Before 2.0 the language has no such variables.
            built.has_state &= !(quirks.counts_constants && order.standard.starts_with("CL1"));
        }
        let key = key.filter(|&key| order.headers.is_empty() || self.is_current(index, key));
        let is_new = is_source && key.is_some() && self.cache.is_enabled();
        Ok(outcome
            .map(|(id, built)| loaded(id, built, key, is_new))
            .map_err(|log| self.failure(index, &log)))
    }

    fn lost(
        &self,
        program: &Program,
        error: &WorkerError,
        lease: &mut Lease<'_>,
    ) -> crate::stop::Stop {
        lease.is_clean = false;
        let output = lease.worker.take_output();
        let output = String::from_utf8_lossy(&output).lines().take(20).map(str::to_owned).collect();
        let cause =
            Cause::BuildLost { program: program.name.clone(), error: error.clone(), output };
        cause.at(self.files.excerpt(program.span), "").into()
    }

    fn failure(&self, index: usize, log: &str) -> Failure {
        let program = &self.all[index];
        let (mut places, log) = log::parse(log, "error", self.all, index);
        let first_error = places.first().map(|(_, error)| error.clone());
        places.extend(places.is_empty().then(|| (self.files.excerpt(program.span), String::new())));
        Failure {
            places,
            ..Cause::Build { program: program.name.clone(), first_error, log }.into()
        }
    }

    /// The compiler's warnings about a program that built.
    pub(crate) fn warnings(&self, index: usize, loaded: &Loaded) -> Vec<Problem> {
        let (warnings, _) = log::parse(&loaded.built.log, "warning", self.all, index);
        warnings
            .into_iter()
            // PoCL says this of every wide vector that is passed to a function, and it means nothing here.
            .filter(|(_, message)| !message.contains("changes the ABI"))
            .map(|(place, message)| Problem { excerpt: Some(place), ..Problem::new(message) })
            .collect()
    }
}

/// The new program and what is known of it, or the compiler's log.
fn compile(code: Code, lease: &mut Lease<'_>) -> Result<Result<(Id, Built), String>, WorkerError> {
    let worker = &mut lease.worker;
    let id = worker.new_id();
    let deadline = worker.set_deadline(Instant::now() + BUILD_LIMIT);
    let started = Instant::now();
    worker.send(&Request::Build { id, code })?;
    let Reply::Built(outcome) = worker.receive()? else { return Err(WorkerError::Garbled) };
    worker.set_deadline(deadline + started.elapsed());
    // Compilers chatter beside their log, which a warm run would not repeat.
    worker.take_output();
    Ok(outcome.map(|built| (id, built)))
}
