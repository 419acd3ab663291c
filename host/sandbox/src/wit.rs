//! The interface's types, and their conversions to and from the host's.

use kernjob_array::{self as array, Number};
use kernjob_plugin as host;

wasmtime::component::bindgen!({ path: "plugin.wit", world: "plugin" });

pub(crate) use exports::kernjob::plugin::guest::Guest;
pub(crate) use kernjob::plugin::types::*;

pub(crate) const VERSION: &str = "1.0.0";

/// The most characters of a plugin's text that are shown.
const MAX_TEXT: usize = 4096;

/// In the order of [`array::Scalar::OPENCL`].
const SCALARS: [Scalar; 11] = {
    use Scalar::*;
    [Int8, Uint8, Int16, Uint16, Int32, Uint32, Int64, Uint64, Half, Single, Double]
};

/// A plugin's text, cut short and without the characters that would steer a terminal.
pub(crate) fn printable(text: &str) -> String {
    let shown = text.trim().chars().filter(|&c| !c.is_control() || c == '\n' || c == '\t');
    shown.take(MAX_TEXT).collect()
}

impl From<array::Scalar> for Scalar {
    fn from(scalar: array::Scalar) -> Self {
        SCALARS[scalar.portable() as usize]
    }
}

impl From<Scalar> for array::Scalar {
    fn from(scalar: Scalar) -> Self {
        Self::ALL[scalar as usize]
    }
}

fn sizes(shape: &[usize]) -> Vec<u64> {
    shape.iter().map(|&size| size as u64).collect()
}

impl Array {
    pub(crate) fn new(id: usize, scalar: array::Scalar, shape: &[usize]) -> Self {
        Self { id: id as u32, scalar: scalar.into(), shape: sizes(shape) }
    }
}

/// An array's id is its position among the arguments.
impl From<&host::Call<'_>> for Call {
    fn from(call: &host::Call<'_>) -> Self {
        let arguments = call.arguments.iter().enumerate().map(|(id, argument)| match argument {
            host::Argument::Bool(value) => Value::Boolean(*value),
            host::Argument::Number(Number::Int(value)) => Value::Signed(*value),
            host::Argument::Number(Number::Uint(value)) => Value::Unsigned(*value),
            host::Argument::Number(Number::Float(value)) => Value::Real(*value),
            host::Argument::Text(text) => Value::Text(text.clone()),
            host::Argument::Omitted => unreachable!("a component declares its defaults"),
            host::Argument::Array { scalar, shape, .. } => {
                Value::Array(Array::new(id, *scalar, shape))
            }
        });
        Self { function: call.function as u32, arguments: arguments.collect(), seed: call.seed }
    }
}

impl From<&host::Output> for Layout {
    fn from(output: &host::Output) -> Self {
        Self { scalar: output.scalar.map(Into::into), shape: output.shape.as_deref().map(sizes) }
    }
}

impl From<Layout> for host::Output {
    fn from(layout: Layout) -> Self {
        let shape = layout.shape.map(|shape| shape.into_iter().map(|size| size as usize).collect());
        Self { scalar: layout.scalar.map(Into::into), shape }
    }
}

impl TryFrom<Function> for host::Function {
    type Error = String;

    fn try_from(function: Function) -> Result<Self, String> {
        check_names("function", [&function.name])?;
        check_names("parameter", function.parameters.iter().map(|parameter| &parameter.name))?;
        let parameters = function.parameters.into_iter().map(TryInto::try_into);
        Ok(Self {
            name: function.name,
            help: printable(&function.help),
            role: match function.role {
                Role::Generator => host::Role::Generator,
                Role::Reference => host::Role::Reference,
                Role::Verifier => host::Role::Verifier,
            },
            parameters: parameters.collect::<Result<_, _>>()?,
        })
    }
}

impl TryFrom<Parameter> for host::Parameter {
    type Error = String;

    fn try_from(Parameter { name, kind, default }: Parameter) -> Result<Self, String> {
        let number = |number| Some(host::Argument::Number(number));
        let default = match (kind, default) {
            (_, None) => None,
            (Kind::Boolean, Some(Value::Boolean(value))) => Some(host::Argument::Bool(value)),
            (Kind::Integer | Kind::Number, Some(Value::Signed(value))) => {
                number(Number::Int(value))
            }
            (Kind::Integer | Kind::Number, Some(Value::Unsigned(value))) => {
                number(Number::Uint(value))
            }
            (Kind::Number, Some(Value::Real(value))) => number(Number::Float(value)),
            (Kind::Text, Some(Value::Text(text))) => Some(host::Argument::Text(text)),
            _ => {
                return Err(format!(
                    "the default of the plugin's parameter `{name}` has the wrong type"
                ));
            }
        };
        let kind = match kind {
            Kind::Boolean => host::Kind::Bool,
            Kind::Integer => host::Kind::Integer,
            Kind::Number => host::Kind::Number,
            Kind::Text => host::Kind::Text,
            Kind::Array => host::Kind::Array,
        };
        Ok(Self { name, kind, default })
    }
}

/// Checks that a job could write each of `names`, and mean only one.
pub(crate) fn check_names<'a>(
    what: &str,
    names: impl IntoIterator<Item = &'a String>,
) -> Result<(), String> {
    let mut seen = std::collections::HashSet::new();
    for name in names {
        let is_word = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        if !is_word || !name.starts_with(|c: char| !c.is_ascii_digit()) {
            return Err(format!(
                "the plugin's {what} {:?} is not a valid name in a job",
                printable(name)
            ));
        }
        if !seen.insert(name) {
            return Err(format!("the plugin has more than one {what} named `{name}`"));
        }
    }
    Ok(())
}
