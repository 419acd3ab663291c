//! Files that have a descriptor and no name.

use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};

use rustix::fs::{AtFlags, CWD, MemfdFlags, Mode, OFlags};

const DESCRIPTORS: &str = "/proc/self/fd";

/// A name for an open file or folder that holds in this process, and has no space in it.
pub fn descriptor_path(file: &File) -> PathBuf {
    Path::new(DESCRIPTORS).join(file.as_raw_fd().to_string())
}

/// Where another process of this user can open `file`.
pub fn path_for_others(file: &File) -> PathBuf {
    format!("/proc/{}/fd/{}", std::process::id(), file.as_raw_fd()).into()
}

/// An empty file in memory.
pub fn shared_memory(label: &str) -> io::Result<File> {
    Ok(rustix::fs::memfd_create(label, MemfdFlags::CLOEXEC)?.into())
}

/// A file in `folder` that has no name until it is [linked](link), if the file system allows.
pub(crate) fn unnamed_file(folder: &Path) -> Option<File> {
    let flags = OFlags::TMPFILE | OFlags::RDWR | OFlags::CLOEXEC;
    let file = rustix::fs::open(folder, flags, Mode::from_raw_mode(0o666)).ok()?.into();
    descriptor_path(&file).exists().then_some(file)
}

pub(crate) fn link(file: &File, name: &Path) -> io::Result<()> {
    Ok(rustix::fs::linkat(CWD, descriptor_path(file), CWD, name, AtFlags::SYMLINK_FOLLOW)?)
}
