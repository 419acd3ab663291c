//! Buffers, their fields and their elements; and the items of lists and tables.

use std::sync::Arc;

use kernjob_array::{Array, Element, Leaf, Native, Scalar};

use super::{Compiler, FLAT, POSITION, Term};
use crate::lanes::{Form, Gather, Node, check_index};
use crate::ops::common;
use crate::{ArrayName, ArrayRef, Error, Expr, Numeric, Result, Scope, Sequence, Span, Value};

/// An array that a tree reads.
pub(crate) enum Input {
    Buffer(ArrayRef),
    List(Arc<Array>),
}

impl Input {
    pub(crate) fn fetch(&self, scope: &dyn Scope) -> Result<Arc<Array>> {
        match self {
            Self::Buffer(array) => scope.fetch(array),
            Self::List(array) => Ok(array.clone()),
        }
    }
}

/// A buffer, or a field of its elements.
#[derive(Clone, Debug)]
pub struct BufferPart {
    /// Names the part's first leaf.
    pub name: ArrayName,
    /// As the job writes it.
    pub label: String,
    /// The type of its elements.
    pub element: Element,
    /// Its shape, without a vector's lanes.
    pub shape: Vec<usize>,
}

impl BufferPart {
    /// All of a buffer's initial contents.
    pub fn new(buffer: &str, element: Element, shape: Vec<usize>) -> Self {
        let name = ArrayName { buffer: buffer.to_owned(), leaf: 0, result: false };
        Self { name, label: buffer.to_owned(), element, shape }
    }

    fn field(mut self, name: &str, span: Span) -> Result<Self> {
        let Element::Struct(layout) = self.element else {
            let error =
                span.error(format!("`{}` holds {}, which has no fields", self.label, self.element));
            return Err(
                error.help("a vector's lanes are a last axis: write `x[i, 0]` for `x[i].x`")
            );
        };
        for (field, _) in &layout.fields {
            if field.name == name {
                self.shape.extend(&field.dims);
                return Ok(Self {
                    label: format!("{}.{name}", self.label),
                    element: field.element.clone(),
                    ..self
                });
            }
            self.name.leaf += field.element.leaves().len();
        }
        Err(span.unknown("field", name, layout.fields.iter().map(|(field, _)| &field.name)))
    }

    /// One array for each leaf, if `scope` admits them. `span` is where the part is mentioned.
    pub fn arrays(&self, scope: &dyn Scope, span: Span) -> Result<Vec<ArrayRef>> {
        let array = |(leaf, layout): (usize, Leaf)| {
            let name = ArrayName { leaf, ..self.name.clone() };
            let array =
                ArrayRef { name, scalar: layout.scalar, shape: layout.shape_in(&self.shape), span };
            scope.admit(&array).map(|()| array)
        };
        (self.name.leaf..).zip(self.element.leaves()).map(array).collect()
    }

    /// The one array of a part that is no struct.
    pub fn array(&self, scope: &dyn Scope, span: Span) -> Result<ArrayRef> {
        if let Element::Struct(layout) = &self.element {
            let example =
                format!("name a field, as in `{}.{}`", self.label, layout.fields[0].0.name);
            return Err(span.error(format!("`{}` holds structs", self.label)).help(example));
        }
        Ok(self.arrays(scope, span)?.remove(0))
    }

    pub(super) fn not_a_number(&self, span: Span) -> Error {
        span.error(format!("`{}` is a buffer, but a single value is needed here", self.label)).help(
            format!("pick an element with `[…]`, or take its length with `len({})`", self.label),
        )
    }
}

impl<'a> Compiler<'a> {
    pub(super) fn field(&mut self, base: &'a Expr, field: &str, span: Span) -> Result<Term> {
        match self.term(base)? {
            Term::Buffer(part) => part.field(field, span).map(Term::Buffer),
            Term::Value(Value::Table(table)) => table
                .get(field)
                .cloned()
                .map(Term::Value)
                .ok_or_else(|| span.unknown("property", field, table.keys())),
            _ => Err(span.error(format!("this has no field `{field}`"))),
        }
    }

    /// A bare name in a formula: the array's element at the place being computed.
    pub(super) fn whole_array(&mut self, part: &BufferPart, span: Span) -> Result<Node> {
        let region = self.region.ok_or_else(|| part.not_a_number(span))?;
        let array = part.array(self.scope, span)?;
        let slot = match &array.shape {
            shape if shape == region.shape() => FLAT,
            shape if *shape == region.extent() => POSITION,
            shape => {
                let message = format!(
                    "`{}` has shape {shape:?}, but this formula fills {:?}",
                    part.label,
                    region.shape()
                );
                return Err(span.error(message).help(
                    "the shapes must be equal; otherwise name the indices, as in `[r, c] => x[c]`",
                ));
            }
        };
        let (scalar, shape) = (array.scalar, vec![array.shape.iter().product()]);
        let indices = vec![Node::variable(slot, Scalar::Long, span)];
        let gather = Gather {
            array: self.input(array),
            label: String::new(),
            shape,
            indices,
            is_whole: true,
        };
        Ok(Node::new(Form::Gather(gather), scalar, span))
    }

