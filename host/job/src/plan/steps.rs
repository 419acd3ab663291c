//! Finds the mistakes in steps that show without a driver.

use std::collections::HashSet;

use kernjob_expr::{Expr, Result, Span, Value, evaluate, operand};

use crate::identifier::check_identifier;
use crate::manifest::{Action, Argument, DeviceRoles, Loop, MAX_NESTING, Step, Text};
use crate::{CopyPlan, Frame, Names, Problems, Recipe, Target};

pub(super) fn validate(steps: &[Step], names: &Names<'_>, problems: &mut Problems) {
    let mut taken = HashSet::new();
    for name in Step::flatten(steps).into_iter().filter_map(|step| step.name.as_ref()) {
        if !taken.insert(&name.value) {
            problems.push(name.span.error("another step has this name"));
        }
    }
    let kernel = [("kernel", None)];
    validate_all(
        steps,
        &Frame::ahead(names, if names.defines("kernel") { &[] } else { &kernel }),
        0,
        problems,
    );
}

fn validate_all(steps: &[Step], frame: &Frame<'_>, depth: usize, problems: &mut Problems) {
    for step in steps {
        if problems.is_full() {
            return;
        }
        problems.tried(step.role(frame));
        let runs = step
            .when
            .as_ref()
            .map(|when| frame.check_names([&when.0]).and_then(|()| when.holds(frame)));
        // What a step would get wrong matters only if it is sure to run. Its names always do.
        let mut if_it_runs = Problems::default();
        let is_sure = runs.is_none_or(|runs| problems.tried(runs) == Some(true));
        problems.keep(check_names(step, frame));
        validate_action(step, frame, depth, if is_sure { problems } else { &mut if_it_runs });
    }
}

fn check_names(step: &Step, frame: &Frame<'_>) -> Result<()> {
    match &step.action {
        Action::Launch(launch) => {
            let arguments = launch.args.given().into_iter().flat_map(Argument::expressions);
            frame.check_names(
                launch.kernel.expressions().chain(launch.range_expressions()).chain(arguments),
            )
        }
        Action::Set(_, source) => frame.check_source_names(source),
        Action::Copy(copy) => frame.check_names(
            [&copy.from_offset, &copy.to_offset, &copy.shape]
                .into_iter()
                .flat_map(Option::as_deref),
        ),
        Action::Loop(_) | Action::Swap(_) => Ok(()),
    }
}

fn validate_action(step: &Step, frame: &Frame<'_>, depth: usize, problems: &mut Problems) {
    match &step.action {
        Action::Launch(launch) => {
            problems.tried(launch.range(frame, None));
            for amount in launch.bytes.iter().chain(&launch.flops) {
                if frame.varies([&amount.0]) {
                    problems.push(
                        amount
                            .span
                            .error(
                                "`bytes` and `flops` must be the same for every launch of the step",
                            )
                            .help("give the average"),
                    );
                }
                problems
                    .tried(evaluate(amount, frame).and_then(|value| value.numeric(amount.span)));
            }
            for argument in launch.args.given() {
                problems.tried(validate_argument(argument, frame));
            }
        }
        Action::Loop(repeat) => validate_loop(repeat, step.span, frame, depth, problems),
        Action::Set(buffer, source) => {
            problems.tried(frame.buffer(buffer).and_then(|buffer| {
                Recipe::for_each_leaf(source, &Target::of_buffer(buffer), frame)
            }));
        }
        Action::Swap([a, b]) => {
            _ = problems.tried(
                frame
                    .buffer(a)
                    .and_then(|first| first.check_swap(frame.buffer(b)?, a.span.to(b.span))),
            )
        }
        Action::Copy(copy) => _ = problems.tried(CopyPlan::new(copy, frame)),
    }
}

fn validate_loop(
    repeat: &Loop,
    span: Span,
    outer: &Frame<'_>,
    depth: usize,
    problems: &mut Problems,
) {
    let depth = depth + repeat.variables.len();
    if depth > MAX_NESTING {
        return problems
            .push(span.error(format!("loops nest deeper than the limit of {MAX_NESTING}")));
    }
    let mut variables: Vec<(&str, Option<Value>)> = outer.variables.to_vec();
    for (name, values) in &repeat.variables {
        let frame = Frame::ahead(outer.names, &variables);
        let sequence = |expr: &Expr| {
            evaluate(expr, &frame)?
                .sequence(expr.span)
                .map(drop)
                .map_err(|error| error.help("write \"range(n)\" to repeat n times"))
        };
        problems.keep(check_identifier(name, values.span));
        problems.tried(frame.check_names([&values.value.0]).and_then(|()| sequence(&values.value)));
        variables.push((name, None));
    }
    let frame = Frame::ahead(outer.names, &variables);
    if let Some(until) = &repeat.until {
        problems.tried(frame.check_names([&until.0]).and_then(|()| until.holds(&frame)));
    }
    validate_all(&repeat.steps, &frame, depth, problems);
}

fn validate_argument(argument: &Argument, frame: &Frame<'_>) -> Result<()> {
    match argument {
        Argument::Expression(expr) => operand(expr, frame).map(drop),
        Argument::Typed(name, value) => {
            frame.names.element(name, frame).and_then(|_| validate_argument(value, frame))
        }
        Argument::Local(bytes) => bytes.size(frame).map(drop),
        Argument::Buffer(name, _) => frame.buffer(name).map(drop),
        Argument::Sampler(sampler) => sampler.resolve(frame).map(drop),
        Argument::Fields(_) | Argument::Null(_) => Ok(()),
    }
}

impl DeviceRoles for Frame<'_> {
    fn role(&self, device: &Text) -> Result<usize> {
        let span = device.span;
        if self.varies(device.expressions()) {
            let error = span.error("a step's device cannot change as the steps run");
            return Err(error.help("write a step for each device"));
        }
        let (name, devices) = (device.render(self)?, &self.names.case.manifest().devices);
        devices.get_index_of(&name).ok_or_else(|| {
            let help = format!(
                "add `[devices.{name}]` to the job, or choose the hardware with `--device`"
            );
            let error = span.error(format!("unknown device `{name}`"));
            error.help(help).help_if(kernjob_expr::suggest(&name, devices.keys()))
        })
    }
}
