//! Calls of plugins' functions, bound and checked before anything runs.

use std::collections::BTreeMap;
use std::sync::Arc;

use kernjob_array::{Array, Number, Scalar};
use kernjob_expr::{
    ArrayRef, Error, Expr, Kind as Form, Operand, Result, Scope, Span, Value, is_builtin,
    is_formula, operand,
};
use kernjob_plugin::{
    Argument, Call, Function, Kind, Limits, Output, Parameter, Plugin, PluginError, Role, Verdict,
};

use super::literal;
use super::portable::Portable;
use crate::{Frame, Names};

/// A function with its arguments. Arrays are fetched when it runs.
pub struct PluginCall {
    plugin: Portable,
    function: usize,
    arguments: Vec<(Argument, Option<ArrayRef>)>,
    seed: u64,
    /// The function as the job names it.
    pub name: String,
    /// Where the call stands.
    pub span: Span,
}

impl Names<'_> {
    /// The plugin that the job calls `name`.
    pub(crate) fn plugin(&self, name: &str, span: Span) -> Result<Arc<dyn Plugin>> {
        let plugins = &self.case.manifest().plugins;
        let declared =
            &plugins.get(name).ok_or_else(|| span.unknown("plugin", name, plugins.keys()))?.value;
        let mut limits = Limits::default();
        if let Some(memory) = &declared.memory {
            let size = memory.render(self)?.parse::<bytesize::ByteSize>();
            limits.memory = size
                .map_err(|_| {
                    memory.span.error("this is not a size").help("write it as in \"512MiB\"")
                })?
                .0;
        }
        if let Some(timeout) = &declared.timeout {
            limits.timeout = timeout.duration(self)?;
        }
        let path = self.input(&declared.path, self)?;
        let (loader, sha256) = (self.host()?.plugins, declared.sha256.as_deref());
        let plugin = if declared.is_python {
            loader.python(&path, sha256, limits)
        } else if path.extension().is_some_and(|ending| ending == "py") {
            let error = declared.path.span.error("this is a Python file, not a component");
            return Err(error.help("write it as `{ python = \"FILE.py\" }`"));
        } else {
            loader.load(&path, sha256, limits)
        };
        plugin.map_err(|error| at(declared.path.span, name, error))
    }

    /// The versions of Python and of the packages that the job's plugins import.
    pub fn plugin_versions(&self) -> BTreeMap<String, String> {
        let plugins = self.case.manifest().plugins.iter();
        let loaded = plugins.filter_map(|(name, plugin)| self.plugin(name, plugin.span).ok());
        loaded.flat_map(|plugin| plugin.versions()).collect()
    }
}

/// A plugin that fails has failed the case. One that refuses has found a mistake in the job.
fn at(span: Span, name: &str, error: PluginError) -> Error {
    match error {
        PluginError::Unusable { message, help } => span.error(message).help(help),
        PluginError::Refused(message) => span.error(format!("`{name}`: {message}")),
        PluginError::Failed(message) => Error::Host(Arc::new(PluginFailure {
            span,
            message: format!("`{name}` failed: {message}"),
        })),
    }
}

/// A plugin trapped or hit a limit. It travels in [`Error::Host`].
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct PluginFailure {
    /// Where it was called.
    pub span: Span,
    /// What happened.
    pub message: String,
}

impl PluginCall {
    /// Whether `expr` is a call of something other than the language's own functions.
    pub(super) fn is_call(expr: &Expr) -> bool {
        matches!(&expr.kind, Form::Call(name, _) if !is_builtin(name))
    }

    /// A generator or a reference for the buffer or field `label`.
    pub(super) fn producer(expr: &Expr, label: &str, frame: &Frame<'_>) -> Result<Self> {
        let call = Self::bind(expr, label, false, frame)?;
        if call.declaration().role == Role::Verifier {
            return Err(expr
                .span
                .error(format!("`{}` is a verifier, so it cannot make an array", call.name))
                .help("use it in `verify`"));
        }
        Ok(call)
    }

    /// A verifier for an array of the given type and shape.
    pub(crate) fn verifier(
        expr: &Expr,
        scalar: Scalar,
        shape: &[usize],
        label: &str,
        frame: &Frame<'_>,
    ) -> Result<Self> {
        let call = Self::bind(expr, label, true, frame)?;
        if call.declaration().role != Role::Verifier {
            return Err(expr
                .span
                .error(format!("`{}` makes an array, so it cannot verify one", call.name))
                .help("use it in `expect`"));
        }
        call.describe(Some(scalar), Some(shape), frame)?;
        Ok(call)
    }

