//! Named tensors behind a JSON header. Only the chosen ones are read.

use std::cmp::Reverse;
use std::fmt::Display;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};

use safetensors::Dtype;
use safetensors::tensor::{Metadata, TensorInfo};

use super::fit::{Held, MemoryBudget};
use super::records::Input;
use super::{FormatError, Result, Saved, Wanted, names};
use crate::{Array, Element, Scalar};

/// The format's own limit.
const MAX_HEADER: u64 = 100_000_000;

fn dtype_of(scalar: Scalar) -> Dtype {
    match scalar {
        Scalar::Char => Dtype::I8,
        Scalar::Uchar => Dtype::U8,
        Scalar::Short => Dtype::I16,
        Scalar::Ushort => Dtype::U16,
        Scalar::Int => Dtype::I32,
        Scalar::Uint => Dtype::U32,
        Scalar::Long => Dtype::I64,
        Scalar::Ulong => Dtype::U64,
        Scalar::Half => Dtype::F16,
        Scalar::Float => Dtype::F32,
        Scalar::Double => Dtype::F64,
        Scalar::Bfloat16 => Dtype::BF16,
    }
}

fn invalid(cause: impl Display) -> FormatError {
    FormatError::new(format!("this is not a valid .safetensors file: {cause}"))
}

pub(super) fn read(mut file: File, size: u64, wanted: Wanted<'_>) -> Result<Held> {
    let mut len = [0; 8];
    file.read_exact(&mut len)?;
    let len = u64::from_le_bytes(len);
    if len > MAX_HEADER.min(size) {
        return Err(invalid(format_args!("it claims a header of {len} bytes")));
    }
    let mut header = vec![0; len as usize];
    file.read_exact(&mut header)?;
    let metadata: Metadata = serde_json::from_slice(&header).map_err(invalid)?;
    let (start, claimed) = (8 + len, metadata.data_len() as u64);
    if size.checked_sub(start) != Some(claimed) {
        let present = size.saturating_sub(start);
        return Err(invalid(format_args!(
            "the header declares {claimed} bytes, but {present} follow it"
        )));
    }
    let (names, tensors) = (metadata.offset_keys(), metadata.tensors());
    let mut budget = wanted.budget();
    let picked = names::pick(&names, wanted)?;
    let lanes = 1 + usize::from(tensors[&names[picked[0]]].dtype == Dtype::C64);
    let wants_bfloat16 = (wanted.element.into_iter().flat_map(Element::leaves))
        .any(|leaf| leaf.scalar == Scalar::Bfloat16);
    let arrays = picked.into_iter().map(|index| {
        let info = tensors[&names[index]];
        file.seek(SeekFrom::Start(start + info.data_offsets.0 as u64))?;
        match info.dtype {
            Dtype::BF16 if !wants_bfloat16 => {
                read_bf16(&mut file, budget.allocate(Scalar::Float, &info.shape)?)
            }
            _ => read_tensor(&mut file, info, &mut budget),
        }
    });
    Ok(Held { arrays: arrays.collect::<Result<_>>()?, lanes })
}

fn read_tensor(file: &mut File, info: &TensorInfo, budget: &mut MemoryBudget) -> Result<Array> {
    let scalar = match info.dtype {
        Dtype::BOOL => Scalar::Uchar,
        Dtype::C64 => {
            let mut array = budget.allocate(Scalar::Float, &[&info.shape[..], &[2]].concat())?;
            return Ok(file.fill(array.bytes_mut()).map(|()| array)?);
        }
        dtype => {
            Scalar::ALL.into_iter().find(|&scalar| dtype_of(scalar) == dtype).ok_or_else(|| {
                FormatError::new(format!("the type {dtype:?} has no matching type in OpenCL"))
                    .help("convert the tensor before saving it")
            })?
        }
    };
    let mut array = budget.allocate(scalar, &info.shape)?;
    file.fill(array.bytes_mut())?;
    Ok(array)
}

/// A `bfloat16` is the upper half of a `float`.
fn read_bf16(file: &mut File, mut floats: Array) -> Result<Array> {
    let mut room = vec![0u16; crate::array::PIECE];
    for piece in floats.as_mut_slice::<f32>().chunks_mut(room.len()) {
        file.read_exact(bytemuck::cast_slice_mut(&mut room[..piece.len()]))?;
        for (float, &upper) in piece.iter_mut().zip(&room) {
            *float = f32::from_bits(u32::from(upper) << 16);
        }
    }
    Ok(floats)
}

pub(super) fn write(out: &mut dyn Write, saved: Saved<'_>) -> Result<()> {
    let mut leaves: Vec<_> = saved.element.leaves().into_iter().zip(saved.leaves).collect();
    // With the widest first, every tensor is aligned.
    leaves.sort_by_key(|(leaf, _)| Reverse(leaf.scalar.size()));
    let mut end = 0;
    let tensors = leaves.iter().map(|(leaf, array)| {
        let start = end;
        end += array.bytes().len();
        let (dtype, shape) = (dtype_of(leaf.scalar), leaf.shape_in(saved.shape));
        (leaf.name_in(saved.name), TensorInfo { dtype, shape, data_offsets: (start, end) })
    });
    let metadata = Metadata::new(None, tensors.collect()).map_err(invalid)?;
    let mut header = serde_json::to_vec(&metadata).map_err(invalid)?;
    header.resize(header.len().next_multiple_of(8), b' ');
    out.write_all(&[&(header.len() as u64).to_le_bytes(), &header[..]].concat())?;
    Ok(leaves.iter().try_for_each(|(_, array)| out.write_all(array.bytes()))?)
}
