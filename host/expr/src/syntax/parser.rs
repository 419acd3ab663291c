//! A precedence-climbing parser with C's operators.

use super::lexer::{Token, tokens};
use super::{Argument, Expr, Function, Kind, Origin};
use crate::{Error, Result, Span, Value};

const MAX_BYTES: usize = 64 << 10;
pub(super) const MAX_DEPTH: usize = 128;

/// Binary operators, loosest first.
const LEVELS: [&[&str]; 10] = [
    &["||"],
    &["&&"],
    &["|"],
    &["^"],
    &["&"],
    &["==", "!="],
    &["<", "<=", ">", ">="],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/", "%"],
];

pub(super) fn parse(text: &str, origin: Origin) -> Result<Expr> {
    parse_all(text, origin, Parser::whole)
}

pub(super) fn parse_function(text: &str, origin: Origin) -> Result<Function> {
    parse_all(text, origin, Parser::function)
}

fn parse_all<'a, T>(
    text: &'a str,
    origin: Origin,
    rule: fn(&mut Parser<'a>) -> Result<T>,
) -> Result<T> {
    if text.len() > MAX_BYTES {
        let error = origin.span(0..1).error("this expression is longer than the limit of 64 KiB");
        return Err(error.help("give long data as a list or in a file"));
    }
    let mut parser = Parser { tokens: tokens(text, origin)?, next: 0, nesting: 0 };
    let parsed = rule(&mut parser)?;
    match parser.peek(0) {
        Token::End => Ok(parsed),
        _ => Err(parser.expected("an operator or the end")),
    }
}

struct Parser<'a> {
    tokens: Vec<(Token<'a>, Span)>,
    next: usize,
    nesting: usize,
}

