//! What a check looks at and how it judges.

use std::collections::HashSet;
use std::ops::Range;

use indexmap::IndexSet;
use kernjob_array::{Conversion, Element};
use kernjob_expr::{
    BufferPart, Error, Expr, Operand, Origin, Result, Scope, Span, evaluate, operand,
};

use super::tolerance::Leeway;
use crate::manifest::read::{one_of, required};
use crate::manifest::{self, At, Bounds, Snapshot, Source};
use crate::{Case, Frame, Names, PluginCall, Problems, Recipe, Target};

/// A resolved check. Its slice and its reference may still wait for results.
#[derive(Debug)]
pub struct Check<'a> {
    /// Where its buffer is named.
    pub span: Span,
    /// Its name, if it has one.
    pub name: Option<String>,
    /// What tells it from the case's other checks, whatever their order.
    pub identity: String,
    /// The result that it looks at.
    pub part: BufferPart,
    /// The step after which it looks, if not at the end.
    pub after: Option<&'a At<String>>,
    /// How it judges.
    pub method: Method<'a>,
    /// How far elements may be off.
    pub tolerance: Leeway<'a>,
    slice: &'a [Bounds],
}

/// How a check judges.
#[derive(Clone, Copy, Debug)]
pub enum Method<'a> {
    /// By comparing with a reference.
    Expect(&'a Source),
    /// By a plugin's verdict.
    Verify(&'a Expr),
    /// By comparing with an accepted snapshot.
    Snapshot(Snapshot),
}

impl<'a> Check<'a> {
    pub(super) fn new(
        declared: &'a manifest::Check,
        steps: &IndexSet<&str>,
        names: &Names<'_>,
        problems: &mut Problems,
    ) -> Result<Self> {
        let buffer = required(declared.buffer.as_ref(), "a check", "buffer", declared.span)?;
        let method = one_of(
            "a check",
            buffer.span,
            [
                ("expect", declared.expect.as_ref().map(Method::Expect)),
                ("verify", declared.verify.as_ref().map(|call| Method::Verify(call))),
                ("snapshot", declared.snapshot.map(Method::Snapshot)),
            ],
        )?;
        if let Some(after) = declared.after.as_ref().filter(|after| !steps.contains(&*after.value))
        {
            let error = after.span.error(format!("no step is named `{}`", after.value));
            problems.push(error.help_if(kernjob_expr::suggest(&after.value, steps)));
        }
        let tolerance = problems.keep(Leeway::new(declared, names)).unwrap_or_default();
        let name = declared.name.as_ref().map(|name| name.render(names)).transpose()?;
        let part = result_part(&buffer.render(names)?, buffer.span, names)?;
        let check = Self {
            span: buffer.span,
            name,
            identity: identity(declared, names)?,
            part,
            after: declared.after.as_ref(),
            method,
            tolerance,
            slice: &declared.slice.0,
        };
        problems.tried(check.rehearse(&Frame::ahead(names, &[])));
        if check.tolerance.varies() {
            problems.tried(check.rehearse_tolerance(&Frame::ahead(names, &[])));
        }
        Ok(check)
    }

    /// Resolves all that can be before there are results.
    fn rehearse(&self, frame: &Frame<'_>) -> Result<()> {
        frame.check_names(self.bounds())?;
        match self.method {
            Method::Expect(source) => frame
                .check_source_names(source)
                .and_then(|()| self.references(source, &self.target(frame)?, frame).map(drop)),
            Method::Snapshot(_) => self.target(frame).map(drop),
            Method::Verify(call) => frame
                .check_names([call])
                .and_then(|()| self.verifier(call, &self.target(frame)?, frame).map(drop)),
        }
    }

    fn rehearse_tolerance(&self, frame: &Frame<'_>) -> Result<()> {
        let target = self.target(frame)?;
        target.element.leaves().iter().try_for_each(|leaf| {
            self.tolerance.rehearse(&target.region(&leaf.shape_in(&target.shape)), frame)
        })
    }

    fn bounds(&self) -> impl Iterator<Item = &'a Expr> + use<'a> {
        self.slice.iter().flat_map(|bounds| bounds.start.iter().chain(&bounds.end))
    }

    /// The expressions of its reference or verifier.
    pub fn expressions(&self) -> Vec<&'a Expr> {
        match self.method {
            Method::Expect(source) => source.expressions(),
            Method::Verify(call) => vec![call],
            Method::Snapshot(_) => vec![],
        }
    }

    /// The buffers whose results it needs, its own first.
    pub fn results_read(&self) -> Vec<&str> {
        let others = self.expressions().into_iter().chain(self.bounds()).flat_map(Expr::results);
        [self.part.name.buffer.as_str()].into_iter().chain(others).collect()
    }

    /// Whether every element of its part must pass.
    pub fn is_of_all(&self) -> bool {
        self.slice.is_empty() && self.tolerance.fixed.outliers == 0
    }

    /// The checked elements.
    pub fn target(&self, scope: &dyn Scope) -> Result<Target> {
        let slice = self.ranges(scope)?;
        if let Some((range, bounds)) =
            slice.iter().zip(self.slice).find(|(range, _)| range.is_empty())
        {
            return Err(empty(range.start as i128, range.end as i128, bounds).help(
                "if the slice may be empty, add a check of the buffer that gives its length",
            ));
        }
        let BufferPart { label, element, shape, .. } = self.part.clone();
        Ok(Target { label, element, shape, slice, conversion: Conversion::Round })
    }

    /// Whether results leave its slice with no element.
    pub fn is_emptied(&self, scope: &dyn Scope) -> bool {
        self.ranges(scope).is_ok_and(|slice| slice.iter().any(Range::is_empty))
    }

    fn ranges(&self, scope: &dyn Scope) -> Result<Vec<Range<usize>>> {
        let BufferPart { label, element, shape, .. } = &self.part;
        let lanes =
            if let Element::Numeric(_, lanes @ 2..) = *element { Some(lanes) } else { None };
        let axes: Vec<_> = shape.iter().copied().chain(lanes).collect();
        if let Some(extra) = self.slice.get(axes.len()) {
            let message = format!("`{label}` has shape {axes:?}, but the slice has more axes");
            return Err(extra.span.error(message));
        }
        self.slice.iter().zip(axes).map(|(bounds, size)| range(bounds, size, scope)).collect()
    }

    /// How the reference for each leaf is made.
    pub fn references(
        &self,
        source: &Source,
        target: &Target,
        frame: &Frame<'_>,
    ) -> Result<Vec<Recipe>> {
        let recipes = Recipe::for_each_leaf(source, target, frame)?;
        let is_itself = |(leaf, recipe): (usize, &Recipe)| {
            recipe.copies().is_some_and(|name| {
                name.result && name.buffer == self.part.name.buffer && name.leaf == leaf
            })
        };
        if (self.part.name.leaf..).zip(&recipes).any(is_itself) {
            let help = format!("`{}` alone means its initial contents", target.label);
            return Err(source
                .span()
                .error(format!("this compares `{}` with itself, which always passes", target.label))
                .help(help));
        }
        Ok(recipes)
    }

    /// The verifier's call.
    pub fn verifier(&self, call: &Expr, target: &Target, frame: &Frame<'_>) -> Result<PluginCall> {
        let array = self.part.array(frame, self.span)?;
        PluginCall::verifier(
            call,
            array.scalar,
            &target.region(&array.shape).extent(),
            &target.label,
            frame,
        )
    }
}

