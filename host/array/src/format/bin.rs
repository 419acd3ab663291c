//! Raw bytes in the device's layout, padding included.

use std::fs::File;
use std::io::Write;

use super::fit::Held;
use super::records::Records;
use super::{FormatError, Result, Saved, Wanted};

pub(super) fn read(mut file: File, size: u64, wanted: Wanted<'_>) -> Result<Held> {
    wanted.without_key()?;
    let element = wanted.element.ok_or_else(|| {
        FormatError::new("a .bin file does not store its type").help("give the buffer a `type`")
    })?;
    let records = Records::from(element);
    let (size, stride) = (usize::try_from(size).unwrap_or(usize::MAX), records.stride);
    let count = wanted.shape.map_or(size.checked_div(stride), crate::count);
    let Some(count) = count.filter(|count| count.checked_mul(stride) == Some(size)) else {
        let many =
            wanted.shape.map_or("a whole number of".to_owned(), |shape| format!("{shape:?}"));
        let message =
            format!("the file's {size} bytes are not {many} `{element}` of {stride} bytes each");
        return Err(FormatError::new(message)
            .help("a .bin file must have no header, and the same padding as on the device"));
    };
    Ok(records.read(&mut file, &[count], &mut wanted.budget())?.into())
}

pub(super) fn write(out: &mut dyn Write, saved: Saved<'_>) -> Result<()> {
    Records::from(saved.element).write(out, saved)
}
