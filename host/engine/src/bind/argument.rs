//! Checks one argument against its parameter.

use std::cell::RefCell;
use std::ops::Range;

use kernjob_array::{Element, Scalar};
use kernjob_expr::{Error, Expr, Operand, Result, Scope, Span, Value, nearest, operand};
use kernjob_job::manifest::{Argument, BufferArgument, Source};
use kernjob_job::{Buffer, Frame, Recipe, Target};
use kernjob_protocol::{Access, Sampler, Space};

use super::Kernels;
use super::kernels::Found;
use super::signature::{Parameter, Takes, Type};
use crate::limits;

/// What a parameter is given.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Bound {
    /// A value of this type, as the device lays it out.
    Bytes(Element, Vec<u8>),
    /// The buffer at this position, or these bytes of it.
    Buffer(usize, Option<Range<usize>>),
    Null,
    Local(usize),
    Sampler(Sampler),
}

/// Binds the arguments of one parameter of one kernel.
pub(super) struct ParameterBinder<'a> {
    found: Found<'a>,
    pub parameter: Parameter,
    /// The structs that are known to be laid out like the parameter's.
    verified: RefCell<Vec<Element>>,
}

impl<'a> ParameterBinder<'a> {
    pub(super) fn new(found: Found<'a>, parameter: Parameter) -> Self {
        Self { found, parameter, verified: RefCell::default() }
    }

    fn misfit(&self, given: impl std::fmt::Display, span: Span) -> Error {
        let error = span.error(format!(
            "`{}` takes `{}`, but is given {given}",
            self.found.kernel.name, self.parameter.declared
        ));
        error.help_if(self.parameter.how_to_give())
    }

    pub(super) fn bind(
        &self,
        argument: &Argument,
        frame: &Frame<'_>,
        kernels: &Kernels<'_, '_>,
    ) -> Result<Bound> {
        let span = argument.span();
        let takes = &self.parameter.takes;
        let only_if = |fits: bool, given: &str| {
            if fits || *takes == Takes::Unknown { Ok(()) } else { Err(self.misfit(given, span)) }
        };
        match argument {
            Argument::Expression(expr) => self.expression(expr, None, frame, kernels),
            Argument::Fields(Source::Fields(fields))
                if !matches!(takes, Takes::Value(_) | Takes::Unknown) =>
            {
                let key = fields.value.keys().next().map_or("", String::as_str);
                let nearest = nearest(key, ["buffer", "local", "null", "sampler"]);
                Err(self.misfit("a table of fields", span).did_you_mean(nearest))
            }
            Argument::Fields(fields) => self.fields(fields, None, frame, kernels),
            Argument::Typed(name, value) => {
                let element = Some(frame.names.element(name, frame)?);
                match &**value {
                    Argument::Expression(expr) => self.expression(expr, element, frame, kernels),
                    Argument::Fields(fields) => self.fields(fields, element, frame, kernels),
                    other => {
                        Err(other.span().error("`value` is a number, a list or a table of fields"))
                    }
                }
            }
            Argument::Buffer(name, part) => {
                self.buffer(frame.buffer(name)?, Some(part), span, frame, kernels)
            }
            Argument::Null(_) => {
                only_if(matches!(takes, Takes::Pointer(Space::Global | Space::Constant, _)), "null")
                    .map(|()| Bound::Null)
            }
            Argument::Local(bytes) => {
                only_if(matches!(takes, Takes::Pointer(Space::Local, _)), "local memory")?;
                Some(bytes.size(frame)?)
                    .filter(|&bytes| bytes > 0)
                    .map(Bound::Local)
                    .ok_or_else(|| span.error("local memory cannot be empty"))
            }
            Argument::Sampler(sampler) => {
                // Some drivers name a sampler's typedef, and the compiler cannot be asked about those.
                only_if(
                    matches!(takes, Takes::Sampler | Takes::Value(Type::Other(_) | Type::Any)),
                    "a sampler",
                )?;
                sampler.resolve(frame).map(Bound::Sampler)
            }
        }
    }