impl<'a> Parser<'a> {
    fn peek(&self, ahead: usize) -> &Token<'a> {
        &self.tokens[(self.next + ahead).min(self.tokens.len() - 1)].0
    }

    fn here(&self) -> Span {
        self.tokens[self.next].1
    }

    fn eat(&mut self, symbol: &'static str) -> bool {
        let found = *self.peek(0) == Token::Symbol(symbol);
        self.next += usize::from(found);
        found
    }

    fn expected(&self, what: &str) -> Error {
        let (found, help) = match self.peek(0) {
            Token::Literal(value) => (value.describe(), None),
            Token::Symbol("=") => ("`=`".to_owned(), Some("compare with `==`")),
            Token::Symbol("*") => ("`*`".to_owned(), Some("a power is written `pow(x, y)`")),
            Token::Name("and" | "or") => ("a word".to_owned(), Some("write `&&` or `||`, as in C")),
            Token::Name(text) | Token::Symbol(text) => (format!("`{text}`"), None),
            Token::End => ("the end of the expression".to_owned(), None),
        };
        self.here()
            .error(format!("expected {what}, found {found}"))
            .help_if(help.map(str::to_owned))
    }

    fn expect(&mut self, symbol: &'static str) -> Result<()> {
        if self.eat(symbol) { Ok(()) } else { Err(self.expected(&format!("`{symbol}`"))) }
    }

    fn name(&mut self) -> Result<String> {
        let Token::Name(name) = *self.peek(0) else { return Err(self.expected("a name")) };
        self.next += 1;
        Ok(name.to_owned())
    }

    /// An expression from `start` to the last token taken.
    fn finish(&self, kind: Kind, start: Span) -> Result<Expr> {
        let expr = Expr::new(kind, start.to(self.tokens[self.next - 1].1));
        if expr.depth > MAX_DEPTH { Err(too_deep(expr.span)) } else { Ok(expr) }
    }

    fn nested(&mut self, parse: fn(&mut Self) -> Result<Expr>) -> Result<Expr> {
        if self.nesting == MAX_DEPTH {
            return Err(too_deep(self.here()));
        }
        self.nesting += 1;
        let expr = parse(self);
        self.nesting -= 1;
        expr
    }

    fn separated<T>(
        &mut self,
        close: &'static str,
        item: fn(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            items.push(item(self)?);
            if !self.eat(",") && *self.peek(0) != Token::Symbol(close) {
                return Err(self.expected(&format!("`,` or `{close}`")));
            }
        }
        Ok(items)
    }

    fn function(&mut self) -> Result<Function> {
        let with_example =
            |error: Error| error.help("write a function as in `(r, c) => r * n + c`");
        let start = self.here();
        self.expect("(").map_err(with_example)?;
        let parameters = self.separated(")", Self::name).map_err(with_example)?;
        let span = start.to(self.tokens[self.next - 1].1);
        self.expect("=>").map_err(with_example)?;
        let mut seen = std::collections::HashSet::new();
        for name in &parameters {
            if matches!(name.as_str(), "true" | "false") {
                return Err(span.error(format!("`{name}` cannot be a name")));
            } else if !seen.insert(name) {
                return Err(span.error(format!("the parameter `{name}` is named twice")));
            }
        }
        Ok(Function { parameters, body: self.whole()? })
    }

    fn whole(&mut self) -> Result<Expr> {
        let start = self.here();
        if self.tokens[self.next..].iter().any(|(token, _)| *token == Token::Symbol("=>")) {
            let help = "name the indices as in `[i] => 2 * i`; a function belongs in `[functions]`";
            self.expect("[").map_err(|error| error.help(help))?;
            let names = self.separated("]", Self::name)?;
            self.expect("=>")?;
            let body = self.expression()?;
            return self.finish(Kind::Indexed(names, Box::new(body)), start);
        }
        self.expression()
    }

    fn expression(&mut self) -> Result<Expr> {
        self.nested(Self::binding_or_choice)
    }

    fn binding_or_choice(&mut self) -> Result<Expr> {
        let start = self.here();
        if let (Token::Name("let"), Token::Name(_)) = (self.peek(0), self.peek(1)) {
            self.next += 1;
            let name = self.name()?;
            self.expect("=")?;
            let value = self.expression()?;
            self.expect(";")?;
            let body = self.expression()?;
            return self.finish(Kind::Let(name, Box::new([value, body])), start);
        }
        let condition = self.binary(0)?;
        if !self.eat("?") {
            return Ok(condition);
        }
        let then = self.expression()?;
        self.expect(":")?;
        let otherwise = self.expression()?;
        self.finish(Kind::Choice(Box::new([condition, then, otherwise])), start)
    }

    fn binary(&mut self, loosest: usize) -> Result<Expr> {
        let start = self.here();
        let mut left = self.unary()?;
        while let Token::Symbol(symbol) = *self.peek(0)
            && let Some(level) =
                (loosest..LEVELS.len()).find(|&level| LEVELS[level].contains(&symbol))
        {
            let span = self.here();
            self.next += 1;
            let right = self.binary(level + 1)?;
            let literal = |value: i64| Expr::new(Kind::Literal(value.into()), span);
            let truth = |expr: Expr| {
                let span = expr.span;
                Expr::new(Kind::Operator("!=", vec![expr, literal(0)]), span)
            };
            let kind = match symbol {
                "&&" => Kind::Choice(Box::new([left, truth(right), literal(0)])),
                "||" => Kind::Choice(Box::new([left, literal(1), truth(right)])),
                _ => Kind::Operator(symbol, vec![left, right]),
            };
            left = self.finish(kind, start)?;
        }
        Ok(left)
    }

    fn unary(&mut self) -> Result<Expr> {
        let start = self.here();
        if let Token::Symbol(symbol @ ("-" | "+" | "!" | "~")) = *self.peek(0) {
            self.next += 1;
            let operand = self.nested(Self::unary)?;
            return self.finish(Kind::Operator(symbol, vec![operand]), start);
        }
        let mut expr = self.primary()?;
        loop {
            let kind = if self.eat(".") {
                Kind::Field(Box::new(expr), self.name()?)
            } else if self.eat("[") {
                Kind::index(expr, self.separated("]", Self::expression)?)
            } else if self.eat("(") {
                self.call(&expr)?
            } else {
                return Ok(expr);
            };
            expr = self.finish(kind, start)?;
        }
    }

    fn call(&mut self, callee: &Expr) -> Result<Kind> {
        let function = match &callee.kind {
            Kind::Name(name) => Some(name.clone()),
            Kind::Field(plugin, name) => plugin.as_name().map(|plugin| format!("{plugin}.{name}")),
            _ => None,
        };
        let function =
            function.ok_or_else(|| callee.span.error("this is not the name of a function"))?;
        if let (Token::Name(_), Token::Name("in")) = (self.peek(0), self.peek(1)) {
            let variable = self.name()?;
            self.next += 1;
            let sequence = self.expression()?;
            self.expect(",")?;
            let body = self.expression()?;
            self.expect(")")?;
            return Ok(Kind::Reduce(function, variable, Box::new([sequence, body])));
        }
        Ok(Kind::Call(function, self.separated(")", Self::argument)?))
    }

    fn argument(&mut self) -> Result<Argument> {
        let mut name = None;
        if let (Token::Name(text), Token::Symbol("=")) = (self.peek(0), self.peek(1)) {
            name = Some(((*text).to_owned(), self.here()));
            self.next += 2;
        }
        Ok(Argument { name, value: self.expression()? })
    }

    fn primary(&mut self) -> Result<Expr> {
        let start = self.here();
        if self.eat("(") {
            let inner = self.expression()?;
            self.expect(")")?;
            let is_type = inner
                .as_name()
                .is_some_and(|name| kernjob_array::Scalar::from_name(name).is_some());
            if is_type
                && matches!(self.peek(0), Token::Name(_) | Token::Literal(_) | Token::Symbol("("))
            {
                let error = inner.span.error("casts are written as calls");
                return Err(error.help("write `uint(x)`, not `(uint)x`"));
            }
            return self.finish(inner.kind, start);
        }
        if self.eat("[") {
            let items = self.separated("]", Self::expression)?;
            return self.finish(Kind::List(items), start);
        }
        let kind = match self.peek(0) {
            Token::Literal(value) => Kind::Literal(value.clone()),
            Token::Name("true") => Kind::Literal(Value::Bool(true)),
            Token::Name("false") => Kind::Literal(Value::Bool(false)),
            Token::Name(name) => Kind::Name((*name).to_owned()),
            _ => return Err(self.expected("a value")),
        };
        self.next += 1;
        self.finish(kind, start)
    }
}

pub(super) fn too_deep(span: Span) -> Error {
    span.error(format!("this expression nests deeper than the limit of {MAX_DEPTH}"))
        .help("each operator in `a + b + c` counts as a level; move parts to `[let]` or to buffers")
}
