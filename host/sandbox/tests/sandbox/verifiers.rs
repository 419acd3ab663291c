//! The standard verifiers, on arrays of one piece and of several.

use kernjob_array::{Scalar, f16};
use kernjob_plugin::Verdict;

use crate::support::{array, given, int, real, standard};

const LEN: usize = 200_003;

fn ramp() -> Vec<f32> {
    (0..LEN).map(|index| index as f32).collect()
}

fn blamed(verdict: Verdict) -> (String, Vec<u64>, u64) {
    assert!(!verdict.passed);
    (verdict.message, verdict.indices, verdict.offenders)
}

#[test]
fn within_includes_its_ends_and_lists_the_first_offenders() {
    let mut values = ramp();
    assert!(standard("within", &[int(0), int(LEN as i128 - 1)]).verify(&values).passed);
    values[70_000] = f32::NAN;
    let verdict = standard("within", &[real(0.5), int(150_000)]).verify(&values);
    let indices = [0, 70_000].into_iter().chain(150_001..150_015).collect();
    assert_eq!(blamed(verdict), ("0.0 is not from 0.5 to 150000".to_owned(), indices, 50_004));
}

#[test]
fn within_is_exact_for_integers_and_rounds_its_bounds_for_floats() {
    let within = |min, max| standard("within", &[min, max]);
    let top = u64::MAX as i128;
    assert_eq!(
        within(int(top - 2), int(top - 1)).verify(&[3, 2, 1, 0].map(|x| u64::MAX - x)).indices,
        [0, 3]
    );
    assert_eq!(
        within(int(-5), real(2f64.powi(53))).verify(&[1i64 << 53, (1 << 53) + 1]).indices,
        [1]
    );
    assert_eq!(within(real(-1.5), real(1.5)).verify(&[-2i8, -1, 1, 2]).indices, [0, 3]);
    assert_eq!(within(real(f64::NEG_INFINITY), int(254)).verify(&[0u8, 255]).indices, [1]);
    assert_eq!(within(int(0), real(0.1)).verify(&[0.1f32, 0.1f32.next_up()]).indices, [1]);
    assert!(within(int(0), real(0.3)).verify(&[f16::from_f32(0.3)]).passed);
    assert_eq!(within(int(0), real(1e39)).verify(&[f32::MAX, f32::INFINITY]).indices, [1]);
    assert_eq!(within(int(0), real(f64::INFINITY)).verify(&[f64::INFINITY, f64::NAN]).indices, [1]);
    assert_eq!(within(int(2), int(1)).refusal(Scalar::Float, &[1]), "no float is from 2 to 1");
    assert_eq!(
        within(int(300), int(400)).refusal(Scalar::Uchar, &[1]),
        "no uchar is from 300 to 400"
    );
}

#[test]
fn finite_finds_nans_and_infinities() {
    let finite = standard("finite", &[]);
    assert_eq!(finite.verify(&[f64::MAX, f64::NAN, f64::NEG_INFINITY, 0.0]).indices, [1, 2]);
    assert_eq!(
        blamed(finite.verify(&[f16::MAX, f16::INFINITY])),
        ("inf is not finite".to_owned(), vec![1], 1)
    );
    assert!(finite.verify(&ramp()).passed);
    assert!(finite.refusal(Scalar::Int, &[4]).contains("check nothing"));
}

#[test]
fn sorted_looks_across_pieces_but_not_across_rows() {
    let sorted = standard("sorted", &[]);
    let mut values = ramp();
    assert!(sorted.verify(&values).passed);
    values.swap(65_535, 65_536);
    assert_eq!(
        blamed(sorted.verify(&values)),
        ("65535.0 comes after 65536.0".to_owned(), vec![65_536], 1)
    );
    assert!(sorted.verify(&[0.0, -0.0, f32::INFINITY, f32::NAN, f32::NAN]).passed);
    assert_eq!(sorted.verify(&[1.0, f32::NAN, 2.0]).indices, [2]);
    assert_eq!(sorted.verify(&[u64::MAX, u64::MAX - 1]).indices, [1]);
    assert_eq!(
        sorted.try_verify(&array(&[5, 6, 7, 1, 3, 2]).reshaped(&[2, 3])).unwrap().indices,
        [5]
    );
}

#[test]
fn permutation_of_counts_each_value() {
    let of = |x| standard("permutation_of", &[given(x)]);
    for len in [LEN, 3_000_000] {
        let mut values = standard("permutation", &[]).values::<u32>(len);
        let check = of(array(&(0..len as u32).collect::<Vec<_>>()));
        assert_eq!(check.verify(&values), Verdict { passed: true, ..Verdict::default() });
        values[len - 7] = values[3];
        let message = format!("{} occurs more often than in `x`", values[3]);
        assert_eq!(blamed(check.verify(&values)), (message, vec![len as u64 - 7], 1));
    }
    assert_eq!(of(array(&[1, 1, 2])).verify(&[2, 1, 2]).indices, [2]);
    assert_eq!(of(array(&[1, 4])).verify(&[2, 3]).indices, [0, 1]);
    assert!(of(array(&[f32::NAN, 0.0, 1.0])).verify(&[1.0, -f32::NAN, -0.0]).passed);
    assert!(
        of(array(&[1, 2])).refusal(Scalar::Int, &[3]).contains("3 elements of int, but `x` has 2")
    );
}

#[test]
fn relative_error_holds_at_any_scale() {
    for scale in [1.0, 1e-200, 1e300] {
        let reference: Vec<_> = ramp().iter().map(|&value| f64::from(value) * scale).collect();
        let actual: Vec<_> = reference.iter().map(|value| value * 1.001).collect();
        let check = |max| standard("relative_error", &[given(array(&reference)), real(max)]);
        let verdict = check(0.0011).verify(&actual);
        assert!(verdict.passed && (verdict.figures[0].1 - 0.001).abs() < 1e-12, "{verdict:?}");
        assert_eq!(
            check(0.0009).verify(&actual).message,
            "the relative error is 1.000e-3, more than 9e-4"
        );
        assert_eq!(check(0.0).verify(&reference).figures, [("relative_error".to_owned(), 0.0)]);
    }
    assert!(!standard("relative_error", &[given(array(&[0.0])), int(9)]).verify(&[1e-320]).passed);
}

#[test]
fn a_distance_matches_nan_and_infinity_only_with_themselves() {
    let reference = given(array(&[f32::NAN, f32::INFINITY, 1.0]));
    for name in ["relative_error", "psnr"] {
        let check = standard(name, &[reference.clone(), int(1)]);
        assert!(check.verify(&[f32::NAN, f32::INFINITY, 1.0]).passed);
        assert_eq!(check.verify(&[0.0, f32::NEG_INFINITY, f32::NAN]).indices, [0, 1, 2]);
        assert!(check.refusal(Scalar::Float, &[4]).contains("the reference has [3]"));
    }
}

#[test]
fn psnr_takes_its_peak_from_the_reference() {
    let figure =
        |verdict: Verdict| (verdict.passed, (verdict.figures[0].1 * 100.0).round() / 100.0);
    let (bytes, ints) = (given(array(&[10u8; LEN])), given(array(&[10; LEN])));
    assert_eq!(figure(standard("psnr", &[bytes, int(40)]).verify(&[11u8; LEN])), (true, 48.13));
    assert_eq!(
        figure(standard("psnr", &[ints.clone(), int(40)]).verify(&[11; LEN])),
        (false, 20.0)
    );
    assert_eq!(
        figure(standard("psnr", &[ints, int(40), int(1000)]).verify(&[11; LEN])),
        (true, 60.0)
    );
}
