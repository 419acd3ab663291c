//! The numbers of an argument.

use kernjob_array::{Element, Native, Number, Scalar, Struct, with_native};

use crate::write::{list, string, table};

/// A pattern of numbers that repeats until it fills `count` elements.
#[derive(Clone, Debug)]
pub(crate) struct Values {
    pub scalar: Scalar,
    pub lanes: usize,
    pub count: usize,
    /// Not empty, and each is a value of `scalar`.
    pub pattern: Vec<Number>,
    /// Whether the input has them in hexadecimal.
    pub is_hex: bool,
}

/// `number` after a C cast to `scalar`.
pub(crate) fn cast(number: Number, scalar: Scalar) -> Number {
    with_native!(scalar, T => T::cast(number).widen())
}

fn decode(bytes: &[u8], scalar: Scalar) -> Number {
    with_native!(scalar, T => bytemuck::pod_read_unaligned::<T>(&bytes[..scalar.size()]).widen())
}

impl Values {
    pub(crate) fn element(&self) -> Element {
        Element::Numeric(self.scalar, self.lanes)
    }

    pub(crate) fn size(&self) -> usize {
        self.count * self.element().size()
    }

    /// The first `count` elements as the device holds them.
    pub(crate) fn bytes(&self, count: usize) -> Vec<u8> {
        let mut numbers = self.pattern.iter().cycle();
        let mut bytes = Vec::new();
        for filled in 1..=count {
            for &number in numbers.by_ref().take(self.lanes) {
                with_native!(self.scalar, T => bytes.extend(bytemuck::bytes_of(&T::cast(number))));
            }
            bytes.resize(filled * self.element().size(), 0);
        }
        bytes
    }

    /// The same bytes, read as `count` elements of another type that are no larger in all.
    pub(crate) fn reinterpret(&self, scalar: Scalar, lanes: usize, count: usize) -> Self {
        if (scalar, lanes) == (self.scalar, self.lanes) {
            return Self { count, ..self.clone() };
        }
        // After this many elements the pattern and both types start afresh together.
        let size = Element::Numeric(scalar, lanes).size();
        let period = self.pattern.len() * size.div_ceil(self.element().size());
        let bytes = self.bytes(period.min(self.count));
        let lanes_of = |element| <[u8]>::chunks(element, scalar.size()).take(lanes);
        let pattern = bytes.chunks_exact(size).flat_map(lanes_of).map(|lane| decode(lane, scalar));
        Self { scalar, lanes, count, pattern: pattern.collect(), is_hex: self.is_hex }
    }

    /// As an `init`, an `expect` or an argument.
    pub(crate) fn to_toml(&self) -> String {
        let total = self.count * self.lanes;
        let numbers = self.pattern.iter().take(total);
        let items: Vec<_> = numbers.map(|&number| self.literal(number)).collect();
        if items.iter().all(|item| *item == items[0]) {
            items[0].clone()
        } else if items.len() < total {
            table(&[("cycle", list(items))])
        } else {
            list(items)
        }
    }

    fn literal(&self, number: Number) -> String {
        match number {
            Number::Float(value) if value.is_nan() => self.nan(value),
            Number::Float(value) => {
                // A job reads a double and rounds it, which very rarely misses a float's short form.
                let short = number.show_as(self.scalar);
                let read = short.parse().map(|read| cast(Number::Float(read), self.scalar));
                if read == Ok(number) { short } else { format!("{value:?}") }
            }
            _ => {
                let value = number.to_integer().expect("it is no float");
                let text = if self.is_hex && value > 9 {
                    format!("{value:#x}")
                } else {
                    value.to_string()
                };
                // TOML's integers end at 2^63.
                if value > i64::MAX.into() { string(&text) } else { text }
            }
        }
    }

    /// A payload comes from an integer that a kernel takes as a float.
    fn nan(&self, value: f64) -> String {
        if value.abs().to_bits() == f64::NAN.to_bits() {
            return if value.is_sign_negative() { "-nan" } else { "nan" }.to_owned();
        }
        let bits = match self.scalar {
            Scalar::Half => Scalar::Ushort,
            Scalar::Float => Scalar::Uint,
            _ => Scalar::Ulong,
        };
        let alone = Self { lanes: 1, pattern: vec![Number::Float(value)], ..*self };
        let payload = decode(&alone.bytes(1), bits).to_integer().expect("it is no float");
        string(&format!("as_{}({bits}({payload:#x}))", self.scalar))
    }
}

/// The source for the structs that lie in `bytes` at `starts`.
pub(super) fn fields(layout: &Struct, bytes: &[u8], starts: &[usize]) -> String {
    let mut sources = Vec::new();
    for (field, offset) in &layout.fields {
        let (size, count) = (field.element.size(), field.dims.iter().product());
        let items = |start| (0..count).map(move |item| start + offset + item * size);
        let starts: Vec<_> = starts.iter().copied().flat_map(items).collect();
        let source = match field.element {
            Element::Struct(ref inner) => fields(inner, bytes, &starts),
            Element::Numeric(scalar, lanes) => {
                let lanes_at = |start| (0..lanes).map(move |lane| start + lane * scalar.size());
                let offsets = starts.iter().copied().flat_map(lanes_at);
                let pattern = offsets.map(|offset| decode(&bytes[offset..], scalar)).collect();
                Values { scalar, lanes, count: starts.len(), pattern, is_hex: false }.to_toml()
            }
        };
        sources.push((&field.name, source));
    }
    table(&[("fields", table(&sources))])
}
