//! A few reused slots of memory that the coordinator and one worker share.
//!
//! Whole arrays in shared memory would be slow to touch, and within a wild kernel's reach.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use kernjob_os::linux;
use memmap2::MmapRaw;

/// The shared memory.
#[derive(Debug)]
pub struct Ring {
    file: File,
    map: MmapRaw,
}

impl Ring {
    /// How many slots there are.
    pub const SLOTS: usize = 4;
    /// Large enough to hide a request's cost, small enough to stay in the processor's cache.
    pub const SLOT_BYTES: usize = 2 << 20;

    /// A new one.
    pub fn create() -> io::Result<Self> {
        let file = linux::shared_memory("kernjob-ring")?;
        file.set_len((Self::SLOTS * Self::SLOT_BYTES) as u64)?;
        Ok(Self { map: MmapRaw::map_raw(&file)?, file })
    }

    /// Where another process of this user can [open](Self::open) it.
    pub fn path(&self) -> PathBuf {
        linux::path_for_others(&self.file)
    }

    /// The one that another process has made.
    pub fn open(path: &Path) -> io::Result<Self> {
        let file = File::options().read(true).write(true).open(path)?;
        Ok(Self { map: MmapRaw::map_raw(&file)?, file })
    }

    /// The first `len` bytes of a slot, which the protocol has handed to this side.
    pub fn slot(&mut self, slot: usize, len: usize) -> &mut [u8] {
        assert!(len <= Self::SLOT_BYTES && (slot + 1) * Self::SLOT_BYTES <= self.map.len());
        // SAFETY: the range lies in the mapping, and any bytes are valid. The other side leaves the
        // slot alone until the next message about it.
        unsafe {
            std::slice::from_raw_parts_mut(self.map.as_mut_ptr().add(slot * Self::SLOT_BYTES), len)
        }
    }
}
