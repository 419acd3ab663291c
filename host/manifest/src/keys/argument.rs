//! The arguments of a launch.

use kernjob_expr::{Expr, Result, Scope, Span};
use kernjob_protocol::Sampler;

use crate::read::{all, required, schema_like, table};
use crate::{At, Data, Expression, Named, Node, Problems, Read, Source, Text};

/// What a step gives for a kernel's parameters.
#[derive(Debug)]
pub enum Arguments {
    /// By name. The others bind to the buffer or value of the same name.
    Named(Named<Argument>),
    /// All of them, in order.
    Positional(At<Vec<Argument>>),
}

#[derive(schemars::JsonSchema)]
#[schemars(untagged, inline)]
#[expect(dead_code, reason = "only its schema is used")]
enum ArgumentsSchema {
    Named(Named<Argument>),
    Positional(Vec<Argument>),
}

schema_like!(Arguments => ArgumentsSchema);

impl Default for Arguments {
    fn default() -> Self {
        Self::Named(Named::new())
    }
}

impl Read for Arguments {
    fn read(node: &Node, problems: &mut Problems) -> Result<Self> {
        match node.data {
            Data::List(_) => At::read(node, problems).map(Self::Positional),
            Data::Table(_) => Named::read(node, problems).map(Self::Named),
            _ => Err(node.expected("a table or a list of arguments")),
        }
    }
}

impl Arguments {
    /// The arguments that are written out.
    pub fn given(&self) -> Vec<&Argument> {
        match self {
            Self::Named(named) => named.values().map(|argument| &argument.value).collect(),
            Self::Positional(list) => list.value.iter().collect(),
        }
    }
}

/// One argument.
#[derive(Debug)]
pub enum Argument {
    /// A buffer's name, a number, or a list for a vector.
    Expression(Expression),
    /// The fields of a struct.
    Fields(Source),
    /// A value with the name of its type.
    Typed(Text, Box<Argument>),
    /// A null pointer.
    Null(Span),
    /// This many bytes of local memory.
    Local(Expression),
    /// A buffer or a part of one.
    Buffer(Text, BufferArgument),
    /// A sampler.
    Sampler(SamplerArgument),
}

table! {
    /// A buffer, or a part of it as a sub-buffer.
    pub struct BufferArgument {
        /// The buffer's name.
        buffer: Option<Text>,
        /// The first element of the part.
        offset: Option<Expression>,
        /// The number of elements in the part. The default is all the rest.
        len: Option<Expression>,
        /// Lets the buffer feed a pointer to another type.
        reinterpret: bool,
    }
}

table! {
    /// How a kernel reads an image.
    pub struct SamplerArgument {
        /// Whether coordinates run from 0 to 1. The default is false.
        normalized: Option<Expression>,
        /// "none", "clamp_to_edge", "clamp" (the default), "repeat" or "mirrored_repeat".
        addressing: Option<Text>,
        /// "nearest" (the default) or "linear".
        filter: Option<Text>,
    }
}

table! {
    /// An argument that is not a buffer.
    struct OtherArgument {
        /// This many bytes of local memory.
        local: Option<Expression>,
        /// A null pointer.
        null: bool,
        /// A sampler.
        sampler: Option<SamplerArgument>,
        /// The type of `value`, where the kernel's signature does not tell it.
        r#type: Option<Text>,
        /// A number, a list for a vector, or a table of fields for a struct.
        value: Option<Box<Argument>>,
        /// The fields of a struct, where their names could be taken for these keys.
        fields: Option<At<Named<Source>>>,
    }
}

/// A buffer's name, a number, an expression, a list for a vector, a table of fields for a struct,
/// or one of the tables below.
#[derive(schemars::JsonSchema)]
#[schemars(untagged, rename = "Argument")]
#[expect(dead_code, reason = "only its schema is used")]
enum ArgumentSchema {
    Expression(Expression),
    Buffer(Box<BufferArgument>),
    Other(Box<OtherArgument>),
    Fields(Named<Argument>),
}

