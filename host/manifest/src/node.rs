//! TOML values with their places. Lists and tables are shared, so merging a case copies little.

use std::sync::Arc;

use indexmap::IndexMap;
use kernjob_array::Number;
use kernjob_expr::{Error, Expr, Functions, Origin, Result, Span};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::Problems;

/// Each key with its place and its value.
pub type Table = IndexMap<String, (Span, Node)>;

/// Parsing takes some hundred bytes of memory for each.
const MAX_SEPARATORS: usize = 2_000_000;

/// A TOML value with its place.
#[derive(Clone, Debug)]
pub struct Node {
    /// Where it stands.
    pub span: Span,
    /// The value.
    pub data: Data,
    /// The functions that its text may call.
    pub functions: Option<Arc<Functions>>,
}

/// A TOML value.
#[derive(Clone, Debug)]
#[expect(missing_docs, reason = "these are TOML's own types")]
pub enum Data {
    Number(Number),
    Bool(bool),
    Text(Arc<str>, Origin),
    List(Arc<[Node]>),
    Table(Arc<Table>),
}

impl Node {
    /// Parses a document whose spans count from `start`. After a syntax error it is empty.
    pub(crate) fn parse(text: &str, start: usize, problems: &mut Problems) -> Self {
        let span = Span { start, end: start };
        if separators(text) > MAX_SEPARATORS {
            let error = span
                .error("this file has more keys, lists and list items than the limit of 2 million");
            problems.push(error.help("give long data in a file: `{ file = \"x.npy\" }`"));
            return Self { span, data: Data::Table(Arc::default()), functions: None };
        }
        let (table, errors) = DeTable::parse_recoverable(text);
        let mut converter = Converter { text, origin: Origin::At(start), problems };
        let mut lines: Vec<std::ops::RangeInclusive<usize>> = Vec::new();
        for error in &errors {
            let range = error.span().unwrap_or_default();
            // Further errors on one line follow from the first.
            if lines.len() < 10 && !lines.iter().any(|line| line.contains(&range.start)) {
                let (before, after) = text.split_at(text.floor_char_boundary(range.start));
                let start = before.rfind('\n').map_or(0, |end| end + 1);
                lines.push(start..=before.len() + after.find('\n').unwrap_or(after.len()));
                converter.problems.push(converter.origin.span(range).error(error.message()));
            }
        }
        let table =
            if errors.is_empty() { converter.table(table.into_inner()) } else { Table::new() };
        Self { span, data: Data::Table(Arc::new(table)), functions: None }
    }

    /// A copy in which all text may call `functions`.
    #[must_use]
    pub fn calling(&self, functions: &Arc<Functions>) -> Self {
        let data = match &self.data {
            Data::List(items) if !self.is_numeric() => {
                Data::List(items.iter().map(|item| item.calling(functions)).collect())
            }
            Data::Table(table) => {
                let entries = (table.iter())
                    .map(|(key, (place, node))| (key.clone(), (*place, node.calling(functions))));
                Data::Table(Arc::new(entries.collect()))
            }
            data => data.clone(),
        };
        Self { span: self.span, data, functions: Some(functions.clone()) }
    }

    /// Parses its text, or a part of it, with the calls of the job's functions written out.
    pub fn expression(&self, text: &str, origin: Origin) -> Result<Expr> {
        let expr = Expr::parse(text, origin)?;
        match &self.functions {
            Some(functions) => functions.expand(expr),
            None => Ok(expr),
        }
    }

    pub(crate) fn expected(&self, what: &str) -> Error {
        let found = match &self.data {
            Data::Number(_) => "a number",
            Data::Bool(_) => "a boolean",
            Data::Text(..) => "text",
            Data::List(_) => "a list",
            Data::Table(_) => "a table",
        };
        self.span.error(format!("expected {what}, found {found}"))
    }

    /// Its entries, if it is a table.
    pub fn table(&self) -> Result<&Table> {
        match &self.data {
            Data::Table(table) => Ok(table),
            _ => Err(self.expected("a table")),
        }
    }

    /// Its items, if it is a list.
    pub fn list(&self) -> Result<&[Self]> {
        match &self.data {
            Data::List(items) => Ok(items),
            Data::Table(_) => Err(self
                .expected("a list")
                .help("write the table's header with double brackets: `[[…]]`")),
            _ => Err(self.expected("a list")),
        }
    }

