//! Reads `[functions]`, which all other keys need first.

use std::sync::Arc;

use kernjob_expr::{Function, Functions, Result, Written};

use crate::Problems;
use crate::identifier::check_identifier;
use crate::manifest::read::all;
use crate::manifest::{At, Named, Node, Read, Verbatim};

/// `job`, in which every expression may call its functions.
pub(crate) fn define(job: &Node, written: &Written, problems: &mut Problems) -> Result<Node> {
    let Some(table) = job.get("functions") else { return Ok(job.clone()) };
    let texts = Named::<Verbatim>::read(table, problems)?;
    let defined = all(texts, problems, |(name, At { value, span }), _| {
        let example = "the parameters go in the value, as in `square = \"(v) => v * v\"`";
        check_identifier(&name, span)
            .map_err(|error| error.help_if(name.contains('(').then(|| example.to_owned())))?;
        let function = Function::parse(&name, span, &value.text, value.origin)?;
        Ok((name, function))
    })?;
    Ok(job.calling(&Arc::new(Functions::new(defined, written.clone())?)))
}
