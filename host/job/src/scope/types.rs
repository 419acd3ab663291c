//! Element types by name, and the structs of `[types]`.

use std::sync::Arc;

use kernjob_array::{Element, Field, Struct};
use kernjob_expr::{Expr, Origin, Result, Scope, Span, evaluate};

use super::Names;
use crate::identifier::check_identifier;
use crate::manifest::{MAX_NESTING, StructType, Text};

/// The largest struct.
const MAX_STRUCT_BYTES: usize = 1 << 20;

impl Names<'_> {
    /// The type that `name` gives.
    pub fn element(&self, name: &Text, scope: &dyn Scope) -> Result<Element> {
        self.element_named(name.render(scope)?.trim(), name.span)
    }

    fn element_named(&self, name: &str, span: Span) -> Result<Element> {
        let types = &self.case.manifest().types;
        if let Some(index) = types.get_index_of(name.trim_start_matches("struct ")) {
            return self.struct_at(index).cloned();
        }
        let element = Element::from_name(&name.replace("unsigned ", "u"))
            .map_or_else(|| self.program_type(name, span), |element| Ok(Some(element)));
        element?.ok_or_else(|| {
            let known = Element::all_numeric()
                .map(|element| element.to_string())
                .chain(types.keys().cloned());
            let undeclared = "no program declares such a struct or typedef, nor does `[types]`";
            span.unknown("type", name, known)
                .amend(|mistake| _ = mistake.help.get_or_insert_with(|| undeclared.to_owned()))
                .help_if(proper_name(name).map(|name| match name {
                    "bfloat16" => format!("kernjob calls it `{name}`"),
                    _ => format!("OpenCL calls it `{name}`"),
                }))
        })
    }

    pub(super) fn lay_out(&self, name: &str, span: Span, declared: &StructType) -> Result<Element> {
        check_identifier(name, span)?;
        if Element::from_name(name).is_some() {
            return Err(span.error(format!("`{name}` is one of OpenCL's own types")));
        }
        let mut fields: Vec<Field> = Vec::new();
        for text in &declared.fields {
            let field = self.field(text)?;
            if fields.iter().any(|known| known.name == field.name) {
                let message = format!("`{name}` has a field `{}` already", field.name);
                return Err(text.span.error(message));
            }
            fields.push(field);
        }
        if fields.is_empty() {
            let error = span.error(format!("`{name}` needs `fields`"));
            return Err(error.help("as in `fields = [\"float3 pos\", \"uint id[2]\"]`"));
        }
        let element = Struct::new(name, fields, declared.packed)
            .map(|layout| Element::Struct(Arc::new(layout)));
        within_limits(element, name, span)
    }

    /// A declaration such as `uint id[2]`.
    fn field(&self, text: &Text) -> Result<Field> {
        let span = text.span;
        let declaration = text.render(self)?;
        let declaration = declaration.trim().trim_end_matches(';');
        let malformed = || span.error("expected a field such as \"float3 pos\" or \"uint id[2]\"");
        let (head, sizes) =
            declaration.split_at(declaration.find('[').unwrap_or(declaration.len()));
        let (element, name) = head.trim().rsplit_once(char::is_whitespace).ok_or_else(malformed)?;
        check_identifier(name, span)?;
        let dim = |size: &str| {
            let size = Expr::parse(
                size.trim().strip_prefix('[').ok_or_else(malformed)?,
                Origin::Within(span),
            )?;
            Some(evaluate(&size, self)?.size(span)?)
                .filter(|&size| size > 0)
                .ok_or_else(|| span.error("an array cannot be empty"))
        };
        let dims = sizes.split_terminator(']').map(dim).collect::<Result<_>>()?;
        Ok(Field {
            name: name.to_owned(),
            element: self.element_named(element.trim(), span)?,
            dims,
        })
    }
}

/// `element` is absent if it is too large to lay out.
pub(super) fn within_limits(element: Option<Element>, name: &str, span: Span) -> Result<Element> {
    match element.filter(|element| element.size() <= MAX_STRUCT_BYTES) {
        None => Err(span.error(format!("`{name}` is larger than the limit of 1 MiB"))),
        Some(element) if depth(&element) > MAX_NESTING => {
            Err(span.error(format!("structs nest deeper than the limit of {MAX_NESTING}")))
        }
        Some(element) => Ok(element),
    }
}

fn depth(element: &Element) -> usize {
    match element {
        Element::Numeric(..) => 0,
        Element::Struct(layout) => {
            1 + layout.fields.iter().map(|(field, _)| depth(&field.element)).max().unwrap_or(0)
        }
    }
}

/// What a job calls a type that NumPy, C or Rust users would name otherwise.
fn proper_name(name: &str) -> Option<&'static str> {
    Some(match name.trim_end_matches("_t") {
        "float32" | "f32" => "float",
        "float64" | "f64" => "double",
        "f16" => "half",
        "bf16" | "bfloat" => "bfloat16",
        "i8" => "char",
        "u8" | "byte" | "bool" => "uchar",
        "i16" => "short",
        "u16" => "ushort",
        "int32" | "i32" => "int",
        "uint32" | "u32" | "unsigned" => "uint",
        "int64" | "i64" => "long",
        "uint64" | "u64" | "size" => "ulong",
        _ => return None,
    })
}
