//! Holds a job's structs against the device compiler's.

use kernjob_array::{Element, Struct};
use kernjob_expr::{Result, Span};

use super::Kernels;
use super::kernels::Found;
use crate::programs::{element_for_code, type_code};

impl Kernels<'_, '_> {
    /// Refuses a struct whose size, offsets or field types are not those of the kernel's `c_type`.
    pub(super) fn check_struct(
        &self,
        found: Found<'_>,
        element: &Element,
        c_type: &str,
        span: Span,
    ) -> Result<()> {
        let mut facts = vec![Fact {
            subject: "its size".to_owned(),
            question: format!("sizeof({c_type})"),
            expected: Expected::Bytes(element.size()),
        }];
        if let Element::Struct(layout) = element {
            field_facts(layout, c_type, "", 0, &mut facts);
        }
        let differs = |how: String| {
            let help = format!("make `[types.{element}]` list the kernel's fields, in order");
            span.error(format!("`{element}` is not laid out like the kernel's `{c_type}`: {how}"))
                .help(help)
        };
        let questions: Vec<_> = facts.iter().map(|fact| fact.question.clone()).collect();
        let answers = self.ask(found, &questions)?.map_err(differs)?;
        // The size comes first in the list, but a field explains more.
        match facts
            .iter()
            .zip(answers)
            .cycle()
            .skip(1)
            .take(facts.len())
            .find_map(|(fact, answer)| fact.contradiction(answer))
        {
            Some(how) => Err(differs(how)),
            None => Ok(()),
        }
    }
}

/// Something that the job claims of a struct.
struct Fact {
    subject: String,
    question: String,
    expected: Expected,
}

enum Expected {
    Bytes(usize),
    Type(Element),
}

impl Fact {
    fn contradiction(&self, answer: u64) -> Option<String> {
        let (job, kernel) = match &self.expected {
            Expected::Bytes(bytes) => (bytes.to_string(), answer.to_string()),
            Expected::Type(element) => (element.to_string(), element_for_code(answer)?.to_string()),
        };
        (job != kernel)
            .then(|| format!("{} is {job} in the job and {kernel} on the device", self.subject))
    }
}

fn field_facts(layout: &Struct, c_type: &str, prefix: &str, base: usize, facts: &mut Vec<Fact>) {
    for (field, offset) in &layout.fields {
        let path = format!("{prefix}{}", field.name);
        let first_item = format!("{path}{}", "[0]".repeat(field.dims.len()));
        let member = |path: &str| format!("(({c_type} *)0)->{path}");
        let mut state = |what: &str, question, expected| {
            facts.push(Fact { subject: format!("the {what} of `{path}`"), question, expected })
        };
        if let Element::Numeric(scalar, lanes) = field.element {
            state(
                "type",
                type_code(&format!("__typeof__({})", member(&first_item))),
                Expected::Type(Element::Numeric(scalar.in_kernels(), lanes)),
            );
        }
        state(
            "offset",
            format!("__builtin_offsetof({c_type}, {path})"),
            Expected::Bytes(base + offset),
        );
        state(
            "size",
            format!("sizeof({})", member(&path)),
            Expected::Bytes(field.element.size() * field.dims.iter().product::<usize>()),
        );
        if let Element::Struct(inner) = &field.element {
            field_facts(inner, c_type, &format!("{first_item}."), base + offset, facts);
        }
    }
}