    /// `stated` is the type that the job gives for the value, if any.
    pub(super) fn expression(
        &self,
        expr: &Expr,
        stated: Option<Element>,
        frame: &Frame<'_>,
        kernels: &Kernels<'_, '_>,
    ) -> Result<Bound> {
        let span = expr.span;
        let value = match operand(expr, frame)? {
            Operand::Value(value) => value,
            Operand::Buffer(part)
                if part.label == part.name.buffer && !part.name.result && stated.is_none() =>
            {
                return self.buffer(
                    frame.names.buffer_named(&part.label, span)?,
                    None,
                    span,
                    frame,
                    kernels,
                );
            }
            Operand::Buffer(_) => {
                return Err(span.error("a kernel takes a whole buffer, by its name alone"));
            }
        };
        let is_stated = stated.is_some();
        let element = self.value_type(stated, &|| value.describe(), span, frame, kernels)?;
        let Element::Numeric(scalar, lanes) = element else {
            return Err(self
                .misfit(value.describe(), span)
                .help("give a struct as a table of its fields"));
        };
        let in_context = |error: Error| {
            error.amend(|mistake| {
                mistake.message = format!(
                    "`{}` takes `{}`: {}",
                    self.found.kernel.name, self.parameter.declared, mistake.message
                )
            })
        };
        let lane = |value: &Value| {
            value
                .numeric(span)
                .and_then(|numeric| {
                    // A kernel takes the bits of a `bfloat16` as a `ushort`.
                    if !is_stated && numeric.declared.in_kernels() == scalar {
                        return numeric.to_bytes(numeric.declared, span);
                    }
                    let other_sign =
                        if self.is_signless(kernels) { scalar.unsigned() } else { scalar };
                    numeric
                        .to_bytes(scalar, span)
                        .or_else(|error| numeric.to_bytes(other_sign, span).map_err(|_| error))
                })
                .map_err(in_context)
        };
        let mut bytes = match &value {
            Value::Sequence(items) if items.len() == lanes && lanes > 1 => {
                items.iter().map(|item| lane(&item)).collect::<Result<Vec<_>>>()?.concat()
            }
            Value::Sequence(items) => {
                return Err(self.misfit(format!("a list of {}", items.len()), span));
            }
            single if lanes == 1 => lane(single)?,
            single => lane(single)?.repeat(lanes),
        };
        bytes.resize(element.size(), 0);
        Ok(Bound::Bytes(element, bytes))
    }

    fn fields(
        &self,
        fields: &Source,
        stated: Option<Element>,
        frame: &Frame<'_>,
        kernels: &Kernels<'_, '_>,
    ) -> Result<Bound> {
        let element = self.value_type(
            stated,
            &|| "a table of fields".to_owned(),
            fields.span(),
            frame,
            kernels,
        )?;
        let recipes = Recipe::for_each_leaf(
            fields,
            &Target::whole(&self.parameter.name, &element, &[]),
            frame,
        )?;
        let mut bytes = vec![0; element.size()];
        for (leaf, recipe) in element.leaves().iter().zip(recipes) {
            leaf.pack(&*recipe.make(frame)?, 0, &mut bytes, element.size());
        }
        Ok(Bound::Bytes(element, bytes))
    }

    /// The type in which a value is passed.
    fn value_type(
        &self,
        stated: Option<Element>,
        given: &dyn Fn() -> String,
        span: Span,
        frame: &Frame<'_>,
        kernels: &Kernels<'_, '_>,
    ) -> Result<Element> {
        match (&self.parameter.takes, stated) {
            (Takes::Value(Type::Numeric(declared)), None) => Ok(declared.clone()),
            (
                &Takes::Value(Type::Numeric(Element::Numeric(declared, width))),
                Some(stated @ Element::Numeric(scalar, lanes)),
            ) if self.is_same(declared, scalar, kernels) && width == lanes => Ok(stated),
            (Takes::Value(Type::Other(c_type)), stated @ (None | Some(Element::Struct(_)))) => {
                let name = c_type.trim_start_matches("struct ");
                let element = stated.or_else(|| frame.struct_type(name));
                let element = element.ok_or_else(|| {
                    self.misfit(given(), span)
                        .help(format!("declare its fields in `[types.{name}]`"))
                })?;
                self.check_struct(&element, c_type, span, kernels).map(|()| element)
            }
            (Takes::Unknown | Takes::Value(Type::Any), Some(stated)) => Ok(stated),
            (Takes::Unknown | Takes::Value(Type::Any), None) => {
                let error = span.error(format!(
                    "the program does not tell the type of the parameter `{}`",
                    self.parameter.name
                ));
                Err(error.help("state it, as in `{ type = \"float\", value = 1 }`"))
            }
            (_, Some(stated)) => Err(self.misfit(format!("a value of type {stated}"), span)),
            (_, None) => Err(self.misfit(given(), span)),
        }
    }

    /// SPIR-V's integers have no sign, so a driver cannot tell it.
    fn is_signless(&self, kernels: &Kernels<'_, '_>) -> bool {
        matches!(kernels.programs.all[self.found.program].code, kernjob_job::Code::Spirv(_))
    }

    fn is_same(&self, declared: Scalar, given: Scalar, kernels: &Kernels<'_, '_>) -> bool {
        let given = given.in_kernels();
        declared == given || self.is_signless(kernels) && declared.unsigned() == given.unsigned()
    }

    fn check_struct(
        &self,
        element: &Element,
        c_type: &str,
        span: Span,
        kernels: &Kernels<'_, '_>,
    ) -> Result<()> {
        if !self.verified.borrow().contains(element) {
            kernels.check_struct(self.found, element, c_type, span)?;
            self.verified.borrow_mut().push(element.clone());
        }
        Ok(())
    }

