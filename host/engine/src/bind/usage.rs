//! How the launched kernels use their arguments: which buffers they can write, and which values they got.

use std::collections::{HashMap, HashSet};

use kernjob_array::{Element, Native, Scalar, with_native};
use kernjob_expr::{Expr, Kind, Scope, Sequence, Value};
use kernjob_job::manifest::{Action, Argument, Arguments, Source, Step, Text};
use kernjob_job::{Frame, Plan};

use super::{Binding, Bound, Kernels, Takes, Variables};

#[derive(Default)]
pub(crate) struct Usage {
    /// The buffers that a kernel can write, and those that steps fill from them.
    outputs: HashSet<usize>,
    /// The values that kernels got rounded, and those that follow from them.
    rounded: kernjob_expr::Table,
}

impl Usage {
    pub(crate) fn of<'b>(plan: &Plan<'_>, launched: impl Iterator<Item = &'b Binding<'b>>) -> Self {
        let (mut outputs, mut floats) = (HashSet::new(), Floats::default());
        for binding in launched {
            for (position, argument) in binding.arguments.iter().enumerate() {
                let parameter = argument.parameter();
                let written = match &binding.launch.args {
                    Arguments::Named(named) => named.get(&parameter.name).map(|given| &given.value),
                    Arguments::Positional(list) => list.value.get(position),
                };
                match (&argument.fixed, written) {
                    (Some(Bound::Bytes(element, _)), None) => floats.note(&parameter.name, element),
                    (Some(Bound::Bytes(element, _)), Some(written)) => {
                        floats.argument(written, element)
                    }
                    _ if parameter.only_reads() || matches!(parameter.takes, Takes::Value(_)) => {}
                    (Some(Bound::Buffer(buffer, _)), _) => _ = outputs.insert(*buffer),
                    // It changes as the steps run, so it may be any.
                    (None, _) => outputs.extend(plan.buffers().map(|buffer| buffer.index)),
                    _ => {}
                }
            }
        }
        spread(&mut outputs, plan);
        Self { outputs, rounded: floats.rounded(plan) }
    }

    /// Whether what a kernel writes can end up in the buffer at `index`.
    pub(crate) fn is_output(&self, index: usize) -> bool {
        self.outputs.contains(&index)
    }

    /// The variables that let a reference see the values that the kernels got.
    pub(crate) fn variables(&self) -> Variables<'_> {
        self.rounded.iter().map(|(name, value)| (name.as_str(), Some(value.clone()))).collect()
    }
}

/// Adds the buffers that `set`, `copy` and `swap` fill from `outputs`.
fn spread(outputs: &mut HashSet<usize>, plan: &Plan<'_>) {
    let buffers = &plan.names.case.manifest().buffers;
    // A name that a loop fills in may be any.
    let named = |name: &Text| match Frame::new(&plan.names).buffer(name) {
        Ok(buffer) => vec![buffer.index],
        Err(_) => (0..buffers.len()).collect(),
    };
    let flow = |step: &Step| -> Option<(Vec<usize>, Vec<usize>)> {
        match &step.action {
            Action::Set(to, source) => {
                let from = source.expressions().into_iter().flat_map(Expr::results);
                Some((from.filter_map(|name| buffers.get_index_of(name)).collect(), named(to)))
            }
            Action::Copy(copy) => Some((named(copy.from.as_ref()?), named(copy.to.as_ref()?))),
            Action::Swap(pair) => {
                let both: Vec<_> = pair.iter().flat_map(named).collect();
                Some((both.clone(), both))
            }
            Action::Launch(_) | Action::Loop(_) => None,
        }
    };
    let mut flows: Vec<_> = Step::flatten(plan.steps).into_iter().filter_map(flow).collect();
    while let Some(next) =
        flows.iter().position(|(from, _)| from.iter().any(|buffer| outputs.contains(buffer)))
    {
        outputs.extend(flows.swap_remove(next).1);
    }
}

/// The float type in which each name was passed; none if in several.
#[derive(Default)]
struct Floats(HashMap<String, Option<Scalar>>);

impl Floats {
    fn note(&mut self, name: &str, element: &Element) {
        if let Element::Numeric(scalar, _) = *element
            && scalar.is_float()
        {
            let known = self.0.entry(name.to_owned()).or_insert(Some(scalar));
            *known = known.filter(|known| *known == scalar);
        }
    }

    fn argument(&mut self, argument: &Argument, element: &Element) {
        match argument {
            Argument::Expression(expr) => self.expression(expr, element),
            Argument::Typed(_, value) => self.argument(value, element),
            Argument::Fields(source) => self.source(source, element),
            _ => {}
        }
    }

    fn source(&mut self, source: &Source, element: &Element) {
        match (source, element) {
            (Source::Fields(given), Element::Struct(layout)) => {
                for (field, _) in &layout.fields {
                    if let Some(given) = given.value.get(&field.name) {
                        self.source(&given.value, &field.element);
                    }
                }
            }
            _ => source.expressions().into_iter().for_each(|expr| self.expression(expr, element)),
        }
    }

    fn expression(&mut self, expr: &Expr, element: &Element) {
        match &expr.kind {
            Kind::Name(name) => self.note(name, element),
            Kind::List(lanes) => lanes.iter().for_each(|lane| self.expression(lane, element)),
            _ => {}
        }
    }

    fn rounded(self, plan: &Plan<'_>) -> kernjob_expr::Table {
        let changed = |(name, scalar): (String, Option<Scalar>)| {
            let kernjob_expr::Binding::Value(value) = plan.names.lookup(&name).ok()?? else {
                return None;
            };
            Some(round(&value, scalar?))
                .filter(|rounded| *rounded != value)
                .map(|rounded| (name, rounded))
        };
        let rounded: kernjob_expr::Table = self.0.into_iter().filter_map(changed).collect();
        if rounded.is_empty() { rounded } else { plan.names.following(rounded) }
    }
}

fn round(value: &Value, scalar: Scalar) -> Value {
    match value {
        Value::Number(numeric) if value.is_float() => {
            let number = with_native!(scalar, T => T::cast(numeric.number).widen());
            Value::Number(kernjob_expr::Numeric { number, ..*numeric })
        }
        Value::Sequence(Sequence::List(items)) => {
            items.iter().map(|item| round(item, scalar)).collect()
        }
        other => other.clone(),
    }
}

impl Kernels<'_, '_> {
    /// Whether some kernel has a parameter called `name`.
    pub(crate) fn has_parameter(&self, name: &str) -> bool {
        self.all()
            .flat_map(|found| found.kernel.parameters.iter().flatten())
            .any(|parameter| parameter.name == name)
    }
}
