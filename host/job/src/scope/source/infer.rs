//! The type and shape that an `init` tells, where the buffer leaves them out.

use kernjob_array::{Conversion, Element, Number, Scalar};
use kernjob_expr::{Expr, Kind, Operand, Result, Value, evaluate, operand};

use super::{Known, PluginCall, file};
use crate::Frame;
use crate::manifest::Source;

impl Known {
    fn lanes(&self) -> usize {
        if let Some(Element::Numeric(_, lanes)) = self.element { lanes } else { 1 }
    }

    /// Fills the gaps from an array of scalars, whose last axis may hold the lanes.
    fn or_array(self, scalar: Option<Scalar>, axes: Option<Vec<usize>>) -> Self {
        let lanes = self.lanes();
        let shape = axes.map(|axes| match axes.split_last() {
            Some((&last, rest)) if lanes > 1 && last == lanes && !rest.is_empty() => rest.to_vec(),
            Some((&last, [])) => vec![last.div_ceil(lanes)],
            _ => axes,
        });
        Self {
            element: self.element.or(scalar.map(|scalar| Element::Numeric(scalar, 1))),
            shape: self.shape.or(shape),
        }
    }

    /// Fills the gaps from a list: whole numbers are `int` or `long`, and others `float`.
    fn or_list(self, shape: Vec<usize>, numbers: impl Iterator<Item = Number>) -> Self {
        let scalar = |number| match number {
            Number::Int(value) if i32::try_from(value).is_ok() => (0, Scalar::Int),
            Number::Int(_) => (1, Scalar::Long),
            Number::Uint(_) => (2, Scalar::Ulong),
            Number::Float(_) => (3, Scalar::Float),
        };
        self.or_array(
            numbers.map(scalar).max_by_key(|(rank, _)| *rank).map(|(_, scalar)| scalar),
            Some(shape),
        )
    }
}

pub(crate) fn infer(source: &Source, known: Known, frame: &Frame<'_>) -> Result<Known> {
    Ok(match source {
        Source::Expression(expr) => expression(expr, known, frame)?,
        Source::List(elements) => {
            let computed = elements
                .computed
                .iter()
                .map(|(_, expr)| Ok(evaluate(expr, frame)?.numeric(expr.span)?.number));
            let computed = computed.collect::<Result<Vec<_>>>()?;
            known.or_list(
                elements.shape.clone(),
                elements.numbers().map(|(number, _)| number).chain(computed),
            )
        }
        Source::Bytes(bytes) => {
            let element = known.element.unwrap_or(Element::Numeric(Scalar::Uchar, 1));
            let size = if let Element::Numeric(scalar, lanes) = element {
                scalar.size() * lanes
            } else {
                element.size()
            };
            Known {
                shape: known.shape.or(Some(vec![bytes.render(frame)?.len().div_ceil(size)])),
                element: Some(element),
            }
        }
        Source::File(path, key) => {
            let contents = file::load(path, key.as_ref(), &known, Conversion::Exact, frame)?;
            Known { element: Some(contents.element), shape: Some(contents.shape) }
        }
        Source::Iterate { from, .. } => infer(from, known, frame)?,
        Source::Cycle(_) | Source::Fields(_) => known,
    })
}

fn expression(expr: &Expr, known: Known, frame: &Frame<'_>) -> Result<Known> {
    if PluginCall::is_call(expr) {
        let scalar =
            if let Some(Element::Numeric(scalar, _)) = known.element { Some(scalar) } else { None };
        let axes = known.shape.as_ref().map(|shape| {
            shape
                .iter()
                .copied()
                .chain(Some(known.lanes()).filter(|&lanes| lanes > 1))
                .collect::<Vec<_>>()
        });
        let told =
            PluginCall::producer(expr, "", frame)?.describe(scalar, axes.as_deref(), frame)?;
        return Ok(known.or_array(told.scalar, told.shape));
    }
    let frame = Frame { without_data: true, ..*frame };
    if let Ok(Operand::Value(list @ Value::Sequence(_))) = operand(expr, &frame) {
        let (shape, numbers) = list.grid(expr.span)?;
        return Ok(known.or_list(shape, numbers.into_iter().map(|numeric| numeric.number)));
    }
    let mut parts = Vec::new();
    for mention in
        expr.bare_operands().into_iter().filter(|_| !matches!(expr.kind, Kind::Indexed(..)))
    {
        match operand(mention, &frame) {
            Ok(Operand::Buffer(part)) => parts.push(part),
            Err(error @ kernjob_expr::Error::Deferred) => return Err(error),
            _ => {}
        }
    }
    let Some(first) = parts.first() else { return Ok(known) };
    let element = Some(first.element.clone())
        .filter(|element| parts.iter().all(|part| part.element == *element));
    Ok(Known {
        element: known.element.or(element),
        shape: known.shape.or(Some(first.shape.clone())),
    })
}
