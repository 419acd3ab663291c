//! One running copy of a plugin, and the words for what went wrong in it.

use std::time::Instant;

use kernjob_array::Array;
use kernjob_plugin::{Limits, Log, PluginError};
use wasmtime::{Store, Trap, UpdateDeadline};
use wasmtime_wasi::I32Exit;

use crate::limits::InstanceUsage;
use crate::transfer::{self, Arrays, Piece};
use crate::wasi::System;
use crate::wit::{self, Guest};

/// A plugin that is ready to be instantiated.
pub(crate) type Compiled = wit::PluginPre<State>;

/// Everything that an instance's imports act on.
pub(crate) struct State {
    pub(crate) arrays: Arrays,
    pub(crate) usage: InstanceUsage,
    pub(crate) system: System,
}

/// What the instances of one call have in common.
pub(crate) struct Setting<'a> {
    pub(crate) compiled: &'a Compiled,
    pub(crate) limits: Limits,
    pub(crate) started: Instant,
    pub(crate) seed: u64,
    /// The arrays that can be read, by id.
    pub(crate) inputs: Vec<Option<&'a Array>>,
    pub(crate) log: Option<&'a Log>,
}

pub(crate) struct Instance<'a> {
    setting: &'a Setting<'a>,
    store: Store<State>,
    /// Absent until the first run.
    plugin: Option<wit::Plugin>,
}

impl<'a> Instance<'a> {
    pub(crate) fn new(setting: &'a Setting<'a>) -> Self {
        let usage = InstanceUsage::new(setting.limits, setting.started);
        let state = State { arrays: Arrays::default(), usage, system: System::new() };
        let mut store = Store::new(setting.compiled.engine(), state);
        store.limiter(|state| &mut state.usage);
        store.set_hostcall_fuel(setting.limits.memory as usize);
        store.set_epoch_deadline(1);
        store.epoch_deadline_callback(|store| {
            store.data().usage.check_time()?;
            store.data().system.check_output()?;
            Ok(UpdateDeadline::Continue(1))
        });
        Self { setting, store, plugin: None }
    }

    /// Runs an export for the piece that starts at element `start`.
    pub(crate) fn run<T>(
        &mut self,
        start: usize,
        output: Option<Piece<'_>>,
        export: impl FnOnce(&Guest, &mut Store<State>) -> wasmtime::Result<Result<T, String>>,
    ) -> Result<T, PluginError> {
        let Self { setting, store, plugin } = self;
        let result = transfer::lend(store, &setting.inputs, output, |store| {
            let plugin = match plugin {
                Some(plugin) => plugin,
                None => plugin.insert(setting.compiled.instantiate(&mut *store)?),
            };
            store.data_mut().system.reseed(setting.seed, start as u64);
            let answer = export(plugin.kernjob_plugin_guest(), store)?;
            Ok(answer.map_err(|message| PluginError::Refused(wit::printable(&message)))?)
        });
        // A full log makes printing fail, which is then the cause of whatever followed.
        self.store.data().system.check_output().and(result).map_err(|error| self.explain(&error))
    }

    fn explain(&self, error: &wasmtime::Error) -> PluginError {
        if let Some(error) = error.downcast_ref::<PluginError>() {
            return error.clone();
        }
        let what = match (error.downcast_ref::<Trap>(), error.downcast_ref::<I32Exit>()) {
            (Some(Trap::StackOverflow), _) => {
                "overflowed its stack: its recursion is too deep".to_owned()
            }
            (Some(Trap::MemoryOutOfBounds), _) => {
                "reached outside its memory, through a bad pointer or by overflowing its stack"
                    .to_owned()
            }
            (Some(Trap::IntegerDivisionByZero), _) => "divided by zero".to_owned(),
            (Some(Trap::UnreachableCodeReached), _) => format!("aborted{}", self.last_words()),
            (Some(trap), _) => format!("stopped with a {trap}"),
            (_, Some(_)) => format!("exited without an answer{}", self.last_words()),
            (None, None) => {
                return PluginError::Failed(wit::printable(&error.root_cause().to_string()));
            }
        };
        PluginError::Failed(format!("the plugin {what}"))
    }

    /// The last lines that it printed, where a language's runtime says why it gave up.
    fn last_words(&self) -> String {
        let output = self.store.data().system.output();
        let output = String::from_utf8_lossy(output.as_ref());
        let mut lines: Vec<_> = output.lines().rev().take(5).collect();
        lines.reverse();
        match wit::printable(&lines.join("\n")) {
            words if words.is_empty() => words,
            words => format!(" after printing:\n{words}"),
        }
    }
}

impl Drop for Instance<'_> {
    fn drop(&mut self) {
        if let Some(log) = self.setting.log {
            log.append(self.store.data().system.output().as_ref());
        }
    }
}
