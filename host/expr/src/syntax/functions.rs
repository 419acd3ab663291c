//! A job's own functions. Each call is written out, so nothing later needs to know of them.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::parser::{self, MAX_DEPTH};
use super::{Argument, Expr, Kind, Origin};
use crate::{Result, Span, is_builtin};

/// How many names, numbers and operations one call may be written out to.
const MAX_PARTS: usize = 20_000;
/// The same for all calls of a job.
const MAX_TOTAL_PARTS: usize = 3_000_000;

/// `(r, c) => body`
#[derive(Debug)]
pub struct Function {
    pub(super) parameters: Vec<String>,
    pub(super) body: Expr,
}

impl Function {
    /// Parses `text` as the function `name`, which is given at `span`.
    pub fn parse(name: &str, span: Span, text: &str, origin: Origin) -> Result<Self> {
        if is_builtin(name) {
            let error = span.error(format!("`{name}` is a built-in function already"));
            return Err(error.help("give yours another name"));
        }
        parser::parse_function(text, origin)
    }
}

/// Counts the parts that the calls of one job have been written out to.
pub type Written = Arc<AtomicUsize>;

/// Functions that may call one another.
#[derive(Debug, Default)]
pub struct Functions {
    defined: HashMap<String, Function>,
    /// The names that each takes from the job, itself or through others.
    reads: HashMap<String, HashSet<String>>,
    /// The names that any body takes from the job.
    free: HashSet<String>,
    written: Written,
}

impl Functions {
    /// Tries each function, so that one which nothing calls is checked too.
    pub fn new(defined: Vec<(String, Function)>, written: Written) -> Result<Self> {
        let names: Vec<_> = defined.iter().map(|(name, _)| name.clone()).collect();
        let mut functions =
            Self { defined: defined.into_iter().collect(), written, ..Self::default() };
        for name in names {
            let Function { parameters, body } = &functions.defined[&name];
            let value = Expr::new(Kind::Literal(0_i64.into()), body.span);
            let arguments = vec![Argument { name: None, value }; parameters.len()];
            let trial =
                functions.expand(Expr::new(Kind::Call(name.clone(), arguments), body.span))?;
            let reads: HashSet<_> = trial.mentions().iter().map(|it| it.name.to_owned()).collect();
            let own = body.mentions().into_iter().map(|mention| mention.name.to_owned());
            functions.free.extend(own.filter(|name| !parameters.contains(name)));
            functions.reads.insert(name, reads);
        }
        Ok(functions)
    }

    /// The names that the function `name` takes from the job; none if there is no such function.
    pub fn reads(&self, name: &str) -> impl Iterator<Item = &String> {
        self.reads.get(name).into_iter().flatten()
    }

    /// `expr` with each call of these functions written out.
    pub fn expand(&self, expr: Expr) -> Result<Expr> {
        if !self.are_called_in(&expr) {
            return Ok(expr);
        }
        Expander { functions: self, calls: Vec::new(), locals: Vec::new(), parts: 0, nesting: 0 }
            .expand(&expr)
    }

    fn are_called_in(&self, expr: &Expr) -> bool {
        matches!(&expr.kind, Kind::Call(name, _) if self.defined.contains_key(name))
            || expr.kind.children().any(|child| self.are_called_in(child))
    }
}

