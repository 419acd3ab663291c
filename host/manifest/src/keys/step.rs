//! `[[steps]]`.

use kernjob_expr::{Expr, Result, Scope, Span};
use kernjob_protocol::NdRange;

use crate::read::{one_of, only_keys, required, schema_like, table};
use crate::{Arguments, At, Expression, Named, Node, Problems, Read, Source, Text};

/// One step, with exactly one action.
#[derive(Debug)]
pub struct Step {
    /// Where it stands.
    pub span: Span,
    /// Its name.
    pub name: Option<At<String>>,
    /// The condition under which it runs.
    pub when: Option<Expression>,
    /// The device that it runs on.
    pub device: Option<Text>,
    /// What it does.
    pub action: Action,
}

/// What a step does.
#[derive(Debug)]
pub enum Action {
    /// Runs a kernel.
    Launch(Box<Launch>),
    /// Repeats steps.
    Loop(Loop),
    /// Replaces the contents of a buffer.
    Set(Text, Source),
    /// Exchanges the names of two buffers.
    Swap([Text; 2]),
    /// Copies between buffers.
    Copy(Box<CopyStep>),
}

/// A launch of a kernel.
#[derive(Debug)]
pub struct Launch {
    /// `kernel` or `program.kernel`.
    pub kernel: Text,
    /// Its arguments.
    pub args: Arguments,
    /// The number of work-items.
    pub global: Expression,
    /// The size of a work-group.
    pub local: Option<Expression>,
    /// The first work-item's id.
    pub offset: Option<Expression>,
    /// How many bytes one launch moves.
    pub bytes: Option<Expression>,
    /// How many floating-point operations it does.
    pub flops: Option<Expression>,
}

/// Steps that repeat.
#[derive(Debug)]
pub struct Loop {
    /// Each variable with its values, outermost first.
    pub variables: Named<Expression>,
    /// The condition that ends it after a round.
    pub until: Option<Expression>,
    /// One round.
    pub steps: Vec<Step>,
}

table! {
    /// A copy of all of a buffer, a part of it or a rectangle. Offsets and sizes count elements,
    /// slowest axis first; a single number treats the buffer as flat.
    pub struct CopyStep {
        /// The buffer that is read.
        from: Option<Text>,
        /// The buffer that is written.
        to: Option<Text>,
        /// Where the part starts in `from`.
        from_offset: Option<Expression>,
        /// Where it starts in `to`.
        to_offset: Option<Expression>,
        /// The shape of the part. The default is the rest of `from`.
        shape: Option<Expression>,
    }
}

table! {
    /// A step: one of `kernel`, `for`, `set`, `swap` and `copy`.
    #[schemars(rename = "Step")]
    struct StepTable {
        /// A name for reports, and for a check's `after`.
        name: Option<At<String>>,
        /// The step runs only if this holds.
        when: Option<Expression>,
        /// The name in `[devices]` of the device to run on. The default is the first.
        device: Option<Text>,
        /// The kernel to launch; "program.kernel" where two programs have one of that name.
        kernel: Option<Text>,
        /// A table by name or a list by position. A parameter that the table leaves out binds to
        /// the buffer, value or loop variable of the same name.
        args: Arguments,
        /// The number of work-items, fastest axis first.
        global: Option<Expression>,
        /// The size of a work-group. The default is the kernel's `reqd_work_group_size`, if any.
        local: Option<Expression>,
        /// The id of the first work-item.
        offset: Option<Expression>,
        /// How many bytes one launch moves, for `kernjob bench` to show GB/s.
        bytes: Option<Expression>,
        /// How many floating-point operations one launch does, for GFLOP/s.
        flops: Option<Expression>,
        /// A loop variable with its values: a list or "range(100)". Several nest, in order.
        r#for: Option<Named<Expression>>,
        /// Ends the loop after a round in which this holds. Running out of rounds fails the case.
        until: Option<Expression>,
        /// The steps of one round.
        steps: Option<Vec<Step>>,
        /// The buffer whose contents `value` replaces.
        set: Option<Text>,
        /// The new contents, which may read `result(…)`.
        value: Option<Source>,
        /// Two buffers of the same type and shape that exchange names.
        swap: Option<At<Vec<Text>>>,
        /// A copy between buffers.
        copy: Option<Box<CopyStep>>,
    }
}

schema_like!(Step => StepTable);

