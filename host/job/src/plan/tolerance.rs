//! A check's tolerance: numbers, or a formula for each element.

use std::sync::Arc;
use std::time::Instant;

use kernjob_array::compare::{Tolerance, Tolerances};
use kernjob_array::{Array, Number, Region, Scalar};
use kernjob_expr::{Error, Expr, Formula, Result, Scope, evaluate, is_formula};

use crate::manifest;
use crate::{Frame, Names};

const INVALID: &str = "a tolerance must be finite and not negative";

/// How far a check lets elements be off.
#[derive(Debug, Default)]
pub struct Leeway<'a> {
    /// What is the same for all elements.
    pub fixed: Tolerance,
    /// For `abs`, `rel` and `ulp`.
    formulas: [Option<&'a Expr>; 3],
}

impl<'a> Leeway<'a> {
    pub(super) fn new(check: &'a manifest::Check, names: &Names<'_>) -> Result<Self> {
        let mut leeway = Self::default();
        leeway.fixed.bits = check.bits;
        let Some(declared) = &check.tolerance else { return Ok(leeway) };
        let mut distances = [0.0; 3];
        for (key, expr) in [&declared.abs, &declared.rel, &declared.ulp].into_iter().enumerate() {
            let Some(expr) = expr.as_deref() else { continue };
            if expr.results().next().is_some() {
                let error = expr.span.error("a tolerance cannot read `result`");
                return Err(
                    error.help("compute it from the inputs: a wrong result must not widen it")
                );
            } else if is_formula(expr, names) {
                Frame::new(names).check_names([expr]).map_err(advising_inputs)?;
                leeway.formulas[key] = Some(expr);
            } else {
                distances[key] = distance(expr, names).map_err(advising_inputs)?;
            }
        }
        let outliers = declared.outliers.as_ref().map_or(Ok(0), |count| count.size(names))?;
        let ([abs, rel, ulp], bits) = (distances, declared.bits || check.bits);
        leeway.fixed = Tolerance { abs, rel, ulp: ulp as u64, outliers, bits };
        if bits && (leeway.varies() || (abs, rel, ulp as u64) != (0.0, 0.0, 0)) {
            let message =
                "`bits` compares exactly, so it cannot be used with `abs`, `rel` or `ulp`";
            return Err(declared.span.error(message));
        }
        Ok(leeway)
    }

    /// Whether it has a formula.
    pub fn varies(&self) -> bool {
        self.formulas.iter().any(Option::is_some)
    }

    /// Whether the check asks for anything but plain equality.
    pub fn is_given(&self) -> bool {
        self.varies() || self.fixed != Tolerance::default()
    }

    /// Finds the mistakes of its formulas, without computing them.
    pub(super) fn rehearse(&self, region: &Region, scope: &dyn Scope) -> Result<()> {
        let mut formulas = self.formulas.iter().flatten();
        formulas
            .try_for_each(|expr| Formula::compile(expr, Scalar::Double, region, scope).map(drop))
            .map_err(advising_inputs)
    }

    /// The tolerance of each element of `region`.
    ///
    /// Where a formula is not finite, the element compares exactly. That is an error if its `expected` value is finite.
    pub fn over(
        &self,
        region: &Region,
        expected: Option<&Array>,
        scope: &dyn Scope,
    ) -> Result<Tolerances> {
        let [abs, rel, ulp] = (self.formulas).map(|formula| {
            formula.map(|expr| distances(expr, region, expected, scope)).transpose()
        });
        Ok(Tolerances { fixed: self.fixed, varying: [abs?, rel?, ulp?] })
    }
}

/// Replaces the advice to read `result`, which a tolerance may not do.
fn advising_inputs(error: Error) -> Error {
    error.amend(|mistake| {
        if let Some(help) = mistake.help.as_mut().filter(|help| help.contains("`result(")) {
            *help =
                "compute a tolerance from the inputs; for a part of the expected value, use `rel`"
                    .to_owned();
        }
    })
}

fn is_valid(distance: f64) -> bool {
    distance.is_finite() && distance >= 0.0
}

fn distance(expr: &Expr, scope: &dyn Scope) -> Result<f64> {
    let value = evaluate(expr, scope)?.numeric(expr.span)?.stored_as(Scalar::Double, expr.span)?;
    Some(value.to_f64()).filter(|&value| is_valid(value)).ok_or_else(|| expr.span.error(INVALID))
}

fn distances(
    expr: &Expr,
    region: &Region,
    expected: Option<&Array>,
    scope: &dyn Scope,
) -> Result<Arc<Array>> {
    let formula = Formula::compile(expr, Scalar::Double, region, scope).map_err(advising_inputs)?;
    let mut array = formula.bind(scope, Instant::now() + scope.time_limit())?.to_array()?;
    let distances = array.as_mut_slice::<f64>().iter_mut().enumerate();
    for (position, distance) in distances.filter(|(_, distance)| !is_valid(**distance)) {
        let help = if distance.is_finite() {
            "use `fabs(…)`"
        } else if expected.is_some_and(|array| array.get(position).to_f64().is_finite()) {
            "the expected value is finite there; for inputs that are not, write `isfinite(x) ? … : 0`"
        } else {
            *distance = 0.0;
            continue;
        };
        let (value, index) = (Number::Float(*distance), region.index(position));
        let error = expr.span.error(format!("{INVALID}, but this is {value} at element {index:?}"));
        return Err(error.help(help));
    }
    Ok(Arc::new(array))
}
