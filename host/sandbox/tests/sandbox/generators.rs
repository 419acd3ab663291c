//! The standard generators: their ranges, their distributions, and streams that never change.

use std::collections::HashSet;

use kernjob_array::{Native, Scalar, f16};
use kernjob_plugin::{Limits, Loader};
use sha2::{Digest, Sha256};

use crate::support::{SANDBOX, bind, build, int, real, root, standard};

/// More than three pieces, and no multiple of anything.
const LEN: usize = 200_003;

/// Whether `counts` could come from equal chances: chi-squared within five standard deviations.
fn is_even(counts: &[usize]) -> bool {
    let mean = counts.iter().sum::<usize>() as f64 / counts.len() as f64;
    let chi_squared: f64 = counts.iter().map(|&count| (count as f64 - mean).powi(2) / mean).sum();
    let freedom = counts.len() as f64 - 1.0;
    chi_squared < freedom + 5.0 * (2.0 * freedom).sqrt()
}

fn tally(bins: usize, values: impl IntoIterator<Item = usize>) -> Vec<usize> {
    let mut counts = vec![0; bins];
    values.into_iter().for_each(|value| counts[value] += 1);
    counts
}

#[test]
fn the_embedded_plugin_was_built_from_these_sources() {
    let recorded = include_str!("../../standard/sources.sha256");
    for (digest, path) in recorded.lines().map(|line| line.split_once("  ").unwrap()) {
        let actual = hex::encode(Sha256::digest(std::fs::read(root().join(path)).unwrap()));
        assert_eq!(actual, digest, "{path} has changed: run plugins/build.sh");
    }
}

#[test]
fn the_embedded_plugin_names_no_folder_of_its_builder() {
    let text = String::from_utf8_lossy(include_bytes!("../../standard/plugin.wasm"));
    let root = root().canonicalize().unwrap();
    for folder in
        [root.to_str().unwrap(), "/home/", "/root/", "/.cargo/", "/.rustup/", "index.crates"]
    {
        assert!(!text.contains(folder), "{folder}");
    }
}

/// Philox4x32-7 written out plainly, for the key 0 and a small counter.
fn philox(counter: u32) -> [u32; 4] {
    (0..7).fold([counter, 0, 0, 0], |[a, b, c, d], round: u32| {
        let (a, c) = (u64::from(a) * 0xD251_1F53, u64::from(c) * 0xCD9E_8D57);
        let keys = [0x9E37_79B9, 0xBB67_AE85].map(|step| round.wrapping_mul(step));
        [(c >> 32) as u32 ^ b ^ keys[0], c as u32, (a >> 32) as u32 ^ d ^ keys[1], a as u32]
    })
}

#[test]
fn the_embedded_and_a_fresh_build_give_the_known_answers() {
    let fresh = SANDBOX.load(&build("kernjob-std"), None, Limits::default()).unwrap();
    for plugin in [SANDBOX.standard().unwrap(), fresh] {
        let words = bind(&plugin, "integers", &[int(0), int(1 << 32)]).values::<u32>(LEN);
        assert_eq!(
            words[..4],
            [0x5f6fb709, 0x0d893f64, 0x4f121f81, 0x4f730a48],
            "Random123's answer"
        );
        assert!(words.into_iter().eq((0..).flat_map(philox).take(LEN)));

        let digests = [
            ("uniform", vec![int(-1), real(2.5)], Scalar::Half),
            ("uniform", vec![int(-1), real(2.5)], Scalar::Float),
            ("uniform", vec![int(-1), real(2.5)], Scalar::Double),
            ("normal", vec![int(1), int(2)], Scalar::Float),
            ("normal", vec![int(1), int(2)], Scalar::Double),
            ("integers", vec![int(-100), int(100)], Scalar::Char),
            ("integers", vec![int(5), int(3_000_000_000)], Scalar::Uint),
            ("integers", vec![int(-1 << 63), int(1 << 62)], Scalar::Long),
            ("permutation", vec![], Scalar::Uint),
            ("edge_values", vec![], Scalar::Float),
            ("edge_values", vec![], Scalar::Short),
        ]
        .map(|(name, arguments, scalar)| {
            let call = bind(&plugin, name, &arguments).seeded(0x0123_4567_89ab_cdef);
            let digest = Sha256::digest(call.produce(scalar, &[LEN]).unwrap().bytes());
            format!("{name} {scalar} {}\n", hex::encode(digest))
        });
        assert_eq!(
            digests.concat(),
            include_str!("streams.txt"),
            "users' snapshots depend on these"
        );
    }
}

