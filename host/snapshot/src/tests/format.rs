//! What is written reads back, here and in insta.

use std::fs;

use kernjob_array::{Scalar, f16};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::value;

fn edges() -> Contents {
    let floats = [-0.0, 0.1, f32::INFINITY, f32::NAN, f32::from_bits(0xff80_0001), 1e-45];
    let arrays = vec![
        ("e.f".to_owned(), Arc::new(Array::from_slice(&floats).unwrap().reshaped(&[2, 3]))),
        array("e.d", &[f64::NEG_INFINITY, -f64::NAN, f64::MAX, 5e-324]),
        array("e.h", &[f16::MAX, f16::from_bits(1), f16::from_bits(0x7c01)]),
        array("e.l", &[i64::MIN, i64::MAX]),
        array("e.u", &[u64::MAX]),
    ];
    let tolerance = Tolerance { abs: 1e-300, rel: 0.5, ulp: u64::MAX, outliers: 2, bits: false };
    Contents { element: "Edges".to_owned(), arrays, tolerance }
}

/// The files in `format-1` stand for those in users' repositories: never write them again.
fn fixture(case: &str, check: &str, device: Option<&str>) -> Snapshot {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/tests/format-1");
    let snapshot = Snapshot::locate(Path::new("a.job.toml"), case, check, device);
    Snapshot { files: crate::SnapshotFiles::new(&folder, &snapshot.files.stem), ..snapshot }
}

#[test]
fn snapshots_of_format_1_open() {
    assert_holds(&fixture("N=2", "e[1:]@step", Some("GPU (R) 1")), &edges());
    assert_holds(&fixture("default", "z", None), &large(0.5));
}

#[test]
fn insta_reads_our_files_and_we_read_what_it_saves() {
    let cases = ["default", "", "null", "1e3", "a: \"b\" # \\", "x\n---\ny\u{7f}\u{85}", " größe "];
    for (case, contents) in cases.into_iter().zip([edges(), large(0.0)].into_iter().cycle()) {
        let folder = tempfile::tempdir().unwrap();
        let snapshot = Snapshot::locate(&folder.path().join("a.job.toml"), case, "z", Some(case));
        let path = snapshot.propose(&contents).unwrap();
        let read = insta::Snapshot::from_file(&path).unwrap();
        assert_eq!(read.metadata().source(), Some("a.job.toml"));
        let body = format!("\n---\n{}\n", read.as_text().unwrap());
        assert!(fs::read_to_string(&path).unwrap().ends_with(&body));

        read.save(snapshot.path()).unwrap();
        assert_holds(&snapshot, &contents);
        let saved = fs::read_to_string(snapshot.path()).unwrap();
        assert_eq!(crate::Header::read(&saved).unwrap().0.subject, snapshot.subject);
    }
}

#[test]
fn windows_line_ends_and_a_byte_order_mark_change_nothing() {
    for contents in [edges(), large(0.0)] {
        let folder = tempfile::tempdir().unwrap();
        let snapshot = snapshot_in(folder.path());
        record(&snapshot, &contents);
        let text = fs::read_to_string(snapshot.path()).unwrap().replace('\n', "\r\n");
        fs::write(snapshot.path(), format!("\u{feff}{text}\r\n")).unwrap();
        assert_holds(&snapshot, &contents);
    }
}

#[test]
fn one_element_is_one_line() {
    let folder = tempfile::tempdir().unwrap();
    let text = |values: &[f32]| {
        fs::read_to_string(snapshot_in(folder.path()).propose(&floats(values)).unwrap()).unwrap()
    };
    let mut values = [1.0; 1024];
    let before = text(&values);
    values[700] = -123.25;
    assert_eq!(text(&values), before.replace("[700] = 1.0", "[700] = -123.25"));
    assert_ne!(text(&values), before);
}

#[test]
fn data_of_several_arrays_and_pieces_reads_back() {
    let folder = tempfile::tempdir().unwrap();
    let noise: Vec<_> = (0..300_000u64).map(|i| i.pow(3).wrapping_mul(0x9e37_79b9_7f4a)).collect();
    let mut contents = edges();
    contents.arrays.extend([array("e.noise", &noise), array("e.bytes", &[7u8; 600_001])]);
    record(&snapshot_in(folder.path()), &contents);
    assert_holds(&snapshot_in(folder.path()), &contents);
}

#[test]
fn damage_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let snapshot = snapshot_in(folder.path());
    let text = fs::read_to_string(snapshot.propose(&floats(&[1.0, 2.0])).unwrap()).unwrap();
    for (from, to, reason) in [
        ("kernjob_format: 1", "kernjob_format: 2", "use a later kernjob"),
        ("kernjob_format", "other", "not a kernjob snapshot"),
        ("  element: \"float\"\n", "", "its `element` is damaged"),
        ("[0] = 1.0\n", "", "line 10: expected `[0] = ` and a float"),
        ("2.0", "two", "line 11"),
        ("[1] = 2.0\n", "", "it ends early"),
        ("[1] = 2.0", "<<<<<<< HEAD", "merge conflict"),
        ("float[2]", "float[4000000000, 4000000000, 4]", "memory limit"),
        ("float[2]", "float[300000]", "memory limit"),
    ] {
        fs::write(snapshot.path(), text.replace(from, to)).unwrap();
        assert_refused(&snapshot, reason);
    }
}

#[test]
fn every_half_reads_back() {
    let halves =
        Array::from_slice(&(0..=u16::MAX).map(f16::from_bits).collect::<Vec<_>>()).unwrap();
    let read = (0..halves.len()).map(|at| value::parse(&value::show(&halves, at), Scalar::Half));
    assert!(read.flatten().flatten().eq(halves.bytes().iter().copied()));
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 5000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_bits_read_back(scalar in prop::sample::select(&Scalar::ALL[..]), bytes: [u8; 8]) {
        let mut array = Array::zeroed(scalar, &[1]).unwrap();
        array.fill_cycle(&bytes[..scalar.size()]);
        prop_assert_eq!(value::parse(&value::show(&array, 0), scalar).unwrap(), array.bytes());
    }

    #[test]
    fn an_edited_snapshot_never_panics(at in 0..600usize, edit in "[-\\[\\]0-9a-z:=, \"\n]{0,4}") {
        let files = fixture("N=2", "e[1:]@step", Some("GPU (R) 1")).files;
        let mut text = fs::read_to_string(&files.accepted).unwrap();
        let at = at % text.len();
        text.replace_range(at..=at, &edit);
        let outcome = files.parse(&files.accepted, &text, 1 << 20);
        prop_assert!(outcome.map_or_else(|error| error.message.contains(".snap"), |c| !c.arrays.is_empty()));
    }
}
