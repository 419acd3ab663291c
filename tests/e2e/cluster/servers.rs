//! Servers on 127.0.0.1 that live as long as a test, and belong to the user who runs it.

use std::fs;
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

use super::{Running, eventually, search_path};
use crate::support::{Outcome, Project};

fn free_ports<const N: usize>() -> [u16; N] {
    let listeners = [(); N].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
    listeners.map(|listener| listener.local_addr().unwrap().port())
}

/// Starts `line`, split as a shell would, and waits until it is `ready`.
fn daemon(folder: &Path, line: &str, ready: impl Fn() -> bool) -> Running {
    let daemon = Running::spawn(&mut command(folder, line));
    eventually(|| format!("`{line}`: {:?}", daemon.so_far()), || ready().then_some(()));
    daemon
}

fn command(folder: &Path, line: &str) -> Command {
    let words = shlex::split(line).unwrap();
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]).current_dir(folder).env_clear().env("PATH", search_path());
    command.env("SLURM_CONF", folder.join("slurm.conf"));
    command
}

#[track_caller]
fn output_of(folder: &Path, line: &str) -> String {
    let output = command(folder, line).output().unwrap_or_else(|error| panic!("{line}: {error}"));
    Outcome::from(output).exits(0).stdout.trim().to_owned()
}

fn listens(port: u16) -> impl Fn() -> bool {
    move || TcpStream::connect(("127.0.0.1", port)).is_ok()
}

/// An sshd with throw-away keys, whose sessions have their own home folder and locks.
pub struct Ssh {
    _server: Running,
    folder: TempDir,
}

impl Ssh {
    pub fn start() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let (at, [port]) = (folder.path().display(), free_ports());
        for key in ["host", "user"] {
            output_of(folder.path(), &format!("ssh-keygen -q -t ed25519 -N '' -f {key}"));
        }
        let write = |name, text: &str| fs::write(folder.path().join(name), text).unwrap();
        let (path, caches) = (search_path(), env!("CARGO_TARGET_TMPDIR"));
        let server = format!(
            "ListenAddress 127.0.0.1:{port}\nHostKey {at}/host\nAuthorizedKeysFile {at}/user.pub
             PidFile none\nStrictModes no\nPermitUserRC no\nDisableForwarding yes
             AuthenticationMethods publickey\nBanner {at}/banner
             SetEnv HOME={at} \"PATH={path}\" KERNJOB_LOCK_DIR={at}/locks \"POCL_CACHE_DIR={caches}/pocl\"\n"
        );
        let client = format!(
            "HostName 127.0.0.1\nPort {port}\nIdentityFile {at}/user\nIdentitiesOnly yes
             IdentityAgent none\nBatchMode yes\nUserKnownHostsFile {at}/known_hosts
             HostKeyAlias far\nKexAlgorithms curve25519-sha256\n"
        );
        write("sshd_config", &server);
        write("ssh_config", &client);
        write("banner", "Authorised users only\n");
        let host_key = fs::read_to_string(folder.path().join("host.pub")).unwrap();
        write("known_hosts", &format!("far {host_key}"));
        // Only root's sshd needs this folder, and only root can make it.
        let _ = fs::create_dir("/run/sshd");
        let line = format!("/usr/sbin/sshd -D -e -f {at}/sshd_config");
        Self { _server: daemon(folder.path(), &line, listens(port)), folder }
    }

    /// The flag that adds its devices, with `words` before the worker's command.
    pub fn remote(&self, words: &str) -> String {
        format!("--remote \"ssh -F {}/ssh_config far {words}\"", self.folder.path().display())
    }

    pub fn locks(&self) -> PathBuf {
        self.folder.path().join("locks")
    }
}

/// A cluster of the nodes `n1` and `n2`, which each take one task at a time.
pub struct Slurm {
    _daemons: Vec<Running>,
    folder: TempDir,
}

impl Slurm {
    pub fn start() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let (here, at) = (folder.path(), folder.path().display());
        let (user, [controller, first, second]) = (output_of(here, "id -un"), free_ports());
        let configuration = format!(
            "ClusterName=tests\nSlurmctldHost=localhost(127.0.0.1)\nSlurmctldPort={controller}
             CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
             SlurmUser={user}\nSlurmdUser={user}\nAuthInfo=socket={at}/munge.socket
             StateSaveLocation={at}/state\nSlurmdSpoolDir={at}/%n
             SlurmctldPidFile={at}/controller.pid\nSlurmdPidFile={at}/%n.pid
             ProctrackType=proctrack/linuxproc\nTaskPlugin=task/none\nMpiDefault=none
             SlurmdParameters=config_overrides\nMailProg=/bin/true\nKillWait=1
             SchedulerParameters=batch_sched_delay=0,sched_interval=1,sched_min_interval=0
             NodeName=n1 NodeHostname=localhost NodeAddr=127.0.0.1 Port={first} CPUs=1
             NodeName=n2 NodeHostname=localhost NodeAddr=127.0.0.1 Port={second} CPUs=1
             PartitionName=all Nodes=n1,n2 Default=YES\n"
        );
        fs::write(here.join("slurm.conf"), configuration).unwrap();
        output_of(here, &format!("mungekey --create --keyfile={at}/munge.key"));
        let munge = ["socket", "key-file", "pid-file", "seed-file"]
            .map(|flag| format!("--{flag}={at}/munge.{}", flag.trim_end_matches("-file")));
        let munge = format!("munged --foreground --force {}", munge.join(" "));
        // Slurm listens at the address of the machine's name, if not at all addresses.
        let local = "env LD_PRELOAD=libnss_wrapper.so NSS_WRAPPER_HOSTNAME=localhost";
        let daemons = vec![
            daemon(here, &munge, || here.join("munge.pid").exists()),
            daemon(here, &format!("{local} slurmctld -D"), listens(controller)),
            daemon(here, &format!("{local} slurmd -D -N n1"), listens(first)),
            daemon(here, &format!("{local} slurmd -D -N n2"), listens(second)),
        ];
        Self { _daemons: daemons, folder }
    }

    /// Makes this the project's cluster.
    pub fn serve(&self, project: Project) -> Project {
        project.env("SLURM_CONF", self.folder.path().join("slurm.conf").display())
    }

    /// The output of one of Slurm's commands.
    #[track_caller]
    pub fn ask(&self, line: &str) -> String {
        output_of(self.folder.path(), line)
    }

    /// Waits until no task is queued or running.
    pub fn drain(&self) {
        eventually(|| self.ask("squeue"), || self.ask("squeue -h").is_empty().then_some(()));
    }
}

impl Drop for Slurm {
    /// A task would outlive its node's daemon.
    fn drop(&mut self) {
        let _ = command(self.folder.path(), "scancel --partition=all").output();
        if !std::thread::panicking() {
            self.drain();
        }
    }
}
