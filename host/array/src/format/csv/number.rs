//! Numbers as people and spreadsheets spell them.

use crate::{Native, Number, Scalar, with_native};

/// What people type where a value is missing.
const MISSING: [&str; 7] = ["na", "n/a", "#n/a", "null", "none", "-", "?"];

/// `cell` in the spelling that Rust parses.
fn respell(cell: &str, decimal_comma: bool) -> String {
    match cell.trim() {
        cell if cell.eq_ignore_ascii_case("true") => "1".to_owned(),
        cell if cell.eq_ignore_ascii_case("false") => "0".to_owned(),
        cell if decimal_comma => cell.replace('\u{2212}', "-").replace(',', "."),
        cell => cell.replace('\u{2212}', "-"),
    }
}

pub(super) fn is_number(cell: &str) -> bool {
    respell(cell, true).parse::<f64>().is_ok()
}

/// Whether `cell` is a number, a mistyped one or a missing one, and so no column's name.
pub(super) fn is_meant_as_number(cell: &str) -> bool {
    let has_digit = cell.contains(|c: char| c.is_ascii_digit());
    let has_word = cell.split(|c: char| !c.is_alphabetic()).any(|word| word.chars().count() > 2);
    let starts_as_one = cell
        .trim_start_matches(|c: char| !c.is_alphanumeric())
        .starts_with(|c: char| c.is_ascii_digit());
    let has_fraction = cell
        .as_bytes()
        .windows(3)
        .any(|w| w[0].is_ascii_digit() && w[1] == b'.' && w[2].is_ascii_digit());
    is_number(cell)
        || starts_as_one && has_fraction
        || cell.contains(char::is_numeric) && !cell.contains(char::is_alphabetic)
        || has_digit
            && !has_word
            && (starts_as_one || has_fraction || is_number(&cell.replace(['O', 'o', 'l'], "0")))
        || cell.starts_with('#') && cell.ends_with(['!', '?'])
        || MISSING.iter().any(|word| cell.eq_ignore_ascii_case(word))
}

/// Whether `cell` is one word and a number with decimals, such as `about 1.5`.
pub(super) fn is_annotated_number(cell: &str) -> bool {
    let is_decimal = |word: &str| word.contains('.') && is_number(word);
    matches!(cell.split_whitespace().collect::<Vec<_>>()[..], [a, b] if is_decimal(a) || is_decimal(b))
}

/// Whether the one `mark` in `cell` stands where a separator of thousands would.
pub(super) fn may_group_thousands(cell: &str, mark: char) -> bool {
    let parts = cell.trim_start_matches(['+', '-', '\u{2212}']).split_once(mark);
    parts.is_some_and(|(whole, rest)| {
        let is_group = rest.len() == 3 && rest.bytes().all(|byte| byte.is_ascii_digit());
        (1..=3).contains(&whole.len()) && !whole.starts_with('0') && is_group
    })
}

/// Whether `cell` has a comma that cannot separate thousands.
pub(super) fn proves_decimal_comma(cell: &str) -> bool {
    cell.contains(',') && !may_group_thousands(cell, ',') && is_number(cell)
}

/// How the numbers of a file are spelt.
#[derive(Clone, Copy)]
pub(super) struct Spelling {
    pub decimal_comma: bool,
    /// Whether `2.0` may be stored as an integer.
    pub whole_floats: bool,
}

impl Spelling {
    /// Parses `cell` into the first bytes of `target`, if it fits.
    pub fn store(self, cell: &str, scalar: Scalar, target: &mut [u8]) -> Option<()> {
        let number = self
            .parse(cell, scalar)
            .or_else(|| self.parse(&respell(cell, self.decimal_comma), scalar))?;
        with_native!(scalar, T => target[..size_of::<T>()].copy_from_slice(bytemuck::bytes_of(&T::fit(number)?)));
        Some(())
    }

    fn parse(self, text: &str, scalar: Scalar) -> Option<Number> {
        let value: f64 = match scalar {
            // Going through a double would round twice.
            Scalar::Float => text.parse::<f32>().ok()?.into(),
            Scalar::Half | Scalar::Double | Scalar::Bfloat16 => text.parse().ok()?,
            _ => {
                let integer =
                    text.parse().map(Number::Int).or_else(|_| text.parse().map(Number::Uint));
                return integer.ok().or_else(|| self.whole_floats.then(|| parse_whole(text))?);
            }
        };
        let overflowed = value.is_infinite() && text.contains(|c: char| c.is_ascii_digit());
        (!overflowed).then_some(Number::Float(value))
    }
}

/// The integer that a float's text, such as `1.50e+02`, stands for exactly.
fn parse_whole(text: &str) -> Option<Number> {
    let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    text.parse::<f64>().ok()?;
    let fraction = fraction.trim_end_matches('0');
    let mut digits = whole.trim_start_matches(['+', '-']).chars().chain(fraction.chars());
    let digits = digits
        .try_fold(0i128, |sum, c| sum.checked_mul(10)?.checked_add(c.to_digit(10)?.into()))?;
    let exponent = exponent.parse::<i32>().ok()?.checked_sub(fraction.len().try_into().ok()?)?;
    let scale = 10i128.checked_pow(exponent.unsigned_abs())?;
    let magnitude = match exponent {
        0.. => digits.checked_mul(scale)?,
        _ => (digits % scale == 0).then_some(digits / scale)?,
    };
    let value = if text.starts_with('-') { -magnitude } else { magnitude };
    value.try_into().map(Number::Int).or_else(|_| value.try_into().map(Number::Uint)).ok()
}