schema_like!(Argument => ArgumentSchema);

impl Read for Argument {
    fn read(node: &Node, problems: &mut Problems) -> Result<Self> {
        let Data::Table(table) = &node.data else {
            return Expression::read(node, problems).map(Self::Expression);
        };
        if table.contains_key("buffer") {
            let mut part = BufferArgument::read(node, problems)?;
            return Ok(Self::Buffer(
                required(part.buffer.take(), "this", "buffer", node.span)?,
                part,
            ));
        }
        let keys: Vec<_> = table.keys().map(String::as_str).collect();
        if !matches!(
            keys[..],
            ["local" | "null" | "sampler" | "fields"] | ["type", "value"] | ["value", "type"]
        ) {
            return fields(node, problems).map(Self::Fields);
        }
        match OtherArgument::read(node, problems)? {
            OtherArgument { local: Some(bytes), .. } => Ok(Self::Local(bytes)),
            OtherArgument { sampler: Some(sampler), .. } => Ok(Self::Sampler(sampler)),
            OtherArgument { fields: Some(fields), .. } => Ok(Self::Fields(Source::Fields(fields))),
            OtherArgument { r#type: Some(name), value: Some(value), .. } => {
                Ok(Self::Typed(name, value))
            }
            OtherArgument { null: true, span, .. } => Ok(Self::Null(span)),
            _ => Err(node.span.error("`null` can only be true")),
        }
    }
}

/// A struct's value, in which a table is a nested struct.
fn fields(node: &Node, problems: &mut Problems) -> Result<Source> {
    let Data::Table(table) = &node.data else { return Source::read(node, problems) };
    let value = all(table.iter(), problems, |(name, (place, node)), problems| {
        Ok((name.clone(), At { value: fields(node, problems)?, span: *place }))
    })?;
    Ok(Source::Fields(At { value, span: node.span }))
}

impl Argument {
    /// Where it stands.
    pub fn span(&self) -> Span {
        match self {
            Self::Expression(expr) | Self::Local(expr) => expr.span,
            Self::Fields(fields) => fields.span(),
            Self::Typed(name, _) | Self::Buffer(name, _) => name.span,
            Self::Null(span) | Self::Sampler(SamplerArgument { span, .. }) => *span,
        }
    }

    /// The expressions in it.
    pub fn expressions(&self) -> Vec<&Expr> {
        match self {
            Self::Expression(expr) | Self::Local(expr) => vec![expr],
            Self::Fields(fields) => fields.expressions(),
            Self::Typed(name, value) => name.expressions().chain(value.expressions()).collect(),
            Self::Null(_) => vec![],
            Self::Buffer(name, part) => name
                .expressions()
                .chain(part.offset.as_deref())
                .chain(part.len.as_deref())
                .collect(),
            Self::Sampler(sampler) => {
                let texts = sampler.addressing.iter().chain(&sampler.filter);
                texts
                    .flat_map(|text| text.expressions())
                    .chain(sampler.normalized.as_deref())
                    .collect()
            }
        }
    }
}

impl SamplerArgument {
    /// The sampler that it describes.
    pub fn resolve(&self, scope: &dyn Scope) -> Result<Sampler> {
        const CLAMP: usize = 2;
        let normalized =
            self.normalized.as_ref().map_or(Ok(false), |normalized| normalized.holds(scope))?;
        let addressing = self
            .addressing
            .as_ref()
            .map_or(Ok(CLAMP), |mode| mode.keyword(&Sampler::ADDRESSING, scope))?;
        let filter =
            self.filter.as_ref().map_or(Ok(0), |mode| mode.keyword(&Sampler::FILTERS, scope))?;
        if addressing > CLAMP && !normalized {
            return Err(self.span.error("a sampler that repeats needs `normalized = true`"));
        }
        Ok(Sampler { normalized, addressing, filter })
    }
}
