//! What the whole process shares.

use kernjob_engine::STACK_BYTES;
use tracing_subscriber::EnvFilter;

/// The log, and the threads that formulas and plugins run on.
pub fn set_up() {
    let filter = EnvFilter::builder()
        .with_env_var("KERNJOB_LOG")
        .with_default_directive(tracing_subscriber::filter::LevelFilter::WARN.into());
    let _ = tracing_subscriber::fmt()
        .with_env_filter(filter.from_env_lossy())
        .with_writer(anstream::stderr)
        .try_init();
    let _ = rayon::ThreadPoolBuilder::new().stack_size(STACK_BYTES).build_global();
}
