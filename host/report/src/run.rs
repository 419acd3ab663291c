//! What a report needs to know of a run before its first event.

/// The kind of run.
#[derive(Clone, Copy, Debug)]
pub struct Run {
    /// What it is for.
    pub purpose: Purpose,
    /// Whether a skipped case fails it.
    pub deny_skips: bool,
    /// Whether a case may run on more than one device.
    pub several_devices: bool,
}

/// The command, as far as it changes what is shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "each is named after its command")]
pub enum Purpose {
    List,
    Check,
    Init,
    Explain,
    Build,
    Test,
    Run,
    Tune,
}
