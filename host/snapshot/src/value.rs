//! Elements as text that reads back to the same bits.

use kernjob_array::{Array, Number, Scalar};

/// The bits of the NaN that is written as a bare `nan`.
fn plain_nan(scalar: Scalar) -> u64 {
    match scalar {
        Scalar::Half => 0x7e00,
        Scalar::Bfloat16 => 0x7fc0,
        Scalar::Float => 0x7fc0_0000,
        _ => 0x7ff8_0000_0000_0000,
    }
}

/// The element at `position`.
pub fn show(array: &Array, position: usize) -> String {
    let (scalar, value) = (array.scalar(), array.get(position));
    let bytes = &array.bytes()[position * scalar.size()..][..scalar.size()];
    let bits = bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
    if value.to_f64().is_nan() && bits != plain_nan(scalar) {
        return format!("nan({bits:#x})");
    }
    value.show_as(scalar)
}

/// The bytes of the `scalar` that `text` stands for.
pub fn parse(text: &str, scalar: Scalar) -> Option<Vec<u8>> {
    let from_bits = |bits: u64| bits.to_le_bytes()[..scalar.size()].to_vec();
    let number = match (scalar, text.strip_prefix("nan(0x")) {
        _ if scalar.is_unsigned() => Number::Uint(text.parse().ok()?),
        _ if !scalar.is_float() => Number::Int(text.parse().ok()?),
        _ if text == "nan" => return Some(from_bits(plain_nan(scalar))),
        (_, Some(digits)) => {
            let digits = digits.strip_suffix(')').filter(|hex| hex.len() == 2 * scalar.size())?;
            return u64::from_str_radix(digits, 16).ok().map(from_bits);
        }
        // Going through a double would round twice.
        (Scalar::Float, _) => Number::Float(text.parse::<f32>().ok()?.into()),
        _ => Number::Float(text.parse().ok()?),
    };
    number.to_bytes(scalar)
}
