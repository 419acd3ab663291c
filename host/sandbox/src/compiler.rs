//! Compiles a plugin in a process of its own, which can be stopped at the plugin's limits.

use std::io::{self, Read, Write};
use std::os::unix::process::{CommandExt, parent_id};
use std::process::{self, Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;
use std::time::{Duration, Instant};

use bytesize::ByteSize;
use kernjob_os::linux;
use kernjob_plugin::{Limits, PluginError};
use wasmtime::{Config, Engine};

use crate::limits::{self, TICK};
use crate::unusable;

/// Makes this program the compiler. It holds the limits, as `BYTES MILLISECONDS`.
const VARIABLE: &str = "KERNJOB_COMPILER";
/// Limits that suit a small plugin's calls may be too tight to compile it.
const LEAST: Limits = Limits { memory: 256 << 20, timeout: Duration::from_secs(5) };
/// The compiler's exit codes. It gives the reason on standard error.
const INVALID: i32 = 2;
const PAST_LIMIT: i32 = 3;

static IS_HOSTED: AtomicBool = AtomicBool::new(false);

/// Lets this program be started again as the compiler, in which case this does not return.
/// Call it first in `main`. A program that does not compiles its plugins with no limits.
pub fn host_compiler() {
    let limits = std::env::var(VARIABLE).ok().and_then(|text| {
        let (memory, millis) = text.split_once(' ')?;
        let timeout = Duration::from_millis(millis.parse().unwrap_or(u64::MAX));
        Some(Limits { memory: memory.parse().ok()?, timeout })
    });
    let Some(limits) = limits else { return IS_HOSTED.store(true, Relaxed) };
    thread::spawn(move || watch(limits));
    let compile = || -> wasmtime::Result<()> {
        let mut plugin = Vec::new();
        io::stdin().read_to_end(&mut plugin)?;
        io::stdout().write_all(&engine(true)?.precompile_component(&plugin)?)?;
        Ok(io::stdout().flush()?)
    };
    compile().map_or_else(|error| end(INVALID, &format!("{error:#}")), |()| process::exit(0))
}

fn end(code: i32, reason: &str) -> ! {
    let _ = io::stderr().write_all(reason.as_bytes());
    process::exit(code)
}

/// Ends the compiler at a limit, or when nobody waits for it.
fn watch(Limits { memory, timeout }: Limits) {
    let (started, parent) = (Instant::now(), parent_id());
    while parent_id() == parent {
        // Time spent waiting for a core is not the plugin's fault.
        if started.elapsed().min(linux::processor_time()) > timeout {
            end(PAST_LIMIT, &format!("took more than {timeout:?}; raise its `timeout`"));
        }
        if linux::resident_memory() > memory {
            end(PAST_LIMIT, &format!("needs more than {}; raise its `memory`", ByteSize(memory)));
        }
        thread::sleep(TICK);
    }
    process::exit(1)
}

/// The machine code of `plugin` for `engine`. Only the standard plugin has no `limits`.
pub(crate) fn compile(
    engine: &Engine,
    plugin: &[u8],
    limits: Option<Limits>,
) -> Result<Vec<u8>, PluginError> {
    let Some(limits) = limits.filter(|_| IS_HOSTED.load(Relaxed)) else {
        return engine.precompile_component(plugin).map_err(invalid);
    };
    let (memory, timeout) = (limits.memory.max(LEAST.memory), limits.timeout.max(LEAST.timeout));
    let failed = |why: &str| PluginError::Failed(format!("compiling the plugin {why}"));
    let run = || {
        let mut child = Command::new(linux::OWN_EXECUTABLE)
            .env(VARIABLE, format!("{memory} {}", timeout.as_millis()))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            // A compiler that died of Ctrl-C would fail the case.
            .process_group(0)
            .spawn()?;
        // If it stops reading, its end tells why.
        let _ = child.stdin.take().map(|mut input| input.write_all(plugin));
        child.wait_with_output()
    };
    let output = run().map_err(|error| failed(&format!("could not start: {error}")))?;
    let reason = String::from_utf8_lossy(&output.stderr);
    match output.status.code() {
        Some(0) => Ok(output.stdout),
        Some(INVALID) => Err(invalid(reason)),
        Some(PAST_LIMIT) => Err(failed(&reason)),
        _ => {
            let first_line = reason.lines().find(|line| !line.is_empty());
            Err(failed(&format!("stopped: {}", first_line.unwrap_or(&output.status.to_string()))))
        }
    }
}

pub(crate) fn engine(foreign: bool) -> wasmtime::Result<Engine> {
    let mut config = Config::new();
    config
        .cranelift_nan_canonicalization(foreign)
        .relaxed_simd_deterministic(true)
        .epoch_interruption(foreign)
        .max_wasm_stack(limits::STACK)
        // No backtrace is shown, and their tables are slow to load.
        .wasm_backtrace_max_frames(None)
        .generate_address_map(false)
        .native_unwind_info(false);
    if linux::is_address_space_limited() {
        // Each instance would otherwise reserve 4 GiB, to spare its code the checks of bounds.
        config.memory_reservation(0).memory_reservation_for_growth(64 << 20);
    }
    Engine::new(&config)
}

pub(crate) fn invalid(why: impl std::fmt::Display) -> PluginError {
    unusable(format!("the plugin is not a valid component: {why:#}"))
}
