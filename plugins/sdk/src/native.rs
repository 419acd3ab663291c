//! Arrays in memory, so that `cargo test` can call a plugin's functions directly.

use std::ops::Range;
use std::rc::Rc;

use crate::{Array, Element, Number, Output, Result, Scalar, refuse, with_element};

#[derive(Clone, Debug)]
pub(crate) struct Source(Rc<[Number]>);

#[derive(Debug)]
pub(crate) struct Sink {
    scalar: Scalar,
    elements: Vec<Option<Number>>,
}

/// `value` as kernjob would store it, except that `half` keeps the precision of `float`.
fn fit<T: Element>(value: Number) -> Result<T> {
    let stored = T::cast(value);
    let fits = match stored.widen() {
        Number::Integer(stored) => value.to_integer() == Some(stored),
        Number::Float(stored) => stored.is_infinite() == value.to_f64().is_infinite(),
    };
    if !fits {
        refuse!("the value {value} does not fit in {}", T::SCALAR);
    }
    Ok(stored)
}

impl Source {
    pub(crate) fn read(&self, range: Range<u64>, scalar: Scalar) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        for &value in &self.0[range.start as usize..range.end as usize] {
            with_element!(scalar, T => bytes.extend(fit::<T>(value)?.to_ne_bytes()));
        }
        Ok(bytes)
    }
}

impl Sink {
    pub(crate) fn write(&mut self, start: u64, scalar: Scalar, bytes: &[u8]) -> Result {
        for (index, bytes) in (start as usize..).zip(bytes.chunks(scalar.size())) {
            let value =
                with_element!(scalar, T => bytemuck::pod_read_unaligned::<T>(bytes).widen());
            self.elements[index] = Some(with_element!(self.scalar, T => fit::<T>(value)?.widen()));
        }
        Ok(())
    }
}

impl Array {
    /// An array for a unit test.
    pub fn new<T: Element>(elements: &[T], shape: &[u64]) -> Self {
        assert_eq!(
            shape.iter().product::<u64>(),
            elements.len() as u64,
            "the shape must hold the elements"
        );
        let source = Source(elements.iter().map(|element| element.widen()).collect());
        Self::with_source(T::SCALAR, shape.to_vec(), Some(source))
    }
}

impl Output {
    /// An output for a unit test.
    pub fn new(scalar: Scalar, shape: &[u64]) -> Self {
        let len = shape.iter().product();
        let sink = Sink { scalar, elements: vec![None; len as usize] };
        Self { scalar: Some(scalar), shape: Some(shape.to_vec()), sink: Some(sink), piece: 0..len }
    }

    /// What a function wrote in a unit test. Panics if it left an element out.
    pub fn to_vec<T: Element>(&self) -> Vec<T> {
        let elements = self.sink.iter().flat_map(|sink| &sink.elements).enumerate();
        elements
            .map(|(index, value)| {
                T::cast(value.unwrap_or_else(|| panic!("element {index} is unwritten")))
            })
            .collect()
    }
}
