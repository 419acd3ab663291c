//! What the property tests share.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::{Array, Native, Number, Scalar, with_native};

/// The same cases on every run, and no files left behind.
pub fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

pub fn scalar() -> impl Strategy<Value = Scalar> {
    prop::sample::select(&Scalar::OPENCL[..])
}

/// The bits of a `scalar`: an edge value for half of all seeds, and otherwise the seed's own.
pub fn bits(scalar: Scalar, seed: u64) -> u64 {
    let sign = 1 << (8 * scalar.size() - 1);
    let edges = [0.0, -0.0, 1.0, -3.0, f64::NAN, f64::INFINITY, f64::NEG_INFINITY];
    let mut bytes = [0; 8];
    match (seed >> 20) as usize % 20 {
        edge @ 0..7 => with_native!(scalar, T => {
            bytes[..size_of::<T>()].copy_from_slice(bytemuck::bytes_of(&T::cast(Number::Float(edges[edge]))));
            u64::from_le_bytes(bytes)
        }),
        edge @ 7..10 => [1, sign + 1, sign - 1][edge - 7],
        _ => seed & (sign - 1 + sign),
    }
}

pub fn from_bits(scalar: Scalar, bits: &[u64]) -> Array {
    let mut array = Array::zeroed(scalar, &[bits.len()]).unwrap();
    for (element, bits) in array.bytes_mut().chunks_mut(scalar.size()).zip(bits) {
        element.copy_from_slice(&bits.to_le_bytes()[..scalar.size()]);
    }
    array
}
