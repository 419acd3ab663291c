//! Turns expressions into values where it can, and into trees where it must.

mod arrays;
mod calls;
mod constants;
mod control;

use std::time::Instant;

use kernjob_array::{Region, Scalar};

pub use arrays::BufferPart;
pub(crate) use arrays::Input;
pub use calls::{is_builtin, nearest_function};
pub use constants::constant;

use crate::lanes::{Block, Form, Lanes, Machine, Node, apply};
use crate::ops::{self, Op, Overflow};
use crate::{Binding, Error, Expr, Kind, Numeric, Result, Scope, Span, Value};

/// The slot of an element's position in the region that a formula fills.
pub(crate) const POSITION: usize = 0;
/// The slot of its flat index in the whole array. The named indices follow.
pub(crate) const FLAT: usize = 1;

/// The value of a size, a condition or an argument.
pub fn evaluate(expr: &Expr, scope: &dyn Scope) -> Result<Value> {
    Compiler::new(scope, None).value(expr)
}

/// What an argument may be.
#[derive(Clone, Debug)]
pub enum Operand {
    /// A value.
    Value(Value),
    /// A buffer, or a field of its elements.
    Buffer(BufferPart),
}

/// Like [`evaluate`], where the expression may also name a buffer.
pub fn operand(expr: &Expr, scope: &dyn Scope) -> Result<Operand> {
    let mut compiler = Compiler::new(scope, None);
    match compiler.term(expr)? {
        Term::Buffer(part) => Ok(Operand::Buffer(part)),
        term => compiler.known(term, expr.span).map(Operand::Value),
    }
}

/// Whether `expr` gives a value for each element: it names indices, or a buffer with no index.
pub fn is_formula(expr: &Expr, scope: &dyn Scope) -> bool {
    let is_buffer = |part| matches!(operand(part, scope), Ok(Operand::Buffer(_)));
    matches!(expr.kind, Kind::Indexed(..)) || expr.bare_operands().into_iter().any(is_buffer)
}

/// A compiled expression.
pub(crate) enum Term {
    Value(Value),
    Buffer(BufferPart),
    Node(Node),
}

/// What a name that the expression defines itself stands for.
#[derive(Clone)]
enum Local {
    Value(Value),
    Buffer(BufferPart),
    Slot(usize, Scalar),
}

pub(crate) struct Compiler<'a> {
    scope: &'a dyn Scope,
    /// What a formula fills. Without one, the expression has a single value.
    region: Option<&'a Region>,
    locals: Vec<(&'a str, Local)>,
    pub slots: usize,
    pub inputs: Vec<Input>,
    /// Inside a branch or a term that may never be reached, nothing is read and nothing may fail.
    unreached: bool,
    pub overflow: Overflow,
}

impl<'a> Compiler<'a> {
    pub(crate) fn new(scope: &'a dyn Scope, region: Option<&'a Region>) -> Self {
        let slots = region.map_or(0, |region| FLAT + 1 + region.shape().len());
        let overflow = if region.is_some() { Overflow::Wraps } else { Overflow::Fails };
        Self {
            scope,
            region,
            locals: Vec::new(),
            slots,
            inputs: Vec::new(),
            unreached: false,
            overflow,
        }
    }

    pub(crate) fn name_slot(&mut self, name: &'a str, slot: usize) {
        self.locals.push((name, Local::Slot(slot, Scalar::Long)));
    }

    fn term(&mut self, expr: &'a Expr) -> Result<Term> {
        let span = expr.span;
        match &expr.kind {
            Kind::Literal(value) => Ok(Term::Value(value.clone())),
            Kind::Name(name) => self.name(name, span),
            Kind::List(items) => {
                items.iter().map(|item| self.value(item)).collect::<Result<_>>().map(Term::Value)
            }
            Kind::Field(base, field) => self.field(base, field, span),
            Kind::Index(base, indices) => self.index(base, indices, span),
            Kind::Operator(symbol, operands) => self.operator(symbol, operands, span),
            Kind::Call(function, arguments) => self.call(function, arguments, span),
            Kind::Choice(parts) => self.choice(parts, span),
            Kind::Let(name, parts) => self.binding(name, parts, span),
            Kind::Reduce(function, variable, parts) => {
                self.reduction(function, variable, parts, span)
            }
            Kind::Indexed(..) => {
                Err(span.error("`[i] => …` fills an array, but a single value is needed here"))
            }
        }
    }

    fn name(&self, name: &str, span: Span) -> Result<Term> {
        if let Some((_, local)) = self.locals.iter().rfind(|(local, _)| *local == name) {
            return Ok(match local.clone() {
                Local::Value(value) => Term::Value(value),
                Local::Buffer(part) => Term::Buffer(part),
                Local::Slot(slot, declared) => Term::Node(Node::variable(slot, declared, span)),
            });
        }
        match self.scope.lookup(name)? {
            Some(Binding::Value(value)) => Ok(Term::Value(value)),
            Some(Binding::Buffer(element, shape)) => {
                Ok(Term::Buffer(BufferPart::new(name, element, shape)))
            }
            None => constant(name)
                .map(Term::Value)
                .ok_or_else(|| span.unknown("name", name, self.scope.names())),
        }
    }