#[test]
fn a_value_depends_on_the_seed_and_its_flat_index_alone() {
    for name in ["uniform", "normal", "edge_values"] {
        let call = standard(name, &[]).seeded(1);
        let long = call.produce(Scalar::Float, &[LEN]).unwrap();
        let vectors = call.produce(Scalar::Float, &[25_001, 3]).unwrap();
        assert!(long.bytes().starts_with(vectors.bytes()), "{name}");
        assert_ne!(
            call.seeded(1 << 32 | 1).produce(Scalar::Float, &[LEN]).unwrap().bytes(),
            long.bytes()
        );
    }
}

#[test]
fn uniform_is_half_open_after_rounding() {
    fn distinct<T: Native>(min: f64, max: f64) -> usize {
        let values = standard("uniform", &[real(min), real(max)]).values::<T>(LEN);
        assert!(
            values.iter().all(|value| (min..max).contains(&value.widen().to_f64())),
            "{min} {max}"
        );
        values.into_iter().map(T::ordinal).collect::<HashSet<_>>().len()
    }
    assert_eq!(distinct::<f16>(2040.0, 2048.0), 8);
    assert_eq!(distinct::<f16>(0.1, 0.1001), 2);
    assert_eq!(distinct::<f32>(16_777_212.0, 16_777_216.0), 4);
    assert_eq!(distinct::<f32>(-4e-45, 0.0), 2);
    assert_eq!(distinct::<f64>(1.0, 1.0 + 2.0 * f64::EPSILON), 2);
    assert!(distinct::<f16>(0.0, 1.0) > 5000);
    assert!(distinct::<f32>(f32::MIN.into(), f32::MAX.into()) > LEN * 9 / 10);
    assert_eq!(distinct::<f64>(f64::MIN, f64::MAX), LEN);
}

#[test]
fn uniform_and_normal_have_their_distributions() {
    let bell = |x: f64| libm::erfc(-x / 2f64.sqrt()) / 2.0;
    for scalar in [Scalar::Float, Scalar::Double] {
        let draw = |name| {
            let values = standard(name, &[int(3), int(5)]).produce(scalar, &[1 << 22]).unwrap();
            (0..values.len()).map(move |index| values.get(index).to_f64())
        };
        assert!(is_even(&tally(1000, draw("uniform").map(|x| ((x - 3.0) * 500.0) as usize))));
        let normal: Vec<_> = draw("normal").map(|x| (x - 3.0) / 5.0).collect();
        assert!(is_even(&tally(1000, normal.iter().map(|&x| (bell(x) * 1000.0) as usize))));
        let tails = normal.iter().filter(|x| x.abs() > 4.0).count();
        assert!((185..347).contains(&tails), "{tails} where 266 are expected");
    }
}

#[test]
fn integers_are_exact_and_unbiased_at_every_width() {
    let top =
        standard("integers", &[int(u64::MAX as i128 - 2), real(2f64.powi(64))]).values::<u64>(LEN);
    assert!(is_even(&tally(3, top.iter().map(|value| (u64::MAX - value) as usize))));
    let bottom =
        standard("integers", &[int(i64::MIN.into()), int(i64::MIN as i128 + 5)]).values::<i64>(LEN);
    assert!(is_even(&tally(5, bottom.iter().map(|value| (value - i64::MIN) as usize))));
    // Scaling without drawing again would make multiples of 3 twice as likely.
    for span in [3 << 30, 3 << 62] {
        let values = standard("integers", &[int(0), int(span)]).values::<u64>(LEN);
        assert!(is_even(&tally(3, values.iter().map(|value| (value % 3) as usize))));
        assert!(is_even(&tally(
            24,
            values.iter().map(|value| (value / (span / 24) as u64) as usize)
        )));
    }
    assert_eq!(standard("integers", &[int(7), int(8)]).values::<u8>(3), [7; 3]);

    let call = standard("integers", &[int(1), int(100)]);
    for scalar in Scalar::OPENCL {
        let values = call.produce(scalar, &[999]).unwrap();
        assert!(
            (0..999).map(|index| values.get(index).to_f64()).eq(call.values::<f64>(999)),
            "{scalar}"
        );
    }
}

