//! A buffer's `layout`.

use std::sync::Arc;

use kernjob_array::{Array, Element, Layout, LayoutError};
use kernjob_expr::{ArrayRef, Binding, Result, Scope};

use crate::manifest;

/// No buffer has as many.
pub(super) const MOST_BYTES: usize = 1 << 60;

/// The names as a layout sees them: its own buffer is known already, but is still dense.
pub(super) struct Unplaced<'a> {
    pub name: &'a str,
    pub element: &'a Element,
    pub shape: &'a [usize],
    pub names: &'a dyn Scope,
}

impl Scope for Unplaced<'_> {
    fn lookup(&self, name: &str) -> Result<Option<Binding>> {
        if name == self.name {
            return Ok(Some(Binding::Buffer(self.element.clone(), self.shape.to_vec())));
        }
        self.names.lookup(name)
    }

    fn names(&self) -> Vec<String> {
        self.names.names()
    }

    fn struct_type(&self, name: &str) -> Option<Element> {
        self.names.struct_type(name)
    }

    fn layout(&self, buffer: &str) -> Option<Layout> {
        (buffer != self.name).then(|| self.names.layout(buffer))?
    }

    fn admit(&self, array: &ArrayRef) -> Result<()> {
        self.names.admit(array)
    }

    fn fetch(&self, array: &ArrayRef) -> Result<Arc<Array>> {
        self.names.fetch(array)
    }
}

pub(super) fn lay_out(declared: &manifest::Layout, names: &Unplaced<'_>) -> Result<Layout> {
    let Unplaced { element, shape, .. } = *names;
    let offset = declared.offset.as_ref().map_or(Ok(0), |offset| offset.size(names))?;
    let strides = declared
        .strides
        .as_ref()
        .map_or(Ok(Layout::dense_strides(shape)), |strides| strides.sizes(names))?;
    let span = declared.strides.as_ref().map_or(declared.span, |strides| strides.span);
    if strides.len() != shape.len() {
        let error = span.error(format!(
            "these are {} strides, but the shape {shape:?} has {} axes",
            strides.len(),
            shape.len()
        ));
        return Err(error.help("give one for each axis, slowest first. A vector's lanes need none"));
    }
    match Layout::new(shape, offset, strides.clone()) {
        Ok(layout) if layout.extent() < MOST_BYTES / element.size() => Ok(layout),
        Err(LayoutError::Overlap { axis, least }) => {
            let error = span.error(format!(
                "with the strides {strides:?}, the axes of {shape:?} run into each other"
            ));
            Err(error.help(format!("the stride of axis {axis} must be 0, or at least {least}. Strides count elements, slowest axis first")))
        }
        _ => Err(declared.span.error("this layout holds more bytes than can be addressed")),
    }
}
