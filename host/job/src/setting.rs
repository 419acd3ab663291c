//! `--set name=value`.

use std::fmt;
use std::str::FromStr;

use kernjob_array::Number;
use kernjob_expr::{Expr, Origin, Result, Span, Value, evaluate};

/// A value from the command line, which wins over the job's own.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Setting {
    /// The name that it replaces.
    pub name: String,
    /// The value as typed.
    pub text: String,
}

impl FromStr for Setting {
    type Err = String;

    fn from_str(setting: &str) -> Result<Self, String> {
        let (name, text) = setting.split_once('=').ok_or("write it as NAME=VALUE")?;
        Ok(Self { name: name.trim().to_owned(), text: text.trim().to_owned() })
    }
}

impl fmt::Display for Setting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}={}", self.name, self.text)
    }
}

impl Setting {
    /// The value, of the same sort as the one that it `replaces` at `span`.
    pub(crate) fn value(&self, replaces: Option<&Value>, span: Span) -> Result<Value> {
        let parsed = Expr::parse(&self.text, Origin::Within(span))
            .and_then(|expr| evaluate(&expr, &()))
            .ok();
        let value = match (replaces, parsed) {
            (None, Some(value)) | (Some(Value::Text(_)), Some(value @ Value::Text(_))) => {
                Some(value)
            }
            (None | Some(Value::Text(_)), _) => Some(self.text.as_str().into()),
            (Some(old), new) => new.and_then(|new| same_sort(old, &new)),
        };
        let old = replaces.map(Value::describe).unwrap_or_default();
        value.ok_or_else(|| {
            span.error(format!("`--set {self}` cannot replace {old}"))
                .help("give a value of the same type")
        })
    }
}

/// `new` as the sort of value that `old` is: a float stays a float, and an integer one if it can.
fn same_sort(old: &Value, new: &Value) -> Option<Value> {
    match (old, new) {
        (Value::Number(old), Value::Number(new)) => {
            Some(match (old.number, new.number.to_integer().map(i64::try_from)) {
                (Number::Float(_), _) => {
                    new.stored_as(old.declared, Span::default()).ok()?.to_f64().into()
                }
                (_, Some(Ok(whole))) => whole.into(),
                _ => new.number.into(),
            })
        }
        (Value::Bool(_), Value::Number(_) | Value::Bool(_)) => {
            new.is_true(Span::default()).ok().map(Value::Bool)
        }
        (Value::Sequence(old), Value::Sequence(items))
            if !old.is_empty() && items.len() <= 1 << 20 =>
        {
            items.iter().map(|item| same_sort(&old.item(0), &item)).collect()
        }
        _ => (std::mem::discriminant(old) == std::mem::discriminant(new)).then(|| new.clone()),
    }
}