#[test]
fn a_permutation_has_each_index_once_in_a_fair_order() {
    for len in [1, 2, 63, 64, 65, 1023, 1025, 70_000, LEN] {
        let values = standard("permutation", &[]).values::<u32>(len);
        assert_eq!(tally(len, values.iter().map(|&value| value as usize)), vec![1; len]);
    }
    let values = standard("permutation", &[]).values::<u32>(LEN);
    let part = |value: usize| value * 32 / LEN;
    assert!(is_even(&tally(
        1024,
        (0..LEN).map(|index| part(index) * 32 + part(values[index] as usize))
    )));
    for gap in [1, 512] {
        let steps =
            values.iter().zip(&values[gap..]).map(|(a, b)| (b + LEN as u32 - a) as usize % LEN);
        assert!(is_even(&tally(LEN - 1, steps.map(|step| step - 1))), "{gap}");
    }

    let mut orders = std::collections::HashMap::<_, usize>::new();
    for seed in 0..2400 {
        *orders.entry(standard("permutation", &[]).seeded(seed).values::<u8>(4)).or_default() += 1;
    }
    assert!(orders.len() == 24 && is_even(&orders.into_values().collect::<Vec<_>>()));
}

#[test]
fn edge_values_start_with_each_and_then_meet_in_every_pair() {
    let call = standard("edge_values", &[]);
    let halves: Vec<_> =
        call.values::<f16>(13).iter().map(|value| value.to_bits()).step_by(2).collect();
    assert_eq!(halves, [0x7e00, 0x8000, 0xfc00, 0xfbff, 0x8400, 0x8001, 0x83ff]);
    assert_eq!(
        call.values::<f64>(10)[5..],
        [f64::MAX, f64::MIN, f64::MIN_POSITIVE, -f64::MIN_POSITIVE, 5e-324]
    );
    assert_eq!(call.values::<i64>(4), [0, i64::MIN, i64::MAX, -1]);
    assert_eq!(call.values::<u8>(7), [0, 255, 1, 254, 127, 128, 2]);
    let (x, y) = (call.values::<f32>(9000), call.seeded(1).values::<f32>(9000));
    let pairs: HashSet<_> = x.iter().zip(y).map(|(x, y)| (x.to_bits(), y.to_bits())).collect();
    assert_eq!(pairs.len(), 19 * 19);
}

#[test]
fn wrong_arguments_are_refused_while_planning() {
    for (name, arguments, scalar, expected) in [
        ("uniform", vec![], Scalar::Int, "use integers(min, max)"),
        (
            "uniform",
            vec![int(1), int(1)],
            Scalar::Float,
            "no float is at least 1.0 and less than 1.0",
        ),
        ("uniform", vec![real(1.0001), real(1.0002)], Scalar::Half, "no half is"),
        ("uniform", vec![int(0), real(1e39)], Scalar::Float, "finite values of float"),
        ("uniform", vec![real(f64::NAN)], Scalar::Double, "finite values of double"),
        ("normal", vec![int(0), int(-1)], Scalar::Float, "not negative"),
        ("normal", vec![], Scalar::Uchar, "use integers(min, max)"),
        ("integers", vec![int(0), int(257)], Scalar::Uchar, "from 0 to 255, not all from 0 to 256"),
        ("integers", vec![int(0), int(1 << 25)], Scalar::Float, "to 16777216, not all"),
        ("integers", vec![int(0), real(2.5)], Scalar::Int, "whole numbers"),
        ("integers", vec![int(3), int(3)], Scalar::Int, "no integer"),
        ("permutation", vec![], Scalar::Uchar, "from 0 to 256"),
    ] {
        let refusal = standard(name, &arguments).refusal(scalar, &[257]);
        assert!(refusal.contains(expected), "{name}: {refusal}");
    }
}
