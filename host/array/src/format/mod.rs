//! The file formats that buffers are read from and saved in.

mod bin;
mod csv;
mod fit;
mod names;
mod npy;
mod npz;
mod png;
mod records;
mod safetensors;
#[cfg(test)]
mod tests;

use std::io::{self, Seek, Write};
use std::path::Path;

use crate::{Array, ArrayError, Conversion, Element};

const _: () = assert!(cfg!(target_endian = "little"), "arrays are saved as they lie in memory");

type Result<T, E = FormatError> = std::result::Result<T, E>;

/// Why a file could not be read or written. The caller adds the file's name.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct FormatError {
    /// What is wrong.
    pub message: String,
    /// What to do about it.
    pub help: Option<String>,
}

impl FormatError {
    fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), help: None }
    }

    fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    fn truncated() -> Self {
        Self::new("the file is cut short").help("copy or save it again")
    }

    /// Says which part of the file the error is about.
    fn within(self, part: &str) -> Self {
        Self { message: format!("{part}: {}", self.message), ..self }
    }
}

impl From<io::Error> for FormatError {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::UnexpectedEof => Self::truncated(),
            _ => Self::new(error.to_string()),
        }
    }
}

impl From<ArrayError> for FormatError {
    fn from(error: ArrayError) -> Self {
        let general = Self::new(error.to_string());
        match error {
            ArrayError::TooLarge(..) => general,
            ArrayError::Lossy { target, .. } => {
                general.help(format!("save the file as {target}, or give the buffer a wider type"))
            }
        }
    }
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

/// A buffer on its way into a file.
#[derive(Clone, Copy)]
struct Saved<'a> {
    name: &'a str,
    element: &'a Element,
    shape: &'a [usize],
    leaves: &'a [&'a Array],
}

impl Format {
    const EXTENSIONS: [(Self, &str); 6] = [
        (Self::Npy, "npy"),
        (Self::Npz, "npz"),
        (Self::Safetensors, "safetensors"),
        (Self::Csv, "csv"),
        (Self::Png, "png"),
        (Self::Bin, "bin"),
    ];

    /// The format that the extension of `path` names, in any letter case.
    pub fn of(path: &Path) -> Result<Self, FormatError> {
        let extension = path.extension().unwrap_or_default();
        let named =
            Self::EXTENSIONS.into_iter().find(|(_, name)| extension.eq_ignore_ascii_case(name));
        named.map(|(format, _)| format).ok_or_else(|| {
            let known = Self::EXTENSIONS.map(|(_, name)| name).join(", .");
            FormatError::new("the file name has no known extension")
                .help(format!("end it in one of .{known}"))
        })
    }

    /// Reads the regular file at `path`.
    pub fn read(self, path: &Path, wanted: Wanted<'_>) -> Result<Loaded, FormatError> {
        let mut file = kernjob_os::open(path)?;
        let size = file.metadata()?.len();
        if size == 0 {
            return Err(FormatError::new("the file is empty"));
        }
        let held = match self {
            Self::Npy => npy::read(&mut file, size, wanted),
            Self::Npz => npz::read(file, wanted),
            Self::Safetensors => safetensors::read(file, size, wanted),
            Self::Csv => csv::read(file, size, wanted),
            Self::Png => png::read(file, wanted),
            Self::Bin => bin::read(file, size, wanted),
        };
        held?.fit(wanted)
    }

    /// Whether this format can hold such a buffer without loss.
    pub fn can_hold(self, element: &Element, shape: &[usize]) -> Result<(), FormatError> {
        match self {
            Self::Npy => npy::encode_header(element, shape).map(drop),
            Self::Png => png::Picture::of(element, shape).map(drop),
            Self::Npz | Self::Safetensors | Self::Csv | Self::Bin => Ok(()),
        }
    }

    /// Writes the buffer `name`, given as one array for each leaf of `element`.
    pub fn write(
        self,
        mut out: impl Write + Seek,
        name: &str,
        element: &Element,
        shape: &[usize],
        leaves: &[&Array],
    ) -> Result<(), FormatError> {
        self.write_to(&mut out, Saved { name, element, shape, leaves })
    }

    /// Takes a `dyn` so that callers compile none of the encoders again.
    fn write_to(self, out: &mut dyn Output, saved: Saved<'_>) -> Result<()> {
        let is_portable = saved.leaves.iter().all(|leaf| leaf.scalar().portable() == leaf.scalar());
        match self {
            Self::Npy | Self::Npz if !is_portable => self.write_as_floats(out, saved),
            Self::Npy => npy::write(out, saved),
            Self::Npz => npz::write(out, saved),
            Self::Safetensors => safetensors::write(out, saved),
            Self::Csv => csv::write(out, saved),
            Self::Png => png::write(out, saved),
            Self::Bin => bin::write(out, saved),
        }?;
        Ok(out.flush()?)
    }

    /// NumPy has no `bfloat16`.
    fn write_as_floats(self, out: &mut dyn Output, saved: Saved<'_>) -> Result<()> {
        let element = saved.element.portable().ok_or_else(|| {
            FormatError::new("with `float` for `bfloat16`, the struct is too large")
                .help("save it as .safetensors")
        })?;
        let widen = |leaf: &&Array| leaf.convert(leaf.scalar().portable(), Conversion::Exact);
        let leaves: Result<Vec<_>, _> = saved.leaves.iter().map(widen).collect();
        let leaves = leaves.map_err(|error| FormatError::new(error.to_string()))?;
        self.write_to(out, Saved { element: &element, leaves: &Vec::from_iter(&leaves), ..saved })
    }
}

trait Output: Write + Seek {}

impl<T: Write + Seek> Output for T {}
