//! NumPy's file of one array.

mod dtype;
mod fortran;
mod header;

use std::io::Write;

use self::dtype::Layout;
use self::header::Header;
pub(super) use self::header::encode as encode_header;
use super::fit::{Held, MemoryBudget};
use super::records::Input;
use super::records::{Records, swap_bytes};
use super::{FormatError, Result, Saved, Wanted, names};
use crate::count;

/// Reads a file of `size` bytes.
pub(super) fn read(input: &mut dyn Input, size: u64, wanted: Wanted<'_>) -> Result<Held> {
    read_within(input, size, wanted, &mut wanted.budget())
}

/// Reads a file that shares its budget with others.
pub(super) fn read_within(
    input: &mut dyn Input,
    size: u64,
    wanted: Wanted<'_>,
    budget: &mut MemoryBudget,
) -> Result<Held> {
    let header = Header::read(input)?;
    let layout = Layout::of(&header.dtype)?;
    let claimed = count(&header.shape).and_then(|count| count.checked_mul(layout.stride));
    let present = size.saturating_sub(header.size);
    if claimed.is_none_or(|claimed| claimed as u64 != present) {
        let (shape, stride) = (&header.shape, layout.stride);
        return Err(FormatError::new(format!(
            "the header declares {shape:?} elements of {stride} bytes, but {present} bytes follow it"
        ))
        .help("the file is cut short, or has extra bytes at its end: save it again"));
    }
    let picked = match header.dtype {
        npyz::DType::Record(_) => {
            let paths: Vec<_> = layout.parts.iter().map(|part| part.path.clone()).collect();
            names::pick(&paths, wanted).map_err(|error| match (wanted.record(), wanted.key) {
                (None, None) => {
                    error.help("give the buffer a struct `type`, or choose a field with `key`")
                }
                _ => error,
            })?
        }
        _ => wanted.plain().map(|()| vec![0])?,
    };
    let parts: Vec<_> = picked.into_iter().map(|index| &layout.parts[index]).collect();
    let leaves = parts.iter().map(|part| part.leaf()).collect::<Result<_>>()?;
    let mut arrays =
        Records { leaves, stride: layout.stride }.read(input, &header.shape, budget)?;
    for (array, part) in arrays.iter_mut().zip(&parts) {
        if part.is_big_endian() {
            swap_bytes(array);
        }
        if header.fortran_order && header.shape.len() > 1 {
            *array = fortran::to_row_major(array, &header.shape)?;
        }
    }
    Ok(Held { arrays, lanes: parts.first().map_or(1, |part| part.lanes()) })
}

pub(super) fn write(out: &mut dyn Write, saved: Saved<'_>) -> Result<()> {
    out.write_all(&encode_header(saved.element, saved.shape)?)?;
    let (dtype, dims) = dtype::describe(saved.element);
    let layout = Layout::of(&dtype::repeated(dtype, &dims))?;
    let leaves = layout.parts.iter().map(dtype::Part::leaf).collect::<Result<_>>()?;
    Records { leaves, stride: layout.stride }.write(out, saved)
}
