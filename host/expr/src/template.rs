//! Text with `{expression}` filled in.

use std::fmt::Write;

use crate::{Expr, Functions, Origin, Result, Scope, Span, Value, evaluate};

/// A parsed text. `{{` and `}}` stand for braces.
#[derive(Clone, Debug)]
pub struct Template {
    /// Each stretch of plain text with the expression that follows it.
    parts: Vec<(String, Option<Expr>)>,
    /// Where it is.
    pub span: Span,
}

impl Template {
    /// Parses `text`, which lies at `origin` inside `span`.
    pub fn parse(text: &str, origin: Origin, span: Span) -> Result<Self> {
        let mut parts = Vec::new();
        let mut plain = String::new();
        let mut rest = text;
        while let Some((before, after)) = rest.split_once('{') {
            plain.push_str(&before.replace("}}", "}"));
            if let Some(after) = after.strip_prefix('{') {
                plain.push('{');
                rest = after;
                continue;
            }
            let start = text.len() - after.len();
            let len = closing_brace(after).ok_or_else(|| {
                origin
                    .span(start - 1..start)
                    .error("this `{` is never closed")
                    .help("write `{{` for a brace")
            })?;
            parts.push((
                std::mem::take(&mut plain),
                Some(Expr::parse(&after[..len], origin.skip(start))?),
            ));
            rest = &after[len + 1..];
        }
        parts.push((plain + &rest.replace("}}", "}"), None));
        Ok(Self { parts, span })
    }

    /// The same with each call of `functions` written out.
    pub fn expanded(mut self, functions: &Functions) -> Result<Self> {
        for (_, expr) in &mut self.parts {
            *expr = expr.take().map(|expr| functions.expand(expr)).transpose()?;
        }
        Ok(self)
    }

    /// The text, if it has nothing to fill in.
    pub fn as_plain(&self) -> Option<&str> {
        match &self.parts[..] {
            [(text, None)] => Some(text),
            _ => None,
        }
    }

    /// The expression, if there is one and no text around it.
    pub fn as_expression(&self) -> Option<&Expr> {
        match &self.parts[..] {
            [(before, expr), (after, None)] if before.is_empty() && after.is_empty() => {
                expr.as_ref()
            }
            _ => None,
        }
    }

    /// The expressions to fill in.
    pub fn expressions(&self) -> impl Iterator<Item = &Expr> {
        self.parts.iter().filter_map(|(_, expr)| expr.as_ref())
    }

    /// The text with every expression replaced by its value. A condition becomes 1 or 0.
    pub fn render(&self, scope: &dyn Scope) -> Result<String> {
        let mut text = String::new();
        for (plain, expr) in &self.parts {
            text.push_str(plain);
            let Some(expr) = expr else { continue };
            let value = match evaluate(expr, scope)? {
                Value::Bool(value) => i64::from(value).into(),
                value @ (Value::Number(_) | Value::Text(_)) => value,
                other => {
                    let message = format!("expected a number or text, found {}", other.describe());
                    return Err(expr.span.error(message));
                }
            };
            write!(text, "{value}").expect("a string takes any text");
        }
        Ok(text)
    }
}

/// The first `}` outside quotes.
fn closing_brace(text: &str) -> Option<usize> {
    let mut quote = None;
    text.bytes().position(|byte| {
        match (quote, byte) {
            (None, b'\'' | b'"') => quote = Some(byte),
            (Some(open), _) if open == byte => quote = None,
            _ => {}
        }
        quote.is_none() && byte == b'}'
    })
}
