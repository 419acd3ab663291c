//! The Python literal at the start of a `.npy` file.

use std::io::Read;

use npyz::{DType, NpyHeader, Order};

use super::dtype;
use crate::format::{FormatError, Result};
use crate::{Element, MAX_RANK};

const MAGIC: &[u8] = b"\x93NUMPY";
const MAX_TEXT: usize = 1 << 18;
/// The most characters that the literal's parser may visit. It reads a bracket's contents twice.
const MAX_WORK: u64 = 1 << 21;

pub(super) struct Header {
    pub dtype: DType,
    pub shape: Vec<usize>,
    pub fortran_order: bool,
    /// The header's own size in bytes.
    pub size: u64,
}

impl Header {
    pub fn read(input: &mut dyn Read) -> Result<Self> {
        let mut start = [0; 8];
        input.read_exact(&mut start)?;
        let width = match start.strip_prefix(MAGIC) {
            Some([1, 0]) => 2,
            Some([2 | 3, 0]) => 4,
            Some(_) => {
                return Err(FormatError::new(
                    "this version of .npy is not one of 1.0, 2.0 and 3.0",
                ));
            }
            None => {
                return Err(
                    FormatError::new("this is not a .npy file").help("save it with `numpy.save`")
                );
            }
        };
        let mut len = [0; 4];
        input.read_exact(&mut len[..width])?;
        let len = u32::from_le_bytes(len) as usize;
        if len > MAX_TEXT {
            return Err(too_complex());
        }
        let mut bytes = vec![0; len];
        input.read_exact(&mut bytes)?;
        let text = match start[6] {
            3 => String::from_utf8_lossy(&bytes).into_owned(),
            _ => bytes.into_iter().map(char::from).collect(),
        };
        let header = NpyHeader::from_reader(&frame(&screen(&text)?)[..]).map_err(|error| {
            let cause: String =
                error.to_string().chars().take_while(|&c| c != '\n').take(120).collect();
            FormatError::new(format!("the header does not describe an array of numbers ({cause})"))
                .help("save numbers, not Python objects")
        })?;
        Ok(Self {
            dtype: header.dtype(),
            shape: header.shape().iter().map(|&size| size as usize).collect(),
            fortran_order: header.order() == Order::Fortran,
            size: (start.len() + width + len) as u64,
        })
    }
}

/// Drops the `L` of Python 2's integers, and refuses a literal that would stall the parser or
/// whose sizes would overflow in it.
fn screen(text: &str) -> Result<String> {
    let mut kept = String::new();
    let (mut depth, mut work, mut quote, mut escaped) = (0u32, 0u64, None, false);
    let (mut product, mut number, mut axes) = (1u64, 0u64, 0);
    for c in text.trim_end().chars() {
        match (quote, c) {
            (Some(_), _) if escaped => escaped = false,
            (Some(_), '\\') => escaped = true,
            (Some(open), _) => quote = (c != open).then_some(open),
            (None, '\'' | '"') => quote = Some(c),
            (None, 'L') => continue,
            (None, '0'..='9') => {
                number = number.saturating_mul(10).saturating_add(c as u64 - '0' as u64)
            }
            (None, '(' | '[' | '{') => (depth, product, axes) = (depth + 1, 1, 0),
            (None, ',' | ')' | ']' | '}') => {
                axes += usize::from(kept.trim_end().ends_with(|c: char| c.is_ascii_digit()));
                product = product.saturating_mul(std::mem::take(&mut number).max(1));
                depth = depth.saturating_sub(u32::from(c != ','));
            }
            (None, _) => {}
        }
        work += 1 << depth;
        if product == u64::MAX {
            return Err(FormatError::new(
                "the header declares more elements than any file can hold",
            ));
        }
        if axes > MAX_RANK {
            return Err(FormatError::new(format!("the array has more than {MAX_RANK} axes")));
        }
        if work > MAX_WORK {
            return Err(too_complex());
        }
        kept.push(c);
    }
    Ok(kept)
}

fn too_complex() -> FormatError {
    FormatError::new("the type is too long or too deeply nested for a .npy header")
        .help("use a .npz file, with one array for each field")
}

/// The header for a buffer.
pub(in crate::format) fn encode(element: &Element, shape: &[usize]) -> Result<Vec<u8>> {
    let (dtype, lanes) = dtype::describe(element);
    let sizes: String = shape.iter().chain(&lanes).map(|size| format!("{size}, ")).collect();
    let text =
        format!("{{'descr': {}, 'fortran_order': False, 'shape': ({sizes}), }}", dtype.descr());
    Ok(frame(&screen(&text)?))
}

/// Wraps `text` in the oldest version that holds it, so that the data starts on a multiple of 64.
fn frame(text: &str) -> Vec<u8> {
    let (version, width) = if text.is_ascii() && text.len() < 65_000 { (1, 2) } else { (3, 4) };
    let before = MAGIC.len() + 2 + width;
    let len = (before + text.len() + 1).next_multiple_of(64) - before;
    let mut bytes = [MAGIC, &[version, 0], &len.to_le_bytes()[..width], text.as_bytes()].concat();
    bytes.resize(before + len - 1, b' ');
    bytes.push(b'\n');
    bytes
}
