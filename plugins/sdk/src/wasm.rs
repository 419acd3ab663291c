//! The plugin's side of `plugin.wit`.

use std::io::Write;
use std::ops::Range;

use self::bindings::kernjob::plugin::{host, types as wit};
use crate::array::UNCONCLUDED;
use crate::function::{Body, Call, Function, Kind, Parameter, Value};
use crate::{Array, Error, Merge, Number, Output, Result, Scalar, Verdict};

mod bindings {
    use super::Exports;

    wit_bindgen::generate!({ path: "plugin.wit", world: "plugin" });
    export!(Exports);
}

// SAFETY: `export!` defines it, with this type.
unsafe extern "Rust" {
    safe static KERNJOB_FUNCTIONS: &'static [Function];
}

#[derive(Clone, Debug)]
pub(crate) struct Source(u32);

impl Source {
    pub(crate) fn read(&self, range: Range<u64>, scalar: Scalar) -> Result<Vec<u8>> {
        let span = wit::Span { start: range.start, count: range.end.saturating_sub(range.start) };
        Ok(host::read(self.0, span, scalar.into()))
    }
}

#[derive(Debug)]
pub(crate) struct Sink;

impl Sink {
    pub(crate) fn write(&mut self, start: u64, scalar: Scalar, bytes: &[u8]) -> Result {
        host::write(start, scalar.into(), bytes);
        Ok(())
    }
}

struct Exports;

type Answer<T> = std::result::Result<T, String>;

impl bindings::exports::kernjob::plugin::guest::Guest for Exports {
    fn functions() -> Vec<wit::Function> {
        KERNJOB_FUNCTIONS.iter().map(declare).collect()
    }

    fn describe(call: wit::Call, wanted: wit::Layout) -> Answer<wit::Description> {
        let (body, call) = begin(call, false);
        let mut output = Output {
            scalar: wanted.scalar.map(Into::into),
            shape: wanted.shape,
            ..Output::default()
        };
        let result = match (body, output.scalar, &output.shape) {
            (Body::Generator(body) | Body::Reference(body), ..) => body(&mut output, &call),
            (Body::Verifier(body), Some(scalar), Some(shape)) => {
                body(&Array::with_source(scalar, shape.clone(), None), &call).map(drop)
            }
            (Body::Verifier(_), ..) => Ok(()),
        };
        let piece = match result {
            Ok(()) => 0,
            Err(Error::Planned { piece }) => piece,
            Err(Error::Refused(message)) => return Err(message),
        };
        let output = wit::Layout { scalar: output.scalar.map(Into::into), shape: output.shape };
        Ok(wit::Description { output, piece })
    }

    fn produce(call: wit::Call, output: wit::Array, piece: wit::Span) -> Answer<()> {
        let (Body::Generator(body) | Body::Reference(body), call) = begin(call, true) else {
            return Err("a verifier makes no array".to_owned());
        };
        let (scalar, shape) = (Some(output.scalar.into()), Some(output.shape));
        let piece = piece.start..piece.start + piece.count;
        end(body(&mut Output { scalar, shape, sink: Some(Sink), piece }, &call))
    }

    fn verify(call: wit::Call, actual: wit::Array, piece: wit::Span) -> Answer<wit::Verdict> {
        judge(call, &Array { piece: piece.start..piece.start + piece.count, ..array(actual, true) })
            .map(Into::into)
    }

    fn conclude(call: wit::Call, actual: wit::Array, merged: wit::Verdict) -> Answer<wit::Verdict> {
        let mut merged = Verdict::from(merged);
        if merged.take_figure(UNCONCLUDED).is_nan() {
            return Ok(merged.into());
        }
        judge(call, &Array { piece: 0..0, merged: Some(merged), ..array(actual, true) })
            .map(Into::into)
    }
}

fn judge(call: wit::Call, actual: &Array) -> Answer<Verdict> {
    match begin(call, true) {
        (Body::Verifier(body), call) => end(body(actual, &call)),
        _ => Err("only a verifier gives a verdict".to_owned()),
    }
}

