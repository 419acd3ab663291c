//! A launch with an argument for each of its kernel's parameters.

use std::borrow::Cow;

use kernjob_expr::{Error, Expr, Kind, Result, suggest};
use kernjob_job::manifest::{Argument, Arguments, Launch};
use kernjob_job::{Frame, Problems};
use kernjob_protocol::{Access, NdRange};

use super::argument::ParameterBinder;
use super::kernels::Found;
use super::signature::{Parameter, Takes};
use super::{Bound, Kernels};
use crate::limits;

/// A launch of one kernel.
pub(crate) struct Binding<'a> {
    pub launch: &'a Launch,
    pub found: Found<'a>,
    pub arguments: Vec<BoundArgument<'a>>,
    /// The work-items, where they cannot change.
    pub fixed_range: Option<NdRange>,
}

pub(crate) struct BoundArgument<'a> {
    binder: ParameterBinder<'a>,
    given: Given<'a>,
    /// The value, where it cannot change.
    pub fixed: Option<Bound>,
}

enum Given<'a> {
    Written(&'a Argument),
    /// The parameter's own name.
    Implied(Expr),
}

impl BoundArgument<'_> {
    pub(crate) fn parameter(&self) -> &Parameter {
        &self.binder.parameter
    }

    pub(crate) fn span(&self) -> kernjob_expr::Span {
        match &self.given {
            Given::Written(argument) => argument.span(),
            Given::Implied(name) => name.span,
        }
    }

    pub(crate) fn is_implied(&self) -> bool {
        matches!(self.given, Given::Implied(_))
    }

    /// Its value in `frame`.
    pub(crate) fn value(
        &self,
        frame: &Frame<'_>,
        kernels: &Kernels<'_, '_>,
    ) -> Result<Cow<'_, Bound>> {
        match (&self.fixed, &self.given) {
            (Some(fixed), _) => Ok(Cow::Borrowed(fixed)),
            (None, Given::Written(argument)) => {
                self.binder.bind(argument, frame, kernels).map(Cow::Owned)
            }
            (None, Given::Implied(name)) => {
                self.binder.expression(name, None, frame, kernels).map(Cow::Owned)
            }
        }
    }

    fn varies(&self, frame: &Frame<'_>) -> bool {
        match &self.given {
            Given::Written(argument) => frame.varies(argument.expressions()),
            Given::Implied(name) => frame.varies([name]),
        }
    }
}

impl<'a> Binding<'a> {
    /// Binds `launch` to the kernel `name`. A wrong argument is noted, and the others are still tried.
    pub(super) fn new(
        launch: &'a Launch,
        name: &str,
        frame: &Frame<'_>,
        kernels: &Kernels<'a, '_>,
        problems: &mut Problems,
    ) -> Result<Self> {
        let found = kernels.find(name, launch.kernel.span)?;
        let parameters = kernels.parameters(found)?;
        let given = pair_up(launch, &parameters, frame, problems)?;
        let mut binding = Self { launch, found, arguments: Vec::new(), fixed_range: None };
        for (parameter, given) in parameters.into_iter().zip(given) {
            let Some(given) = given else { continue };
            let mut argument = BoundArgument {
                binder: ParameterBinder::new(found, parameter),
                given,
                fixed: None,
            };
            let value = problems.tried(argument.value(frame, kernels).map(Cow::into_owned));
            argument.fixed = value.filter(|_| !argument.varies(frame));
            binding.arguments.push(argument);
        }
        Ok(binding)
    }

    /// Works out its work-items once, unless they can change.
    pub(super) fn fix_range(&mut self, frame: &Frame<'_>, kernels: &Kernels<'_, '_>) -> Result<()> {
        if !frame.varies(self.launch.range_expressions()) {
            self.fixed_range = Some(self.range(frame, kernels)?.into_owned());
        }
        Ok(())
    }