/// A check's name; or else its buffer, with the step and the slice that it looks at.
fn identity(check: &manifest::Check, scope: &dyn Scope) -> Result<String> {
    if let Some(name) = &check.name {
        return name.render(scope);
    }
    let buffer = required(check.buffer.as_ref(), "a check", "buffer", check.span)?.render(scope)?;
    let after = check.after.as_ref().map(|after| format!("@{}", after.value)).unwrap_or_default();
    let bounds: Vec<_> = check.slice.0.iter().map(|bounds| bounds.text.as_str()).collect();
    Ok(if bounds.is_empty() {
        buffer + &after
    } else {
        format!("{buffer}{after}[{}]", bounds.join(","))
    })
}

impl Case<'_> {
    /// The identity of each check that has a snapshot. No device is needed to tell them.
    pub fn snapshots(&self) -> Result<Vec<(String, Snapshot)>> {
        let (mut found, mut taken) = (Vec::new(), HashSet::new());
        for (check, kind) in
            self.manifest().checks.iter().filter_map(|check| Some((check, check.snapshot?)))
        {
            let span =
                check.name.as_ref().or(check.buffer.as_ref()).map_or(check.span, |text| text.span);
            let identity = identity(check, &Names::bare(self)).map_err(|error| match error {
                Error::Deferred => span
                    .error("a snapshot's name cannot depend on the device")
                    .help("use `snapshot = \"per-device\"`"),
                error => error,
            })?;
            if !taken.insert(identity.to_lowercase()) {
                let error = span.error(format!("two snapshots would both be called `{identity}`"));
                return Err(error.help("give each check a `name` of its own"));
            }
            found.push((identity, kind));
        }
        Ok(found)
    }
}

/// The result of a buffer, or of one of its fields.
fn result_part(path: &str, span: Span, names: &Names<'_>) -> Result<BufferPart> {
    names.buffer_named(path.split('.').next().unwrap_or_default(), span)?;
    match operand(&Expr::parse(path, Origin::Within(span))?, names)? {
        Operand::Buffer(mut part) => {
            part.name.result = true;
            Ok(part)
        }
        Operand::Value(_) => Err(span
            .error("expected a buffer, or a field of one")
            .help("check a part with `slice`")),
    }
}

fn range(bounds: &Bounds, size: usize, scope: &dyn Scope) -> Result<Range<usize>> {
    let bound = |expr: &Option<Expr>, default: i128| {
        let Some(expr) = expr else { return Ok(default) };
        let index = evaluate(expr, scope)?.integer(expr.span)?;
        // A negative count from a kernel is its bug, and no way to count from the end.
        let is_from_end = index < 0 && expr.results().next().is_none();
        Ok::<_, Error>(if is_from_end { index + size as i128 } else { index })
    };
    let start = bound(&bounds.start, 0)?;
    let end = bound(&bounds.end, if bounds.is_single { start + 1 } else { size as i128 })?;
    if start < 0 || end < 0 || end > size as i128 {
        return Err(bounds.span.error(format!(
            "the slice {start}:{end} is out of range: the axis has {size} elements"
        )));
    }
    let is_counted =
        bounds.start.iter().chain(&bounds.end).flat_map(Expr::results).next().is_some();
    if start > end || start == end && !is_counted {
        return Err(empty(start, end, bounds));
    }
    Ok(start as usize..end as usize)
}

fn empty(start: i128, end: i128, bounds: &Bounds) -> Error {
    bounds.span.error(format!("the slice {start}:{end} is empty, so it would check nothing"))
}
