//! The values of an argument: written out, `fill=VALUE` or `range=START:STEP:END`.

use kernjob_array::{Native, Number, Scalar, with_native};
use kernjob_expr::Result;

use super::header::Header;
use crate::job::{Values, cast};
use crate::words::{Word, Words};
use crate::write::string;

/// The most values of a range that are written out.
const MAX_LISTED: usize = 1 << 19;
/// The most values of a floating-point range, each of which is computed here.
const MAX_SUMMED: usize = 1 << 28;

pub(super) enum Contents {
    Uninitialised,
    Values(Values),
    /// A range as a formula, with its values if they are few.
    Formula(String, Option<Values>),
}

impl Contents {
    pub(super) fn parse(
        header: &Header<'_>,
        scalar: Scalar,
        count: usize,
        words: &mut Words<'_>,
    ) -> Result<Self> {
        let reader = Reader { scalar, count, is_hex: header.has("hex") };
        if header.has("noinit") {
            return Ok(Self::Uninitialised);
        }
        if let Some(range) = header.range {
            return reader.range(range);
        }
        let written =
            header.fill.map_or_else(|| words.take_while(|word| !word.is("<")), |fill| vec![fill]);
        if header.fill.is_none() && written.len() != count {
            return Err(header.span.error(format!(
                "expected {count} {scalar} values after this, found {}",
                written.len()
            )));
        }
        Ok(Self::Values(
            reader.values(
                written.into_iter().map(|word| reader.number(word)).collect::<Result<_>>()?,
            ),
        ))
    }

    pub(super) fn values(self) -> Option<Values> {
        match self {
            Self::Uninitialised => None,
            Self::Values(values) => Some(values),
            Self::Formula(_, values) => values,
        }
    }

    pub(super) fn to_toml(&self) -> Option<String> {
        match self {
            Self::Uninitialised => None,
            Self::Values(values) => Some(values.to_toml()),
            Self::Formula(formula, _) => Some(string(formula)),
        }
    }
}

struct Reader {
    scalar: Scalar,
    count: usize,
    is_hex: bool,
}

impl Reader {
    fn values(&self, pattern: Vec<Number>) -> Values {
        Values { scalar: self.scalar, lanes: 1, count: self.count, pattern, is_hex: self.is_hex }
    }

    fn number(&self, word: Word<'_>) -> Result<Number> {
        let (scalar, text) = (self.scalar, word.text);
        let number = match scalar {
            Scalar::Float => {
                text.parse::<f32>().ok().filter(|value| value.is_finite()).map(Native::widen)
            }
            _ if scalar.is_float() => text.parse().ok().map(Number::Float),
            _ if self.is_hex => self
                .integer(i128::from_str_radix(&text.to_lowercase().replacen("0x", "", 1), 16).ok()),
            _ => self.integer(text.parse().ok()),
        };
        let number =
            number.and_then(|number| with_native!(scalar, T => T::fit(number).map(Native::widen)));
        number.ok_or_else(|| word.error(format!("`{text}` is not a value of type {scalar}")))
    }

    /// As in Oclgrind, a negative number wraps in the unsigned types.
    fn integer(&self, value: Option<i128>) -> Option<Number> {
        let value = value?;
        let Ok(signed @ ..0) = i64::try_from(value) else {
            return value.try_into().ok().map(Number::Uint);
        };
        Some(if self.scalar.is_unsigned() {
            cast(Number::Int(signed), self.scalar)
        } else {
            Number::Int(signed)
        })
    }

    fn range(&self, range: Word<'_>) -> Result<Contents> {
        let parts = range
            .text
            .split(':')
            .map(|part| self.number(range.part(part)))
            .collect::<Result<Vec<_>>>()?;
        let [start, step, end] = parts[..] else {
            return Err(range.error("expected `START:STEP:END`"));
        };
        let (scalar, count) = (self.scalar, self.count);
        let add = |a: Number, b: Number| match (a.to_integer(), b.to_integer()) {
            (Some(a), Some(b)) if !scalar.is_float() => cast(Number::Uint((a + b) as u64), scalar),
            _ => cast(Number::Float(a.to_f64() + b.to_f64()), scalar),
        };
        let ends_right = match parts.iter().map(|part| part.to_integer()).collect::<Vec<_>>()[..] {
            [Some(start), Some(step), Some(end)] if !scalar.is_float() => {
                start + step * (count as i128 - 1) == end
            }
            _ => ((end.to_f64() - start.to_f64()) / step.to_f64()).round() + 1.0 == count as f64,
        };
        if !ends_right {
            return Err(range.error(format!(
                "this range does not have the {count} values that `size` asks for"
            )));
        }
        // Oclgrind adds the step again and again, so the rounding errors of floats add up.
        let sums =
            || std::iter::successors(Some(start), |&value| Some(add(value, step))).take(count);
        let product = |index: usize| {
            cast(Number::Float(start.to_f64() + index as f64 * step.to_f64()), scalar)
        };
        let is_linear = !scalar.is_float()
            || count <= MAX_SUMMED && sums().enumerate().all(|(index, sum)| sum == product(index));
        let values = (count <= MAX_LISTED).then(|| self.values(sums().collect()));
        if is_linear {
            let scaled = if step.to_f64() == 1.0 { "i".to_owned() } else { format!("{step} * i") };
            let formula =
                if start.to_f64() == 0.0 { scaled } else { format!("{start} + {scaled}") };
            return Ok(Contents::Formula(format!("[i] => {formula}"), values));
        }
        values.map(Contents::Values).ok_or_else(|| {
            let error = range.error(format!("this range must become a list in the job, and is longer than the limit of {MAX_LISTED} values"));
            error.help("import a shorter one, and give the buffer a formula in the job")
        })
    }
}
