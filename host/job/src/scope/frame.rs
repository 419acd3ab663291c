//! The scope inside steps and checks: loop variables and results on top of a case's names.

use std::sync::Arc;
use std::time::Duration;

use kernjob_array::{Array, Element, Number};
use kernjob_expr::{ArrayRef, Binding, Error, Expr, Result, Scope, Usage, Value, constant};

use super::{Buffer, Names};
use crate::manifest::{Source, Text};

/// What the device holds now. By default it is not known yet.
pub trait Results {
    /// One leaf of a buffer.
    fn fetch(&self, _buffer: &Buffer, _leaf: usize) -> Result<Arc<Array>> {
        Err(Error::Deferred)
    }

    /// One scalar of that leaf.
    fn fetch_element(&self, buffer: &Buffer, leaf: usize, flat: usize) -> Result<Number> {
        Ok(self.fetch(buffer, leaf)?.get(flat))
    }
}

struct NotYet;

impl Results for NotYet {}

/// A scope in which more is defined than in [`Names`].
#[derive(Clone, Copy)]
pub struct Frame<'a> {
    /// The case's own names.
    pub names: &'a Names<'a>,
    /// Variables that shadow them, innermost last. One without a value is not known yet.
    pub variables: &'a [(&'a str, Option<Value>)],
    /// What `result` reads, where it may be used.
    pub results: Option<&'a dyn Results>,
    /// `prev` of an `iterate`; its data is absent while planning.
    pub(crate) previous: Option<(&'a ArrayRef, Option<&'a Arc<Array>>)>,
    /// Whether even initial contents are withheld, to learn what an expression is at no cost.
    pub(crate) without_data: bool,
}

impl<'a> Frame<'a> {
    /// The name by which a round of `iterate` reads the one before.
    pub(crate) const PREVIOUS: &'static str = "prev";

    /// Nothing but the case's names.
    pub fn new(names: &'a Names<'a>) -> Self {
        Self { names, variables: &[], results: None, previous: None, without_data: false }
    }

    /// The scope of a step or a check.
    pub fn running(
        names: &'a Names<'a>,
        variables: &'a [(&'a str, Option<Value>)],
        results: &'a dyn Results,
    ) -> Self {
        Self { variables, results: Some(results), ..Self::new(names) }
    }

    /// The scope of a step or a check before anything has run.
    pub fn ahead(names: &'a Names<'a>, variables: &'a [(&'a str, Option<Value>)]) -> Self {
        Self::running(names, variables, &NotYet)
    }

    /// The buffer that `name` gives.
    pub fn buffer(&self, name: &Text) -> Result<&'a Buffer> {
        self.names.buffer_named(&name.render(self)?, name.span)
    }

    /// Whether `name` is a loop variable, a value or a buffer.
    pub fn defines(&self, name: &str) -> bool {
        self.variables.iter().any(|(variable, _)| *variable == name) || self.names.defines(name)
    }

    /// Whether any of `expressions` waits for a result, or for a variable without a value.
    pub fn varies<'e>(&self, expressions: impl IntoIterator<Item = &'e Expr>) -> bool {
        let is_variable = |name| {
            self.variables.iter().any(|(variable, value)| *variable == name && value.is_none())
        };
        let mut mentions = expressions.into_iter().flat_map(Expr::mentions);
        mentions.any(|mention| mention.usage == Usage::Result || is_variable(mention.name))
    }

    /// Finds unknown names, also where evaluation would not go yet or at all.
    pub(crate) fn check_names<'e>(
        &self,
        expressions: impl IntoIterator<Item = &'e Expr>,
    ) -> Result<()> {
        let is_known = |name| {
            self.defines(name) || matches!(name, "device" | "platform") || constant(name).is_some()
        };
        let mut mentions = expressions.into_iter().flat_map(Expr::mentions);
        match mentions.find(|mention| mention.usage != Usage::Type && !is_known(mention.name)) {
            Some(unknown) if unknown.name == "kernel" => Err(unknown
                .span
                .error("unknown name `kernel`")
                .help("only steps can use `kernel.NAME.…`")),
            Some(unknown) => Err(unknown.span.unknown("name", unknown.name, self.names())),
            None => Ok(()),
        }
    }

    /// Like [`Self::check_names`]. A misplaced `prev` is found when the source is resolved.
    pub(crate) fn check_source_names(&self, source: &Source) -> Result<()> {
        let variables = [self.variables, &[(Self::PREVIOUS, None)]].concat();
        Frame { variables: &variables, ..*self }.check_names(source.expressions())
    }

    fn previous_named(&self, name: &str) -> Option<(&'a ArrayRef, Option<&'a Arc<Array>>)> {
        self.previous.filter(|_| name == Self::PREVIOUS)
    }

    /// The results and the buffer, if `array` is one of them.
    fn result(&self, array: &ArrayRef) -> Result<Option<(&'a dyn Results, &'a Buffer)>> {
        let results = self.results.filter(|_| array.name.result);
        results
            .map(|results| Ok((results, self.names.buffer_named(&array.name.buffer, array.span)?)))
            .transpose()
    }
}

impl Scope for Frame<'_> {
    fn lookup(&self, name: &str) -> Result<Option<Binding>> {
        if let Some((previous, _)) = self.previous_named(name) {
            return Ok(Some(Binding::Buffer(
                Element::Numeric(previous.scalar, 1),
                previous.shape.clone(),
            )));
        }
        match self.variables.iter().rfind(|(variable, _)| *variable == name) {
            Some((_, value)) => {
                value.clone().map(|value| Some(Binding::Value(value))).ok_or(Error::Deferred)
            }
            None => self.names.lookup(name),
        }
    }

    fn names(&self) -> Vec<String> {
        let variables = self
            .variables
            .iter()
            .map(|(name, _)| *name)
            .filter(|name| !matches!(*name, Self::PREVIOUS | "kernel" | "device" | "platform"));
        variables.map(str::to_owned).chain(self.names.names()).collect()
    }

    fn struct_type(&self, name: &str) -> Option<Element> {
        self.names.struct_type(name)
    }

    fn layout(&self, buffer: &str) -> Option<kernjob_array::Layout> {
        self.names.layout(buffer)
    }

    fn admit(&self, array: &ArrayRef) -> Result<()> {
        if self.previous_named(&array.name.buffer).is_some() || self.result(array)?.is_some() {
            return Ok(());
        }
        self.names.admit(array)
    }

    fn fetch(&self, array: &ArrayRef) -> Result<Arc<Array>> {
        if self.without_data {
            return Err(Error::Deferred);
        }
        if let Some((_, data)) = self.previous_named(&array.name.buffer) {
            return data.cloned().ok_or(Error::Deferred);
        }
        match self.result(array)? {
            Some((results, buffer)) => results.fetch(buffer, array.name.leaf),
            None => self.names.fetch(array),
        }
    }

    fn fetch_element(&self, array: &ArrayRef, flat: usize) -> Result<Number> {
        match self.result(array)?.filter(|_| !self.without_data) {
            Some((results, buffer)) => results.fetch_element(buffer, array.name.leaf, flat),
            None => Ok(self.fetch(array)?.get(flat)),
        }
    }

    fn time_limit(&self) -> Duration {
        self.names.time_limit()
    }
}
