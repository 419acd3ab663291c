//! Expressions as they are written.

mod conditions;
mod functions;
mod lexer;
mod mentions;
mod parser;

pub use functions::{Function, Functions, Written};
pub use mentions::{Mention, Usage};

use crate::{Result, Span, Value};

/// Where a text lies in its file.
#[derive(Clone, Copy, Debug)]
pub enum Origin {
    /// It stands there letter for letter, from this offset.
    At(usize),
    /// It is somewhere in here, written with escapes.
    Within(Span),
}

impl Origin {
    /// The place of a part of the text.
    pub fn span(self, part: std::ops::Range<usize>) -> Span {
        match self {
            Self::At(offset) => Span { start: offset + part.start, end: offset + part.end },
            Self::Within(span) => span,
        }
    }

    /// The origin of the text from its byte `skipped` on.
    #[must_use]
    pub fn skip(self, skipped: usize) -> Self {
        match self {
            Self::At(offset) => Self::At(offset + skipped),
            within @ Self::Within(_) => within,
        }
    }
}

/// A parsed expression.
#[derive(Clone, Debug)]
pub struct Expr {
    /// What it is.
    pub kind: Kind,
    /// Where it is.
    pub span: Span,
    depth: usize,
}

/// The forms of expression.
#[derive(Clone, Debug)]
pub enum Kind {
    /// `1.5`, `'text'`, `true`
    Literal(Value),
    /// `n`
    Name(String),
    /// `[1, 2]`
    List(Vec<Expr>),
    /// `device.name`
    Field(Box<Expr>, String),
    /// `a[r, c]` and `a[r][c]`
    Index(Box<Expr>, Vec<Expr>),
    /// `-a`, `a + b`
    Operator(&'static str, Vec<Expr>),
    /// `sqrt(x)`, `mine.blur(photo, radius = 2)`
    Call(String, Vec<Argument>),
    /// `condition ? then : otherwise`, and what `&&` and `||` mean
    Choice(Box<[Expr; 3]>),
    /// `let name = value; body`
    Let(String, Box<[Expr; 2]>),
    /// `function(name in sequence, body)`
    Reduce(String, String, Box<[Expr; 2]>),
    /// `[r, c] => body`
    Indexed(Vec<String>, Box<Expr>),
}

/// One argument of a call.
#[derive(Clone, Debug)]
pub struct Argument {
    /// The parameter's name, where the call gives it.
    pub name: Option<(String, Span)>,
    /// The value.
    pub value: Expr,
}

impl Expr {
    /// Parses `text`.
    pub fn parse(text: &str, origin: Origin) -> Result<Self> {
        parser::parse(text, origin)
    }

    /// An expression of the given form.
    pub fn new(kind: Kind, span: Span) -> Self {
        let depth = 1 + kind.children().map(|child| child.depth).max().unwrap_or(0);
        Self { kind, span, depth }
    }

    /// The name, if the expression is nothing more.
    pub(crate) fn as_name(&self) -> Option<&str> {
        match &self.kind {
            Kind::Name(name) => Some(name),
            _ => None,
        }
    }
}

impl Kind {
    /// `base[more]`, where `a[r][c]` is `a[r, c]`.
    fn index(base: Expr, more: Vec<Expr>) -> Self {
        match base.kind {
            Self::Index(base, indices) => Self::Index(base, [indices, more].concat()),
            _ => Self::Index(Box::new(base), more),
        }
    }

    fn children(&self) -> impl Iterator<Item = &Expr> {
        let (first, rest, arguments): (Option<&Expr>, &[Expr], &[Argument]) = match self {
            Self::Literal(_) | Self::Name(_) => (None, &[], &[]),
            Self::List(items) | Self::Operator(_, items) => (None, items, &[]),
            Self::Field(inner, _) | Self::Indexed(_, inner) => (Some(inner), &[], &[]),
            Self::Index(base, indices) => (Some(base), indices, &[]),
            Self::Call(_, arguments) => (None, &[], arguments),
            Self::Choice(parts) => (None, &parts[..], &[]),
            Self::Let(_, parts) | Self::Reduce(_, _, parts) => (None, &parts[..], &[]),
        };
        first.into_iter().chain(rest).chain(arguments.iter().map(|argument| &argument.value))
    }
}
