//! `[programs.NAME]`.

use kernjob_expr::{Result, Value};

use crate::read::{keywords, schema_like, table};
use crate::{At, Data, Literal, Named, Node, OneOrMany, Problems, Read, Text, Verbatim};

table! {
    /// An OpenCL program, from one of `source`, `code`, `spirv` and `binary`.
    pub struct Program {
        /// A file of OpenCL C, or several that are joined in order.
        source: Option<OneOrMany<Text>>,
        /// OpenCL C written here. Braces in it are left alone.
        code: Option<Verbatim>,
        /// A SPIR-V module.
        spirv: Option<Text>,
        /// A device's binary, as `kernjob build` saves it.
        binary: Option<Text>,
        /// Macros. "{tile}" is the value of `tile`, `true` is 1, and `false` leaves the macro out.
        defines: Named<Define>,
        /// Folders to search for headers, after the source's own.
        include: OneOrMany<Text>,
        /// Options for the compiler, such as "-cl-mad-enable".
        options: OneOrMany<Text>,
        /// Other programs of the job, which are compiled apart and linked into this one.
        link: OneOrMany<At<String>>,
        /// Takes the source out of the text around it.
        unwrap: Option<Unwrap>,
    }
}

keywords! {
    /// What a source may be wrapped in.
    pub enum Unwrap {
        /// C++ raw strings: `R"( … )"`.
        RawString = "raw-string",
    }
}

/// The value of a macro.
#[derive(Debug)]
pub enum Define {
    /// Text to fill in.
    Text(Text),
    /// A number or a boolean.
    Literal(Value),
}

#[derive(schemars::JsonSchema)]
#[schemars(untagged, inline)]
#[expect(dead_code, reason = "only its schema is used")]
enum DefineSchema {
    Text(String),
    Number(f64),
    Bool(bool),
}

schema_like!(Define => DefineSchema);

impl Read for Define {
    fn read(node: &Node, problems: &mut Problems) -> Result<Self> {
        match node.data {
            Data::Text(..) => Text::read(node, problems).map(Self::Text),
            Data::Number(_) | Data::Bool(_) => Ok(Self::Literal(Literal::read(node, problems)?.0)),
            _ => Err(node.expected("text, a number or a boolean")),
        }
    }
}
