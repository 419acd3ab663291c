//! Device locks between processes and users. The kernel releases one however its holder dies.
//!
//! Everyone passes a turnstile on the way in, and an exclusive holder blocks it while it waits, so
//! that a stream of shared holders cannot starve it. Nothing is ever written in the shared folder's
//! files, so nothing planted there can do harm.

use std::fs::{self, File, Permissions, TryLockError};
use std::io;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

/// How many names are tried where something else has taken a lock file's.
const NAMES: usize = 16;

/// Absolute, since the worker leaves its starting folder.
pub(super) static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
    let named =
        std::env::var_os("KERNJOB_LOCK_DIR").and_then(|folder| std::path::absolute(folder).ok());
    named.unwrap_or_else(|| "/tmp/kernjob-locks".into())
});

pub(super) struct Lock {
    turnstile: File,
    device: File,
}

impl Lock {
    pub(super) fn open(key: &str) -> io::Result<Self> {
        if !FOLDER.is_dir() {
            fs::create_dir_all(&*FOLDER)?;
            // If another process made it first, that one does this.
            let _ = fs::set_permissions(&*FOLDER, Permissions::from_mode(0o1777));
        }
        let open = |kind| {
            names(key, kind)
                .find_map(|path| open_or_create(&path).transpose())
                .unwrap_or_else(|| Err(io::Error::other("every name is taken")))
        };
        Ok(Self { turnstile: open("turnstile")?, device: open("lock")? })
    }

    /// Takes the lock, or tells that it would have to wait and may not.
    pub(super) fn take(&self, exclusive: bool, wait: bool) -> io::Result<bool> {
        let lock = |file: &File, exclusive| match (exclusive, wait) {
            (true, true) => file.lock().map_err(TryLockError::Error),
            (false, true) => file.lock_shared().map_err(TryLockError::Error),
            (true, false) => file.try_lock(),
            (false, false) => file.try_lock_shared(),
        };
        // Shared holders that only pass through must not turn each other away.
        let taken =
            lock(&self.turnstile, exclusive || wait).and_then(|()| lock(&self.device, exclusive));
        self.turnstile.unlock()?;
        match taken {
            Ok(()) => Ok(true),
            Err(TryLockError::WouldBlock) => Ok(false),
            Err(TryLockError::Error(error)) => Err(error),
        }
    }

    pub(super) fn release(&self) -> io::Result<()> {
        self.device.unlock()
    }
}

fn names(key: &str, kind: &str) -> impl Iterator<Item = PathBuf> {
    (0..NAMES).map(move |number| FOLDER.join(format!("{key}.{number}.{kind}")))
}

/// The same answer for every user, so that all agree on the name.
fn is_lock_file(metadata: &fs::Metadata) -> bool {
    metadata.is_file() && metadata.nlink() == 1 && metadata.mode() & 0o444 == 0o444
}

/// Nothing if the name belongs to a link, a pipe or a private file.
fn open_or_create(path: &Path) -> io::Result<Option<File>> {
    if path.symlink_metadata().is_err() {
        // It appears readable or not at all, whatever the umask.
        let new = tempfile::NamedTempFile::new_in(&*FOLDER)?;
        new.as_file().set_permissions(Permissions::from_mode(0o444))?;
        let _ = new.persist_noclobber(path);
    }
    let opened =
        File::options().read(true).custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK).open(path);
    Ok(opened.ok().filter(|file| file.metadata().is_ok_and(|metadata| is_lock_file(&metadata))))
}

/// Who holds the lock `key`, as the kernel's table of locks tells.
pub(super) fn holders(key: &str) -> Vec<String> {
    let existing =
        names(key, "lock").map_while(|path| path.symlink_metadata().ok()).find(is_lock_file);
    let Some(inode) = existing.map(|metadata| format!(":{}", metadata.ino())) else {
        return Vec::new();
    };
    let table = fs::read_to_string("/proc/locks").unwrap_or_default();
    let holder = |line: &str| match line.split_whitespace().collect::<Vec<_>>()[..] {
        [_, "FLOCK", _, mode, pid, file, ..] if file.ends_with(&inode) => Some(format!(
            "{}, {}",
            describe(pid).unwrap_or("another process".to_owned()),
            if mode == "WRITE" { "exclusive" } else { "shared" }
        )),
        _ => None,
    };
    let mut holders: Vec<_> = table.lines().filter_map(holder).collect();
    holders.sort();
    holders.dedup();
    holders
}

/// The user of a worker, and the command that started it.
fn describe(pid: &str) -> Option<String> {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    let field =
        |name| status.lines().find_map(|line| line.strip_prefix(name)?.split_whitespace().next());
    let (uid, parent) = (field("Uid:")?, field("PPid:")?);
    let users = fs::read_to_string("/etc/passwd").unwrap_or_default();
    let user = users
        .lines()
        .find(|line| line.split(':').nth(2) == Some(uid))
        .and_then(|line| line.split(':').next());
    let command = fs::read(format!("/proc/{parent}/cmdline")).unwrap_or_default();
    let command = String::from_utf8_lossy(&command).replace(char::is_control, " ");
    let (program, arguments) = command.split_once(' ').unwrap_or((&command, ""));
    let command: String =
        format!("{} {arguments}", program.rsplit('/').next()?).trim().chars().take(60).collect();
    Some(format!("{} (pid {parent}: {command})", user.map_or(format!("user {uid}"), str::to_owned)))
}
