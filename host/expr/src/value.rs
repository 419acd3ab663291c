//! The values that expressions take and give.

use std::fmt;
use std::sync::Arc;

use indexmap::IndexMap;
use kernjob_array::{Native, Number, Scalar, with_native};

use crate::{Result, Span};

/// Named values in a fixed order.
pub type Table = IndexMap<String, Value>;

/// What an expression gives.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    /// A number.
    Number(Numeric),
    /// True or false, which count as 1 and 0.
    Bool(bool),
    /// Text.
    Text(Arc<str>),
    /// A list or a range.
    Sequence(Sequence),
    /// Named values, such as `device`.
    Table(Arc<Table>),
}

/// A number with what is known of its origin.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Numeric {
    /// The widened value.
    pub number: Number,
    /// The type it was read or cast as, whose width `rotate` and its kin use.
    pub declared: Scalar,
    /// Whether it is straight from an integer division that left a remainder.
    pub truncated: bool,
}

/// Values in a row. A range takes no memory for its items.
#[derive(Clone, Debug, PartialEq)]
pub enum Sequence {
    /// These items.
    List(Arc<[Value]>),
    /// Evenly spaced integers.
    Range {
        /// The first item.
        start: i64,
        /// The distance between items.
        step: i64,
        /// The number of items.
        len: usize,
    },
}

impl Sequence {
    /// The number of items from `start` up to `end` in steps of `step`, which is not zero.
    pub(crate) fn range_len(start: i64, end: i64, step: i64) -> usize {
        let runs_toward_end = if step > 0 { start < end } else { start > end };
        if runs_toward_end { end.abs_diff(start).div_ceil(step.unsigned_abs()) as usize } else { 0 }
    }

    /// The number of items.
    pub fn len(&self) -> usize {
        match self {
            Self::List(items) => items.len(),
            Self::Range { len, .. } => *len,
        }
    }

    /// Whether there are no items.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The item at `index`, which is below [`Self::len`].
    pub fn item(&self, index: usize) -> Value {
        match self {
            Self::List(items) => items[index].clone(),
            Self::Range { start, step, .. } => {
                start.wrapping_add(step.wrapping_mul(index as i64)).into()
            }
        }
    }

    pub(crate) fn contains(&self, item: &Value) -> bool {
        match *self {
            Self::List(ref items) => items.iter().any(|known| known.equals(item)),
            Self::Range { start, step, len } => item.integer(Span::default()).is_ok_and(|item| {
                let (distance, step) = (item - i128::from(start), i128::from(step));
                distance % step == 0 && (0..len as i128).contains(&(distance / step))
            }),
        }
    }

    /// The items in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Value> {
        (0..self.len()).map(|index| self.item(index))
    }
}

impl Numeric {
    /// The number, to be stored as a `target`: `1 / n` for a float is nearly always a mistake.
    pub fn stored_as(self, target: Scalar, span: Span) -> Result<Number> {
        if self.truncated && target.is_float() {
            let error = span.error(crate::ops::REMAINDER_DROPPED);
            return Err(error.help(crate::ops::DIVIDE_AS_FLOAT));
        }
        Ok(self.number)
    }

    /// The number as a `T`, if it fits.
    pub fn fit<T: Native>(self, span: Span) -> Result<T> {
        T::fit(self.stored_as(T::SCALAR, span)?).ok_or_else(|| misfit(self.number, T::SCALAR, span))
    }

    /// The bytes of the number as a `target`, if it fits.
    pub fn to_bytes(self, target: Scalar, span: Span) -> Result<Vec<u8>> {
        with_native!(target, T => Ok(bytemuck::bytes_of(&self.fit::<T>(span)?).to_vec()))
    }
}

/// The error for a `number` that a `target` cannot hold.
pub(crate) fn misfit(number: Number, target: Scalar, span: Span) -> crate::Error {
    let help = match number.to_integer() {
        _ if target.is_float() => format!("write `{target}(…)` if it should become infinite"),
        Some(_) => format!("write `{target}(…)` if it should wrap around"),
        None if target == Scalar::Ushort => {
            "write `round(…)`, or `ushort(…)` to drop the fraction; to pass a kernel the bits of a bfloat16, `bfloat16(…)`".to_owned()
        }
        None => format!("write `round(…)`, or `{target}(…)` to drop the fraction"),
    };
    span.error(format!("{number} does not fit in {target}")).help(help)
}

impl Value {
    /// What sort of value this is, for messages.
    pub fn describe(&self) -> String {
        match self {
            Self::Number(_) => format!("the number {self}"),
            Self::Bool(value) => format!("`{value}`"),
            Self::Text(text) => format!("the text '{text}'"),
            Self::Sequence(_) => "a list".to_owned(),
            Self::Table(_) => "a table".to_owned(),
        }
    }

    /// Whether it is a float, or a list that has one.
    pub fn is_float(&self) -> bool {
        match self {
            Self::Number(numeric) => numeric.declared.is_float(),
            Self::Sequence(Sequence::List(items)) => items.iter().any(Self::is_float),
            _ => false,
        }
    }

    fn expected<T>(&self, what: &str, span: Span) -> Result<T> {
        Err(span.error(format!("expected {what}, found {}", self.describe())))
    }

