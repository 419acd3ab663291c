//! Finds the recipe for each leaf of a target.

use kernjob_array::{Array, Element, Leaf, Region, Scalar};
use kernjob_expr::{
    ArrayName, ArrayRef, Expr, Formula, Kind, Operand, Result, Span, Value, operand,
};

use super::{PluginCall, Recipe, Target, Way, file, literal};
use crate::Frame;
use crate::manifest::{At, Expression, Named, Source};

impl Recipe {
    /// One recipe for each leaf of the target's element type.
    pub fn for_each_leaf(source: &Source, target: &Target, frame: &Frame<'_>) -> Result<Vec<Self>> {
        let span = source.span();
        let leaves = target.element.leaves();
        let recipes = |ways: Vec<Way>| {
            let recipe = |(way, leaf): (Way, &Leaf)| Self {
                way,
                scalar: leaf.scalar,
                region: target.region(&leaf.shape_in(&target.shape)),
                span,
            };
            ways.into_iter().zip(&leaves).map(recipe).collect()
        };
        let numeric = || match target.element {
            Element::Numeric(scalar, _) => {
                Ok((scalar, target.region(&leaves[0].shape_in(&target.shape))))
            }
            Element::Struct(_) => Err(span
                .error(format!("`{}` holds structs", target.label))
                .help("give a source for each field: `{ fields = { … } }`")),
        };
        let ways = match source {
            Source::Fields(fields) => return by_field(fields, target, frame),
            Source::Expression(expr) => expression(expr, target, &leaves, frame)?,
            Source::File(path, key) => {
                file::read(path, key.as_ref(), target, frame)?.into_iter().map(Way::Ready).collect()
            }
            Source::Bytes(bytes) => from_bytes(&bytes.render(frame)?, span, target, &leaves)?,
            Source::List(elements) => {
                let (scalar, region) = numeric()?;
                vec![literal::listed(literal::array(elements, scalar, frame)?, &region, span)?]
            }
            Source::Cycle(elements) => {
                vec![Way::Cycle(literal::array(elements, numeric()?.0, frame)?.bytes().to_vec())]
            }
            Source::Iterate { rounds, from, next } => {
                let (scalar, region) = numeric()?;
                let first = Self::for_each_leaf(
                    from,
                    &Target { slice: Vec::new(), ..target.clone() },
                    frame,
                )?
                .remove(0);
                let name = ArrayName { buffer: Frame::PREVIOUS.to_owned(), leaf: 0, result: false };
                let previous = ArrayRef { name, scalar, shape: region.shape().to_vec(), span };
                let inside = Frame { previous: Some((&previous, None)), ..*frame };
                let next = Formula::compile(next, scalar, &Region::whole(region.shape()), &inside)?;
                vec![Way::Iterate {
                    rounds: rounds.size(frame)?,
                    first: Box::new(first),
                    previous,
                    next,
                }]
            }
        };
        Ok(recipes(ways))
    }
}

fn by_field(fields: &At<Named<Source>>, target: &Target, frame: &Frame<'_>) -> Result<Vec<Recipe>> {
    let Element::Struct(layout) = &target.element else {
        let message = format!("`{}` is {}, which has no fields", target.label, target.element);
        return Err(fields.span.error(message));
    };
    let declared = || layout.fields.iter().map(|(field, _)| field);
    if let Some((name, given)) =
        fields.value.iter().find(|(name, _)| declared().all(|field| field.name != **name))
    {
        return Err(given.span.unknown("field", name, declared().map(|field| &field.name)));
    }
    let zero = Source::Expression(Expression(Expr::new(Kind::Literal(0_i64.into()), fields.span)));
    let mut recipes = Vec::new();
    for field in declared() {
        let label = format!("{}.{}", target.label, field.name);
        let part = Target {
            label,
            element: field.element.clone(),
            shape: [&target.shape[..], &field.dims].concat(),
            ..target.clone()
        };
        recipes.extend(Recipe::for_each_leaf(
            fields.value.get(&field.name).map_or(&zero, |given| &given.value),
            &part,
            frame,
        )?);
    }
    Ok(recipes)
}

