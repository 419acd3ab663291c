//! The operating system that a plugin sees: empty, silent but for a log, and the same in every run.

use kernjob_plugin::Log;
use sha2::{Digest, Sha256};
use wasmtime::component::{HasSelf, Linker, Resource, ResourceTable};
use wasmtime::{Result, bail, ensure};
use wasmtime_wasi::p2::DynPollable;
use wasmtime_wasi::p2::bindings::clocks::{monotonic_clock, wall_clock};
use wasmtime_wasi::p2::bindings::random::{insecure, insecure_seed, random};
use wasmtime_wasi::p2::pipe::MemoryOutputPipe;
use wasmtime_wasi::{WasiCtx, WasiCtxView, WasiView};

use crate::instance::State;

const MAX_HANDLES: usize = 10_000;
const MAX_RANDOM_BYTES: u64 = 1 << 20;

pub(crate) struct System {
    context: WasiCtx,
    handles: ResourceTable,
    output: MemoryOutputPipe,
    /// The seed, the piece and a counter, which together make the next random bytes.
    entropy: [u64; 3],
}

/// Links all of WASI, so that any language's runtime starts, then replaces its clocks and randomness.
pub(crate) fn link(linker: &mut Linker<State>) -> Result<()> {
    type Host = HasSelf<System>;
    let system: fn(&mut State) -> &mut System = |state| &mut state.system;
    wasmtime_wasi::p2::add_to_linker_sync(linker)?;
    linker.allow_shadowing(true);
    monotonic_clock::add_to_linker::<_, Host>(linker, system)?;
    wall_clock::add_to_linker::<_, Host>(linker, system)?;
    random::add_to_linker::<_, Host>(linker, system)?;
    insecure::add_to_linker::<_, Host>(linker, system)?;
    insecure_seed::add_to_linker::<_, Host>(linker, system)
}

impl WasiView for State {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        WasiCtxView { ctx: &mut self.system.context, table: &mut self.system.handles }
    }
}

impl System {
    pub(crate) fn new() -> Self {
        let output = MemoryOutputPipe::new(Log::LIMIT + 1);
        let context = WasiCtx::builder()
            .stdout(output.clone())
            .stderr(output.clone())
            .allow_tcp(false)
            .allow_udp(false)
            .allow_ip_name_lookup(false)
            .build();
        let mut handles = ResourceTable::new();
        handles.set_max_capacity(MAX_HANDLES);
        Self { context, handles, output, entropy: [0; 3] }
    }

    /// Gives a piece the same random bytes whichever instance runs it.
    pub(crate) fn reseed(&mut self, seed: u64, piece: u64) {
        self.entropy = [seed, piece, 0];
    }

    /// What the plugin has printed.
    pub(crate) fn output(&self) -> impl AsRef<[u8]> + use<> {
        self.output.contents()
    }

    pub(crate) fn check_output(&self) -> Result<()> {
        ensure!(self.output().as_ref().len() <= Log::LIMIT, "the plugin printed more than 1 MiB");
        Ok(())
    }

    fn next_random(&mut self) -> [u8; 32] {
        self.entropy[2] += 1;
        Sha256::digest(bytemuck::bytes_of(&self.entropy)).into()
    }
}

impl monotonic_clock::Host for System {
    fn now(&mut self) -> Result<u64> {
        Ok(0)
    }

    fn resolution(&mut self) -> Result<u64> {
        Ok(1)
    }

    fn subscribe_instant(&mut self, when: u64) -> Result<Resource<DynPollable>> {
        self.subscribe_duration(when)
    }

    fn subscribe_duration(&mut self, _: u64) -> Result<Resource<DynPollable>> {
        bail!("the plugin tried to sleep, which the sandbox does not allow")
    }
}

impl wall_clock::Host for System {
    fn now(&mut self) -> Result<wall_clock::Datetime> {
        Ok(wall_clock::Datetime { seconds: 0, nanoseconds: 0 })
    }

    fn resolution(&mut self) -> Result<wall_clock::Datetime> {
        Ok(wall_clock::Datetime { seconds: 0, nanoseconds: 1 })
    }
}

impl random::Host for System {
    fn get_random_bytes(&mut self, len: u64) -> Result<Vec<u8>> {
        ensure!(
            len <= MAX_RANDOM_BYTES,
            "the plugin asked for more than 1 MiB of random bytes at once"
        );
        Ok(std::iter::repeat_with(|| self.next_random()).flatten().take(len as usize).collect())
    }

    fn get_random_u64(&mut self) -> Result<u64> {
        Ok(bytemuck::pod_read_unaligned(&self.next_random()[..8]))
    }
}

impl insecure::Host for System {
    fn get_insecure_random_bytes(&mut self, len: u64) -> Result<Vec<u8>> {
        random::Host::get_random_bytes(self, len)
    }

    fn get_insecure_random_u64(&mut self) -> Result<u64> {
        random::Host::get_random_u64(self)
    }
}

impl insecure_seed::Host for System {
    /// Hash tables ask once for an instance, so the answer must not depend on its first piece.
    fn insecure_seed(&mut self) -> Result<(u64, u64)> {
        Ok((0, 0))
    }
}
