//! Runs the pieces of a call on all cores, with the results of running them in order on one.

use std::sync::Mutex;

use kernjob_plugin::PluginError;

use crate::instance::{Instance, Setting};

/// A thread takes this many bytes of an array at a time, if there are enough to go round: threads
/// that first touch the same huge page each clear one.
const BATCH_BYTES: usize = 8 << 20;

/// Does `work` for each of `pieces`, which hold `piece_bytes` each, with one instance for each thread.
/// `first` is the calling thread's. The error, if any, is that of the first piece that has one.
pub(crate) fn run<'a, P: Send, T: Send>(
    setting: &'a Setting<'a>,
    first: &mut Instance<'a>,
    pieces: impl ExactSizeIterator<Item = P> + Send,
    piece_bytes: usize,
    work: impl Fn(&mut Instance<'a>, P) -> Result<T, PluginError> + Sync,
) -> Result<Vec<T>, PluginError> {
    let count = pieces.len();
    if count <= 1 {
        return pieces.map(|piece| work(first, piece)).collect();
    }
    let threads = rayon::current_num_threads().min(count);
    let batch = (count / (4 * threads)).min(BATCH_BYTES / piece_bytes).max(1);
    // A failure empties the queue. Earlier pieces have been taken by then, and still finish.
    let queue = Mutex::new(Some(pieces.enumerate()));
    let queue = || queue.lock().expect("taking pieces does not panic");
    let done = Mutex::new(Vec::new());
    let drain = |instance: &mut Instance<'a>| {
        let mut results = Vec::new();
        'batches: loop {
            let taken: Vec<_> = queue().iter_mut().flatten().take(batch).collect();
            if taken.is_empty() {
                break;
            }
            for (index, piece) in taken {
                results.push((index, work(instance, piece)));
                if let Some((_, Err(_))) = results.last() {
                    *queue() = None;
                    break 'batches;
                }
            }
        }
        done.lock().expect("appending does not panic").append(&mut results);
    };
    rayon::in_place_scope(|scope| {
        for _ in 1..threads {
            scope.spawn(|_| drain(&mut Instance::new(setting)));
        }
        drain(first);
    });
    let mut done = done.into_inner().expect("appending does not panic");
    done.sort_by_key(|&(index, _)| index);
    done.into_iter().map(|(_, result)| result).collect()
}
