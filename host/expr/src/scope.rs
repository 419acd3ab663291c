//! What expressions ask of their surroundings.

use std::sync::Arc;
use std::time::Duration;

use kernjob_array::{Array, Element, Layout, Number, Scalar};

use crate::{Result, Span, Value};

/// What a name stands for.
#[derive(Clone, Debug)]
pub enum Binding {
    /// A value.
    Value(Value),
    /// A buffer with this element type and shape.
    Buffer(Element, Vec<usize>),
}

/// Which array an expression means.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ArrayName {
    /// The buffer.
    pub buffer: String,
    /// The position of the array among the leaves of the buffer's element type.
    pub leaf: usize,
    /// What the device holds now, rather than the initial contents.
    pub result: bool,
}

/// An array that an expression mentions, without its data.
#[derive(Clone, Debug)]
pub struct ArrayRef {
    /// Which one it is.
    pub name: ArrayName,
    /// The scalar type.
    pub scalar: Scalar,
    /// The shape, lanes included.
    pub shape: Vec<usize>,
    /// Where it is mentioned.
    pub span: Span,
}

/// The names and arrays that an expression can see.
pub trait Scope {
    /// What `name` stands for, or nothing if it is not defined here.
    fn lookup(&self, name: &str) -> Result<Option<Binding>>;

    /// The defined names, to suggest one.
    fn names(&self) -> Vec<String>;

    /// The struct type called `name`.
    fn struct_type(&self, _name: &str) -> Option<Element> {
        None
    }

    /// Where the elements of `buffer` lie on the device, unless they are dense there.
    fn layout(&self, _buffer: &str) -> Option<Layout> {
        None
    }

    /// Refuses an array that may not be read here.
    fn admit(&self, _array: &ArrayRef) -> Result<()> {
        Ok(())
    }

    /// The data of an admitted array.
    fn fetch(&self, _array: &ArrayRef) -> Result<Arc<Array>> {
        Err(crate::Error::Deferred)
    }

    /// One element of an admitted array, which may be cheaper to get than all of them.
    fn fetch_element(&self, array: &ArrayRef, flat: usize) -> Result<Number> {
        Ok(self.fetch(array)?.get(flat))
    }

    /// How long one formula may run.
    fn time_limit(&self) -> Duration {
        Duration::from_secs(60)
    }
}

/// The scope in which nothing is defined.
impl Scope for () {
    fn lookup(&self, _: &str) -> Result<Option<Binding>> {
        Ok(None)
    }

    fn names(&self) -> Vec<String> {
        Vec::new()
    }
}
