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

use kernjob_os::linux::{self, lock_holders};
use kernjob_protocol::Holder;

/// How many names are tried where something else has taken a lock file's.
const NAMES: usize = 16;

/// Absolute, since the worker leaves its starting folder.
pub(crate) static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
    let named =
        std::env::var_os("KERNJOB_LOCK_DIR").and_then(|folder| std::path::absolute(folder).ok());
    named.unwrap_or_else(|| "/tmp/kernjob-locks".into())
});

pub(crate) struct Lock {
    turnstile: File,
    device: File,
}

impl Lock {
    pub(crate) fn open(key: &str) -> io::Result<Self> {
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
    pub(crate) fn take(&self, exclusive: bool, wait: bool) -> io::Result<bool> {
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

    pub(crate) fn release(&self) -> io::Result<()> {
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
    Ok(open_existing(path))
}

fn open_existing(path: &Path) -> Option<File> {
    let opened =
        File::options().read(true).custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK).open(path);
    opened.ok().filter(|file| file.metadata().is_ok_and(|metadata| is_lock_file(&metadata)))
}

/// Who holds the lock `key`.
pub(crate) fn holders(key: &str) -> Vec<Holder> {
    let mut existing =
        names(key, "lock").map_while(|path| Some((path.symlink_metadata().ok()?, path)));
    let Some((metadata, path)) = existing.find(|(metadata, _)| is_lock_file(metadata)) else {
        return Vec::new();
    };
    // Trying the lock is quick, and the kernel's table of locks is not.
    if open_existing(&path).is_some_and(|file| file.try_lock().is_ok()) {
        return Vec::new();
    }
    let mut holders: Vec<_> = lock_holders(&metadata).into_iter().map(describe).collect();
    holders.sort();
    holders.dedup();
    holders
}

/// The same, with the command's program named without its folder.
fn describe(linux::Holder { is_exclusive, started_by }: linux::Holder) -> Holder {
    let run = started_by.map(|(user, pid, command)| {
        let (program, arguments) = command.split_once(' ').unwrap_or((&command, ""));
        let command = format!("{} {arguments}", program.rsplit('/').next().unwrap_or(program));
        (user, pid, command.trim().to_owned())
    });
    Holder { run, is_exclusive }
}