    fn input(&mut self, array: ArrayRef) -> usize {
        let is_same =
            |input: &Input| matches!(input, Input::Buffer(known) if known.name == array.name);
        self.inputs.iter().position(is_same).unwrap_or_else(|| {
            self.inputs.push(Input::Buffer(array));
            self.inputs.len() - 1
        })
    }

    pub(super) fn integer(&mut self, expr: &'a Expr) -> Result<Node> {
        let node = self.node(expr)?;
        if node.declared.is_float() {
            let error = expr.span.error("expected an integer, found a float");
            return Err(error.help("write `long(…)` to drop the fraction"));
        }
        Ok(node)
    }

    pub(super) fn index(
        &mut self,
        base: &'a Expr,
        indices: &'a [Expr],
        span: Span,
    ) -> Result<Term> {
        let term = self.term(base)?;
        let indices =
            indices.iter().map(|index| self.integer(index)).collect::<Result<Vec<_>>>()?;
        match term {
            Term::Buffer(part) => self.element(&part, indices, span),
            term => self.item(self.known(term, base.span)?, indices, span),
        }
    }

    fn element(&mut self, part: &BufferPart, indices: Vec<Node>, span: Span) -> Result<Term> {
        let array = part.array(self.scope, span)?;
        let label = format!("`{}`", part.label);
        check_rank(&label, &array.shape, &indices, span)?;
        if self.region.is_none()
            && !self.unreached
            && indices.iter().all(|index| index.constant_lane().is_some())
        {
            let mut flat = 0;
            for (index, &size) in indices.iter().zip(&array.shape) {
                let lane = index.constant_lane().unwrap_or_default();
                flat = flat * size + check_index(lane, index.declared, size, &label, index.span)?;
            }
            let number = self.scope.fetch_element(&array, flat)?;
            return Ok(Term::Value(Value::Number(Numeric {
                declared: array.scalar,
                ..number.into()
            })));
        }
        let (scalar, shape) = (array.scalar, array.shape.clone());
        let gather = Gather { array: self.input(array), label, shape, indices, is_whole: false };
        self.settle(Node::new(Form::Gather(gather), scalar, span))
    }

    fn item(&mut self, mut value: Value, mut indices: Vec<Node>, span: Span) -> Result<Term> {
        while let Some(index) = indices.first() {
            let list = value.sequence(span)?;
            let position = index
                .constant_lane()
                .map(|lane| check_index(lane, index.declared, list.len(), "the list", index.span));
            match position {
                Some(Ok(position)) => value = list.item(position),
                Some(Err(error)) if !self.unreached => return Err(error),
                _ => {
                    let node = self.gather_from_list(list, indices, span)?;
                    return self.settle(node);
                }
            }
            indices.remove(0);
        }
        Ok(Term::Value(value))
    }

    /// Reads a list of numbers, nested or not, as an array.
    pub(super) fn gather_from_list(
        &mut self,
        list: &Sequence,
        indices: Vec<Node>,
        span: Span,
    ) -> Result<Node> {
        let (shape, numbers) = Value::Sequence(list.clone()).grid(span)?;
        check_rank("the list", &shape, &indices, span)?;
        let scalar = common(&numbers.iter().map(|numeric| numeric.declared).collect::<Vec<_>>());
        let mut array =
            Array::zeroed(scalar, &shape).map_err(|error| span.error(error.to_string()))?;
        kernjob_array::with_native!(scalar, T => {
            array.as_mut_slice().iter_mut().zip(numbers).for_each(|(to, from)| *to = T::cast(from.number));
        });
        self.inputs.push(Input::List(Arc::new(array)));
        let gather = Gather {
            array: self.inputs.len() - 1,
            label: "the list".to_owned(),
            shape,
            indices,
            is_whole: false,
        };
        Ok(Node::new(Form::Gather(gather), scalar, span))
    }
}

fn check_rank(label: &str, shape: &[usize], indices: &[Node], span: Span) -> Result<()> {
    if indices.len() == shape.len() {
        return Ok(());
    }
    let message = format!(
        "{label} has shape {shape:?}, so it takes {} indices, not {}",
        shape.len(),
        indices.len()
    );
    Err(span
        .error(message)
        .help("give one index for each axis; a vector's lanes are the last axis"))
}
