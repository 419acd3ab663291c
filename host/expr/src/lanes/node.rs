//! The compiled form of whatever differs from element to element.

use kernjob_array::Scalar;

use crate::ops::{Op, Overflow, exact_division, widened};
use crate::{Numeric, Result, Span};

pub(crate) struct Node {
    pub form: Form,
    pub declared: Scalar,
    pub span: Span,
    /// The slots of the variables that it reads and does not set itself, ascending.
    pub reads: Vec<usize>,
    pub can_fail: bool,
}

pub(crate) enum Form {
    Constant(Numeric),
    Variable(usize),
    Apply(Op, Vec<Node>),
    /// Integer `/`, told apart because its result may not go straight into a float.
    Divide(Op, Vec<Node>),
    Gather(Gather),
    /// Condition, then, otherwise.
    Choice(Box<[Node; 3]>),
    /// Sets a slot to the first node, then gives the second.
    Let(usize, Box<[Node; 2]>),
    Reduce(Box<Reduce>),
}

pub(crate) struct Gather {
    /// The position of the array among the machine's.
    pub array: usize,
    /// How messages name it.
    pub label: String,
    pub shape: Vec<usize>,
    /// One integer for each axis.
    pub indices: Vec<Node>,
    /// Whether this is a bare name, whose index is the element's own and so in range.
    pub is_whole: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reduction {
    Sum,
    Product,
    Min,
    Max,
    ArgMin,
    ArgMax,
}

impl Reduction {
    pub(crate) const NAMED: [(&str, Self); 6] = [
        ("sum", Self::Sum),
        ("product", Self::Product),
        ("min", Self::Min),
        ("max", Self::Max),
        ("argmin", Self::ArgMin),
        ("argmax", Self::ArgMax),
    ];

    /// The declared type of the result, for terms declared as `term`.
    pub(crate) fn result(self, term: Scalar) -> Scalar {
        match self {
            Self::Sum | Self::Product => widened(term),
            Self::Min | Self::Max => term,
            Self::ArgMin | Self::ArgMax => Scalar::Long,
        }
    }
}

pub(crate) struct Reduce {
    pub reduction: Reduction,
    pub overflow: Overflow,
    /// The slot of the running variable.
    pub slot: usize,
    /// The range's start, end and step, and the term.
    pub parts: [Node; 4],
}

impl Node {
    pub(crate) fn new(form: Form, declared: Scalar, span: Span) -> Self {
        let (children, sets, can_fail): (&[Self], _, _) = match &form {
            Form::Constant(_) | Form::Variable(_) => (&[], None, false),
            Form::Apply(op, operands) | Form::Divide(op, operands) => (operands, None, op.can_fail),
            Form::Gather(gather) => (&gather.indices, None, !gather.is_whole),
            Form::Choice(parts) => (&parts[..], None, false),
            Form::Let(slot, parts) => (&parts[..], Some(*slot), false),
            Form::Reduce(reduce) => (&reduce.parts, Some(reduce.slot), true),
        };
        let mut reads: Vec<_> =
            children.iter().flat_map(|child| child.reads.iter().copied()).collect();
        if let Form::Variable(slot) = form {
            reads.push(slot);
        }
        reads.retain(|&slot| Some(slot) != sets);
        reads.sort_unstable();
        reads.dedup();
        let can_fail = can_fail || children.iter().any(|child| child.can_fail);
        Self { form, declared, span, reads, can_fail }
    }

    pub(crate) fn constant(value: Numeric, span: Span) -> Self {
        Self::new(Form::Constant(value), value.declared, span)
    }

    pub(crate) fn variable(slot: usize, declared: Scalar, span: Span) -> Self {
        Self::new(Form::Variable(slot), declared, span)
    }

    pub(crate) fn constant_lane(&self) -> Option<u64> {
        match self.form {
            Form::Constant(value) => Some(crate::ops::to_lane(value.number)),
            _ => None,
        }
    }

    /// Refuses a quotient of constants that dropped a remainder, if `target` is a float.
    pub(crate) fn may_become(&self, target: Scalar) -> Result<()> {
        match self.form {
            Form::Constant(value) => value.stored_as(target, self.span).map(drop),
            _ => Ok(()),
        }
    }

    /// Makes an integer division that gives this node's value refuse a remainder.
    pub(crate) fn forbid_remainder(&mut self) -> Result<()> {
        match &mut self.form {
            Form::Constant(value) => _ = value.stored_as(Scalar::Double, self.span)?,
            Form::Divide(op, _) => *op = exact_division(op.operands),
            Form::Choice(parts) => parts[1..].iter_mut().try_for_each(Self::forbid_remainder)?,
            Form::Let(_, parts) => parts[1].forbid_remainder()?,
            _ => {}
        }
        Ok(())
    }
}
