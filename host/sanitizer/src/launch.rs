//! The further arguments of a rewritten kernel: the report, [`run`], and then each parameter's own.

/// A cell of shadow has 8 bytes, and stands for `1 << SHIFT` of global memory, or at least that many of local.
pub const SHIFT: u32 = 2;
/// Cells tell this many launches apart. Then they must be cleared.
pub const LAUNCHES_BETWEEN_CLEARS: u32 = 15;

/// The bytes of shadow for `bytes` of memory, with a cell for every `1 << shift`.
pub fn shadow_bytes(bytes: usize, shift: u32) -> usize {
    8 * ((bytes >> shift) + 1)
}

/// The argument with a launch's `number`, the byte of each cell that is followed, and the poison for
/// local and private memory. If it `watches_bytes`, a value with one byte of poison counts as unset.
pub fn run(number: u32, phase: u32, poison: u8, watches_bytes: bool) -> Vec<u8> {
    [number, phase, poison.into(), watches_bytes.into()].map(u32::to_le_bytes).concat()
}

/// What a kernel is told about one argument.
#[derive(Clone, Copy, Debug, Default)]
pub struct Facts {
    /// Its size in bytes.
    pub size: usize,
    /// Where it starts in its buffer.
    pub offset: usize,
    /// Whether writing it is a fault.
    pub forbids_writes: bool,
    /// Whether reading it is.
    pub forbids_reads: bool,
    /// The poison that it may still hold.
    pub poison: Option<u8>,
    /// For a sampler, whether it leaves reads outside an image undefined.
    pub has_no_addressing: bool,
    /// For a sampler, whether coordinates run from 0 to 1.
    pub is_normalised: bool,
}

impl Facts {
    /// As an argument.
    pub fn bytes(self) -> Vec<u8> {
        let flags = [
            self.forbids_writes,
            self.forbids_reads,
            self.poison.is_some(),
            false,
            self.has_no_addressing,
            self.is_normalised,
        ];
        let flags = flags.iter().rev().fold(0, |bits, &flag| bits << 1 | u64::from(flag));
        let rest = flags
            | u64::from(self.poison.unwrap_or(0)) << 8
            | ((self.offset >> SHIFT) as u64) << 32;
        [self.size as u64, rest].map(u64::to_le_bytes).concat()
    }
}
