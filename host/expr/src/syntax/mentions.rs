//! The names that an expression takes from its surroundings, found without evaluating it.

use super::{Expr, Kind};
use crate::Span;

/// A use of a name that the expression does not define itself.
#[derive(Clone, Copy, Debug)]
pub struct Mention<'a> {
    /// The name.
    pub name: &'a str,
    /// How it is used.
    pub usage: Usage,
    /// Where.
    pub span: Span,
}

/// The ways to use a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Usage {
    /// As a value or a buffer's initial contents.
    Plain,
    /// In `result(name)`.
    Result,
    /// In `sizeof(name)`: a type, or a value that names one.
    Type,
}

impl Expr {
    /// Every use of a name from outside, in branches that are never taken too.
    pub fn mentions(&self) -> Vec<Mention<'_>> {
        let mut found = Vec::new();
        self.collect(Usage::Plain, &mut Vec::new(), &mut found);
        found
    }

    /// The buffers whose results it reads.
    pub fn results(&self) -> impl Iterator<Item = &str> {
        let mentions = self.mentions().into_iter();
        mentions.filter(|mention| mention.usage == Usage::Result).map(|mention| mention.name)
    }

    /// The parts that could name whole arrays, which a formula would read element by element.
    pub fn bare_operands(&self) -> Vec<&Self> {
        match &self.kind {
            Kind::Name(_) | Kind::Field(..) => vec![self],
            Kind::Call(function, _) if function == "result" => vec![self],
            Kind::Call(function, _)
                if matches!(&**function, "len" | "shape" | "offset" | "strides") =>
            {
                vec![]
            }
            Kind::Index(_, indices) => indices.iter().flat_map(Self::bare_operands).collect(),
            kind => kind.children().flat_map(Self::bare_operands).collect(),
        }
    }

    fn collect<'a>(&'a self, usage: Usage, bound: &mut Vec<&'a str>, found: &mut Vec<Mention<'a>>) {
        let outer = bound.len();
        match &self.kind {
            Kind::Name(name) if !bound.contains(&name.as_str()) => {
                found.push(Mention { name, usage, span: self.span });
            }
            Kind::Let(name, parts) | Kind::Reduce(_, name, parts) => {
                parts[0].collect(Usage::Plain, bound, found);
                bound.push(name);
                parts[1].collect(Usage::Plain, bound, found);
            }
            kind => {
                let usage = match kind {
                    Kind::Call(function, _) if function == "result" => Usage::Result,
                    Kind::Call(function, _) if function == "sizeof" => Usage::Type,
                    Kind::Field(..) => usage,
                    _ => Usage::Plain,
                };
                if let Kind::Indexed(names, _) = kind {
                    bound.extend(names.iter().map(String::as_str));
                }
                kind.children().for_each(|child| child.collect(usage, bound, found));
            }
        }
        bound.truncate(outer);
    }
}