    fn bind(expr: &Expr, label: &str, verifies: bool, frame: &Frame<'_>) -> Result<Self> {
        let span = expr.span;
        let Form::Call(name, given) = &expr.kind else {
            let error = span.error("expected a call of a plugin's function");
            return Err(error.help("as in \"finite()\" or \"within(0, 1)\""));
        };
        let (plugin, short) = match name.split_once('.') {
            Some((plugin, function)) => (frame.names.plugin(plugin, span)?, function),
            None => (
                frame.names.host()?.plugins.standard().map_err(|error| at(span, name, error))?,
                name.as_str(),
            ),
        };
        let functions = plugin.functions();
        let named = (0..functions.len()).filter(|&index| functions[index].name == short);
        let function =
            named.min_by_key(|&index| (functions[index].role == Role::Verifier) != verifies);
        let function = function.ok_or_else(|| {
            let error = span
                .error(format!("unknown function `{name}`"))
                .help("`kernjob plugin show` lists a plugin's functions");
            let known = functions.iter().map(|function| &function.name);
            let error = error.did_you_mean(kernjob_expr::nearest_function(name));
            match name.contains('.') {
                true => error.help_if(kernjob_expr::suggest(short, known)),
                false => error.did_you_mean(kernjob_expr::nearest(short, known)),
            }
        })?;
        let usage = || format!("it is called as `{}`", usage(&functions[function]));
        let arguments = arguments(&functions[function], given, span, frame);
        let arguments = arguments
            .map_err(|error| error.amend(|mistake| _ = mistake.help.get_or_insert_with(usage)))?;
        Ok(Self {
            plugin: Portable(plugin),
            function,
            arguments,
            seed: stream(frame.names.seed()?, label),
            name: name.clone(),
            span,
        })
    }

    fn declaration(&self) -> &Function {
        &self.plugin.functions()[self.function]
    }

