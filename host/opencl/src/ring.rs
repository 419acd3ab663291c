//! A few reused slots of memory that the coordinator and one worker share.
//!
//! Whole arrays in shared memory would be slow to touch, and within a wild kernel's reach.

use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};

use memmap2::MmapRaw;
use rustix::fs::{MemfdFlags, memfd_create};

pub(crate) const SLOTS: usize = 4;
/// Large enough to hide a request's cost, small enough to stay in the processor's cache.
pub(crate) const SLOT_BYTES: usize = 2 << 20;

#[derive(Debug)]
pub(crate) struct Ring {
    file: File,
    map: MmapRaw,
}

impl Ring {
    pub(crate) fn create() -> io::Result<Self> {
        let file = File::from(memfd_create("kernjob-ring", MemfdFlags::CLOEXEC)?);
        file.set_len((SLOTS * SLOT_BYTES) as u64)?;
        Ok(Self { map: MmapRaw::map_raw(&file)?, file })
    }

    /// Where another process of this user can [open](Self::open) it.
    pub(crate) fn path(&self) -> PathBuf {
        format!("/proc/{}/fd/{}", std::process::id(), self.file.as_raw_fd()).into()
    }

    pub(crate) fn open(path: &Path) -> io::Result<Self> {
        let file = File::options().read(true).write(true).open(path)?;
        Ok(Self { map: MmapRaw::map_raw(&file)?, file })
    }

    /// The first `len` bytes of a slot, which the protocol has handed to this side.
    pub(crate) fn slot(&mut self, slot: usize, len: usize) -> &mut [u8] {
        assert!(len <= SLOT_BYTES && (slot + 1) * SLOT_BYTES <= self.map.len());
        // SAFETY: the range lies in the mapping, and any bytes are valid. The other side leaves the
        // slot alone until the next message about it.
        unsafe { std::slice::from_raw_parts_mut(self.map.as_mut_ptr().add(slot * SLOT_BYTES), len) }
    }
}
