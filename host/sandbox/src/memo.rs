//! Results that are computed once, however many threads ask.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Arc, Mutex, OnceLock};

pub(crate) struct Memo<K, V>(Mutex<HashMap<K, Arc<OnceLock<V>>>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Eq + Hash, V: Clone> Memo<K, V> {
    /// The value for `key`. Only those who ask for the same key wait for `compute`.
    pub(crate) fn get(&self, key: K, compute: impl FnOnce() -> V) -> V {
        let slot =
            Arc::clone(self.0.lock().expect("a lookup does not panic").entry(key).or_default());
        slot.get_or_init(compute).clone()
    }
}
