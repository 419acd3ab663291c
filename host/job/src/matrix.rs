//! The combinations of a `[matrix]`, addressed by number so that none is stored.

use std::collections::HashSet;

use kernjob_expr::{Error, Result, Scope, Sequence, Span, Table, Value, evaluate};

use crate::Setting;
use crate::manifest::Matrix;

/// The values of each axis.
#[derive(Debug, Default)]
pub struct Combinations {
    axes: Vec<(String, Span, Sequence)>,
}

impl Combinations {
    /// Evaluates the axes of `matrix`. A setting leaves its axis one value.
    pub(crate) fn new(matrix: &Matrix, settings: &[Setting], scope: &dyn Scope) -> Result<Self> {
        let mut axes = Vec::new();
        for (name, axis) in &matrix.axes {
            let span = axis.value.0.span;
            let values = evaluate(&axis.value.0, scope).map_err(|error| match error {
                Error::Deferred => {
                    span.error("the values of an axis cannot depend on the device or on buffers")
                }
                error => error,
            })?;
            let mut values = values
                .sequence(span)
                .map_err(|error| error.help("write a list, as in `[8, 16]`"))?
                .clone();
            if values.is_empty() {
                return Err(span.error(format!("`{name}` has no values")));
            }
            if let Sequence::List(entries) = &values {
                check_entries(name, entries, span)?;
            }
            for setting in settings {
                values = with_setting(name, values, setting, span)?;
            }
            axes.push((name.clone(), axis.span, values));
        }
        Ok(Self { axes })
    }

    /// The number of values on each axis.
    pub fn shape(&self) -> Vec<usize> {
        self.axes.iter().map(|(.., values)| values.len()).collect()
    }

    /// The names that it gives values to, with their places.
    pub(crate) fn names(&self) -> Vec<(String, Span)> {
        let of_axis = |(name, span, values): &(String, Span, Sequence)| {
            entry_values(name, values.item(0))
                .into_keys()
                .map(|name| (name, *span))
                .collect::<Vec<_>>()
        };
        self.axes.iter().flat_map(of_axis).collect()
    }

    /// The values of `name` along its axis, and how many combinations in a row have each.
    pub(crate) fn column(&self, name: &str) -> Option<(Sequence, usize)> {
        let position = (self.axes.iter())
            .position(|(axis, _, values)| entry_values(axis, values.item(0)).contains_key(name))?;
        let (axis, _, values) = &self.axes[position];
        let column = match values {
            Sequence::Range { .. } => values.clone(),
            Sequence::List(_) => Sequence::List(
                values.iter().map(|entry| entry_values(axis, entry)[name].clone()).collect(),
            ),
        };
        Some((column, self.shape()[position + 1..].iter().product()))
    }

    /// The values at one position on each axis.
    pub fn values(&self, positions: &[usize]) -> Table {
        let entries = self.axes.iter().zip(positions);
        entries
            .flat_map(|((name, _, values), &position)| entry_values(name, values.item(position)))
            .collect()
    }
}

/// An entry that is a table gives several names their values.
fn entry_values(axis: &str, entry: Value) -> Table {
    match entry {
        Value::Table(table) => (*table).clone(),
        value => Table::from([(axis.to_owned(), value)]),
    }
}

fn check_entries(axis: &str, entries: &[Value], span: Span) -> Result<()> {
    let first = entry_values(axis, entries[0].clone());
    let mut seen = HashSet::new();
    for entry in entries {
        let values = entry_values(axis, entry.clone());
        if values.len() != first.len() || !values.keys().all(|name| first.contains_key(name)) {
            return Err(
                span.error(format!("the entries of `{axis}` do not all have the same names"))
            );
        }
        if !seen.insert(entry.to_string()) {
            return Err(span.error(format!("`{axis}` has {entry} twice")));
        }
    }
    Ok(())
}

fn with_setting(axis: &str, values: Sequence, setting: &Setting, span: Span) -> Result<Sequence> {
    let first = values.item(0);
    let Some(old) = entry_values(axis, first.clone()).swap_remove(&setting.name) else {
        return Ok(values);
    };
    let new = setting.value(Some(&old), span)?;
    if !matches!(first, Value::Table(_)) {
        return Ok(Sequence::List([new].into()));
    }
    let mut seen = HashSet::new();
    let entries = values.iter().map(|entry| {
        let mut entry = entry_values(axis, entry);
        entry.insert(setting.name.clone(), new.clone());
        Value::from(entry)
    });
    Ok(Sequence::List(entries.filter(|entry| seen.insert(entry.to_string())).collect()))
}