fn expression(
    expr: &Expr,
    target: &Target,
    leaves: &[Leaf],
    frame: &Frame<'_>,
) -> Result<Vec<Way>> {
    let span = expr.span;
    let is_call = PluginCall::is_call(expr);
    // Anything but a plain number, list or buffer is a formula, which will name any mistake.
    let plain =
        if is_call { None } else { operand(expr, &Frame { without_data: true, ..*frame }).ok() };
    let copies = match &plain {
        Some(Operand::Buffer(part)) if part.element == target.element || leaves.len() == 1 => {
            part.arrays(frame, span)?
        }
        _ => Vec::new(),
    };
    let way = |(position, leaf): (usize, &Leaf)| {
        let region = target.region(&leaf.shape_in(&target.shape));
        let fits = |array: &&ArrayRef| {
            copies.len() == leaves.len()
                && array.scalar == leaf.scalar
                && (array.shape == region.shape() || array.shape == region.extent())
        };
        match (&plain, copies.get(position).filter(fits)) {
            _ if is_call => called(expr, &leaf.name_in(&target.label), leaf.scalar, &region, frame),
            (_, Some(array)) => Ok(Way::Copy(array.clone())),
            (Some(Operand::Value(list @ Value::Sequence(_))), _) => {
                literal::listed(literal::from_value(list, leaf.scalar, span)?, &region, span)
            }
            (Some(Operand::Value(value)), _) => {
                Ok(Way::Cycle(value.numeric(span)?.to_bytes(leaf.scalar, span)?))
            }
            _ => Formula::compile(expr, leaf.scalar, &region, frame).map(Way::Formula),
        }
    };
    leaves.iter().enumerate().map(way).collect()
}

fn called(
    expr: &Expr,
    label: &str,
    scalar: Scalar,
    region: &Region,
    frame: &Frame<'_>,
) -> Result<Way> {
    let call = PluginCall::producer(expr, label, frame)?;
    let describe = |shape: &[usize]| {
        let told = call.describe(Some(scalar), Some(shape), frame)?;
        match told.shape.filter(|told| told != shape) {
            Some(other) => Err(expr
                .span
                .error(format!("this gives shape {other:?}, but `{label}` has shape {shape:?}"))),
            None => Ok((told.scalar.unwrap_or(scalar), shape.to_vec())),
        }
    };
    let (scalar, shape) =
        describe(region.shape()).or_else(|error| describe(&region.extent()).map_err(|_| error))?;
    Ok(Way::Call(call, scalar, shape))
}

/// The bytes are the scalars in a row, or for structs the device's layout.
fn from_bytes(bytes: &[u8], span: Span, target: &Target, leaves: &[Leaf]) -> Result<Vec<Way>> {
    let too_long = |room: usize| {
        span.error(format!(
            "these are {} bytes, but `{}` has room for {room}",
            bytes.len(),
            target.label
        ))
    };
    if let Element::Numeric(scalar, _) = target.element {
        let room = target.region(&leaves[0].shape_in(&target.shape)).count() * scalar.size();
        return if bytes.len() <= room {
            Ok(vec![Way::Padded(bytes.to_vec())])
        } else {
            Err(too_long(room))
        };
    }
    let stride = target.element.size();
    let (elements, room) = (bytes.len().div_ceil(stride), target.region(&target.shape).count());
    if elements > room {
        return Err(too_long(room * stride));
    }
    let mut device = bytes.to_vec();
    device.resize(elements * stride, 0);
    let way = |leaf: &Leaf| {
        let mut head = Array::zeroed(leaf.scalar, &leaf.shape_in(&[elements]))
            .map_err(|error| span.error(error.to_string()))?;
        leaf.unpack(&mut head, 0, &device, stride);
        Ok(Way::Padded(head.bytes().to_vec()))
    };
    leaves.iter().map(way).collect()
}
