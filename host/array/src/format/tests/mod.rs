mod properties;
mod samples;

use std::io::Cursor;
use std::sync::Arc;

use super::*;
use crate::{Field, Struct};

const ANYTHING: Wanted<'static> = Wanted {
    key: None,
    element: None,
    shape: None,
    conversion: Conversion::Exact,
    max_bytes: 1 << 24,
};

fn numeric(name: &str) -> Element {
    Element::from_name(name).unwrap()
}

fn record(fields: &[(&str, Element, &[usize])], packed: bool) -> Element {
    let fields = fields.iter().cloned().map(|(name, element, dims)| Field {
        name: name.into(),
        element,
        dims: dims.into(),
    });
    Element::Struct(Arc::new(Struct::new("Body", fields.collect(), packed).unwrap()))
}

fn read(format: Format, bytes: &[u8], wanted: Wanted<'_>) -> Result<Loaded> {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(bytes).unwrap();
    format.read(file.path(), wanted)
}

fn write(format: Format, buffer: &Loaded) -> Vec<u8> {
    let (mut out, leaves) = (Cursor::new(Vec::new()), Vec::from_iter(&buffer.leaves));
    format.write(&mut out, "b", &buffer.element, &buffer.shape, &leaves).unwrap();
    out.into_inner()
}

/// The type, the shape and the values, or the error.
fn show(result: &Result<Loaded>) -> String {
    result.as_ref().map_or_else(ToString::to_string, |loaded| {
        let values = loaded
            .leaves
            .iter()
            .flat_map(|leaf| (0..leaf.len()).map(|at| leaf.get(at).show_as(leaf.scalar())));
        format!("{} {:?} {}", loaded.element, loaded.shape, values.collect::<Vec<_>>().join(" "))
    })
}
