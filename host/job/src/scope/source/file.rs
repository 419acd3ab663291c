//! Arrays from files.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use kernjob_array::format::{Format, Wanted};
use kernjob_array::{Array, Conversion, Element};
use kernjob_expr::{Result, Span};

use super::{Known, Target};
use crate::Frame;
use crate::manifest::Text;

/// A file's contents as one source asked for them.
#[derive(Clone)]
pub(super) struct Contents {
    pub element: Element,
    pub shape: Vec<usize>,
    leaves: Vec<Arc<Array>>,
}

/// The last file that each source read. Telling the shape, planning and running all ask for it.
#[derive(Default)]
pub(crate) struct FileMemo(Mutex<HashMap<Span, (PathAndKey, Contents)>>);

type PathAndKey = (PathBuf, Option<String>);

/// The leaves of the whole target, or of its slice.
pub(super) fn read(
    path: &Text,
    key: Option<&Text>,
    target: &Target,
    frame: &Frame<'_>,
) -> Result<Vec<Arc<Array>>> {
    let load = |element: Element, shape| {
        load(
            path,
            key,
            &Known { element: Some(element), shape: Some(shape) },
            target.conversion,
            frame,
        )
    };
    let loaded =
        load(target.element.clone(), target.shape.clone()).or_else(|error| match target.element {
            _ if target.slice.is_empty() => Err(error),
            Element::Numeric(scalar, lanes) if target.slice.len() > target.shape.len() => load(
                Element::Numeric(scalar, 1),
                target.region(&[&target.shape[..], &[lanes]].concat()).extent(),
            )
            .map_err(|_| error),
            _ => load(target.element.clone(), target.region(&target.shape).extent())
                .map_err(|_| error),
        });
    Ok(loaded?.leaves)
}

pub(super) fn load(
    path: &Text,
    key: Option<&Text>,
    known: &Known,
    conversion: Conversion,
    frame: &Frame<'_>,
) -> Result<Contents> {
    let span = path.span;
    let which = (frame.names.input(path, frame)?, key.map(|key| key.render(frame)).transpose()?);
    let mut memo = frame.names.loaded_files.0.lock().expect("reading a file does not panic");
    if let Some((last, contents)) = memo.get(&span)
        && *last == which
        && known.element.as_ref().is_none_or(|element| *element == contents.element)
        && known.shape.as_ref().is_none_or(|shape| *shape == contents.shape)
    {
        return Ok(contents.clone());
    }
    let (file, key) = &which;
    let max_bytes = frame.names.host()?.max_bytes;
    let wanted = Wanted {
        key: key.as_deref(),
        element: known.element.as_ref(),
        shape: known.shape.as_deref(),
        conversion,
        max_bytes,
    };
    let loaded =
        (Format::of(file).and_then(|format| format.read(file, wanted))).map_err(|error| {
            span.error(format!("cannot read {}: {}", file.display(), error.message))
                .help_if(error.help)
        })?;
    let contents = Contents {
        element: loaded.element,
        shape: loaded.shape,
        leaves: loaded.leaves.into_iter().map(Arc::new).collect(),
    };
    memo.insert(span, (which, contents.clone()));
    Ok(contents)
}
