//! Random numbers that depend only on the seed and an index, so that any piece can be made alone.
//!
//! The generator is Philox4x32-7 (Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as easy
//! as 1, 2, 3", 2011). Snapshots depend on its streams, which therefore never change.

use std::ops::Range;

const ROUNDS: u32 = 7;
const MULTIPLIERS: [u32; 2] = [0xD251_1F53, 0xCD9E_8D57];
const KEY_STEPS: [u32; 2] = [0x9E37_79B9, 0xBB67_AE85];

/// A buffer's random stream. A parameter of this type is filled in by kernjob, not by the job.
#[derive(Clone, Copy, Debug)]
pub struct Random {
    key: [u32; 2],
}

impl Random {
    /// The stream for `seed`.
    pub fn new(seed: u64) -> Self {
        Self { key: [seed as u32, (seed >> 32) as u32] }
    }

    /// The stream's 32-bit words at the positions in `range`: the fast way to one for each element.
    pub fn words(self, range: Range<u64>) -> Vec<u32> {
        self.stream(range)
    }

    /// The same stream, as 64-bit words.
    pub fn wide_words(self, range: Range<u64>) -> Vec<u64> {
        self.stream(range)
    }

    /// As many further numbers as the element, row or other thing at `index` needs.
    pub fn at(self, index: u64) -> Draws {
        Draws { random: self, counter: [index as u32, (index >> 32) as u32, 0, 1] }
    }

    /// The stream is the blocks for the counters 0, 1, 2 and so on, made four at a time.
    fn stream<T: bytemuck::Pod>(self, range: Range<u64>) -> Vec<T> {
        let in_group = (size_of::<Group>() / size_of::<T>()) as u64;
        let groups = range.start / in_group..range.end.div_ceil(in_group);
        let mut words = vec![T::zeroed(); ((groups.end - groups.start) * in_group) as usize];
        self.fill(groups.start * 4, bytemuck::cast_slice_mut(&mut words));
        words.drain(..(range.start % in_group) as usize);
        words.truncate((range.end - range.start) as usize);
        words
    }

    fn round_key(self, round: u32) -> [u32; 2] {
        [0, 1].map(|half| self.key[half].wrapping_add(KEY_STEPS[half].wrapping_mul(round)))
    }

    fn block(self, counter: [u32; 4]) -> [u32; 4] {
        (0..ROUNDS).fold(counter, |[a, b, c, d], round| {
            let key = self.round_key(round);
            let first = u64::from(a) * u64::from(MULTIPLIERS[0]);
            let second = u64::from(c) * u64::from(MULTIPLIERS[1]);
            [
                (second >> 32) as u32 ^ b ^ key[0],
                second as u32,
                (first >> 32) as u32 ^ d ^ key[1],
                first as u32,
            ]
        })
    }

    #[cfg(not(target_feature = "simd128"))]
    fn fill(self, first: u64, groups: &mut [Group]) {
        for (counter, block) in (first..).zip(groups.as_flattened_mut()) {
            *block = self.block([counter as u32, (counter >> 32) as u32, 0, 0]);
        }
    }

    /// [`Self::block`] with a block in each lane.
    #[cfg(target_feature = "simd128")]
    fn fill(self, first: u64, groups: &mut [Group]) {
        use std::arch::wasm32::*;
        use std::array::from_fn;

        let multiply = |x, factor| {
            let (low, high) =
                (u64x2_extmul_low_u32x4(x, factor), u64x2_extmul_high_u32x4(x, factor));
            (u32x4_shuffle::<1, 3, 5, 7>(low, high), u32x4_mul(x, factor))
        };
        // If the optimiser knew that the lanes are equal, it would multiply all 64 bits of them.
        // SAFETY: the pointer comes from a reference.
        let opaque = |pair: &[v128; 2]| unsafe { std::ptr::read_volatile(pair) };
        let zip = |x, y| [u32x4_shuffle::<0, 4, 1, 5>(x, y), u32x4_shuffle::<2, 6, 3, 7>(x, y)];
        let keys: [_; ROUNDS as usize] =
            from_fn(|round| self.round_key(round as u32).map(|key| u32x4_splat(key)));
        let factors = MULTIPLIERS.map(|factor| u32x4_splat(factor));
        for (counter, group) in (first..).step_by(4).zip(groups) {
            let factors = opaque(&factors);
            let low = v128_or(u32x4_splat(counter as u32), u32x4(0, 1, 2, 3));
            let counters =
                [low, u32x4_splat((counter >> 32) as u32), u32x4_splat(0), u32x4_splat(0)];
            let [a, b, c, d] = keys.iter().fold(counters, |[a, b, c, d], key| {
                let key = opaque(key);
                let (first, second) = (multiply(a, factors[0]), multiply(c, factors[1]));
                [
                    v128_xor(second.0, v128_xor(b, key[0])),
                    second.1,
                    v128_xor(first.0, v128_xor(d, key[1])),
                    first.1,
                ]
            });
            let (even, odd) = (zip(a, c), zip(b, d));
            let blocks = [zip(even[0], odd[0]), zip(even[1], odd[1])];
            // SAFETY: both are 64 bytes of plain integers.
            *group = unsafe { std::mem::transmute::<[[v128; 2]; 2], Group>(blocks) };
        }
    }
}

type Group = [[u32; 4]; 4];

/// A sequence of random numbers, from [`Random::at`].
#[derive(Clone, Debug)]
pub struct Draws {
    random: Random,
    counter: [u32; 4],
}

impl Draws {
    /// 64 random bits.
    pub fn bits(&mut self) -> u64 {
        let [low, high, ..] = self.random.block(self.counter);
        self.counter[2] = self.counter[2].wrapping_add(1);
        u64::from(high) << 32 | u64::from(low)
    }

    /// A number in `0.0..1.0`.
    pub fn unit(&mut self) -> f64 {
        (self.bits() >> 11) as f64 / (1u64 << 53) as f64
    }

    /// An integer in `0..end`, each as likely as the others.
    pub fn below(&mut self, end: u64) -> u64 {
        assert!(end > 0, "no integer is in 0..0");
        let mask = u64::MAX.unbounded_shr((end - 1).leading_zeros());
        loop {
            let value = self.bits() & mask;
            if value < end {
                return value;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The known answers that Random123 publishes for philox4x32 with 7 rounds.
    #[test]
    fn blocks_are_the_published_ones() {
        let pi = [0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344];
        for (key, counter, expected) in [
            (0, [0; 4], [0x5f6fb709, 0x0d893f64, 0x4f121f81, 0x4f730a48]),
            (u64::MAX, [u32::MAX; 4], [0x5207ddc2, 0x45165e59, 0x4d8ee751, 0x8c52f662]),
            (0x299f31d0_a4093822, pi, [0x4dfccaba, 0x190a87f0, 0xc47362ba, 0xb6b5242a]),
        ] {
            assert_eq!(Random::new(key).block(counter), expected);
        }
    }

    #[test]
    fn a_word_depends_only_on_its_position() {
        let random = Random::new(7);
        assert_eq!(random.words(21..50), random.words(0..64)[21..50]);
        assert_eq!(bytemuck::cast_slice::<_, u32>(&random.wide_words(3..12)), random.words(6..24));
    }
}
