//! Cuts text into rows and cells.

use std::cell::RefCell;

use csv_core::{ReadFieldResult, Reader, ReaderBuilder, Terminator};

use super::number::{is_number, may_group_thousands};

/// What spreadsheets write for a failed formula. They look like comments, but stand for values.
const ERRORS: [&str; 8] =
    ["#N/A", "#DIV/0", "#VALUE!", "#NUM!", "#REF!", "#NAME?", "#NULL!", "#IND"];

/// The lines of `text`, whichever way they end. A CRLF gives an empty one besides.
pub(super) fn lines(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let end = memchr::memchr2(b'\n', b'\r', text.as_bytes()).unwrap_or(text.len());
        let line = (!text.is_empty()).then_some(&text[..end]);
        text = text.get(end + 1..).unwrap_or_default();
        line
    })
}

/// The lines that hold something, without their comments.
pub(super) fn rows(text: &str) -> impl Iterator<Item = &str> {
    lines(text).filter_map(row)
}

pub(super) fn row(line: &str) -> Option<&str> {
    let is_comment = |&at: &usize| {
        let (before, rest) = line.split_at(at);
        let starts_word = before.is_empty() || before.ends_with([' ', '\t']);
        starts_word
            && before.matches('"').count() % 2 == 0
            && !ERRORS.iter().any(|e| rest.starts_with(e))
    };
    let comment = memchr::memchr(b'#', line.as_bytes()).filter(is_comment);
    let row = &line[..comment.unwrap_or(line.len())];
    (is_missing_value(row) || row.bytes().any(|byte| !b" \t,;|\"".contains(&byte))).then_some(row)
}

/// How Python writes a missing value in a file of one column. Skipping it would shift the others.
pub(super) fn is_missing_value(row: &str) -> bool {
    row == "\"\""
}

/// The cells of `row`, without quotes, surrounding space or empty ones at the end.
/// A space as the `separator` stands for any run of spaces and tabs.
pub(super) fn cells(row: &str, separator: u8) -> impl Iterator<Item = &str> {
    let mut rest = row.trim_end_matches([char::from(separator), ' ', '\t']);
    std::iter::from_fn(move || {
        rest = rest.trim_start_matches(|c| c == ' ' || c == '\t' && separator != b'\t');
        if rest.is_empty() {
            return None;
        }
        let cell;
        (cell, rest) = first_cell(rest, separator);
        let cell = cell.trim_ascii();
        Some(cell.strip_prefix('"').and_then(|cell| cell.strip_suffix('"')).map_or(cell, str::trim))
    })
}

/// The first cell of `row` and what follows its separator. Both are slices, which errors can place.
fn first_cell(row: &str, separator: u8) -> (&str, &str) {
    thread_local! {
        /// By separator. A reader takes far longer to build than a row takes to read.
        static READERS: RefCell<[Option<Box<Reader>>; 128]> =
            const { RefCell::new([const { None }; 128]) };
    }
    READERS.with_borrow_mut(|readers| {
        let reader = readers[usize::from(separator)].get_or_insert_with(|| {
            let other = Terminator::Any(if separator == b' ' { b'\t' } else { b'\n' });
            Box::new(ReaderBuilder::new().delimiter(separator).terminator(other).build())
        });
        reader.reset();
        let mut end = 0;
        while end < row.len() {
            let (result, read, _) = reader.read_field(&row.as_bytes()[end..], &mut [0; 64]);
            end += read;
            if let ReadFieldResult::Field { .. } = result {
                return (&row[..end - 1], &row[end..]);
            }
        }
        (row, "")
    })
}

/// Whether spaces separate numbers between the tabs of `row`. In `1 000` they may not.
pub(super) fn mixes_blanks(row: &str) -> bool {
    cells(row, b'\t').any(|cell| {
        let words: Vec<_> = cells(cell, b' ').collect();
        let whole = cell.split(['.', ',']).next().unwrap_or(cell);
        let is_group = |group: &str| may_group_thousands(&format!("1 {group}"), ' ');
        let is_grouped =
            whole.split_once(' ').is_some_and(|(_, rest)| rest.split(' ').all(is_group));
        words.len() > 1 && words.into_iter().all(is_number) && !is_grouped
    })
}

/// The separator that `row` seems to use.
pub(super) fn separator_of(row: &str) -> u8 {
    let splits = |separator| cells(row, separator).nth(1).is_some();
    // In `1,5 2,5` the commas are inside the words, and in `1, 2` they are not.
    let bare = |word: &str| !word.starts_with(',') && !word.ends_with(',');
    let spaced = splits(b' ') && cells(row, b' ').all(bare);
    let numeric = || !splits(b',') || cells(row, b' ').all(is_number);
    let ends_row = |separator: u8| row.trim_end().ends_with(char::from(separator));
    match [b';', b'|'].into_iter().find(|&separator| splits(separator) || ends_row(separator)) {
        Some(separator) => separator,
        None if spaced && splits(b'\t') => b'\t',
        None if spaced && numeric() => b' ',
        None => b',',
    }
}

/// Where `part`, a slice of `text`, starts in it.
pub(super) fn offset(text: &str, part: &str) -> usize {
    part.as_ptr().addr() - text.as_ptr().addr()
}

/// The number of the line on which `part`, a slice of `text`, starts.
pub(super) fn line_number(text: &str, part: &str) -> usize {
    let before = &text[..offset(text, part)];
    1 + before.matches(['\n', '\r']).count() - before.matches("\r\n").count()
}