fn begin(call: wit::Call, has_data: bool) -> (&'static Body, Call) {
    std::panic::set_hook(Box::new(|panic| {
        let place = panic.location().map_or(String::new(), |place| format!(" at {place}"));
        host::abort(&format!(
            "panicked{place}: {}",
            panic.payload_as_str().unwrap_or("no message")
        ));
    }));
    let function = &KERNJOB_FUNCTIONS[call.function as usize];
    let mut given = call.arguments.into_iter().map(|value| match value {
        wit::Value::Boolean(value) => Value::Bool(value),
        wit::Value::Signed(value) => value.into(),
        wit::Value::Unsigned(value) => value.into(),
        wit::Value::Real(value) => value.into(),
        wit::Value::Text(text) => Value::Text(text),
        wit::Value::Array(value) => Value::Array(array(value, has_data)),
    });
    let arguments = function.parameters.iter().map(|parameter| {
        (
            parameter.name,
            parameter.kind.and_then(|_| given.next()).unwrap_or(Value::Seed(call.seed)),
        )
    });
    (&function.body, Call(arguments.collect()))
}

fn end<T>(result: Result<T>) -> Answer<T> {
    // If the log is full, kernjob says so.
    let _ = std::io::stdout().flush();
    result.map_err(|error| match error {
        Error::Refused(message) => message,
        Error::Planned { .. } => unreachable!("arrays have elements once the job is planned"),
    })
}

fn array(array: wit::Array, has_data: bool) -> Array {
    Array::with_source(array.scalar.into(), array.shape, has_data.then_some(Source(array.id)))
}

fn declare(function: &Function) -> wit::Function {
    let parameter = |parameter: &Parameter| {
        let default = parameter.default.and_then(|default| match default() {
            Value::Bool(value) => Some(wit::Value::Boolean(value)),
            Value::Number(Number::Integer(value)) => Some(
                value.try_into().map_or(wit::Value::Unsigned(value as u64), wit::Value::Signed),
            ),
            Value::Number(Number::Float(value)) => Some(wit::Value::Real(value)),
            Value::Text(text) => Some(wit::Value::Text(text)),
            Value::Array(_) | Value::Seed(_) => None,
        });
        Some(wit::Parameter {
            name: parameter.name.to_owned(),
            kind: parameter.kind?.into(),
            default,
        })
    };
    wit::Function {
        name: function.name.to_owned(),
        help: function.help.to_owned(),
        role: match function.body {
            Body::Generator(_) => wit::Role::Generator,
            Body::Reference(_) => wit::Role::Reference,
            Body::Verifier(_) => wit::Role::Verifier,
        },
        parameters: function.parameters.iter().filter_map(parameter).collect(),
    }
}

impl From<Verdict> for wit::Verdict {
    fn from(Verdict { passed, message, indices, offenders, figures }: Verdict) -> Self {
        let figures = figures.into_iter().map(|(name, value, merge)| wit::Figure {
            name,
            value,
            merge: merge.into(),
        });
        Self { passed, message, indices, offenders, figures: figures.collect() }
    }
}

impl From<wit::Verdict> for Verdict {
    fn from(verdict: wit::Verdict) -> Self {
        let wit::Verdict { passed, message, indices, offenders, figures } = verdict;
        let figures =
            figures.into_iter().map(|figure| (figure.name, figure.value, figure.merge.into()));
        Self { passed, message, indices, offenders, figures: figures.collect() }
    }
}

/// Conversions both ways between one of our enums and the interface's of the same name.
macro_rules! counterparts {
    ($enum:ident: $($ours:ident = $theirs:ident),*) => {
        impl From<$enum> for wit::$enum {
            fn from(value: $enum) -> Self {
                match value { $($enum::$ours => Self::$theirs),* }
            }
        }

        impl From<wit::$enum> for $enum {
            fn from(value: wit::$enum) -> Self {
                match value { $(wit::$enum::$theirs => Self::$ours),* }
            }
        }
    };
}

counterparts!(Kind: Bool = Boolean, Integer = Integer, Number = Number, Text = Text, Array = Array);
counterparts!(Merge: Max = Max, Min = Min, Sum = Sum, Norm = Norm);
counterparts!(Scalar: Char = Int8, Uchar = Uint8, Short = Int16, Ushort = Uint16, Int = Int32, Uint = Uint32,
    Long = Int64, Ulong = Uint64, Half = Half, Float = Single, Double = Double);
