use kernjob_sdk::{Random, Verdict, export, generator, verifier};

/// Random vectors of the given `length`, with `lanes` components each.
#[generator]
fn directions(out: &mut [f32], random: Random, lanes: usize, #[default(10.0)] length: f32) {
    for (index, vector) in (0..).zip(out.chunks_mut(lanes)) {
        let mut draws = random.at(index);
        vector.fill_with(|| draws.unit() as f32 - 0.5);
        let scale = length / norm(vector);
        vector.iter_mut().for_each(|component| *component *= scale);
    }
}

/// Passes if each vector of `lanes` components has length 1.
#[verifier]
fn unit_length(actual: &[f32], lanes: usize, #[default(1e-5)] tolerance: f32) -> Verdict {
    let mut verdict = Verdict::pass();
    let mut worst = 0f32;
    for (index, vector) in actual.chunks(lanes).enumerate() {
        let error = (norm(vector) - 1.0).abs();
        if error > tolerance || error.is_nan() {
            verdict.blame((index * lanes) as u64, || {
                format!("{vector:?} has length {}", norm(vector))
            });
        }
        worst = worst.max(error);
    }
    verdict.figure("worst", worst.into())
}

fn norm(vector: &[f32]) -> f32 {
    vector.iter().map(|component| component * component).sum::<f32>().sqrt()
}

export!(directions, unit_length);

#[test]
fn a_long_vector_is_blamed() {
    assert!(unit_length(&[0.6, 0.8], 2, 1e-5).passed);
    assert_eq!(unit_length(&[0.6, 0.8, 3.0, 4.0], 2, 1e-5).indices, [2]);
}
