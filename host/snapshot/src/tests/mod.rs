mod files;
mod format;

use std::path::Path;
use std::sync::Arc;

use kernjob_array::compare::Tolerance;
use kernjob_array::{Array, Native};

use crate::{Contents, Pending, Snapshot};

fn array<T: Native>(label: &str, values: &[T]) -> (String, Arc<Array>) {
    (label.to_owned(), Arc::new(Array::from_slice(values).unwrap()))
}

fn floats(values: &[f32]) -> Contents {
    let arrays = vec![array("z", values)];
    Contents { element: "float".to_owned(), arrays, tolerance: Tolerance::default() }
}

/// The smallest array that goes to a data file.
fn large(start: f32) -> Contents {
    floats(&(0..1025).map(|i| start + i as f32).collect::<Vec<_>>())
}

fn snapshot_in(folder: &Path) -> Snapshot {
    Snapshot::locate(&folder.join("a.job.toml"), "default", "z", None)
}

fn pending(snapshot: &Snapshot) -> Pending {
    Pending::all_in(&snapshot.files.folder).unwrap().pop().unwrap()
}

fn record(snapshot: &Snapshot, contents: &Contents) {
    snapshot.propose(contents).unwrap();
    pending(snapshot).accept().unwrap();
}

#[track_caller]
fn assert_holds(snapshot: &Snapshot, expected: &Contents) {
    let exactly = |contents: &Contents| {
        let arrays = contents.arrays.iter().map(|(label, array)| {
            (label.clone(), array.scalar(), array.shape().to_vec(), array.bytes().to_vec())
        });
        (contents.element.clone(), contents.tolerance, arrays.collect::<Vec<_>>())
    };
    assert!(exactly(&snapshot.load(usize::MAX).unwrap().unwrap()) == exactly(expected));
}

#[track_caller]
fn assert_refused(snapshot: &Snapshot, reason: &str) {
    let error = snapshot.load(1 << 20).unwrap_err().message;
    assert!(error.contains(reason) && error.contains(&snapshot.files.stem), "{error}");
}
