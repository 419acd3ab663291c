//! Plugin files, read again only when they change.

use std::borrow::Cow;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use kernjob_os::Stamp;
use kernjob_plugin::PluginError;
use sha2::{Digest as _, Sha256};

use crate::memo::Memo;
use crate::unusable;

const MAX_BYTES: u64 = 256 << 20;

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
        kernjob_plugin::check_digest(&hex::encode(self.sha256), expected)
    }
}

#[derive(Default)]
pub(crate) struct Files(Memo<Stamp, Result<Arc<Source>, PluginError>>);

impl Files {
    pub(crate) fn read(&self, path: &Path) -> Result<Arc<Source>, PluginError> {
        let unreadable = |error| unusable(format!("cannot read {}: {error}", path.display()));
        let read = || {
            let bytes = kernjob_os::read(path, MAX_BYTES).map_err(unreadable)?;
            Ok(Arc::new(Source::new(bytes.into())))
        };
        // A second edit within one step of the clock would leave the stamp as it is.
        let is_settled = |stamp: &Stamp| stamp.changed.elapsed().is_ok_and(|age| age > CLOCK_STEP);
        Stamp::of(path).filter(is_settled).map_or_else(read, |stamp| self.0.get(stamp, read))
    }
}
