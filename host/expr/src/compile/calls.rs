//! Calls of built-in functions.

use kernjob_array::{Element, Layout, Number, Scalar};

use super::{Compiler, Term};
use crate::lanes::{Node, Reduction};
use crate::ops::{Op, Overflow};
use crate::{Argument, Error, Expr, Result, Sequence, Span, Value};

/// The functions that take something other than numbers, with their parameters.
const SPECIAL: [(&str, &str); 9] = [
    ("has", "list, item"),
    ("len", "buffer"),
    ("matches", "text, 'regex'"),
    ("offset", "buffer"),
    ("range", "start, end, step"),
    ("result", "buffer"),
    ("shape", "buffer"),
    ("sizeof", "type"),
    ("strides", "buffer"),
];

/// Whether `name` is a function of the language, as opposed to a plugin's.
pub fn is_builtin(name: &str) -> bool {
    SPECIAL.iter().any(|(special, _)| *special == name) || is_reduction(name) || Op::exists(name)
}

/// The function that is one letter away from `name`.
pub fn nearest_function(name: &str) -> Option<String> {
    let cuts = || {
        name.char_indices()
            .map(|(at, letter)| (&name[..at], &name[at..], &name[at + letter.len_utf8()..]))
            .chain([(name, "", "")])
            .take(24)
    };
    let with_letter = |letter| {
        cuts().flat_map(move |(head, tail, rest)| {
            [format!("{head}{letter}{tail}"), format!("{head}{letter}{rest}")]
        })
    };
    let mut near = [name.to_lowercase()]
        .into_iter()
        .chain(cuts().map(|(head, _, rest)| format!("{head}{rest}")))
        .chain(('a'..='z').flat_map(with_letter));
    near.find(|near| is_builtin(near))
}

fn is_reduction(name: &str) -> bool {
    Reduction::NAMED.iter().any(|(reduction, _)| *reduction == name)
}

/// Says why `name` does not take operands declared as `types`.
pub(super) fn no_such_function(name: &str, types: &[Scalar], span: Span) -> Error {
    let takes = |types: &[Scalar]| Op::find(name, types, Overflow::Wraps).is_some();
    let names: Vec<_> = types.iter().map(|scalar| scalar.name()).collect();
    let help = match name {
        "%" => "use `fmod(x, y)` for floats",
        "^" => "`^` is exclusive or; a power is written `pow(x, y)`",
        _ if name.starts_with("as_") => {
            "cast to a type of the same size first, as in `as_uint(float(x))`"
        }
        _ if types.first() == Some(&Scalar::Long)
            && !types.iter().any(|scalar| scalar.is_float())
            && takes(&vec![Scalar::Int; types.len()]) =>
        {
            "the first operand decides the number of bits; cast it to the kernel's type, as in `uint(x)`"
        }
        _ if takes(&vec![Scalar::Int; types.len()]) => {
            "cast its operands to an integer type, as in `int(x)`"
        }
        _ => "check the number of arguments",
    };
    span.error(format!("`{name}` does not take ({})", names.join(", "))).help(help)
}

impl<'a> Compiler<'a> {
    pub(super) fn call(
        &mut self,
        function: &str,
        arguments: &'a [Argument],
        span: Span,
    ) -> Result<Term> {
        if let Some((_, span)) = arguments.iter().find_map(|argument| argument.name.as_ref())
            && is_builtin(function)
        {
            return Err(span.error(format!("`{function}` takes its arguments by position")));
        }
        let operands: Vec<&Expr> = arguments.iter().map(|argument| &argument.value).collect();
        let value = match (function, &operands[..]) {
            ("result", [buffer]) => return self.result(buffer),
            ("len", [of]) => self.len(of)?,
            ("shape" | "offset" | "strides", [of]) => self.geometry(function, of)?,
            ("sizeof", [ty]) => (self.size_of(ty)? as u64).into(),
            ("range", _) => self.range(arguments, span)?,
            ("has", [list, item]) => {
                let (items, item) = (self.value(list)?, self.value(item)?);
                i64::from(items.sequence(list.span)?.contains(&item)).into()
            }
            ("matches", [text, pattern]) => {
                let regex = regex::Regex::new(self.value(pattern)?.text(pattern.span)?).map_err(
                    |error| {
                        pattern
                            .span
                            .error("this is not a regular expression")
                            .help(error.to_string())
                    },
                )?;
                i64::from(regex.is_match(self.value(text)?.text(text.span)?)).into()
            }
            ("min" | "max", [_, _, ..]) => return self.extreme(function, &operands, span),
            _ if is_reduction(function) => {
                let help = format!("write `{function}(i in range(n), x[i])`");
                return Err(span.error(format!("`{function}` needs a range")).help(help));
            }
            _ => return self.numeric_call(function, &operands, span),
        };
        Ok(Term::Value(value))
    }

