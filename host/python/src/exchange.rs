//! The memory through which arrays reach Python, which maps it, and come back.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;

use kernjob_array::{Array, Conversion, Scalar};

use crate::messages::Stored;

/// Arrays start on a cache line.
const ALIGNMENT: u64 = 64;

pub(crate) struct Exchange {
    file: File,
    /// Where the next array goes.
    pub(crate) end: u64,
}

impl Exchange {
    pub(crate) fn new() -> io::Result<Self> {
        let file = kernjob_os::linux::shared_memory("kernjob-python")?;
        // An empty file cannot be mapped.
        file.set_len(ALIGNMENT)?;
        Ok(Self { file, end: 0 })
    }

    /// Where the interpreter can open it.
    pub(crate) fn path(&self) -> PathBuf {
        kernjob_os::linux::path_for_others(&self.file)
    }

    /// Gives the offset of the bytes.
    pub(crate) fn append(&mut self, bytes: &[u8]) -> io::Result<u64> {
        let offset = self.end;
        self.file.write_all_at(bytes, offset)?;
        self.end = (offset + bytes.len() as u64).next_multiple_of(ALIGNMENT);
        Ok(offset)
    }

    pub(crate) fn put(&mut self, array: &Array) -> io::Result<Stored> {
        let dtype = dtype(array.scalar());
        Ok(Stored { dtype, shape: array.shape().to_vec(), offset: self.append(array.bytes())? })
    }

    /// Fills `output` with what a function returned.
    pub(crate) fn get(&self, stored: &Stored, output: &mut Array) -> io::Result<()> {
        let long_axes =
            |shape: &[usize]| shape.iter().copied().filter(|&size| size != 1).collect::<Vec<_>>();
        if long_axes(&stored.shape) != long_axes(output.shape()) {
            let (given, wanted) = (&stored.shape, output.shape());
            let message =
                format!("it returned shape {given:?}, but the buffer has shape {wanted:?}");
            return Err(io::Error::other(message));
        }
        let is_stored = |scalar: &Scalar| dtype(*scalar) == stored.dtype;
        let scalar = Scalar::OPENCL.into_iter().find(is_stored).ok_or_else(|| {
            io::Error::other(format!("it returned {}, which no buffer can hold", stored.dtype))
        })?;
        if scalar == output.scalar() {
            return self.file.read_exact_at(output.bytes_mut(), stored.offset);
        }
        let mut array = Array::zeroed(scalar, output.shape()).map_err(io::Error::other)?;
        self.file.read_exact_at(array.bytes_mut(), stored.offset)?;
        *output = array.convert(output.scalar(), Conversion::Round).map_err(io::Error::other)?;
        Ok(())
    }
}

/// NumPy's name for a type, if it has the type.
fn dtype(scalar: Scalar) -> String {
    let kind = match scalar {
        _ if scalar.is_float() => "float",
        _ if scalar.is_unsigned() => "uint",
        _ => "int",
    };
    format!("{kind}{}", 8 * scalar.size())
}