impl Read for Step {
    fn read(node: &Node, problems: &mut Problems) -> Result<Self> {
        let table = StepTable::read(node, problems)?;
        let StepTable { span, name, when, device, set, value, swap, copy, .. } = table;
        let launch = table.kernel.map(|kernel| {
            let global = required(table.global, "a launch", "global", kernel.span)?;
            let (args, local, offset) = (table.args, table.local, table.offset);
            let (bytes, flops) = (table.bytes, table.flops);
            let launch = Launch { kernel, args, global, local, offset, bytes, flops };
            Ok(Action::Launch(Box::new(launch)))
        });
        let repeat = table.r#for.map(|variables| {
            let variables = Some(variables).filter(|names| !names.is_empty());
            let variables = required(variables, "a loop", "for = { name = values }", span)?;
            let steps = required(table.steps, "a loop", "steps", span)?;
            Ok(Action::Loop(Loop { variables, until: table.until, steps }))
        });
        let swap = swap.map(|At { value, span }| {
            value.try_into().map(Action::Swap).map_err(|_| span.error("`swap` takes two buffers"))
        });
        let action = one_of(
            "a step",
            span,
            [
                ("kernel", launch),
                ("for", repeat),
                (
                    "set",
                    set.map(|buffer| {
                        Ok(Action::Set(buffer, required(value, "`set`", "value", span)?))
                    }),
                ),
                ("swap", swap),
                ("copy", copy.map(|copy| Ok(Action::Copy(copy)))),
            ],
        )??;
        let (what, keys): (_, &[&str]) = match action {
            Action::Launch(_) => {
                ("a launch", &["kernel", "args", "global", "local", "offset", "bytes", "flops"])
            }
            Action::Loop(_) => ("a loop", &["for", "until", "steps"]),
            Action::Set(..) => ("`set`", &["set", "value"]),
            Action::Swap(_) => ("`swap`", &["swap"]),
            Action::Copy(_) => ("`copy`", &["copy"]),
        };
        only_keys(node, what, &[keys, &["name", "when", "device"]].concat())?;
        Ok(Self { span, name, when, device, action })
    }
}

impl Launch {
    /// The expressions that give its work-items.
    pub fn range_expressions(&self) -> impl Iterator<Item = &Expr> {
        [&self.global]
            .into_iter()
            .chain(&self.local)
            .chain(&self.offset)
            .map(|expression| &expression.0)
    }
}

/// A scope that knows the job's `[devices]`.
pub trait DeviceRoles {
    /// The position in `[devices]` of the one that `device` names.
    fn role(&self, device: &Text) -> Result<usize>;
}

impl Step {
    /// The position in `[devices]` of the device that it names, if any.
    pub fn role(&self, scope: &dyn DeviceRoles) -> Result<Option<usize>> {
        self.device.as_ref().map(|device| scope.role(device)).transpose()
    }

    /// The place that best stands for what it does.
    pub fn action_span(&self) -> Span {
        match &self.action {
            Action::Launch(launch) => launch.kernel.span,
            Action::Set(buffer, _) => buffer.span,
            Action::Swap([a, b]) => a.span.to(b.span),
            Action::Copy(copy) => copy.span,
            Action::Loop(_) => self.span,
        }
    }

    /// `steps` and all the steps inside them, in the order of the file.
    pub fn flatten(steps: &[Self]) -> Vec<&Self> {
        let with_inner = |step| match step {
            &Self { action: Action::Loop(Loop { ref steps, .. }), .. } => {
                [vec![step], Self::flatten(steps)].concat()
            }
            _ => vec![step],
        };
        steps.iter().flat_map(with_inner).collect()
    }
}

impl Launch {
    /// Its work-items, for a kernel with the given `reqd_work_group_size`.
    pub fn range(&self, scope: &dyn Scope, required: Option<[usize; 3]>) -> Result<NdRange> {
        let global = self.global.sizes(scope)?;
        if global.contains(&0) {
            let error = self.global.span.error("a launch cannot have 0 work-items");
            return Err(error.help("leave the step out with `when`"));
        }
        if global.len() > 3 || kernjob_array::count(&global).is_none() {
            let message = "a launch has at most 3 axes, and fewer than 2^64 work-items";
            return Err(self.global.span.error(message));
        }
        let like_global = |sizes: &Expression| match sizes.sizes(scope)? {
            values if values.len() == global.len() => Ok(values),
            values => Err(sizes.span.error(format!(
                "the number of axes is {} here, but {} in `global`",
                values.len(),
                global.len()
            ))),
        };
        let offset = self.offset.as_ref().map(like_global).transpose()?;
        let mut local = self.local.as_ref().map(like_global).transpose()?;
        let span = self.local.as_ref().unwrap_or(&self.global).span;
        if local.as_ref().is_some_and(|local| local.contains(&0)) {
            return Err(span.error("a work-group cannot be empty"));
        }
        if let Some(required) = required {
            let (used, rest) = required.split_at(global.len());
            if *local.get_or_insert_with(|| used.to_vec()) != used
                || rest.iter().any(|&size| size != 1)
            {
                return Err(span.error(format!("the kernel requires work-groups of {required:?}")));
            }
        }
        Ok(NdRange { global, local, offset })
    }
}
