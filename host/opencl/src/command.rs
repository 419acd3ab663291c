//! How a worker process is started.

use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

/// Set in a local worker's environment, for a program that cannot tell by its arguments.
pub const WORKER_VARIABLE: &str = "KERNJOB_WORKER";

/// The command that starts a worker.
#[derive(Clone, Debug)]
pub struct WorkerCommand {
    program: OsString,
    arguments: Vec<OsString>,
    environment: Vec<(OsString, OsString)>,
    /// The `--remote` prefix, as the user gave it.
    pub remote: Option<String>,
}

impl WorkerCommand {
    /// `program worker` on this machine.
    pub fn local(program: &Path) -> Self {
        // Huge pages from `malloc` make a CPU device's buffers far quicker to first touch.
        let mut tunables = OsString::from("glibc.malloc.hugetlb=1");
        tunables.extend(
            std::env::var_os("GLIBC_TUNABLES").into_iter().flat_map(|users| [":".into(), users]),
        );
        let command = Self {
            program: program.into(),
            arguments: vec!["worker".into()],
            environment: Vec::new(),
            remote: None,
        };
        command.with("GLIBC_TUNABLES", tunables).with(WORKER_VARIABLE, "1")
    }

    /// `prefix kernjob worker`, with `prefix` split as a shell would. Nothing if it is no command.
    pub fn remote(prefix: &str) -> Option<Self> {
        let mut words = shlex::split(prefix)?.into_iter().map(OsString::from);
        let program = words.next()?;
        let arguments = words.chain(["kernjob".into(), "worker".into()]).collect();
        Some(Self { program, arguments, environment: Vec::new(), remote: Some(prefix.to_owned()) })
    }

    /// The same with a variable set.
    #[must_use]
    pub fn with(mut self, name: &str, value: impl Into<OsString>) -> Self {
        self.environment.push((name.into(), value.into()));
        self
    }

    pub(crate) fn to_command(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.args(&self.arguments).envs(self.environment.iter().cloned());
        command
    }
}
