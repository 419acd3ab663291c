//! Threads with room to evaluate jobs.

/// The stack of every thread that evaluates jobs: expressions and definitions nest by recursion.
pub const STACK_BYTES: usize = 64 << 20;

/// Starts a thread that can evaluate jobs.
pub fn spawn<'scope>(
    scope: &'scope std::thread::Scope<'scope, '_>,
    work: impl FnOnce() + Send + 'scope,
) {
    std::thread::Builder::new()
        .stack_size(STACK_BYTES)
        .spawn_scoped(scope, work)
        .expect("the system gives a thread");
}
