//! Plugin files, read again only when they change.

use std::borrow::Cow;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, UNIX_EPOCH};

use bytesize::ByteSize;
use kernjob_plugin::PluginError;
use sha2::{Digest as _, Sha256};

use crate::memo::Memo;
use crate::unusable;

const MAX_SIZE: ByteSize = ByteSize::mib(256);

/// The coarsest step of any file system's clock.
const CLOCK_STEP: Duration = Duration::from_secs(2);

pub(crate) type Digest = [u8; 32];

/// The bytes of a plugin.
pub(crate) struct Source {
    pub(crate) bytes: Cow<'static, [u8]>,
    pub(crate) sha256: Digest,
}

impl Source {
    pub(crate) fn new(bytes: Cow<'static, [u8]>) -> Self {
        Self { sha256: Sha256::digest(&bytes).into(), bytes }
    }

    pub(crate) fn check_digest(&self, expected: &str) -> Result<(), PluginError> {
        let actual = hex::encode(self.sha256);
        if actual.eq_ignore_ascii_case(expected.trim()) {
            return Ok(());
        }
        Err(PluginError::Unusable {
            message: format!("the plugin's sha256 is {actual}, not {expected}"),
            help: "if the file was meant to change, put its new digest in the job".to_owned(),
        })
    }
}

/// What any edit changes: unlike the time of modification, the time of change cannot be set back.
#[derive(PartialEq, Eq, Hash)]
struct Stamp {
    file: (u64, u64),
    size: u64,
    changed: Duration,
}

#[derive(Default)]
pub(crate) struct Files(Memo<Stamp, Result<Arc<Source>, PluginError>>);

impl Files {
    pub(crate) fn read(&self, path: &Path) -> Result<Arc<Source>, PluginError> {
        let unreadable = |error| unusable(format!("cannot read {}: {error}", path.display()));
        let metadata = fs::metadata(path).map_err(unreadable)?;
        if !metadata.is_file() {
            return Err(unusable(format!("{} is not a file", path.display())));
        }
        if metadata.len() > MAX_SIZE.as_u64() {
            return Err(unusable(format!("{} is larger than {MAX_SIZE}", path.display())));
        }
        let read = || Ok(Arc::new(Source::new(fs::read(path).map_err(unreadable)?.into())));
        let changed = Duration::new(metadata.ctime().max(0) as u64, metadata.ctime_nsec() as u32);
        // A second edit within one step of the clock would leave the stamp as it is.
        if UNIX_EPOCH.elapsed().unwrap_or_default().abs_diff(changed) < CLOCK_STEP {
            return read();
        }
        let file = (metadata.dev(), metadata.ino());
        self.0.get(Stamp { file, size: metadata.len(), changed }, read)
    }
}
