//! The file formats that buffers are read from and saved in.

use std::io::{Seek, Write};
use std::path::Path;

use crate::{Array, Conversion, Element};

/// Why a file could not be read or written. The caller adds the file's name.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct FormatError {
    /// What is wrong.
    pub message: String,
    /// What to do about it.
    pub help: Option<String>,
}

/// A file format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// NumPy's file of one array.
    Npy,
    /// NumPy's archive of named arrays.
    Npz,
    /// Named tensors.
    Safetensors,
    /// Rows of numbers as text.
    Csv,
    /// A picture.
    Png,
    /// The bytes as the device holds them.
    Bin,
}

/// What the job says about the contents that it reads from a file.
#[derive(Clone, Copy, Debug)]
pub struct Wanted<'a> {
    /// The array to take from a file that holds several.
    pub key: Option<&'a str>,
    /// The element type, unless the file is to tell it.
    pub element: Option<&'a Element>,
    /// The shape in elements, without a vector's lanes, unless the file is to tell it.
    pub shape: Option<&'a [usize]>,
    /// Whether values may be rounded to the element type.
    pub conversion: Conversion,
    /// The most bytes that the contents may take in memory.
    pub max_bytes: usize,
}

/// A buffer's contents as a file gave them.
#[derive(Debug)]
pub struct Loaded {
    /// The element type.
    pub element: Element,
    /// The shape in elements.
    pub shape: Vec<usize>,
    /// One array for each of the element's leaves.
    pub leaves: Vec<Array>,
}

impl Format {
    /// The format that the extension of `path` names, in any letter case.
    pub fn of(_path: &Path) -> Result<Self, FormatError> {
        todo!()
    }

    /// Reads the regular file at `path`.
    pub fn read(self, _path: &Path, _wanted: Wanted<'_>) -> Result<Loaded, FormatError> {
        todo!()
    }

    /// Whether this format can hold such a buffer without loss.
    pub fn can_hold(self, _element: &Element, _shape: &[usize]) -> Result<(), FormatError> {
        todo!()
    }

    /// Writes the buffer `name`, given as one array for each leaf of `element`.
    pub fn write(self, _out: impl Write + Seek, _name: &str, _element: &Element, _shape: &[usize], _leaves: &[&Array]) -> Result<(), FormatError> {
        todo!()
    }
}
