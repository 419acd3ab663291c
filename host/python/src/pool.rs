//! The interpreters that wait for a call.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard};

use crate::interpreter::Interpreter;

type Idle = VecDeque<(PathBuf, Interpreter)>;

/// Each has imported one file, and serves no other.
pub(crate) struct Pool {
    /// The one that has waited longest is first.
    idle: Mutex<Idle>,
    /// A suite may have a thousand files, and each interpreter takes tens of megabytes.
    most: usize,
}

impl Default for Pool {
    fn default() -> Self {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        Self { idle: Mutex::default(), most: 8 + 2 * cores }
    }
}

impl Pool {
    fn idle(&self) -> MutexGuard<'_, Idle> {
        self.idle.lock().expect("a lookup does not panic")
    }

    pub(crate) fn take(&self, file: &Path) -> Option<Interpreter> {
        let mut idle = self.idle();
        let position = idle.iter().rposition(|(imported, _)| imported == file)?;
        idle.remove(position).map(|(_, interpreter)| interpreter)
    }

    pub(crate) fn put(&self, file: &Path, interpreter: Interpreter) {
        let mut idle = self.idle();
        if idle.len() == self.most {
            idle.pop_front();
        }
        idle.push_back((file.to_owned(), interpreter));
    }

    pub(crate) fn clear(&self) {
        self.idle().clear();
    }
}
