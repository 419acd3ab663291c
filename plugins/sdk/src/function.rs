//! What the attributes generate: a function's description, and the way from a call to its parameters.

use crate::{Array, Element, Elements, Error, Number, Output, Random, Result, Verdict};

pub struct Function {
    pub name: &'static str,
    pub help: &'static str,
    pub parameters: &'static [Parameter],
    pub body: Body,
}

pub enum Body {
    Generator(fn(&mut Output, &Call) -> Result),
    Reference(fn(&mut Output, &Call) -> Result),
    Verifier(fn(&Array, &Call) -> Result<Verdict>),
}

pub struct Parameter {
    pub name: &'static str,
    /// Absent if jobs do not see the parameter.
    pub kind: Option<Kind>,
    pub default: Option<fn() -> Value>,
}

#[derive(Clone, Copy)]
pub enum Kind {
    Bool,
    Integer,
    Number,
    Text,
    Array,
}

pub enum Value {
    Bool(bool),
    Number(Number),
    Text(String),
    Array(Array),
    Seed(u64),
}

impl<T: Element> From<T> for Value {
    fn from(value: T) -> Self {
        Self::Number(value.widen())
    }
}

impl From<bool> for Value {
    fn from(value: bool) -> Self {
        Self::Bool(value)
    }
}

impl From<&str> for Value {
    fn from(value: &str) -> Self {
        Self::Text(value.to_owned())
    }
}

/// A value for each parameter.
pub struct Call(pub Vec<(&'static str, Value)>);

impl Call {
    pub fn take<T: Argument + ?Sized>(&self, name: &str) -> Result<T::Owned> {
        T::from_value(self.value(name))
            .ok_or_else(|| self.misfit(name, std::any::type_name::<T>()))?
    }

    fn value(&self, name: &str) -> &Value {
        &self.0.iter().find(|argument| argument.0 == name).expect("the name is a parameter's").1
    }

    fn misfit(&self, name: &str, ty: &str) -> Error {
        Error::Refused(match self.value(name) {
            Value::Number(number) => format!("`{name}` is {number}, which does not fit in {ty}"),
            _ => format!("`{name}` is not of type {ty}"),
        })
    }
}

#[diagnostic::on_unimplemented(
    message = "a job cannot give a `{Self}`",
    note = "use bool, an integer type, f32, f64, Number, &str, &[T], &Array or Random"
)]
pub trait Argument {
    const KIND: Option<Kind>;
    type Owned;
    fn from_value(value: &Value) -> Option<Result<Self::Owned>>;
}

macro_rules! arguments {
    ($($(for<$T:ident>)? ($ty:ty) -> $owned:ty: $kind:expr, $value:pat => $taken:expr;)*) => {$(
        impl$(<$T: Element>)? Argument for $ty {
            const KIND: Option<Kind> = $kind;
            type Owned = $owned;

            fn from_value(value: &Value) -> Option<Result<$owned>> {
                let $value = value else { return None };
                Some($taken)
            }
        }
    )*};
}

macro_rules! integer_arguments {
    ($($ty:ty),*) => {
        arguments!($(($ty) -> Self: Some(Kind::Integer), Value::Number(n) => Ok(n.to_integer()?.try_into().ok()?);)*);
    };
}

integer_arguments!(i8, u8, i16, u16, i32, u32, i64, u64, isize, usize);

arguments! {
    (bool) -> Self: Some(Kind::Bool), Value::Bool(value) => Ok(*value);
    (f32) -> Self: Some(Kind::Number), Value::Number(number) => Ok(Self::cast(*number));
    (f64) -> Self: Some(Kind::Number), Value::Number(number) => Ok(number.to_f64());
    (Number) -> Self: Some(Kind::Number), Value::Number(number) => Ok(*number);
    (str) -> String: Some(Kind::Text), Value::Text(text) => Ok(text.clone());
    (Array) -> Self: Some(Kind::Array), Value::Array(array) => Ok(array.clone());
    for<T> ([T]) -> Elements<T>: Some(Kind::Array), Value::Array(array) => array.read_all();
    (Random) -> Self: None, Value::Seed(seed) => Ok(Self::new(*seed));
}

#[diagnostic::on_unimplemented(message = "the output must be `&mut [T]` or `&mut Output`")]
pub trait Target {
    fn lend(output: &mut Output, function: impl FnOnce(&mut Self) -> Result) -> Result;
}

impl Target for Output {
    fn lend(output: &mut Output, function: impl FnOnce(&mut Self) -> Result) -> Result {
        function(output)
    }
}

impl<T: Element> Target for [T] {
    fn lend(output: &mut Output, function: impl FnOnce(&mut Self) -> Result) -> Result {
        output.scalar_or(T::SCALAR);
        let len = output.split(0)?.end.try_into().expect("the output is too large for a slice");
        let mut elements = vec![T::zeroed(); len];
        function(&mut elements)?;
        output.write(0, &elements)
    }
}

#[diagnostic::on_unimplemented(message = "the array under test must be `&[T]` or `&Array`")]
pub trait Actual {
    fn lend(actual: &Array, function: impl FnOnce(&Self) -> Result<Verdict>) -> Result<Verdict>;
}

impl Actual for Array {
    fn lend(actual: &Array, function: impl FnOnce(&Self) -> Result<Verdict>) -> Result<Verdict> {
        function(actual)
    }
}

impl<T: Element> Actual for [T] {
    fn lend(actual: &Array, function: impl FnOnce(&Self) -> Result<Verdict>) -> Result<Verdict> {
        function(&actual.read_all()?)
    }
}

#[diagnostic::on_unimplemented(message = "the function must return `{T}` or `Result<{T}>`")]
pub trait Outcome<T> {
    fn into_result(self) -> Result<T>;
}

impl<T> Outcome<T> for T {
    fn into_result(self) -> Result<T> {
        Ok(self)
    }
}

impl<T> Outcome<T> for Result<T> {
    fn into_result(self) -> Result<T> {
        self
    }
}
