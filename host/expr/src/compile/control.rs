//! The forms that decide what is evaluated: `?:`, `let` and reductions.

use kernjob_array::{Number, Scalar};

use super::{Compiler, Local, Term};
use crate::lanes::{Form, Node, Reduce, Reduction};
use crate::ops::{cast, common, widened};
use crate::{Expr, Kind, Result, Sequence, Span, Value};

impl<'a> Compiler<'a> {
    fn maybe_unreached<T>(&mut self, compile: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.unreached, true);
        let compiled = compile(self);
        self.unreached = outer;
        compiled
    }

    fn with_local<T>(
        &mut self,
        name: &'a str,
        local: Local,
        compile: impl FnOnce(&mut Self) -> T,
    ) -> T {
        self.locals.push((name, local));
        let compiled = compile(self);
        self.locals.pop();
        compiled
    }

    fn new_slot(&mut self) -> usize {
        self.slots += 1;
        self.slots - 1
    }

    pub(super) fn choice(
        &mut self,
        [condition, then, otherwise]: &'a [Expr; 3],
        span: Span,
    ) -> Result<Term> {
        let condition = match self.term(condition)? {
            Term::Value(value) if value.is_true(condition.span)? => {
                return self.taken(then, otherwise);
            }
            Term::Value(_) => return self.taken(otherwise, then),
            term => self.numeric(term, condition.span)?,
        };
        let zero = Node::constant(Number::Int(0).into(), span);
        let condition = self.apply("!=", vec![condition, zero], span)?;
        let condition = self.numeric(condition, span)?;
        let (then, otherwise) =
            self.maybe_unreached(|this| (this.node(then), this.node(otherwise)));
        let (then, otherwise) = (then?, otherwise?);
        let types = [then.declared, otherwise.declared];
        let declared = if types[0] == types[1] { types[0] } else { common(&types) };
        then.may_become(declared)?;
        otherwise.may_become(declared)?;
        let parts = [
            condition,
            self.convert(then, widened(declared))?,
            self.convert(otherwise, widened(declared))?,
        ];
        self.settle(Node::new(Form::Choice(Box::new(parts)), declared, span))
    }

    /// The branch that a known condition takes. As in C, the other one still has a say in the type.
    fn taken(&mut self, taken: &'a Expr, other: &'a Expr) -> Result<Term> {
        let term = self.term(taken)?;
        if matches!(term, Term::Value(Value::Text(_) | Value::Sequence(_) | Value::Table(_))) {
            return Ok(term);
        }
        let inputs = self.inputs.len();
        let other = self.maybe_unreached(|this| this.node(other)).map(|node| node.declared);
        self.inputs.truncate(inputs);
        match other {
            Ok(other) if widened(other) != Scalar::Long => {
                let node = self.numeric(term, taken.span)?;
                node.may_become(other)?;
                let op = cast(
                    node.declared,
                    if node.declared == other { other } else { common(&[node.declared, other]) },
                );
                self.fold(op, vec![node], false, taken.span)
            }
            _ => Ok(term),
        }
    }

    pub(super) fn binding(
        &mut self,
        name: &'a str,
        [value, body]: &'a [Expr; 2],
        span: Span,
    ) -> Result<Term> {
        match self.term(value)? {
            Term::Value(value) => {
                self.with_local(name, Local::Value(value), |this| this.term(body))
            }
            Term::Buffer(part) => {
                self.with_local(name, Local::Buffer(part), |this| this.term(body))
            }
            Term::Node(value) => {
                let node = self.bind_node(name, value, body, span)?;
                self.settle(node)
            }
        }
    }

    fn bind_node(
        &mut self,
        name: &'a str,
        value: Node,
        body: &'a Expr,
        span: Span,
    ) -> Result<Node> {
        let slot = self.new_slot();
        let body =
            self.with_local(name, Local::Slot(slot, value.declared), |this| this.node(body))?;
        let declared = body.declared;
        Ok(Node::new(Form::Let(slot, Box::new([value, body])), declared, span))
    }

    pub(super) fn reduction(
        &mut self,
        function: &str,
        variable: &'a str,
        [sequence, term]: &'a [Expr; 2],
        span: Span,
    ) -> Result<Term> {
        let (_, reduction) = (Reduction::NAMED.into_iter().find(|(name, _)| *name == function))
            .ok_or_else(|| {
                span.unknown("reduction", function, Reduction::NAMED.map(|(name, _)| name))
            })?;
        let integer = |value: i64| Node::constant(Number::Int(value).into(), sequence.span);
        let slot = self.new_slot();
        let mut item = None;
        let [start, end, step] = match &sequence.kind {
            Kind::Call(name, arguments) if name == "range" => {
                self.range_bounds(arguments, sequence.span)?
            }
            _ => match self.value(sequence)?.sequence(sequence.span)? {
                &Sequence::Range { start, step, len } => {
                    [start, start.saturating_add(step.saturating_mul(len as i64)), step]
                        .map(integer)
                }
                list @ Sequence::List(_) => {
                    let position = Node::variable(slot, Scalar::Long, sequence.span);
                    item = Some(self.gather_from_list(list, vec![position], sequence.span)?);
                    [0, list.len() as i64, 1].map(integer)
                }
            },
        };
        let term = self.maybe_unreached(|this| match item {
            Some(item) => this.bind_node(variable, item, term, term.span),
            None => {
                this.with_local(variable, Local::Slot(slot, Scalar::Long), |this| this.node(term))
            }
        })?;
        let declared = reduction.result(term.declared);
        let reduce =
            Reduce { reduction, overflow: self.overflow, slot, parts: [start, end, step, term] };
        self.settle(Node::new(Form::Reduce(Box::new(reduce)), declared, span))
    }
}
