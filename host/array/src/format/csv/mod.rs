//! Rows of numbers as text.

mod cells;
mod columns;
mod number;
mod table;

use std::fs::File;
use std::io::{Read, Write};

use rayon::prelude::*;

use self::table::Table;
use super::fit::Held;
use super::records::Records;
use super::{FormatError, Result, Saved, Wanted, names};
use crate::array::PIECE;
use crate::{Array, Conversion, Element, Scalar, count};

pub(super) fn read(mut file: File, size: u64, wanted: Wanted<'_>) -> Result<Held> {
    let mut bytes = wanted.budget().allocate(Scalar::Uchar, &[size as usize])?;
    file.read_exact(bytes.bytes_mut())?;
    if bytes.bytes().contains(&0) {
        return Err(
            FormatError::new("the file is binary or UTF-16 text").help("save it as CSV in UTF-8")
        );
    }
    let text = String::from_utf8_lossy(bytes.bytes());
    let table = Table::find(text.trim_start_matches('\u{feff}'))?;
    if wanted.shape.is_none() {
        table.require_clear_rows()?;
    }
    match wanted.record() {
        Some(record) => read_records(&table, record, wanted).map(Held::from),
        None => Ok(vec![read_numbers(&table, wanted)?].into()),
    }
}

fn header<'a>(table: &'a Table<'_>) -> Result<&'a [String]> {
    table.header.as_deref().ok_or_else(|| {
        FormatError::new("the columns have no names")
            .help("put a header with a name for each column above the numbers")
    })
}

fn read_records(table: &Table<'_>, record: &Element, wanted: Wanted<'_>) -> Result<Vec<Array>> {
    wanted.without_key()?;
    let records = Records::from(record);
    let plan = columns::plan(header(table)?, &records.leaves)?;
    let mut bytes = wanted.budget().allocate(Scalar::Uchar, &[table.rows(), records.stride])?;
    table.parse(&plan, true, bytes.bytes_mut())?;
    records.read(&mut bytes.bytes(), &[table.rows()], &mut wanted.budget())
}

fn read_numbers(table: &Table<'_>, wanted: Wanted<'_>) -> Result<Array> {
    let leaf = wanted.element.and_then(|element| element.leaves().pop());
    let dims = leaf.as_ref().map_or(&[][..], |leaf| &leaf.dims);
    let may_be_floats = leaf.as_ref().is_none_or(|leaf| leaf.scalar.is_float());
    if wanted.shape.is_none() && dims.is_empty() && may_be_floats && table.may_be_one_column() {
        return Err(FormatError::new(
            "the commas could separate two columns or mark the decimals of one",
        )
        .help("name both columns in a header, or write decimals with a point"));
    }
    let picked = match wanted.key {
        Some(_) => names::one(header(table)?, wanted.key).map(|column| column..column + 1)?,
        // pandas and R number the rows in a first column without a name.
        None => {
            usize::from(table.header.as_ref().is_some_and(|names| names[0].is_empty()))
                ..table.columns
        }
    };
    let full = wanted.shape.map(|shape| [shape, dims].concat());
    let shape = match (table.rows(), picked.len(), full) {
        // Rows stand for all the axes but the last.
        (rows, width, Some(full))
            if full.last() == Some(&width) && count(&full) == Some(rows * width) =>
        {
            full
        }
        (len, 1, _) | (1, len, _) => vec![len],
        (rows, width, _) => vec![rows, width],
    };
    let parse = |scalar: Scalar| -> Result<Array> {
        let mut array = wanted.budget().allocate(scalar, &shape)?;
        let place = |column| {
            picked.contains(&column).then(|| (scalar, (column - picked.start) * scalar.size()))
        };
        let plan: Vec<_> = (0..table.columns).map(place).collect();
        table.parse(&plan, leaf.is_some(), array.bytes_mut())?;
        Ok(array)
    };
    match &leaf {
        Some(leaf) => parse(leaf.scalar),
        None => match parse(Scalar::Long) {
            Ok(longs) => Ok(longs.convert(Scalar::Int, Conversion::Exact).unwrap_or(longs)),
            Err(_) => parse(Scalar::Ulong).or_else(|_| parse(Scalar::Double)),
        },
    }
}

pub(super) fn write(out: &mut dyn Write, saved: Saved<'_>) -> Result<()> {
    let leaves = saved.element.leaves();
    let widths: Vec<usize> = match (saved.element, saved.shape) {
        (Element::Numeric(_, 1), &[_, .., width]) => vec![width],
        _ => leaves.iter().map(|leaf| leaf.offsets.len()).collect(),
    };
    if let Element::Struct(_) = saved.element {
        let mut header = ::csv::Writer::from_writer(&mut *out);
        header
            .write_record(leaves.iter().flat_map(columns::names))
            .map_err(std::io::Error::from)?;
        header.flush()?;
    }
    let rows = saved.leaves[0].len().checked_div(widths[0]).unwrap_or(0);
    let line = |row: usize, text: &mut String| {
        for (array, width) in saved.leaves.iter().zip(&widths) {
            for flat in row * width..(row + 1) * width {
                text.push_str(&array.get(flat).show_as(array.scalar()));
                text.push(',');
            }
        }
        text.pop();
        text.push('\n');
    };
    let step = (PIECE / widths.iter().sum::<usize>().max(1)).max(1);
    let starts: Vec<_> = (0..rows).step_by(step).collect();
    for batch in starts.chunks(2 * rayon::current_num_threads()) {
        let piece = |&start: &usize| {
            let mut text = String::new();
            (start..rows.min(start + step)).for_each(|row| line(row, &mut text));
            text
        };
        for text in batch.par_iter().map(piece).collect::<Vec<_>>() {
            out.write_all(text.as_bytes())?;
        }
    }
    Ok(())
}