struct Expander<'a> {
    functions: &'a Functions,
    /// The calls that are being written out, outermost first.
    calls: Vec<(&'a str, Span)>,
    /// What replaces each parameter and local name of the innermost call.
    locals: Vec<(&'a str, Local)>,
    /// Of the outermost call.
    parts: usize,
    nesting: usize,
}

enum Local {
    Argument(Expr),
    Renamed(String),
}

impl<'a> Expander<'a> {
    fn expand(&mut self, expr: &'a Expr) -> Result<Expr> {
        let outermost = self.calls.first().map_or(expr.span, |(_, span)| *span);
        if self.nesting == 2 * MAX_DEPTH {
            return Err(parser::too_deep(outermost));
        }
        self.count(1)?;
        let outer = self.locals.len();
        self.nesting += 1;
        let expanded = self.rebuild(expr)?;
        self.nesting -= 1;
        self.locals.truncate(outer);
        if expanded.depth > MAX_DEPTH { Err(parser::too_deep(outermost)) } else { Ok(expanded) }
    }

    fn each(&mut self, items: &'a [Expr]) -> Result<Vec<Expr>> {
        items.iter().map(|item| self.expand(item)).collect()
    }

    fn rebuild(&mut self, expr: &'a Expr) -> Result<Expr> {
        let kind = match &expr.kind {
            Kind::Literal(_) => expr.kind.clone(),
            Kind::Name(name) => return self.name(name, expr),
            Kind::Call(name, arguments) => return self.call(name, arguments, expr.span),
            Kind::List(items) => Kind::List(self.each(items)?),
            Kind::Operator(symbol, operands) => Kind::Operator(symbol, self.each(operands)?),
            Kind::Field(base, field) => Kind::Field(Box::new(self.expand(base)?), field.clone()),
            Kind::Index(base, indices) => Kind::index(self.expand(base)?, self.each(indices)?),
            Kind::Choice(parts) => {
                let parts = self.each(&parts[..])?.try_into();
                Kind::Choice(parts.expect("a choice has three parts"))
            }
            Kind::Let(name, parts) => {
                let (name, parts) = self.binding(name, parts)?;
                Kind::Let(name, parts)
            }
            Kind::Reduce(function, name, parts) => {
                let (name, parts) = self.binding(name, parts)?;
                Kind::Reduce(function.clone(), name, parts)
            }
            Kind::Indexed(names, body) => {
                let names = names.iter().map(|name| self.define(name)).collect();
                Kind::Indexed(names, Box::new(self.expand(body)?))
            }
        };
        Ok(Expr::new(kind, expr.span))
    }

    fn binding(&mut self, name: &'a str, parts: &'a [Expr; 2]) -> Result<(String, Box<[Expr; 2]>)> {
        let value = self.expand(&parts[0])?;
        let name = self.define(name);
        Ok((name, Box::new([value, self.expand(&parts[1])?])))
    }

    /// Renames a local, so that it hides no name of an argument or of another function's body.
    fn define(&mut self, name: &'a str) -> String {
        let level = self.calls.len();
        let may_hide = level > 0 || self.functions.free.contains(name);
        let renamed = if may_hide { format!("{name}#{level}") } else { name.to_owned() };
        self.locals.push((name, Local::Renamed(renamed.clone())));
        renamed
    }

    fn name(&mut self, name: &str, expr: &Expr) -> Result<Expr> {
        match self.locals.iter().rfind(|(local, _)| *local == name) {
            None => Ok(expr.clone()),
            Some((_, Local::Renamed(name))) => Ok(Expr::new(Kind::Name(name.clone()), expr.span)),
            Some((_, Local::Argument(value))) => {
                let value = value.clone();
                self.count(parts(&value) - 1).map(|()| value)
            }
        }
    }

    fn call(&mut self, name: &'a str, given: &'a [Argument], span: Span) -> Result<Expr> {
        let mut arguments = Vec::new();
        for Argument { name, value } in given {
            arguments.push(Argument { name: name.clone(), value: self.expand(value)? });
        }
        let Some(function) = self.functions.defined.get(name) else {
            return Ok(Expr::new(Kind::Call(name.to_owned(), arguments), span));
        };
        self.check_call(name, &function.parameters, given, span)?;
        let bound = (function.parameters.iter().zip(arguments))
            .map(|(parameter, argument)| (parameter.as_str(), Local::Argument(argument.value)));
        let callers = std::mem::replace(&mut self.locals, bound.collect());
        if self.calls.is_empty() {
            self.parts = 0;
        }
        self.calls.push((name, span));
        let body = self.expand(&function.body)?;
        self.calls.pop();
        self.locals = callers;
        Ok(Expr { span, ..body })
    }

    fn check_call(
        &self,
        name: &str,
        parameters: &[String],
        given: &[Argument],
        span: Span,
    ) -> Result<()> {
        if let Some(first) = self.calls.iter().position(|(called, _)| *called == name) {
            let circle: Vec<_> = self.calls[first..].iter().map(|(called, _)| *called).collect();
            let message = format!("`{name}` calls itself: {} -> {name}", circle.join(" -> "));
            return Err(span.error(message).help("to repeat, use a reduction or `iterate`"));
        }
        let error = match given.iter().find_map(|argument| argument.name.as_ref()) {
            Some((_, place)) => place.error(format!("`{name}` takes its arguments by position")),
            None if given.len() == parameters.len() => return Ok(()),
            None => span.error(format!(
                "`{name}` takes {} argument{}, not {}",
                parameters.len(),
                if parameters.len() == 1 { "" } else { "s" },
                given.len()
            )),
        };
        Err(error.help(format!("write `{name}({})`", parameters.join(", "))))
    }

    fn count(&mut self, parts: usize) -> Result<()> {
        let Some(&(name, span)) = self.calls.first() else { return Ok(()) };
        self.parts += parts;
        let message = if self.parts > MAX_PARTS {
            format!("written out, this call of `{name}` has more parts than the limit of 20,000")
        } else if self.functions.written.fetch_add(parts, Relaxed) > MAX_TOTAL_PARTS {
            "written out, the job's calls have more parts than the limit of 3 million".to_owned()
        } else {
            return Ok(());
        };
        let help = "each use of a parameter repeats its argument; name it once, as in `(x) => let v = x; v * v`";
        Err(span.error(message).help(help))
    }
}

fn parts(expr: &Expr) -> usize {
    1 + expr.kind.children().map(parts).sum::<usize>()
}
