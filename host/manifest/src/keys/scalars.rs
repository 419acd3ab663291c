//! What a string means: an expression where a number belongs, and a template where text does.

use std::ops::Deref;

use kernjob_expr::{Expr, Kind, Origin, Result, Scope, Span, Template, Value, evaluate};
use schemars::JsonSchema;

use crate::read::{Read, all, schema_like};
use crate::{Data, Node, Problems};

/// A number, a boolean, an expression in quotes, or a list of these.
#[derive(Clone, Debug)]
pub struct Expression(pub Expr);

/// A number, or an expression in quotes such as "round_up(n, 64)".
#[derive(JsonSchema)]
#[schemars(untagged, rename = "Expression")]
#[expect(dead_code, reason = "only its schema is used")]
enum ExpressionSchema {
    Number(f64),
    Bool(bool),
    Text(String),
    List(Vec<Expression>),
}

schema_like!(Expression => ExpressionSchema);

impl Read for Expression {
    fn read(node: &Node, problems: &mut Problems) -> Result<Self> {
        let kind = match &node.data {
            Data::Text(text, origin) => return node.expression(text, *origin).map(Self),
            Data::Number(number) => Kind::Literal((*number).into()),
            Data::Bool(value) => Kind::Literal(Value::Bool(*value)),
            Data::List(items) => Kind::List(all(items.iter(), problems, |item, problems| {
                Ok(Self::read(item, problems)?.0)
            })?),
            Data::Table(_) => return Err(node.expected("a number or an expression")),
        };
        Ok(Self(Expr::new(kind, node.span)))
    }
}

impl Deref for Expression {
    type Target = Expr;

    fn deref(&self) -> &Expr {
        &self.0
    }
}

impl Expression {
    /// Its value as a size, count or offset.
    pub fn size(&self, scope: &dyn Scope) -> Result<usize> {
        evaluate(self, scope)?.size(self.span)
    }

    /// Its value as one size or a list of them.
    pub fn sizes(&self, scope: &dyn Scope) -> Result<Vec<usize>> {
        use kernjob_array::MAX_RANK;
        match evaluate(self, scope)? {
            Value::Sequence(items) if (1..=MAX_RANK).contains(&items.len()) => {
                items.iter().map(|item| item.size(self.span)).collect()
            }
            Value::Sequence(_) => {
                Err(self.span.error(format!("expected from 1 to {MAX_RANK} sizes")))
            }
            value => Ok(vec![value.size(self.span)?]),
        }
    }

    /// Its value as a condition.
    pub fn holds(&self, scope: &dyn Scope) -> Result<bool> {
        evaluate(self, scope)?.is_true(self.span)
    }
}

/// Text with `{expression}` filled in.
#[derive(Clone, Debug)]
pub struct Text(pub Template);

schema_like!(Text => String);

impl Read for Text {
    fn read(node: &Node, _: &mut Problems) -> Result<Self> {
        let (text, origin) = node.text()?;
        let template = Template::parse(text, origin, node.span)?;
        match &node.functions {
            Some(functions) => template.expanded(functions).map(Self),
            None => Ok(Self(template)),
        }
    }
}

impl Deref for Text {
    type Target = Template;

    fn deref(&self) -> &Template {
        &self.0
    }
}

impl Text {
    /// Its value as the position of one of the `known` words.
    pub fn keyword(&self, known: &[&str], scope: &dyn Scope) -> Result<usize> {
        crate::read::keyword(&self.render(scope)?, known, self.span)
    }

    /// Its value as a time such as `30s`.
    pub fn duration(&self, scope: &dyn Scope) -> Result<std::time::Duration> {
        // Longer is forever, and would overflow a clock.
        const CENTURY: std::time::Duration = std::time::Duration::from_hours(100 * 365 * 24);
        let text = self.render(scope)?;
        let time = humantime::parse_duration(&text).ok().filter(|time| !time.is_zero());
        time.map(|time| time.min(CENTURY)).ok_or_else(|| {
            self.span
                .error(format!("`{text}` is not a length of time"))
                .help("write it as in \"500ms\", \"30s\" or \"10min\"")
        })
    }
}

/// Text that is taken as it is.
#[derive(Clone, Debug)]
pub struct Verbatim {
    /// The text.
    pub text: std::sync::Arc<str>,
    /// Where its characters stand.
    pub origin: Origin,
    /// Where the string stands.
    pub span: Span,
}

schema_like!(Verbatim => String);

impl Read for Verbatim {
    fn read(node: &Node, _: &mut Problems) -> Result<Self> {
        match &node.data {
            Data::Text(text, origin) => {
                Ok(Self { text: text.clone(), origin: *origin, span: node.span })
            }
            _ => Err(node.expected("text in quotes")),
        }
    }
}

/// A value as written, in which a string is text.
#[derive(Clone, Debug)]
pub struct Literal(pub Value);

schema_like!(Literal => serde_json::Value);

impl Read for Literal {
    fn read(node: &Node, _: &mut Problems) -> Result<Self> {
        fn value(node: &Node) -> Value {
            match &node.data {
                Data::Number(number) => (*number).into(),
                Data::Bool(value) => Value::Bool(*value),
                Data::Text(text, _) => Value::Text(text.clone()),
                Data::List(items) => items.iter().map(value).collect(),
                Data::Table(table) => table
                    .iter()
                    .map(|(key, (_, node))| (key.clone(), value(node)))
                    .collect::<kernjob_expr::Table>()
                    .into(),
            }
        }
        Ok(Self(value(node)))
    }
}
