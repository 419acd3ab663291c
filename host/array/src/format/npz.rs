//! NumPy's archive: a zip of `.npy` files.

use std::fs::File;
use std::io::{BufReader, Read};

use zip::result::ZipError;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

use super::fit::Held;
use super::{FormatError, Output, Result, Saved, Wanted, names, npy};
use crate::Element;

fn damaged(error: ZipError) -> FormatError {
    FormatError::new(format!("this is not a readable .npz file: {error}"))
        .help("save it with `numpy.savez`")
}

pub(super) fn read(file: File, wanted: Wanted<'_>) -> Result<Held> {
    let mut archive = ZipArchive::new(BufReader::new(file)).map_err(damaged)?;
    let members = archive.file_names().filter(|name| !name.starts_with("__MACOSX/"));
    let names: Vec<_> =
        members.filter_map(|name| name.strip_suffix(".npy")).map(str::to_owned).collect();
    let mut budget = wanted.budget();
    let mut read_member = |index: usize, element| {
        let mut member = archive.by_name(&format!("{}.npy", names[index])).map_err(damaged)?;
        let (size, wanted) = (member.size(), Wanted { key: None, element, ..wanted });
        let held = npy::read_within(&mut member, size, wanted, &mut budget).and_then(|held| {
            // The checksum is tested on reaching the end.
            match member.read(&mut [0])? {
                0 => Ok(held),
                _ => Err(FormatError::new("there is more data than the archive lists")),
            }
        });
        held.map_err(|error| error.within(&format!("array `{}`", names[index].escape_debug())))
    };
    match (names::pick(&names, wanted), wanted.record()) {
        (Ok(picked), None) => read_member(picked[0], wanted.element),
        (Ok(picked), Some(_)) => {
            let leaves =
                picked.into_iter().map(|index| Ok(read_member(index, None)?.arrays.remove(0)));
            Ok(leaves.collect::<Result<Vec<_>>>()?.into())
        }
        // Without an array for each field, the struct may be one structured array.
        (Err(error), _) => {
            read_member(names::one(&names, wanted.key).or(Err(error))?, wanted.element)
        }
    }
}

pub(super) fn write(out: &mut dyn Output, saved: Saved<'_>) -> Result<()> {
    let failed = |error: ZipError| FormatError::from(std::io::Error::from(error));
    // Dropped after an error, it would try to finish and print its own complaint.
    let mut archive = std::mem::ManuallyDrop::new(ZipWriter::new(out));
    let options =
        SimpleFileOptions::default().compression_method(CompressionMethod::Stored).large_file(true);
    for (leaf, array) in saved.element.leaves().iter().zip(saved.leaves) {
        archive.start_file(format!("{}.npy", leaf.name_in(saved.name)), options).map_err(failed)?;
        let (element, shape) = (&Element::Numeric(leaf.scalar, 1), &leaf.shape_in(saved.shape));
        npy::write(&mut *archive, Saved { element, shape, leaves: &[array], ..saved })?;
    }
    std::mem::ManuallyDrop::into_inner(archive).finish().map(drop).map_err(failed)
}
