//! The way from a component's bytes to linked machine code.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::thread;

use kernjob_cache::{Cache, Key};
use kernjob_plugin::{Limits, PluginError};
use wasmtime::component::{Component, Linker};

use crate::compiler::{self, engine, invalid};
use crate::instance::{Compiled, State};
use crate::source::Source;
use crate::{limits, transfer, unusable, wasi, wit};

pub(crate) struct Runtime {
    linker: Linker<State>,
}

impl Runtime {
    /// `foreign` code watches the clock in every loop, and has the NaN of every operation made
    /// canonical. Both slow tight loops down, and the standard plugin needs neither.
    pub(crate) fn new(foreign: bool) -> wasmtime::Result<Self> {
        let engine = engine(foreign)?;
        let mut linker = Linker::new(&engine);
        wasi::link(&mut linker)?;
        transfer::link(&mut linker)?;

        if foreign {
            let engine = engine.weak();
            thread::Builder::new().name("plugin-clock".to_owned()).spawn(move || {
                while let Some(engine) = engine.upgrade() {
                    engine.increment_epoch();
                    thread::sleep(limits::TICK);
                }
            })?;
        }
        Ok(Self { linker })
    }

    pub(crate) fn compile(
        &self,
        source: &Source,
        cache: &Cache,
        limits: Option<Limits>,
    ) -> Result<Compiled, PluginError> {
        match source.bytes.get(..8) {
            Some(b"\0asm\x01\0\0\0") => {
                return Err(unusable("the plugin is a core WebAssembly module, not a component"));
            }
            Some([0, b'a', b's', b'm', ..]) => {}
            _ => return Err(unusable("the plugin is not a WebAssembly file")),
        }
        let component = self.machine_code(source, cache, limits)?;
        self.check_version(&component)?;
        (self.linker.instantiate_pre(&component).and_then(Compiled::new))
            .map_err(|error| unusable(format!("the plugin does not fit the interface: {error:#}")))
    }

    fn machine_code(
        &self,
        source: &Source,
        cache: &Cache,
        limits: Option<Limits>,
    ) -> Result<Component, PluginError> {
        let engine = self.linker.engine();
        let settings = engine.precompile_compatibility_hash();
        let settings = BuildHasherDefault::<DefaultHasher>::new().hash_one(settings);
        let key = Key::new("component", &(source.sha256, settings));
        // SAFETY: the code is the compiler's, and the cache returns only what this user stored
        // under this key.
        let load = |code: &[u8]| unsafe { Component::deserialize(engine, code) };
        if let Some(component) = cache.get(key).and_then(|code| load(&code).ok()) {
            return Ok(component);
        }
        tracing::info!("compiling a plugin of {} bytes", source.bytes.len());
        let code = compiler::compile(engine, &source.bytes, limits)?;
        let component = load(&code).map_err(invalid)?;
        cache.put(key, &code);
        Ok(component)
    }

    fn check_version(&self, component: &Component) -> Result<(), PluginError> {
        let kind = component.component_type();
        let mut exports = kind.exports(self.linker.engine());
        match exports.find_map(|(name, _)| name.strip_prefix("kernjob:plugin/guest@")) {
            Some(version) if version.starts_with("1.") => Ok(()),
            Some(version) => Err(unusable(format!(
                "the plugin is built for version {version} of the interface, and this kernjob has {}",
                wit::VERSION
            ))),
            None => Err(unusable("the component does not export kernjob:plugin/guest")),
        }
    }
}
