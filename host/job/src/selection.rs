//! Evaluates `where` for all combinations of a large matrix at once, as a formula.

use std::collections::HashSet;
use std::time::Instant;

use kernjob_array::{Array, Region, Scalar};
use kernjob_expr::{Expr, Formula, Kind, Overflow, Sequence, Usage, Value};

use crate::{Case, Names};

/// The formula's index, which no job can spell.
const COMBINATION: &str = "#";
/// Each makes the formula deeper.
const MAX_DEFINITIONS: usize = 64;

/// One byte for each of the `count` combinations: 1 if `condition` keeps it.
///
/// Nothing if it reads what a formula cannot, or has a mistake. `case` is any of the combinations.
pub(crate) fn at_once(
    condition: &Expr,
    case: &Case<'_>,
    count: usize,
    deadline: Instant,
) -> Option<Array> {
    let expr = |kind| Expr::new(kind, condition.span);
    let mut definitions = Vec::new();
    define(condition, case, &mut HashSet::new(), &mut definitions)?;
    let truth =
        expr(Kind::Operator("!=", vec![condition.clone(), expr(Kind::Literal(0_i64.into()))]));
    let body = (definitions.into_iter().rev())
        .fold(truth, |body, (name, value)| expr(Kind::Let(name, Box::new([value, body]))));
    let formula = expr(Kind::Indexed(vec![COMBINATION.to_owned()], Box::new(body)));
    let names = Names::bare(case);
    let region = Region::whole(&[count]);
    let formula = Formula::compile_with(Overflow::Fails, &formula, Scalar::Uchar, &region, &names);
    formula.ok()?.bind(&names, deadline).ok()?.to_array().ok()
}

/// Adds the axes and the names of `[let]` that `expr` reads, each after those that it needs.
fn define<'a>(
    expr: &'a Expr,
    case: &Case<'a>,
    seen: &mut HashSet<&'a str>,
    definitions: &mut Vec<(String, Expr)>,
) -> Option<()> {
    let manifest = case.manifest();
    for mention in expr.mentions() {
        let name = mention.name;
        let is_let = case.value(name).is_none() && manifest.r#let.contains_key(name);
        // A size may follow from an axis in ways that no expression shows.
        if manifest.buffers.contains_key(name)
            || mention.usage == Usage::Type && manifest.types.contains_key(name)
        {
            return None;
        }
        if !(is_let || case.values.contains_key(name)) || !seen.insert(name) {
            continue;
        }
        if seen.len() > MAX_DEFINITIONS {
            return None;
        }
        let value = if is_let {
            let value = &manifest.r#let[name].value.0;
            define(value, case, seen, definitions)?;
            value.clone()
        } else {
            let (values, stride) = case.variant.combinations.column(name)?;
            item(values, stride, expr)?
        };
        definitions.push((name.to_owned(), value));
    }
    Some(())
}

/// The item of `values` for a combination, if they are numbers of one type.
fn item(values: Sequence, stride: usize, place: &Expr) -> Option<Expr> {
    let expr = |kind| Expr::new(kind, place.span);
    let with = |left, symbol, right: i64| {
        expr(Kind::Operator(symbol, vec![left, expr(Kind::Literal(right.into()))]))
    };
    let combination = expr(Kind::Name(COMBINATION.to_owned()));
    let position = with(with(combination, "/", stride as i64), "%", values.len() as i64);
    if let Sequence::Range { start, step, .. } = values {
        return Some(with(with(position, "*", step), "+", start));
    }
    let scalar = |value: Value| value.numeric(place.span).ok().map(|numeric| numeric.declared);
    let first = scalar(values.item(0))?;
    let is_uniform = values.iter().all(|value| scalar(value) == Some(first));
    is_uniform.then(|| {
        expr(Kind::Index(Box::new(expr(Kind::Literal(Value::Sequence(values)))), vec![position]))
    })
}
