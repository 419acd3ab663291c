//! Finds a check that can only agree with the result, by trying it on wrong results.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use kernjob_array::{Array, Native, Number, with_native};
use kernjob_expr::Expr;
use kernjob_job::manifest::{Action, Source, Step};
use kernjob_job::{Buffer, Check, Frame, Method, Recipe, Results, Target};

use super::Judge;
use super::altered::Altered;
use crate::observation::Leaves;
use crate::part::Part;
use crate::stop::Result;

/// The contents of a wrong result.
#[derive(Clone, Copy)]
enum Wrong {
    /// Scattered between 0 and this.
    Noise(f64),
    /// All are this. An integer wraps.
    All(f64),
    Least,
    Greatest,
}

/// Nearly every real check fails on the first.
const WRONG: [Wrong; 9] = [
    Wrong::Noise(1000.0),
    Wrong::Noise(-1000.0),
    Wrong::Noise(1.0),
    Wrong::Noise(4e18),
    Wrong::All(0.0),
    Wrong::All(-1.0),
    Wrong::All(f64::NAN),
    Wrong::Least,
    Wrong::Greatest,
];

/// A step that fills a buffer with no kernel.
enum Transfer<'a> {
    Set(&'a Buffer, &'a Source),
    Copy { from: &'a Buffer, to: &'a Buffer },
}

impl<'a> Judge<'a> {
    /// Refuses `check` if it holds a result against itself, and no wrong result fails it.
    pub(super) fn require_able_to_fail(&self, check: &Check<'_>, target: &Target) -> Result<()> {
        let expressions = check.expressions();
        let read: Vec<_> = expressions.iter().flat_map(|expr| expr.results()).collect();
        if read.is_empty() {
            return Ok(());
        }
        let transfers = self.transfers_before(check);
        let own = origins([check.part.name.buffer.as_str()], &transfers);
        let shared = &own & &origins(read, &transfers);
        let transferred = transfers.iter().flat_map(|transfer| match transfer {
            Transfer::Set(_, source) => source.expressions(),
            Transfer::Copy { .. } => vec![],
        });
        let mut all = expressions.iter().copied().chain(transferred);
        if shared.is_empty() || all.any(|expr| may_fail_unseen(expr, target)) {
            return Ok(());
        }
        // A wrong result that cannot even be judged has failed.
        if !WRONG
            .iter()
            .all(|&wrong| self.passes(check, target, wrong, &shared, &transfers).unwrap_or(false))
        {
            return Ok(());
        }
        let error = expressions[0]
            .span
            .error(format!("this compares `{}` with itself, which always passes", target.label));
        Err(error.help("compute the reference from the inputs, or with another kernel").into())
    }

    /// The steps between the last kernel and `check`.
    fn transfers_before(&self, check: &Check<'_>) -> Vec<Transfer<'a>> {
        let frame = Frame::new(&self.plan.names);
        let transfer = |step: &'a Step| match &step.action {
            _ if step.when.is_some() => None,
            Action::Set(to, source) => Some(Transfer::Set(frame.buffer(to).ok()?, source)),
            Action::Copy(copy)
                if copy.shape.is_none()
                    && copy.from_offset.is_none()
                    && copy.to_offset.is_none() =>
            {
                let (from, to) = (
                    frame.buffer(copy.from.as_ref()?).ok()?,
                    frame.buffer(copy.to.as_ref()?).ok()?,
                );
                (from.element == to.element && from.shape == to.shape)
                    .then_some(Transfer::Copy { from, to })
            }
            _ => None,
        };
        let is_later = |step: &&Step| {
            check.after.is_some_and(|after| {
                step.name.as_ref().is_none_or(|name| name.value != after.value)
            })
        };
        let mut transfers: Vec<_> =
            self.plan.steps.iter().rev().skip_while(is_later).map_while(transfer).collect();
        transfers.reverse();
        transfers
    }

