//! One test: a launch, its buffers and its checks.

use std::sync::Arc;

use kernjob_array::{Element, Struct};

use super::values::{Values, fields};
use crate::kernels::{Parameter, Type};
use crate::write::{Keys, Tables, list, plain, sizes, string, table};

/// Names that mean something else in a job's expressions.
const RESERVED: [&str; 6] = ["device", "platform", "kernel", "prev", "true", "false"];

#[derive(Default)]
pub(crate) struct Case {
    pub name: String,
    pub tables: Tables,
    /// The structs that are passed by value.
    pub structs: Vec<Arc<Struct>>,
    /// The kernel's parameters, if they could be read from its source.
    parameters: Vec<Parameter>,
    args: Vec<String>,
}

/// The work-items of a launch.
pub(crate) struct Range {
    pub global: Vec<usize>,
    pub local: Option<Vec<usize>>,
    pub offset: Option<Vec<usize>>,
}

impl Case {
    pub(crate) fn new(name: String, parameters: Option<&[Parameter]>) -> Self {
        Self { name, parameters: parameters.unwrap_or_default().to_vec(), ..Self::default() }
    }

    /// The type of the parameter that the next argument is for.
    pub(crate) fn next_type(&self) -> Type {
        self.parameters.get(self.args.len()).map(|next| next.ty.clone()).unwrap_or_default()
    }

    pub(crate) fn pass(&mut self, key: &str, value: String) {
        self.args.push(table(&[(key, value)]));
    }

    /// Passes the bytes of `values`, as the parameter's own type where that has their size.
    pub(crate) fn pass_value(&mut self, values: &Values) {
        let typed = |name: String, value| table(&[("type", string(&name)), ("value", value)]);
        let declared =
            self.next_type().by_value().filter(|element| element.size() == values.size());
        self.args.push(match declared {
            Some(Element::Numeric(scalar, lanes)) => values.reinterpret(scalar, lanes, 1).to_toml(),
            Some(Element::Struct(layout)) => {
                self.structs.push(layout.clone());
                typed(layout.name.clone(), fields(&layout, &values.bytes(values.count), &[0]))
            }
            None => typed(values.element().to_string(), values.to_toml()),
        });
    }

    /// Declares and passes a buffer or an image, and gives its name.
    pub(crate) fn pass_buffer(&mut self, element: &Element, shape: &[usize], more: Keys) -> String {
        let position = self.args.len();
        let is_free = |name: &&String| !RESERVED.contains(&name.as_str()) && !name.is_empty();
        let named = self.parameters.get(position).map(|parameter| &parameter.name).filter(is_free);
        let mut name = named.cloned().unwrap_or_else(|| format!("arg{position}"));
        while self.tables.buffers.iter().any(|(taken, _)| *taken == name) {
            name.push('_');
        }
        let is_image = more.iter().any(|(key, _)| *key == "image");
        self.args.push(if is_image || self.next_type().points_to(element) {
            string(&name)
        } else {
            table(&[("buffer", string(&name)), ("reinterpret", true.to_string())])
        });
        let keys = vec![("type", string(&element.to_string())), ("shape", sizes(shape))];
        self.tables.buffers.push((name.clone(), [keys, more].concat()));
        name
    }

    pub(crate) fn check(&mut self, buffer: &str, how: Keys) {
        self.tables.checks.push([vec![("buffer", string(buffer))], how].concat());
    }

    /// Launches `kernel` with the arguments passed so far.
    pub(crate) fn launch(&mut self, kernel: &str, range: Range) {
        self.tables.step.push(("kernel", plain(kernel)));
        if !self.args.is_empty() {
            self.tables.step.push(("args", list(self.args.drain(..))));
        }
        let keys =
            [("global", Some(range.global)), ("local", range.local), ("offset", range.offset)];
        self.tables
            .step
            .extend(keys.into_iter().filter_map(|(key, value)| Some((key, sizes(&value?)))));
    }
}
