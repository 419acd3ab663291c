//! Names, and which files exist after each change.

use std::collections::HashSet;
use std::fs;

use super::*;
use crate::{files, name};

fn data_files(snapshot: &Snapshot) -> Vec<String> {
    let files = files::list(&snapshot.files.folder).unwrap();
    files.into_iter().filter(|file| file.ends_with(name::DATA)).collect()
}

#[test]
fn names_are_readable_short_and_distinct_in_any_letter_case() {
    let plain = Snapshot::locate(Path::new("x/n_body.job.toml"), "n=64,a=0.5", "b.pos@kick", None);
    assert_eq!(plain.path(), Path::new("x/snapshots/n_body__n=64,a=0.5__b.pos@kick.snap"));

    let long = ["é".repeat(300), "a".repeat(52), "a".repeat(300), "a".repeat(301)];
    let short = ["a", "A", "a_", "_a", "a__a", "a_a", "a a", "a/a", "..", "", &name::part("A")];
    let texts: Vec<_> = short.into_iter().chain(long.iter().map(String::as_str)).collect();
    let long_job = format!("{}.job.toml", long[1]);
    let mut seen = HashSet::new();
    for job in ["a.job.toml", "A.job.toml", "a.toml", "a.toml.job.toml", "a__a.job.toml", &long_job]
    {
        for (case, check) in texts.iter().flat_map(|a| texts.iter().map(move |b| (a, b))) {
            for device in texts.iter().copied().map(Some).chain([None]) {
                let files = Snapshot::locate(Path::new(job), case, check, device).files;
                assert!(name::data(&files.stem, &blake3::hash(b"")).len() <= 255);
                assert_eq!(files.accepted.parent(), Some(Path::new("snapshots")));
                assert_eq!(name::parts(&files.stem).len(), 3 + usize::from(device.is_some()));
                assert!(seen.insert(files.stem.to_lowercase()), "{}", files.stem);
            }
        }
    }
}

#[test]
fn data_lives_as_long_as_a_snapshot_names_it() {
    let folder = tempfile::tempdir().unwrap();
    let snapshot = snapshot_in(folder.path());
    record(&snapshot, &large(0.0));
    let accepted = data_files(&snapshot);
    for start in [1.0, 2.0, 0.0] {
        snapshot.propose(&large(start)).unwrap();
        assert_eq!(data_files(&snapshot).len(), if start == 0.0 { 1 } else { 2 });
    }
    snapshot.withdraw().unwrap();
    assert_eq!(data_files(&snapshot), accepted);
    assert_holds(&snapshot, &large(0.0));

    record(&snapshot, &large(3.0));
    assert_eq!(data_files(&snapshot).len(), 1);
    fs::rename(snapshot.propose(&large(4.0)).unwrap(), snapshot.path()).unwrap();
    assert_holds(&snapshot, &large(4.0));
}

#[test]
fn a_snapshot_of_a_later_format_is_kept_with_its_data() {
    let folder = tempfile::tempdir().unwrap();
    let snapshot = snapshot_in(folder.path());
    let text = fs::read_to_string(snapshot.propose(&large(0.0)).unwrap()).unwrap();
    fs::write(snapshot.path(), text.replace("kernjob_format: 1", "kernjob_format: 2")).unwrap();
    assert!(pending(&snapshot).accept().unwrap_err().message.contains("use a later kernjob"));
    snapshot.withdraw().unwrap();
    assert_eq!(data_files(&snapshot).len(), 1);
}

#[test]
fn proposals_at_once_leave_one_whole_snapshot() {
    let folder = tempfile::tempdir().unwrap();
    let snapshot = &snapshot_in(folder.path());
    std::thread::scope(|scope| {
        for start in 0..16 {
            scope.spawn(move || snapshot.propose(&large((start % 3) as f32)).unwrap());
        }
    });
    pending(snapshot).accept().unwrap();
    assert_eq!(files::list(&snapshot.files.folder).unwrap().len(), 2);
}

#[test]
fn bad_data_is_named_and_never_accepted() {
    let folder = tempfile::tempdir().unwrap();
    let snapshot = snapshot_in(folder.path());
    record(&snapshot, &large(0.0));
    snapshot.propose(&large(0.0)).unwrap();
    let path = snapshot.files.folder.join(&data_files(&snapshot)[0]);
    let intact = fs::read(&path).unwrap();

    let other = tempfile::tempdir().unwrap();
    let other = snapshot_in(other.path());
    record(&other, &large(1.0));
    let other = fs::read(other.files.folder.join(&data_files(&other)[0])).unwrap();
    for (bytes, reason) in [
        (&intact[..intact.len() - 1], "cut short"),
        (&[], "cut short"),
        (&other, "damaged"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n", "git lfs pull"),
    ] {
        fs::write(&path, bytes).unwrap();
        assert_refused(&snapshot, reason);
        assert!(pending(&snapshot).accept().unwrap_err().message.contains(reason));
    }
    fs::remove_file(&path).unwrap();
    assert_refused(&snapshot, "data file is missing");
}

#[test]
fn a_decision_holds_only_for_what_was_seen() {
    let folder = tempfile::tempdir().unwrap();
    let snapshot = snapshot_in(folder.path());
    snapshot.propose(&floats(&[1.0])).unwrap();
    let seen = pending(&snapshot);
    snapshot.propose(&floats(&[2.0])).unwrap();
    assert!(seen.accept().unwrap_err().message.contains("changed since kernjob read it"));
    assert!(!snapshot.path().exists());
}

#[test]
fn a_diff_shows_values_layouts_and_fields() {
    let folder = tempfile::tempdir().unwrap();
    let snapshot = snapshot_in(folder.path());
    let mut old = floats(&[1.0, 2.0, 4.0, 8.0]);
    old.arrays.extend([array("n", &[0.0f32]), array("s", &[1]), array("gone", &[1])]);
    record(&snapshot, &old);
    let mut new = floats(&[1.0, 2.125, 5.0, 10.0]);
    new.arrays.extend([array("n", &[f32::NAN]), array("s", &[1u8, 2])]);
    (new.element, new.tolerance.abs) = ("Mixed".to_owned(), 0.5);
    snapshot.propose(&new).unwrap();
    insta::assert_snapshot!(pending(&snapshot).diff().unwrap().join("\n"), @r"
    the element type changes from float to Mixed
    gone: removed
    z: 3 of 4 elements changed, 2 beyond the tolerance { abs = 0.5 }
      first  [2]  4.0 -> 5.0
             [3]  8.0 -> 10.0
      worst  [3]  8.0 -> 10.0
      the smallest tolerance that would pass: abs = 2.0, or rel = 0.25, or ulp = 2097152
    n: 1 of 1 elements changed, 1 beyond the tolerance { abs = 0.5 }
      first  [0]  0.0 -> nan
      no tolerance would pass, since a NaN or an infinity changed
    s: changes from int[1] to uchar[2]
      [0] = 1
      [1] = 2
    ");
}
