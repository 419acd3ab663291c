//! Numbers as piglit reads them.

use kernjob_array::{Number, Scalar};
use kernjob_expr::Result;

use crate::job::cast;
use crate::words::{Word, calculate};

/// The value that piglit stores for `word` in a `scalar`: integers wrap, as in a C cast.
pub(super) fn number(word: Word<'_>, scalar: Scalar) -> Result<Number> {
    let (is_negative, digits) = match word.text.strip_prefix('-') {
        Some(digits) => (true, digits),
        None => (false, word.text.strip_prefix('+').unwrap_or(word.text)),
    };
    let digits = Some(digits.to_ascii_lowercase()).filter(|digits| !digits.starts_with(['+', '-']));
    let number = if scalar.is_float() {
        let value = digits
            .and_then(|digits| float(&digits))
            .map(|value| if is_negative { -value } else { value });
        value.map(|value| {
            Number::Float(if scalar == Scalar::Half { truncate_to_half(value) } else { value })
        })
    } else {
        let value = digits.and_then(|digits| integer(&digits));
        value.map(|value| Number::Uint(if is_negative { value.wrapping_neg() } else { value }))
    };
    let number = number
        .ok_or_else(|| word.error(format!("`{}` is not a number of type {scalar}", word.text)))?;
    Ok(cast(number, scalar))
}

fn integer(digits: &str) -> Option<u64> {
    match digits.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).ok(),
        None => u64::from_str_radix(digits, if digits.starts_with('0') { 8 } else { 10 }).ok(),
    }
}

/// Hexadecimal digits are a value, not a bit pattern, with or without an exponent.
fn float(digits: &str) -> Option<f64> {
    let Some(hex) = digits.strip_prefix("0x") else { return digits.parse().ok() };
    let (mantissa, exponent) = hex.split_once('p').unwrap_or((hex, "0"));
    let exponent: i32 = exponent
        .parse()
        .ok()
        .filter(|_| mantissa.chars().all(|c| c.is_ascii_hexdigit() || c == '.'))?;
    let value = calculate(&format!("0x{mantissa}p{exponent}"))?;
    Some(value.numeric(Default::default()).ok()?.number.to_f64())
}

/// piglit drops the bits that a half has no room for, where a job would round them.
fn truncate_to_half(value: f64) -> f64 {
    const DROPPED: u64 = (1 << 42) - 1;
    f64::from_bits(value.to_bits() & !DROPPED)
}