    /// This value as a number.
    pub fn numeric(&self, span: Span) -> Result<Numeric> {
        match self {
            Self::Number(numeric) => Ok(*numeric),
            Self::Bool(value) => Ok(Number::Int((*value).into()).into()),
            Self::Text(_) => self.expected("a number", span).map_err(|error| error.help("a string in `[params]` or `[matrix]` is text: an expression belongs in `[let]`")),
            _ => self.expected("a number", span),
        }
    }

    /// This value as a whole number.
    pub fn integer(&self, span: Span) -> Result<i128> {
        self.numeric(span)?
            .number
            .to_integer()
            .map_or_else(|| self.expected("a whole number", span), Ok)
    }

    /// This value as a size, count or offset.
    pub fn size(&self, span: Span) -> Result<usize> {
        self.integer(span)?.try_into().or_else(|_| self.expected("a size of 0 or more", span))
    }

    /// This value as a condition.
    pub fn is_true(&self, span: Span) -> Result<bool> {
        Ok(self.numeric(span)?.number.to_f64() != 0.0)
    }

    /// This value as text.
    pub fn text(&self, span: Span) -> Result<&str> {
        match self {
            Self::Text(text) => Ok(text),
            _ => self.expected("text", span),
        }
    }

    /// This value as a list or range.
    pub fn sequence(&self, span: Span) -> Result<&Sequence> {
        match self {
            Self::Sequence(sequence) => Ok(sequence),
            _ => self.expected("a list or a range", span),
        }
    }

    /// The shape of a list of numbers, nested or not, and the numbers in row-major order.
    pub fn grid(&self, span: Span) -> Result<(Vec<usize>, Vec<Numeric>)> {
        const MAX_ITEMS: usize = 1 << 24;
        let mut shape = Vec::new();
        let mut level = vec![self.clone()];
        while let Some(Self::Sequence(first)) = level.first() {
            let len = first.len();
            if len.saturating_mul(level.len()) > MAX_ITEMS {
                let error = span.error(format!("a list holds at most {MAX_ITEMS} numbers"));
                return Err(error.help("use a formula"));
            }
            let mut next = Vec::with_capacity(len * level.len());
            for row in &level {
                match row {
                    Self::Sequence(row) if row.len() == len => next.extend(row.iter()),
                    _ => return Err(span.error("the rows of this list differ in length")),
                }
            }
            shape.push(len);
            level = next;
        }
        Ok((shape, level.iter().map(|item| item.numeric(span)).collect::<Result<_>>()?))
    }

    /// Equality as `==` and `has` see it: numbers by value, whatever their types.
    pub(crate) fn equals(&self, other: &Self) -> bool {
        let number =
            |value: &Self| value.numeric(Span::default()).ok().map(|numeric| numeric.number);
        match (self, other, number(self).zip(number(other))) {
            (.., Some((a, b))) => {
                a == b || a.to_integer().is_some_and(|a| Some(a) == b.to_integer())
            }
            (Self::Sequence(a), Self::Sequence(b), _) => {
                a.len() == b.len() && a.iter().zip(b.iter()).all(|(a, b)| a.equals(&b))
            }
            _ => self == other,
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(numeric) => f.write_str(&numeric.number.show_as(numeric.declared)),
            Self::Bool(value) => write!(f, "{value}"),
            Self::Text(text) => f.write_str(text),
            Self::Sequence(Sequence::List(items)) => {
                write!(f, "[{}]", items.iter().map(Self::to_string).collect::<Vec<_>>().join(", "))
            }
            Self::Sequence(Sequence::Range { start, step, len }) => {
                let end = i128::from(*start) + i128::from(*step) * *len as i128;
                write!(f, "range({start}, {end}, {step})")
            }
            Self::Table(table) => {
                let entries: Vec<_> =
                    table.iter().map(|(name, value)| format!("{name} = {value}")).collect();
                write!(f, "{{ {} }}", entries.join(", "))
            }
        }
    }
}

impl From<Number> for Numeric {
    fn from(number: Number) -> Self {
        let declared = match number {
            Number::Int(_) => Scalar::Long,
            Number::Uint(_) => Scalar::Ulong,
            Number::Float(_) => Scalar::Double,
        };
        Self { number, declared, truncated: false }
    }
}

impl From<Number> for Value {
    fn from(number: Number) -> Self {
        Self::Number(number.into())
    }
}

impl From<i64> for Value {
    fn from(value: i64) -> Self {
        Number::Int(value).into()
    }
}

/// A `long` wherever that holds it, so that subtracting from a size behaves.
impl From<u64> for Value {
    fn from(value: u64) -> Self {
        i64::try_from(value).map_or(Number::Uint(value), Number::Int).into()
    }
}

impl From<f64> for Value {
    fn from(value: f64) -> Self {
        Number::Float(value).into()
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

impl FromIterator<Self> for Value {
    fn from_iter<I: IntoIterator<Item = Self>>(items: I) -> Self {
        Self::Sequence(Sequence::List(items.into_iter().collect()))
    }
}

impl From<Table> for Value {
    fn from(table: Table) -> Self {
        Self::Table(Arc::new(table))
    }
}