    /// `min` or `max`. Taking the operands by halves keeps the tree shallow.
    fn extreme(&mut self, function: &str, operands: &[&'a Expr], span: Span) -> Result<Term> {
        if let [only] = operands {
            return self.node(only).map(Term::Node);
        }
        let (first, rest) = operands.split_at(operands.len().div_ceil(2));
        let halves = [first, rest].into_iter().map(|half| {
            let term = self.extreme(function, half, span)?;
            self.numeric(term, span)
        });
        let halves = halves.collect::<Result<_>>()?;
        self.apply(function, halves, span)
    }

    fn numeric_call(&mut self, function: &str, operands: &[&'a Expr], span: Span) -> Result<Term> {
        if let Some((_, parameters)) = SPECIAL.iter().find(|(name, _)| *name == function) {
            let error = span.error("wrong number of arguments");
            return Err(error.help(format!("write `{function}({parameters})`")));
        }
        if !Op::exists(function) {
            let help = "define it in `[functions]`. If it is a plugin's function, call it in a buffer's `init`, and use that buffer here";
            return Err(span
                .error(format!("`{function}` is not a function that a formula can call"))
                .help(help)
                .did_you_mean(nearest_function(function)));
        }
        let operands = operands.iter().map(|operand| self.node(operand)).collect::<Result<_>>()?;
        self.apply(function, operands, span)
    }

    fn result(&mut self, buffer: &'a Expr) -> Result<Term> {
        let Term::Buffer(mut part) = self.term(buffer)? else {
            return Err(buffer.span.error("`result` takes the name of a buffer"));
        };
        part.name.result = true;
        Ok(Term::Buffer(part))
    }

    fn len(&mut self, of: &'a Expr) -> Result<Value> {
        let len = match self.term(of)? {
            Term::Buffer(part) => part.shape.iter().product(),
            Term::Value(Value::Text(text)) => text.len(),
            term => self.known(term, of.span)?.sequence(of.span)?.len(),
        };
        Ok((len as u64).into())
    }

    /// The `shape`, `offset` or `strides` of a buffer.
    fn geometry(&mut self, function: &str, of: &'a Expr) -> Result<Value> {
        let part = match self.term(of)? {
            Term::Buffer(part) if function == "shape" || part.label == part.name.buffer => part,
            _ => return Err(of.span.error(format!("`{function}` takes the name of a buffer"))),
        };
        let layout = self.scope.layout(&part.name.buffer);
        let sizes = match function {
            "shape" => part.shape,
            "offset" => return Ok((layout.map_or(0, |layout| layout.offset) as u64).into()),
            _ => layout.map_or_else(|| Layout::dense_strides(&part.shape), |layout| layout.strides),
        };
        Ok(sizes.into_iter().map(|size| Value::from(size as u64)).collect())
    }

    /// The size of a type, given by its name or by text that holds the name.
    fn size_of(&mut self, ty: &'a Expr) -> Result<usize> {
        let scope = self.scope;
        let named = |name: &str| Element::from_name(name).or_else(|| scope.struct_type(name));
        let unknown = |name: &str| {
            ty.span.unknown("type", name, Element::all_numeric().map(|ty| ty.to_string()))
        };
        let name = match ty.as_name() {
            Some(name) if named(name).is_some() || scope.lookup(name)?.is_none() => name.to_owned(),
            _ => self.value(ty)?.text(ty.span)?.to_owned(),
        };
        Ok(named(&name).ok_or_else(|| unknown(&name))?.size())
    }

    /// The start, end and step of `range(…)`.
    pub(super) fn range_bounds(
        &mut self,
        arguments: &'a [Argument],
        span: Span,
    ) -> Result<[Node; 3]> {
        let constant = |value| Node::constant(Number::Int(value).into(), span);
        match arguments {
            [end] => Ok([constant(0), self.integer(&end.value)?, constant(1)]),
            [start, end] => {
                Ok([self.integer(&start.value)?, self.integer(&end.value)?, constant(1)])
            }
            [start, end, step] => Ok([
                self.integer(&start.value)?,
                self.integer(&end.value)?,
                self.integer(&step.value)?,
            ]),
            _ => {
                Err(span
                    .error("write `range(end)`, `range(start, end)` or `range(start, end, step)`"))
            }
        }
    }

    fn range(&mut self, arguments: &'a [Argument], span: Span) -> Result<Value> {
        let [start, end, step] = self.range_bounds(arguments, span)?.map(|node| {
            let span = node.span;
            let bound = match node.form {
                crate::lanes::Form::Constant(value) => Value::Number(value),
                _ => self.known(Term::Node(node), span)?,
            };
            i64::try_from(bound.integer(span)?).map_err(|_| span.error("this does not fit in long"))
        });
        let (start, end, step) = (start?, end?, step?);
        if step == 0 {
            return Err(span.error("the step of a range cannot be 0"));
        }
        Ok(Value::Sequence(Sequence::Range {
            start,
            step,
            len: Sequence::range_len(start, end, step),
        }))
    }
}