    /// Refuses one image that the kernel both writes and, through another parameter, reads.
    pub(crate) fn check_images(&self, values: &[Cow<'_, Bound>], frame: &Frame<'_>) -> Result<()> {
        let images = self.arguments.iter().zip(values).filter_map(|(argument, value)| {
            match (&argument.parameter().takes, &**value) {
                (&Takes::Image(_, Some(access)), &Bound::Buffer(image, _)) => {
                    Some((argument, access, image))
                }
                _ => None,
            }
        });
        for (writer, _, image) in
            images.clone().filter(|(_, access, _)| *access != Access::ReadOnly)
        {
            let reader = images.clone().find(|&(other, access, same)| {
                same == image && access != Access::WriteOnly && !std::ptr::eq(other, writer)
            });
            if let Some((reader, ..)) = reader {
                let error = writer.span().error(format!(
                    "`{}` reads the image `{}` as `{}` and writes it as `{}`, which OpenCL does not define",
                    self.found.kernel.name,
                    frame.names.case.manifest().buffers.get_index(image).map_or("", |(name, _)| name),
                    reader.parameter().name,
                    writer.parameter().name
                ));
                return Err(error.help("write to a second image, and `swap` the two afterwards"));
            }
        }
        Ok(())
    }

    /// Its work-items in `frame`.
    pub(crate) fn range(
        &self,
        frame: &Frame<'_>,
        kernels: &Kernels<'_, '_>,
    ) -> Result<Cow<'_, NdRange>> {
        if let Some(fixed) = &self.fixed_range {
            return Ok(Cow::Borrowed(fixed));
        }
        let range = self.launch.range(frame, self.found.kernel.required_work_group_size)?;
        limits::work_group(&range, self.found.kernel, &kernels.programs.device.info)?;
        Ok(Cow::Owned(range))
    }
}

/// What is given for each parameter; nothing where that is a noted mistake.
fn pair_up<'a>(
    launch: &'a Launch,
    parameters: &[Parameter],
    frame: &Frame<'_>,
    problems: &mut Problems,
) -> Result<Vec<Option<Given<'a>>>> {
    let span = launch.kernel.span;
    let signature = || {
        format!(
            "the kernel takes ({})",
            parameters
                .iter()
                .map(|parameter| &parameter.declared[..])
                .collect::<Vec<_>>()
                .join(", ")
        )
    };
    let named = match &launch.args {
        Arguments::Positional(list) if list.value.len() == parameters.len() => {
            return Ok(list.value.iter().map(|argument| Some(Given::Written(argument))).collect());
        }
        Arguments::Positional(list) => {
            let error = list.span.error(format!(
                "these are {} arguments, but the kernel has {} parameters",
                list.value.len(),
                parameters.len()
            ));
            return Err(error.help(signature()));
        }
        Arguments::Named(_)
            if parameters.iter().any(|parameter| parameter.name.starts_with('#')) =>
        {
            return Err(span
                .error("the program does not tell the names of this kernel's parameters")
                .help("give `args` as a list"));
        }
        Arguments::Named(named) => named,
    };
    let mut misspelt = named
        .iter()
        .filter(|(name, _)| parameters.iter().all(|parameter| parameter.name != **name))
        .peekable();
    if misspelt.peek().is_some() {
        for (name, argument) in misspelt {
            let nearest = suggest(name, parameters.iter().map(|parameter| &parameter.name));
            problems.push(
                argument
                    .span
                    .error(format!("the kernel has no parameter `{name}`"))
                    .help(signature())
                    .help_if(nearest),
            );
        }
        return Err(Error::Deferred);
    }
    let given = |parameter @ Parameter { name, declared, .. }: &Parameter| match named.get(name) {
        Some(argument) => Ok(Given::Written(&argument.value)),
        None if frame.defines(name) => {
            Ok(Given::Implied(Expr::new(Kind::Name(name.clone()), span)))
        }
        None => Err(span
            .error(format!("nothing is given for the parameter `{declared}`"))
            .help(format!("add `{name}` to `args`, or define a buffer or value of that name"))
            .help_if(parameter.how_to_give())),
    };
    Ok(parameters.iter().map(|parameter| problems.keep(given(parameter))).collect())
}
