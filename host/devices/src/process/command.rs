//! How a worker process is started.

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::process::Command;

/// Set in a local worker's environment, for a program that cannot tell by its arguments.
pub const WORKER_VARIABLE: &str = "KERNJOB_WORKER";

/// The command that starts a worker.
#[derive(Clone, Debug)]
pub(crate) struct WorkerCommand {
    program: OsString,
    arguments: Vec<OsString>,
    /// The `--remote` prefix, as the user gave it.
    pub remote: Option<String>,
}

impl WorkerCommand {
    /// This very program, even if its file has been replaced since it started.
    pub(crate) fn local() -> Self {
        Self {
            program: kernjob_os::linux::OWN_EXECUTABLE.into(),
            arguments: vec!["worker".into()],
            remote: None,
        }
    }

    /// `prefix kernjob worker`, with `prefix` split as a shell would. Nothing if it is no command.
    pub(crate) fn remote(prefix: &str) -> Option<Self> {
        let mut words = shlex::split(prefix)?.into_iter().map(OsString::from);
        let program = words.next()?;
        let arguments = words.chain(["kernjob".into(), "worker".into()]).collect();
        Some(Self { program, arguments, remote: Some(prefix.to_owned()) })
    }

    /// The same, loading only the driver at this position among those that are registered.
    #[must_use]
    pub(crate) fn only(mut self, driver: usize) -> Self {
        self.arguments.push(driver.to_string().into());
        self
    }

    pub(crate) fn to_command(&self) -> Command {
        let mut command = Command::new(&self.program);
        if self.remote.is_none() {
            command
                .arg0(std::env::current_exe().unwrap_or("kernjob".into()))
                .env(WORKER_VARIABLE, "1");
        }
        command.args(&self.arguments);
        command
    }
}
