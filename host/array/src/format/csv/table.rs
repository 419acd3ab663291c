//! Finds the header and the rows of numbers in a text, and parses the rows on all cores.

use rayon::prelude::*;

use super::cells::{
    cells, is_missing_value, line_number, lines, mixes_blanks, offset, row, rows, separator_of,
};
use super::number::{
    Spelling, is_annotated_number, is_meant_as_number, is_number, may_group_thousands,
    proves_decimal_comma,
};
use crate::Scalar;
use crate::format::{FormatError, Result};

/// How many rows are looked at to find the separator and the header.
const SAMPLE: usize = 64;
/// About how many bytes of text one core takes at a time.
const PIECE: usize = 1 << 18;

/// The type and the offset in a record for each column that is read.
pub(super) type Plan = [Option<(Scalar, usize)>];

pub(super) struct Table<'a> {
    text: &'a str,
    separator: u8,
    decimal_comma: bool,
    /// The rows of numbers in pieces, each with its count of rows.
    pieces: Vec<(&'a str, usize)>,
    first_row: &'a str,
    /// Whether a single cell of text stands above the numbers.
    titled: bool,
    /// All that follows the titles and the header.
    below_headings: &'a str,
    pub header: Option<Vec<String>>,
    pub columns: usize,
}

impl<'a> Table<'a> {
    pub fn find(text: &'a str) -> Result<Self> {
        let sample: Vec<_> = rows(text).take(SAMPLE).collect();
        let separator = separator(&sample);
        let (above, below) = sample.split_at(count_headings(&sample, separator));
        let &first_row =
            below.first().ok_or_else(|| FormatError::new("the file has no rows of numbers"))?;
        let (preamble, body) = text.split_at(offset(text, first_row));
        let width = |row: &str| cells(row, separator).count();
        let columns = width(first_row);
        // NumPy writes its header as a comment.
        let comment = lines(preamble)
            .filter(|line| row(line).is_none())
            .filter_map(|line| line.strip_prefix('#'))
            .last();
        let header = above.iter().copied().rev().chain(comment).find(|row| width(row) == columns);
        let table = Self {
            text,
            separator,
            decimal_comma: has_decimal_commas(body, separator),
            pieces: split(body).into_par_iter().map(|piece| (piece, rows(piece).count())).collect(),
            first_row,
            below_headings: above.last().map_or(text, |row| &text[offset(text, row)..]),
            titled: above.last().is_some_and(|row| width(row) == 1),
            header: header.map(|row| cells(row, separator).map(str::to_owned).collect()),
            columns,
        };
        match above.last() {
            Some(last) if header.is_none() && separator != b' ' && width(last) > 1 => {
                Err(table.ragged(first_row, last))
            }
            // In one column, `about 1.5` could be a title or the first value.
            Some(last) if columns == 1 && is_annotated_number(last) => {
                Err(table.bad_cell(last, 0, Scalar::Double))
            }
            _ => table.point_in_doubt(body).map_or(Ok(table), Err),
        }
    }

    /// Semicolons go with points between thousands. A column whose points could all be such, among
    /// numbers that have none, may be meant either way.
    fn point_in_doubt(&self, body: &str) -> Option<FormatError> {
        if self.separator != b';' || !body.contains('.') {
            return None;
        }
        let mut columns = vec![(None, false); self.columns];
        for row in rows(body) {
            for ((grouped, has_plain), cell) in columns.iter_mut().zip(cells(row, b';')) {
                match cell.contains('.') {
                    true if may_group_thousands(cell, '.') => *grouped = grouped.or(Some(cell)),
                    true if is_number(cell) => return None,
                    _ => *has_plain = true,
                }
            }
        }
        let cell =
            columns.into_iter().find_map(|(grouped, has_plain)| grouped.filter(|_| has_plain))?;
        let error =
            FormatError::new(format!("the point in `{cell}` could mark decimals or thousands"));
        let error =
            error.help("remove the thousands separators, or separate the columns with commas");
        Some(error.within(&format!("line {}", line_number(self.text, cell))))
    }

    /// Refuses a row that may or may not be data. Only the buffer's shape could tell.
    pub fn require_clear_rows(&self) -> Result<()> {
        let (row, doubt, help) = if let Some(row) = self.row_of_separators() {
            let doubt = "a row of only separators could be empty, or hold missing values";
            (
                row,
                doubt,
                "delete the row, or write `nan` in its cells (in pandas, `na_rep=\"nan\"`)",
            )
        } else if self.starts_with_column_numbers() {
            let doubt = "this row could be values, or the numbers that pandas gives to columns";
            (self.first_row, doubt, "delete the row, or give the buffer a `shape` that counts it")
        } else {
            return Ok(());
        };
        let line = format!("line {}", line_number(self.text, row));
        Err(FormatError::new(doubt).help(help).within(&line))
    }

    /// Spreadsheets write an empty row as pandas writes a row of NaNs.
    fn row_of_separators(&self) -> Option<&str> {
        let is_it = |line: &&str| {
            let marks = line.bytes().filter(|&byte| byte != b'"');
            marks.eq(std::iter::repeat_n(self.separator, self.columns - 1))
        };
        let is_possible = self.columns > 1 && self.separator != b' ';
        is_possible.then(|| lines(self.below_headings).find(is_it))?
    }

    /// Whether the first row is `0,1,2`, and no other number is written as an integer.
    fn starts_with_column_numbers(&self) -> bool {
        let mut first = cells(self.first_row, self.separator).enumerate();
        let others = self.pieces.iter().flat_map(|(piece, _)| rows(piece)).skip(1);
        self.header.is_none()
            && self.columns.min(self.rows()) > 1
            && first.all(|(column, cell)| cell == column.to_string())
            && others
                .flat_map(|row| cells(row, self.separator))
                .all(|cell| cell.parse::<i128>().is_err())
    }

