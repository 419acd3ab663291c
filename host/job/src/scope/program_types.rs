//! The structs and typedefs that a job takes from its programs.

use std::sync::Arc;

use kernjob_array::{Element, Field, Struct};
use kernjob_clc::Declared;
use kernjob_expr::{Error, Result, Span};

use super::Names;
use super::types::{built_in, within_limits};
use crate::Program;

/// Reads the types that programs declare.
pub trait ProgramTypes: Sync {
    /// The type called `name` in `program`, if it has one. An error is about the name at `span`.
    fn find(&self, program: &Program, name: &str, span: Span) -> Result<Option<Declared>>;
}

/// No program has any.
impl ProgramTypes for () {
    fn find(&self, _: &Program, _: &str, _: Span) -> Result<Option<Declared>> {
        Ok(None)
    }
}

impl Names<'_> {
    /// The type called `name` in the first program that has one.
    pub(super) fn program_type(&self, name: &str, span: Span) -> Result<Option<Element>> {
        let known = || self.program_types.lock().expect("inserting does not panic");
        if let Some(element) = known().get(name) {
            return Ok(element.clone());
        }
        // Macros may read buffers, whose types are still to be found.
        let (types, apart) = (self.host()?.types, Names::new(self.case, self.device, None));
        let mut element = None;
        for (program, is_whole) in Program::as_far_as_known(&apart) {
            element = match types.find(&program, name, span) {
                Ok(None) | Err(_) if !is_whole && self.device.is_none() => {
                    return Err(Error::Deferred);
                }
                declared => declared?.map(|declared| convert(&declared, span)).transpose()?,
            };
            if element.is_some() {
                break;
            }
        }
        known().insert(name.to_owned(), element.clone());
        Ok(element)
    }
}

fn convert(declared: &Declared, span: Span) -> Result<Element> {
    match declared {
        Declared::BuiltIn(name) => built_in(name).ok_or_else(|| {
            span.error(format!("this type has a `{name}` in it, which no buffer can hold"))
                .help("describe its bytes in `[types]`")
        }),
        Declared::Struct { name, is_packed, fields } => {
            let field = |(name, declared, dims): &(String, Declared, Vec<usize>)| {
                Ok(Field {
                    name: name.clone(),
                    element: convert(declared, span)?,
                    dims: dims.clone(),
                })
            };
            let layout =
                Struct::new(name, fields.iter().map(field).collect::<Result<_>>()?, *is_packed);
            within_limits(layout.map(|layout| Element::Struct(Arc::new(layout))), name, span)
        }
    }
}
