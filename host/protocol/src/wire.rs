//! Messages as bytes: a greeting, and then `postcard` with a length before each.

use std::io::{self, BufRead, Read};

use serde::Serialize;
use serde::de::DeserializeOwned;

/// What a worker prints on request, so that all its output before is known to have arrived.
pub const MARK: u8 = 0x1e;

/// A worker's first line. Both sides must be of one version.
pub const GREETING: &str = concat!("kernjob worker ", env!("CARGO_PKG_VERSION"), "\n");

/// Explains a first `line` that is not the [`GREETING`].
pub fn wrong_greeting(line: &str) -> String {
    match line.trim_end().strip_prefix("kernjob worker ") {
        Some(env!("CARGO_PKG_VERSION")) => "the link changes the bytes that it carries: start it without a terminal, as with `ssh -T`".to_owned(),
        Some(version) => format!("it runs kernjob {version}, and this is {}: install the same version on both sides", env!("CARGO_PKG_VERSION")),
        None => format!(
            "it printed {:?} where the worker's greeting belongs: a login banner or a shell's start-up file must stay off standard output",
            line.trim_end()
        ),
    }
}

/// Appends one message to `out`.
pub fn encode(message: &impl Serialize, out: &mut Vec<u8>) {
    let start = out.len();
    out.extend([0; 4]);
    postcard::to_io(message, &mut *out).expect("messages are made of plain data");
    let len = (out.len() - start - 4) as u32;
    out[start..start + 4].copy_from_slice(&len.to_le_bytes());
}

/// Reads one message. Memory grows with what arrives, whatever length a damaged peer claims.
pub fn decode<T: DeserializeOwned>(
    input: &mut impl BufRead,
    scratch: &mut Vec<u8>,
) -> io::Result<T> {
    // In a loop of launches, most messages have arrived whole.
    if let Some((len, rest)) = input.fill_buf()?.split_first_chunk()
        && let Some(whole) = rest.get(..u32::from_le_bytes(*len) as usize)
    {
        let (message, len) = (postcard::from_bytes(whole), len.len() + whole.len());
        input.consume(len);
        return message.map_err(io::Error::other);
    }
    let mut len = [0; 4];
    input.read_exact(&mut len)?;
    scratch.clear();
    scratch.reserve((u32::from_le_bytes(len) as usize).min(2 * crate::Ring::SLOT_BYTES));
    input.take(u32::from_le_bytes(len).into()).read_to_end(scratch)?;
    postcard::from_bytes(scratch).map_err(io::Error::other)
}
