//! A shuffle in which each element can be computed alone: a Feistel network over the indices.

use kernjob_sdk::{Output, Random, Result, Scalar, generator, refuse};

use crate::format::exact_integers;

/// Each whole number from 0 up to the number of elements once, in random order.
#[generator]
pub(crate) fn permutation(out: &mut Output, random: Random) -> Result {
    let (scalar, len) = (out.scalar_or(Scalar::Uint), out.count()?);
    if i128::from(len) - 1 > *exact_integers(scalar).end() {
        refuse!("{scalar} cannot hold each integer from 0 to {}", len - 1);
    }
    let network = Network::new(random, len);
    out.fill(|range| {
        let mut values: Vec<u64> = range.collect();
        network.apply(&mut values);
        // The network permutes a few more numbers than `len`. Following those on keeps it one to one.
        for value in values.iter_mut().filter(|value| **value >= len) {
            while *value >= len {
                network.apply(std::slice::from_mut(value));
            }
        }
        values
    })
}

/// Takes a number as a row and a column, and shifts each in turn by a hash of the other.
struct Network {
    column_bits: u32,
    rows: u32,
    keys: Vec<u32>,
}

impl Network {
    fn new(random: Random, len: u64) -> Self {
        // In a very small network the hashes have too few inputs, and some orders are likelier.
        let size = len.max(64);
        let column_bits = size.ilog2().div_ceil(2);
        let rounds = if size < 1 << 10 { 12 } else { 4 };
        Self {
            column_bits,
            rows: size.div_ceil(1 << column_bits) as u32,
            keys: random.words(0..2 * rounds),
        }
    }

    fn apply(&self, values: &mut [u64]) {
        let (bits, count) = (self.column_bits, self.rows);
        let (mask, row_bits) = (u32::MAX >> (32 - bits), count.next_power_of_two().ilog2());
        let mut rows: Vec<u32> = values.iter().map(|&value| (value >> bits) as u32).collect();
        let mut columns: Vec<u32> = values.iter().map(|&value| value as u32 & mask).collect();
        let reduce = |row: u32| row.min(row.wrapping_sub(count));
        for &[first, second] in self.keys.as_chunks().0 {
            for (row, column) in rows.iter_mut().zip(&mut columns) {
                *column = column.wrapping_add(hash(*row ^ first) >> (32 - bits)) & mask;
                *row = reduce(*row + reduce(hash(*column ^ second) >> (32 - row_bits)));
            }
        }
        for (value, (&row, &column)) in values.iter_mut().zip(rows.iter().zip(&columns)) {
            *value = u64::from(row) << bits | u64::from(column);
        }
    }
}

/// Its high bits depend on all of `x`. The factors are those of MurmurHash3's last step.
fn hash(x: u32) -> u32 {
    let x = x.wrapping_mul(0x85eb_ca6b);
    (x ^ x >> 15).wrapping_mul(0xc2b2_ae35)
}