    /// Its text and where that starts, if it is a string.
    pub fn text(&self) -> Result<(&str, Origin)> {
        match &self.data {
            Data::Text(text, origin) => Ok((text, *origin)),
            _ => Err(self.expected("text in quotes")),
        }
    }

    /// How many values each case holds for it. Source code and arrays of numbers are shared.
    pub fn weight(&self) -> usize {
        match &self.data {
            Data::Number(_) | Data::Bool(_) => 1,
            Data::Text(text, _) => 1 + text.len() / 8,
            Data::List(items) => 1 + items.iter().map(Self::weight).sum::<usize>(),
            Data::Table(table) => {
                let of_entry =
                    |(key, (_, node)): (&String, &(Span, Self))| match (key.as_str(), &node.data) {
                        ("cases", _) | ("code", Data::Text(..)) => 0,
                        ("init" | "expect" | "value" | "cycle", Data::List(_))
                            if node.is_numeric() =>
                        {
                            1
                        }
                        _ => node.weight(),
                    };
                1 + table.iter().map(of_entry).sum::<usize>()
            }
        }
    }

    fn is_numeric(&self) -> bool {
        match &self.data {
            Data::List(items) => items.iter().all(Self::is_numeric),
            data => matches!(data, Data::Number(_)),
        }
    }

    /// The value under `key`, if this is a table that has it.
    pub fn get(&self, key: &str) -> Option<&Self> {
        match &self.data {
            Data::Table(table) => table.get(key).map(|(_, node)| node),
            _ => None,
        }
    }
}

/// An upper bound on the keys, lists and list items in `text`, found without parsing it.
fn separators(text: &str) -> usize {
    let separates = |pair: &&[u8]| match pair[1] {
        b',' | b'[' | b'{' | b'=' => true,
        b'.' => !pair[0].is_ascii_digit(),
        _ => false,
    };
    text.as_bytes().windows(2).filter(separates).count()
}

struct Converter<'a> {
    text: &'a str,
    origin: Origin,
    problems: &'a mut Problems,
}

impl Converter<'_> {
    fn table(&mut self, table: DeTable<'_>) -> Table {
        let entries = table.into_iter().filter_map(|(key, value)| {
            let place = self.origin.span(key.span());
            Some((key.into_inner().into_owned(), (place, self.node(value)?)))
        });
        entries.collect()
    }

    fn node(&mut self, value: Spanned<DeValue<'_>>) -> Option<Node> {
        let range = value.span();
        let span = self.origin.span(range.clone());
        let data = match value.into_inner() {
            DeValue::String(text) => {
                let raw = &self.text[range.clone()];
                let quotes =
                    if raw.starts_with("'''") || raw.starts_with("\"\"\"") { 3 } else { 1 };
                let before = raw[..raw.len() - quotes].strip_suffix(&*text);
                let origin = before.map_or(Origin::Within(span), |before| {
                    self.origin.skip(range.start + before.len())
                });
                Ok(Data::Text(text.into(), origin))
            }
            DeValue::Integer(integer) => (i64::from_str_radix(integer.as_str(), integer.radix())
                .map(Number::Int))
            .or_else(|_| u64::from_str_radix(integer.as_str(), integer.radix()).map(Number::Uint))
            .map(Data::Number)
            .map_err(|_| span.error("this integer does not fit in 64 bits")),
            DeValue::Float(float) => (float.as_str().parse().ok())
                .filter(|value: &f64| !value.is_infinite() || float.as_str().ends_with("inf"))
                .map(|value| Data::Number(Number::Float(value)))
                .ok_or_else(|| span.error("this number does not fit in double")),
            DeValue::Boolean(value) => Ok(Data::Bool(value)),
            DeValue::Datetime(_) => {
                Err(span.error("a job cannot hold a date or a time").help("put it in quotes"))
            }
            DeValue::Array(items) => {
                Ok(Data::List(items.into_iter().filter_map(|item| self.node(item)).collect()))
            }
            DeValue::Table(table) => Ok(Data::Table(Arc::new(self.table(table)))),
        };
        self.problems.keep(data).map(|data| Node { span, data, functions: None })
    }
}