    fn invoke<T>(
        &self,
        with_data: bool,
        frame: &Frame<'_>,
        invoke: impl FnOnce(&Call<'_>) -> Result<T, PluginError>,
    ) -> Result<T> {
        let argument = |(argument, array): &(Argument, Option<ArrayRef>)| match array
            .as_ref()
            .filter(|_| with_data)
        {
            Some(array) => Ok(Argument::Array {
                scalar: array.scalar,
                shape: array.shape.clone(),
                data: Some(frame.fetch(array)?),
            }),
            None => Ok(argument.clone()),
        };
        let arguments = self.arguments.iter().map(argument).collect::<Result<Vec<_>>>()?;
        let call = Call {
            function: self.function,
            arguments: &arguments,
            seed: self.seed,
            log: &frame.names.host()?.log,
        };
        invoke(&call).map_err(|error| at(self.span, &self.name, error))
    }

    pub(super) fn describe(
        &self,
        scalar: Option<Scalar>,
        shape: Option<&[usize]>,
        frame: &Frame<'_>,
    ) -> Result<Output> {
        self.invoke(false, frame, |call| {
            self.plugin.describe(call, &Output { scalar, shape: shape.map(<[usize]>::to_vec) })
        })
    }

    pub(super) fn produce(&self, output: &mut Array, frame: &Frame<'_>) -> Result<()> {
        self.invoke(true, frame, |call| self.plugin.produce(call, output))
    }

    /// The verdict on `actual`.
    pub fn verify(&self, actual: &Array, frame: &Frame<'_>) -> Result<Verdict> {
        self.invoke(true, frame, |call| self.plugin.verify(call, actual))
    }
}

/// The key of the random values of a buffer or field. Snapshots depend on it, so it never changes.
fn stream(seed: u64, label: &str) -> u64 {
    let digest =
        blake3::Hasher::new().update(&seed.to_le_bytes()).update(label.as_bytes()).finalize();
    u64::from_le_bytes(*digest.as_bytes().first_chunk().expect("a digest has 32 bytes"))
}

fn usage(function: &Function) -> String {
    let parameter = |parameter: &Parameter| {
        if parameter.default.is_some() {
            format!("[{}]", parameter.name)
        } else {
            parameter.name.clone()
        }
    };
    format!(
        "{}({})",
        function.name,
        function.parameters.iter().map(parameter).collect::<Vec<_>>().join(", ")
    )
}

fn arguments(
    function: &Function,
    given: &[kernjob_expr::Argument],
    span: Span,
    frame: &Frame<'_>,
) -> Result<Vec<(Argument, Option<ArrayRef>)>> {
    let parameters = &function.parameters;
    let mut bound: Vec<Option<&Expr>> = vec![None; parameters.len()];
    for (position, argument) in given.iter().enumerate() {
        let position = match &argument.name {
            Some((name, place)) => (parameters
                .iter()
                .position(|parameter| parameter.name == *name))
            .ok_or_else(|| {
                place.unknown("parameter", name, parameters.iter().map(|parameter| &parameter.name))
            })?,
            None => position,
        };
        match bound.get_mut(position) {
            Some(slot @ None) => *slot = Some(&argument.value),
            Some(Some(_)) => {
                let message = format!("`{}` is given twice", parameters[position].name);
                return Err(argument.value.span.error(message));
            }
            None => {
                let message = format!("too many arguments for `{}`", function.name);
                return Err(argument.value.span.error(message));
            }
        }
    }
    let argument = |(parameter, expr): (&Parameter, Option<&Expr>)| match (expr, &parameter.default)
    {
        (Some(expr), _) => argument(parameter, expr, frame),
        (None, Some(default)) => Ok((default.clone(), None)),
        (None, None) => Err(span.error(format!("`{}` needs `{}`", function.name, parameter.name))),
    };
    parameters.iter().zip(bound).map(argument).collect()
}

fn argument(
    parameter: &Parameter,
    expr: &Expr,
    frame: &Frame<'_>,
) -> Result<(Argument, Option<ArrayRef>)> {
    let span = expr.span;
    let not_an_array = || {
        let help =
            "pass a buffer, `result(buffer)` or a list; put a formula in a buffer's `init` first";
        span.error(format!("`{}` takes an array", parameter.name)).help(help)
    };
    let is_computed =
        matches!(expr.kind, Form::Operator(..) | Form::Indexed(..)) || PluginCall::is_call(expr);
    if parameter.kind == Kind::Array && is_computed {
        return Err(not_an_array());
    }
    let given = operand(expr, frame);
    if given.is_err() && parameter.kind == Kind::Any && is_formula(expr, frame) {
        return Err(not_an_array());
    }
    let value = match given? {
        Operand::Value(value) => value,
        Operand::Buffer(part) if matches!(parameter.kind, Kind::Array | Kind::Any) => {
            let array = part.array(frame, span)?;
            return Ok((
                Argument::Array { scalar: array.scalar, shape: array.shape.clone(), data: None },
                Some(array),
            ));
        }
        Operand::Buffer(part) => {
            return Err(span.error(format!(
                "`{}` is a buffer, but `{}` takes a single value",
                part.label, parameter.name
            )));
        }
    };
    let argument = match parameter.kind {
        Kind::Any if !matches!(value, Value::Sequence(_)) => match &value {
            Value::Bool(value) => Argument::Bool(*value),
            Value::Text(text) => Argument::Text(text.to_string()),
            _ => Argument::Number(value.numeric(span)?.number),
        },
        Kind::Bool => Argument::Bool(value.is_true(span)?),
        Kind::Text => Argument::Text(value.text(span)?.to_owned()),
        Kind::Number => Argument::Number(value.numeric(span)?.stored_as(Scalar::Double, span)?),
        Kind::Integer => {
            let whole = value.integer(span)?;
            let number = i64::try_from(whole)
                .map(Number::Int)
                .or_else(|_| u64::try_from(whole).map(Number::Uint));
            Argument::Number(number.map_err(|_| span.error("this does not fit in 64 bits"))?)
        }
        Kind::Array | Kind::Any if matches!(value, Value::Sequence(_)) => {
            let has_float = value.grid(span)?.1.iter().any(|numeric| numeric.declared.is_float());
            let array = literal::from_value(
                &value,
                if has_float { Scalar::Double } else { Scalar::Long },
                span,
            )?;
            Argument::Array {
                scalar: array.scalar(),
                shape: array.shape().to_vec(),
                data: Some(Arc::new(array)),
            }
        }
        Kind::Array | Kind::Any => return Err(not_an_array()),
    };
    Ok((argument, None))
}