    /// Whether `check` would pass if the kernels had left `wrong` in `buffers`.
    fn passes(
        &self,
        check: &Check<'_>,
        target: &Target,
        wrong: Wrong,
        buffers: &BTreeSet<&str>,
        transfers: &[Transfer<'_>],
    ) -> Result<bool> {
        let (names, variables) = (&self.plan.names, self.observation.usage.variables());
        let mut results =
            Altered { moment: self.observation.moment(check), replaced: HashMap::new() };
        for name in buffers {
            let buffer = names.buffer_named(name, check.span)?;
            results.replaced.insert(buffer.index, wrong.contents(buffer)?);
        }
        for transfer in transfers {
            let frame = Frame::running(names, &[], &results);
            let (to, leaves) = match *transfer {
                Transfer::Copy { from, to } => (to, leaves(&results, from)),
                Transfer::Set(to, source) => {
                    let recipes = Recipe::for_each_leaf(source, &Target::of_buffer(to), &frame);
                    (
                        to,
                        recipes.and_then(|recipes| {
                            recipes.iter().map(|recipe| recipe.make(&frame)).collect()
                        }),
                    )
                }
            };
            // One that reads a result which was not brought back keeps what it really gave.
            results.replaced.extend(leaves.map(|leaves| (to.index, leaves)));
        }
        let buffer = names.buffer_named(&check.part.name.buffer, check.span)?;
        let parts = Part::each(buffer, target, &leaves(&results, buffer)?[check.part.name.leaf..]);
        let frame = Frame::running(names, &variables, &results);
        match check.method {
            Method::Expect(source) => {
                for (part, reference) in parts.iter().zip(check.references(source, target, &frame)?)
                {
                    let tolerances = part.tolerances(check, self.plan)?;
                    let tally = tolerances.tally(&*part.selected()?, &*reference.make(&frame)?);
                    if !tally.passes(&tolerances.fixed) {
                        return Ok(false);
                    }
                }
                Ok(true)
            }
            Method::Verify(call) => Ok(check
                .verifier(call, target, &frame)?
                .verify(&*parts[0].selected()?, &frame)?
                .passed),
            Method::Snapshot(_) => Ok(false),
        }
    }
}

/// Whether `expr` may be a real check that the wrong results here would all pass.
///
/// One that compares may fail on a single value. One that relates neighbours has none on a short axis.
fn may_fail_unseen(expr: &Expr, target: &Target) -> bool {
    let without_index = expr.bare_operands().into_iter().flat_map(Expr::results).count();
    expr.tests_a_result() || target.shape.contains(&1) && expr.results().count() > without_index
}

/// The buffers from which `transfers` fill those called `names`.
fn origins<'a>(
    names: impl IntoIterator<Item = &'a str>,
    transfers: &[Transfer<'a>],
) -> BTreeSet<&'a str> {
    let mut origins: BTreeSet<_> = names.into_iter().collect();
    for transfer in transfers.iter().rev() {
        match *transfer {
            Transfer::Set(to, source) if origins.remove(to.name.as_str()) => {
                origins.extend(source.expressions().into_iter().flat_map(Expr::results))
            }
            Transfer::Copy { from, to } if origins.remove(to.name.as_str()) => {
                _ = origins.insert(&from.name)
            }
            _ => {}
        }
    }
    origins
}

fn leaves(results: &dyn Results, buffer: &Buffer) -> kernjob_expr::Result<Leaves> {
    (0..buffer.element.leaves().len()).map(|leaf| results.fetch(buffer, leaf)).collect()
}

impl Wrong {
    fn contents(self, buffer: &Buffer) -> kernjob_expr::Result<Leaves> {
        let mut state = buffer.index as u64;
        let mut fraction = || {
            state = state.wrapping_mul(0x5851_f42d_4c95_7f2d).wrapping_add(0x9e37_79b9_7f4a_7c15);
            state as f64 / u64::MAX as f64
        };
        let mut leaves = Vec::new();
        for leaf in buffer.element.leaves() {
            let (scalar, top_bit) = (leaf.scalar, 1 << (8 * leaf.scalar.size() - 1));
            let mut number = || match self {
                Self::Noise(limit) => Number::Float(limit * fraction()),
                Self::All(value) => Number::Float(value),
                Self::Least if scalar.is_float() => Number::Float(f64::NEG_INFINITY),
                Self::Greatest if scalar.is_float() => Number::Float(f64::INFINITY),
                Self::Least => Number::Uint(top_bit),
                Self::Greatest => Number::Uint(top_bit - 1),
            };
            let mut array = Array::zeroed(scalar, &leaf.shape_in(&buffer.shape))
                .map_err(|error| buffer.span.error(error.to_string()))?;
            with_native!(scalar, T => array.as_mut_slice::<T>().fill_with(|| T::cast(number())));
            leaves.push(Arc::new(array));
        }
        Ok(leaves)
    }
}