    /// The one value of `expr`.
    fn value(&mut self, expr: &'a Expr) -> Result<Value> {
        let term = self.term(expr)?;
        self.known(term, expr.span)
    }

    fn known(&self, term: Term, span: Span) -> Result<Value> {
        match term {
            Term::Value(value) => Ok(value),
            Term::Node(node) if node.reads.is_empty() => self.run_once(&node),
            Term::Node(_) => Err(span.error("this must be the same for every element")),
            Term::Buffer(part) => Err(part.not_a_number(span)),
        }
    }

    /// The number that `expr` gives for each element.
    pub(crate) fn node(&mut self, expr: &'a Expr) -> Result<Node> {
        let term = self.term(expr)?;
        self.numeric(term, expr.span)
    }

    fn numeric(&mut self, term: Term, span: Span) -> Result<Node> {
        match term {
            Term::Value(value) => Ok(Node::constant(value.numeric(span)?, span)),
            Term::Buffer(part) => self.whole_array(&part, span),
            Term::Node(node) => Ok(node),
        }
    }

    /// The value of a node that reads no variable.
    fn run_once(&self, node: &Node) -> Result<Value> {
        let arrays =
            self.inputs.iter().map(|input| input.fetch(self.scope)).collect::<Result<_>>()?;
        let machine = Machine::new(arrays, self.slots, Instant::now() + self.scope.time_limit());
        let lane = machine.run(node, &mut Block::new(1, self.slots))?.get(0);
        Ok(Value::Number(Numeric {
            declared: node.declared,
            ..ops::from_lane(lane, node.declared).into()
        }))
    }

    /// Evaluates a finished node at once where a single value is wanted.
    fn settle(&self, node: Node) -> Result<Term> {
        if self.region.is_none() && !self.unreached && node.reads.is_empty() {
            return self.run_once(&node).map(Term::Value);
        }
        Ok(Term::Node(node))
    }

    fn operator(&mut self, symbol: &str, operands: &'a [Expr], span: Span) -> Result<Term> {
        let terms =
            operands.iter().map(|operand| self.term(operand)).collect::<Result<Vec<_>>>()?;
        if let ("==" | "!=", [Term::Value(a), Term::Value(b)]) = (symbol, &terms[..])
            && matches!(
                (a, b),
                (Value::Text(_), Value::Text(_)) | (Value::Sequence(_), Value::Sequence(_))
            )
        {
            return Ok(Term::Value(i64::from(a.equals(b) == (symbol == "==")).into()));
        }
        let nodes =
            terms.into_iter().zip(operands).map(|(term, operand)| self.numeric(term, operand.span));
        let nodes = nodes.collect::<Result<_>>()?;
        self.apply(symbol, nodes, span)
    }

    /// Applies the operator or function `name`.
    fn apply(&self, name: &str, operands: Vec<Node>, span: Span) -> Result<Term> {
        let types: Vec<_> = operands.iter().map(|operand| operand.declared).collect();
        let op = Op::find(name, &types, self.overflow)
            .ok_or_else(|| calls::no_such_function(name, &types, span))?;
        // The second operand of these is an integer in OpenCL C.
        let same_type = if matches!(name, "pown" | "rootn" | "ldexp") { 1 } else { operands.len() };
        operands.iter().take(same_type).try_for_each(|operand| operand.may_become(op.operands))?;
        let operands = operands.into_iter().map(|operand| self.convert(operand, op.operands));
        let operands: Vec<_> = operands.collect::<Result<_>>()?;
        let negates_quotient = matches!((name, &operands[..]), ("-", [operand]) if operand.may_become(Scalar::Double).is_err());
        let mut term =
            self.fold(op, operands, name == "/" && !ops::common(&types).is_float(), span)?;
        if let Term::Value(Value::Number(numeric)) = &mut term {
            numeric.truncated |= negates_quotient;
        }
        Ok(term)
    }

    fn convert(&self, node: Node, wide: Scalar) -> Result<Node> {
        let Some(op) = ops::widen_to(node.declared, wide) else { return Ok(node) };
        let span = node.span;
        match self.fold(op, vec![node], false, span)? {
            Term::Node(node) => Ok(node),
            term => Ok(Node::constant(self.known(term, span)?.numeric(span)?, span)),
        }
    }

    fn fold(
        &self,
        op: Op,
        operands: Vec<Node>,
        divides_integers: bool,
        span: Span,
    ) -> Result<Term> {
        let lane = |node: &Node| node.constant_lane().map(Lanes::Same);
        if let Some(lanes) = operands.iter().map(lane).collect::<Option<Vec<_>>>() {
            match apply(&op, &lanes, 1, span) {
                Ok(result) => {
                    let number = ops::from_lane(result.get(0), op.result);
                    let truncated = divides_integers
                        && apply(&ops::exact_division(op.operands), &lanes, 1, span).is_err();
                    return Ok(Term::Value(Value::Number(Numeric {
                        number,
                        declared: op.result,
                        truncated,
                    })));
                }
                Err(Error::Invalid(_)) if self.unreached => {}
                Err(error) => return Err(error),
            }
        }
        let declared = op.result;
        let form =
            if divides_integers { Form::Divide(op, operands) } else { Form::Apply(op, operands) };
        self.settle(Node::new(form, declared, span))
    }
}
