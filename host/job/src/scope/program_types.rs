//! The structs and typedefs that a job takes from its programs.

use kernjob_array::Element;
use kernjob_expr::{Error, Result, Span};

use super::Names;
use super::types::within_limits;
use crate::Program;

/// Reads the types that programs declare.
pub trait ProgramTypes: Sync {
    /// The type called `name` in `program`, if it has one. An error is about the name at `span`.
    fn find(&self, program: &Program, name: &str, span: Span) -> Result<Option<Element>>;
}

/// No program has any.
impl ProgramTypes for () {
    fn find(&self, _: &Program, _: &str, _: Span) -> Result<Option<Element>> {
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
                found => {
                    found?.map(|element| within_limits(Some(element), name, span)).transpose()?
                }
            };
            if element.is_some() {
                break;
            }
        }
        known().insert(name.to_owned(), element.clone());
        Ok(element)
    }
}