    fn buffer(
        &self,
        buffer: &Buffer,
        part: Option<&BufferArgument>,
        span: Span,
        frame: &Frame<'_>,
        kernels: &Kernels<'_, '_>,
    ) -> Result<Bound> {
        let bytes = part.map(|part| part_bytes(buffer, part, frame)).transpose()?.flatten();
        let given = || {
            format!(
                "`{}`, {} of {}",
                buffer.name,
                if buffer.image.is_some() { "an image" } else { "a buffer" },
                buffer.element
            )
        };
        match (&self.parameter.takes, buffer.image) {
            (Takes::Unknown, _) => {}
            (Takes::Image(name, access), Some(_)) => {
                self.check_image(buffer, name, *access, span)?
            }
            (Takes::Pointer(Space::Global | Space::Constant, pointee), None) => {
                match (pointee, &buffer.element) {
                    _ if part.is_some_and(|part| part.reinterpret) => {}
                    (Type::Any, _) => {}
                    // Such kernels take their strides in bytes.
                    (Type::Numeric(Element::Numeric(Scalar::Char | Scalar::Uchar, 1)), _)
                        if buffer.layout.is_some() => {}
                    // Three lanes are padded to four, so they mix with no other width.
                    (
                        Type::Numeric(Element::Numeric(wanted, width)),
                        Element::Numeric(scalar, lanes),
                    ) if self.is_same(*wanted, *scalar, kernels)
                        && (*width == 3) == (*lanes == 3) => {}
                    (Type::Other(c_type), Element::Struct(_)) => {
                        self.check_struct(&buffer.element, c_type, span, kernels)?
                    }
                    _ => {
                        let wanted = if let Type::Numeric(element) = pointee {
                            element.to_string()
                        } else {
                            "the kernel's struct".to_owned()
                        };
                        let help = format!(
                            "make its type {wanted}, or write `{{ buffer = \"{}\", reinterpret = true }}`",
                            buffer.name
                        );
                        let help = match &*wanted {
                            "char" | "uchar" => format!(
                                "if the kernel takes its strides in bytes, give the buffer a `layout`; otherwise {help}"
                            ),
                            _ => help,
                        };
                        return Err(self.misfit(given(), span).help(help));
                    }
                }
            }
            _ => return Err(self.misfit(given(), span)),
        }
        let is_constant = matches!(self.parameter.takes, Takes::Pointer(Space::Constant, _));
        limits::argument(buffer, bytes.as_ref(), is_constant, &kernels.programs.device.info)?;
        Ok(Bound::Buffer(buffer.index, bytes))
    }

    fn check_image(
        &self,
        image: &Buffer,
        type_name: &str,
        access: Option<Access>,
        span: Span,
    ) -> Result<()> {
        let rank = image.shape.len();
        // A typedef hides the number of axes.
        let is_built_in =
            ["image1d_", "image2d_", "image3d_"].iter().any(|start| type_name.starts_with(start));
        if is_built_in && type_name.replace("_depth", "") != format!("image{rank}d_t") {
            let help = if type_name.contains("array") || type_name.contains("buffer") {
                "jobs have no image arrays, and no images over buffers"
            } else {
                "an image's shape has one size for each of its axes"
            };
            return Err(self
                .misfit(format!("`{}`, an image of shape {:?}", image.name, image.shape), span)
                .help(help));
        }
        if image.flags.kernel != Access::ReadWrite
            && access.is_some_and(|access| access != image.flags.kernel)
        {
            return Err(self
                .misfit(format!("`{}`, whose `access` forbids that use", image.name), span)
                .help("change `access`, or leave it out"));
        }
        Ok(())
    }
}

/// The bytes of the sub-buffer, if `part` asks for one.
fn part_bytes(
    buffer: &Buffer,
    part: &BufferArgument,
    scope: &dyn Scope,
) -> Result<Option<Range<usize>>> {
    if part.offset.is_none() && part.len.is_none() {
        return Ok(None);
    }
    if buffer.image.is_some() {
        return Err(part.span.error("an image has no sub-buffers"));
    }
    if buffer.layout.is_some() {
        let error = part.span.error("a buffer with a `layout` has no sub-buffers");
        return Err(error.help(format!("pass all of it, and `offset({})` beside it", buffer.name)));
    }
    let offset = part.offset.as_ref().map_or(Ok(0), |offset| offset.size(scope))?;
    let len = part
        .len
        .as_ref()
        .map_or(Ok(buffer.count().saturating_sub(offset)), |len| len.size(scope))?;
    if len == 0 || offset.saturating_add(len) > buffer.count() {
        return Err(part.span.error(format!(
            "{len} elements from {offset} on are no part of `{}`, which has {}",
            buffer.name,
            buffer.count()
        )));
    }
    Ok(Some(offset * buffer.element.size()..(offset + len) * buffer.element.size()))
}