    pub fn rows(&self) -> usize {
        self.pieces.iter().map(|(_, rows)| rows).sum()
    }

    /// Whether the two columns could as well be one named column with decimal commas.
    pub fn may_be_one_column(&self) -> bool {
        let is_digits = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
        let is_decimal = |row: &str| {
            row.trim()
                .trim_start_matches('-')
                .split_once(',')
                .is_some_and(|(a, b)| is_digits(a) && is_digits(b))
        };
        self.titled
            && self.header.is_none()
            && self.pieces.iter().all(|(piece, _)| rows(piece).all(is_decimal))
    }

    /// Fills `records` with one record for each row.
    pub fn parse(&self, plan: &Plan, whole_floats: bool, mut records: &mut [u8]) -> Result<()> {
        let spelling = Spelling { decimal_comma: self.decimal_comma, whole_floats };
        let stride = records.len() / self.rows();
        let shares = self
            .pieces
            .iter()
            .map(|&(piece, rows)| (piece, records.split_off_mut(..rows * stride)));
        let failure =
            shares.collect::<Vec<_>>().into_par_iter().find_map_first(|(piece, records)| {
                let mut pairs = rows(piece).zip(records?.chunks_exact_mut(stride));
                pairs.find_map(|(row, record)| self.parse_row(row, plan, spelling, record).err())
            });
        failure.map_or(Ok(()), Err)
    }

    fn parse_row(
        &self,
        row: &str,
        plan: &Plan,
        spelling: Spelling,
        record: &mut [u8],
    ) -> Result<()> {
        let mut cells = cells(row, self.separator);
        for (column, target) in plan.iter().enumerate() {
            let cell = cells.next().ok_or_else(|| self.ragged(row, self.first_row))?;
            if let &Some((scalar, at)) = target {
                spelling
                    .store(cell, scalar, &mut record[at..])
                    .ok_or_else(|| self.bad_cell(cell, column, scalar))?;
            }
        }
        cells.next().map_or(Ok(()), |_| Err(self.ragged(row, self.first_row)))
    }

    #[cold]
    fn ragged(&self, row: &str, other: &str) -> FormatError {
        let [(line, found), (other, expected)] = [row, other]
            .map(|row| (line_number(self.text, row), cells(row, self.separator).count()));
        FormatError::new(format!("line {line} has {found} columns, but line {other} has {expected}"))
            .help("give every row the same columns, start other lines with `#`, and write decimals with a point")
    }

    #[cold]
    fn bad_cell(&self, cell: &str, column: usize, scalar: Scalar) -> FormatError {
        let shown: String = cell.chars().take(40).flat_map(char::escape_debug).collect();
        let error = if cell.is_empty() {
            FormatError::new("the cell is empty")
                .help("write a number there, or `nan`; or delete a row that is meant to be empty")
        } else if !is_number(cell) {
            FormatError::new(format!("`{shown}` is not a number"))
                .help("write plain numbers, with no units or separators of thousands; start other lines with `#`")
        } else if cell.contains(',') && !self.decimal_comma {
            FormatError::new(format!("the comma in `{shown}` could mark decimals or thousands"))
                .help("write decimals with a point, and no separators of thousands")
        } else {
            FormatError::new(format!("the value {shown} does not fit in {scalar}"))
                .help("give the buffer a wider type")
        };
        error.within(&format!("line {}, column {}", line_number(self.text, cell), column + 1))
    }
}

/// The separator of the first row of several numbers, or else of the last row.
fn separator(sample: &[&str]) -> u8 {
    let of_numbers = sample.iter().find_map(|row| {
        let separator = separator_of(row);
        (cells(row, separator).nth(1).is_some()
            && cells(row, separator).take(SAMPLE).all(is_number))
        .then_some(separator)
    });
    match of_numbers.or_else(|| sample.last().map(|row| separator_of(row))) {
        Some(b'\t') if sample.iter().any(|row| row.contains(' ') && mixes_blanks(row)) => b' ',
        found => found.unwrap_or(b','),
    }
}

/// How many rows are titles or headers. A row with a number is one only above a row with none.
fn count_headings(sample: &[&str], separator: u8) -> usize {
    let starts_with_text =
        |row: &&&str| !cells(row, separator).next().is_some_and(is_meant_as_number);
    let candidates = &sample[..sample.iter().take_while(starts_with_text).count()];
    candidates
        .iter()
        .rposition(|row| !is_missing_value(row) && !cells(row, separator).any(is_meant_as_number))
        .map_or(0, |last| last + 1)
}

fn has_decimal_commas(body: &str, separator: u8) -> bool {
    let all = || rows(body).flat_map(|row| cells(row, separator));
    let has_points =
        || body.contains('.') && all().any(|cell| cell.contains('.') && is_number(cell));
    body.contains(if separator == b',' { '"' } else { ',' })
        && !has_points()
        && all().any(proves_decimal_comma)
}

/// Cuts `text` at ends of lines.
fn split(mut text: &str) -> Vec<&str> {
    let mut pieces = Vec::new();
    while let Some(end) =
        text.as_bytes().get(PIECE..).and_then(|rest| memchr::memchr2(b'\n', b'\r', rest))
    {
        let (piece, rest) = text.split_at(PIECE + end);
        pieces.push(piece);
        text = rest;
    }
    pieces.push(text);
    pieces
}
