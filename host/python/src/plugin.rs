//! A Python file as a plugin.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use kernjob_array::{Array, Number};
use kernjob_plugin::{
    Argument, Call, Function, Kind, Limits, Log, Output, Parameter, Plugin, PluginError, Role,
    Verdict,
};

use crate::exchange::Exchange;
use crate::interpreter::Interpreter;
use crate::messages::{Import, Imported, Invoke, Invoked, Outcome, Signature, Value};
use crate::pool::Pool;

/// A file that has been imported.
pub(crate) struct Module {
    path: PathBuf,
    /// Later interpreters get the same bytes, even if the file changes.
    source: Vec<u8>,
    functions: Vec<Function>,
    /// For each verifier among them, the parameter that takes the checked array.
    checked: Vec<Option<String>>,
    versions: BTreeMap<String, String>,
    pool: Arc<Pool>,
}

impl Module {
    pub(crate) fn import(
        path: &Path,
        source: &[u8],
        timeout: Duration,
        pool: &Arc<Pool>,
    ) -> Result<Self, PluginError> {
        let (interpreter, signatures, versions) =
            start(path, source, timeout).map_err(|error| PluginError::Unusable {
                message: format!("cannot import {}: {error}", path.display()),
                help: "kernjob uses the `python3` on the PATH, which needs NumPy and all that the \
                       file imports: activate your virtual environment first"
                    .to_owned(),
            })?;
        pool.put(path, interpreter);
        let (functions, checked) = signatures.iter().flat_map(roles).unzip();
        let (path, source, pool) = (path.to_owned(), source.to_vec(), Arc::clone(pool));
        Ok(Self { path, source, functions, checked, versions, pool })
    }
}

/// A new interpreter that has imported the file, with its functions and the versions in use.
fn start(
    path: &Path,
    source: &[u8],
    timeout: Duration,
) -> io::Result<(Interpreter, Vec<Signature>, BTreeMap<String, String>)> {
    let (mut interpreter, log) = (Interpreter::start()?, Log::default());
    interpreter.exchange.append(source)?;
    let (path, exchange) = (path.display().to_string(), interpreter.exchange.path());
    // A short limit is meant for calls, not for loading NumPy.
    let timeout = timeout.max(Limits::default().timeout);
    let cause =
        match interpreter.ask(&Import { path, exchange, length: source.len() }, timeout, &log) {
            Ok(Imported::Module { functions, versions }) => {
                return Ok((interpreter, functions, versions));
            }
            Ok(Imported::Raised(traceback)) => traceback,
            Err(error) => format!("{error}\n{}", log.text()),
        };
    Err(io::Error::other(cause.trim_end()))
}

/// Only its place in a job tells what a function is for, so it is offered in both roles.
fn roles(signature: &Signature) -> impl Iterator<Item = (Function, Option<String>)> {
    let parameter = |(name, has_default): &(String, bool)| Parameter {
        name: name.clone(),
        kind: Kind::Any,
        default: has_default.then_some(Argument::Omitted),
    };
    let function = |role, parameters: &[(String, bool)]| Function {
        name: signature.name.clone(),
        help: signature.help.clone(),
        role,
        parameters: parameters.iter().map(parameter).collect(),
    };
    let verifier = (signature.parameters.split_first())
        .map(|((first, _), rest)| (function(Role::Verifier, rest), Some(first.clone())));
    [(function(Role::Reference, &signature.parameters), None)].into_iter().chain(verifier)
}

pub(crate) struct PythonPlugin {
    pub(crate) module: Arc<Module>,
    pub(crate) timeout: Duration,
}

impl PythonPlugin {
    /// Runs a function, and lets `conclude` read what it gave.
    fn invoke<T>(
        &self,
        call: &Call<'_>,
        actual: Option<&Array>,
        conclude: impl FnOnce(Outcome, &Exchange) -> io::Result<T>,
    ) -> io::Result<T> {
        let Module { path, source, pool, .. } = &*self.module;
        let mut interpreter = match pool.take(path) {
            Some(idle) => idle,
            None => start(path, source, self.timeout)?.0,
        };
        let request = self.request(call, actual, &mut interpreter.exchange)?;
        let Invoked { outcome, holds_exchange } =
            interpreter.ask(&request, self.timeout, call.log)?;
        let answer = match outcome {
            Outcome::Failed(cause) => Err(io::Error::other(cause)),
            outcome => conclude(outcome, &interpreter.exchange),
        };
        // The next call must not overwrite an array that this one has kept.
        if holds_exchange {
            interpreter.exchange = Exchange::new()?;
        }
        pool.put(path, interpreter);
        answer
    }

    fn request<'a>(
        &'a self,
        call: &Call<'a>,
        actual: Option<&Array>,
        exchange: &mut Exchange,
    ) -> io::Result<Invoke<'a>> {
        let function = &self.module.functions[call.function];
        let mut arguments = BTreeMap::new();
        exchange.end = 0;
        if let Some((name, actual)) = self.module.checked[call.function].as_deref().zip(actual) {
            arguments.insert(name, Value::Array(exchange.put(actual)?));
        }
        for (parameter, argument) in function.parameters.iter().zip(call.arguments) {
            let value = match argument {
                Argument::Bool(value) => Value::Bool(*value),
                Argument::Number(Number::Int(value)) => Value::Int(value.to_string()),
                Argument::Number(Number::Uint(value)) => Value::Int(value.to_string()),
                Argument::Number(Number::Float(value)) => Value::Float(format!("{value:?}")),
                Argument::Text(text) => Value::Text(text),
                Argument::Array { data: Some(array), .. } => Value::Array(exchange.put(array)?),
                Argument::Array { data: None, .. } | Argument::Omitted => continue,
            };
            arguments.insert(parameter.name.as_str(), value);
        }
        Ok(Invoke {
            function: &function.name,
            arguments,
            verifies: actual.is_some(),
            seed: call.seed,
            exchange: exchange.path(),
            end: exchange.end,
        })
    }
}

impl Plugin for PythonPlugin {
    fn functions(&self) -> &[Function] {
        &self.module.functions
    }

    fn versions(&self) -> BTreeMap<String, String> {
        self.module.versions.clone()
    }

    /// A plain function tells nothing without its data.
    fn describe(&self, _: &Call<'_>, _: &Output) -> Result<Output, PluginError> {
        Ok(Output::default())
    }

    fn produce(&self, call: &Call<'_>, output: &mut Array) -> Result<(), PluginError> {
        let conclude = |outcome, exchange: &Exchange| match outcome {
            Outcome::Array(stored) => exchange.get(&stored, output),
            _ => Err(io::Error::other("it gave no array")),
        };
        self.invoke(call, None, conclude).map_err(failed)
    }

    fn verify(&self, call: &Call<'_>, actual: &Array) -> Result<Verdict, PluginError> {
        let conclude = |outcome, _: &Exchange| match outcome {
            Outcome::Passed => Ok(Verdict { passed: true, ..Verdict::default() }),
            Outcome::Rejected(message) => Ok(Verdict { message, ..Verdict::default() }),
            _ => Err(io::Error::other("it gave no verdict")),
        };
        self.invoke(call, Some(actual), conclude).map_err(failed)
    }
}

fn failed(error: io::Error) -> PluginError {
    PluginError::Failed(error.to_string())
}
