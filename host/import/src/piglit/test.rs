//! Turns a `[test]` into a case.

use std::collections::BTreeMap;

use kernjob_array::Element;
use kernjob_expr::{Result, Span};
use kernjob_protocol::ImageFormat;

use super::argument::{Argument, Contents, Data};
use super::sections::{Entry, Section, is_set};
use crate::job::{Case, Range, Values};
use crate::kernels::Kernels;
use crate::write::{Keys, string, table};

/// What piglit gives a `local` pointer for a null buffer, whatever its length: a handle's size.
const LEAST_LOCAL_BYTES: usize = 8;

/// The `arg_in` and the `arg_out` of one index.
struct ArgumentPair {
    /// Where the index stands last.
    span: Span,
    input: Option<Argument>,
    output: Option<Argument>,
}

pub(super) fn case(test: &Section<'_>, config: &Section<'_>, kernels: &Kernels) -> Result<Case> {
    let setting = |key: &str| test.get(key).or_else(|| config.get(key));
    let kernel = setting("kernel_name")
        .ok_or_else(|| test.header.error("this test has no `kernel_name`"))?
        .word()?
        .text;
    let parameters = kernels.get(kernel).map(|kernel| &kernel.parameters[..]);
    let mut case =
        Case::new(test.get("name").map_or_else(|| kernel.to_owned(), Entry::text), parameters);
    for (expected, (index, slot)) in slots(test)?.into_iter().enumerate() {
        if index != expected {
            let message = format!("this test has an argument {index}, but no argument {expected}");
            return Err(slot.span.error(message));
        }
        pass(slot, &mut case)?;
    }
    case.launch(kernel, range(test.header.span(), setting)?);
    if is_set(setting("expect_test_fail"))? {
        let reason = string("the test has expect_test_fail");
        case.tables.xfail = ["mismatch", "unwritten"]
            .map(|kind| vec![("kind", string(kind)), ("reason", reason.clone())])
            .into();
    }
    Ok(case)
}

pub(super) fn is_argument(entry: &Entry<'_>) -> bool {
    entry.key.is("arg_in") || entry.key.is("arg_out")
}

fn slots(test: &Section<'_>) -> Result<BTreeMap<usize, ArgumentPair>> {
    let mut slots = BTreeMap::new();
    for entry in test.entries.iter().filter(|entry| is_argument(entry)) {
        let mut words = entry.words();
        let index = words.next("the argument's index")?;
        let span = entry.key.span().to(index.span());
        let slot =
            slots.entry(index.size()?).or_insert(ArgumentPair { span, input: None, output: None });
        slot.span = span;
        let argument = Argument::parse(&mut words)?;
        let is_input = entry.key.is("arg_in");
        match &argument {
            Argument::Buffer(data) | Argument::Image(data, ..)
                if is_input && data.tolerance.is_some() =>
            {
                return Err(span.error("an input cannot have a tolerance"));
            }
            Argument::Buffer(data) | Argument::Image(data, ..)
                if data.contents == Contents::Numbers => {}
            _ if is_input => {}
            _ => {
                return Err(
                    span.error("an output must be a buffer or an image, with its expected values")
                );
            }
        }
        if (if is_input { &mut slot.input } else { &mut slot.output }).replace(argument).is_some() {
            return Err(
                span.error(format!("this test has an `{} {}` already", entry.key.text, index.text))
            );
        }
    }
    Ok(slots)
}

fn pass(ArgumentPair { span, input, output }: ArgumentPair, case: &mut Case) -> Result<()> {
    match (input, output) {
        (Some(Argument::Sampler(keys)), None) => case.pass("sampler", table(&keys)),
        (Some(Argument::Value(data) | Argument::Buffer(data)), None)
            if data.contents == Contents::Null =>
        {
            if case.next_type().is_local {
                case.pass("local", data.values.size().max(LEAST_LOCAL_BYTES).to_string());
            } else {
                case.pass("null", true.to_string());
            }
        }
        (Some(Argument::Value(data)), None) if data.contents == Contents::Numbers => {
            case.pass_value(&data.values)
        }
        (Some(Argument::Buffer(data)), None) => {
            case.pass_buffer(
                &data.values.element(),
                &[data.values.count],
                init(&data, &data.values),
            );
        }
        (None, Some(Argument::Buffer(output))) => {
            pass_output(&output, &[output.values.count], Vec::new(), case)
        }
        (Some(Argument::Buffer(input)), Some(Argument::Buffer(output)))
            if input.contents != Contents::Null =>
        {
            let (size, other) = (input.values.size(), output.values.size());
            if size != other {
                return Err(span.error(format!(
                    "this argument has {size} bytes as an input and {other} as an output"
                )));
            }
            pass_output(&output, &[output.values.count], init(&input, &output.values), case);
        }
        (Some(Argument::Image(data, format, shape)), None) if data.contents != Contents::Null => {
            // The values are bytes to piglit, so those of a wider type fill the image too.
            let pixel = pixel(format, &data.values, |pixel, given| pixel <= given, span)?;
            case.pass_buffer(
                &pixel.element(),
                &shape,
                [image(format), init(&data, &pixel)].concat(),
            );
        }
        (None, Some(Argument::Image(data, format, shape))) => {
            let values = pixel(format, &data.values, |pixel, given| pixel == given, span)?;
            pass_output(&Data { values, ..data }, &shape, image(format), case);
        }
        (Some(_), Some(_)) => {
            return Err(
                span.error("only a buffer with contents can be both an input and an output")
            );
        }
        _ => return Err(span.error("this argument needs values")),
    }
    Ok(())
}

fn pass_output(output: &Data, shape: &[usize], keys: Keys, case: &mut Case) {
    let name = case.pass_buffer(&output.values.element(), shape, keys);
    case.check(&name, output.expectation(&name));
}

/// The contents of `input`, for a buffer with the type of `like`.
fn init(input: &Data, like: &Values) -> Keys {
    let source = match input.contents {
        Contents::Random if like.scalar.is_float() => string("uniform(-1, 1)"),
        Contents::Random => string("integers(0, 128)"),
        _ => input.values.reinterpret(like.scalar, like.lanes, like.count).to_toml(),
    };
    vec![("init", source)]
}

fn image(format: ImageFormat) -> Keys {
    let (order, channel) =
        (ImageFormat::orders()[format.order], ImageFormat::channels()[format.channel]);
    vec![("image", table(&[("order", string(order)), ("channel", string(channel))]))]
}

/// `values` as the pixels of an image, if the sizes of a pixel and of their type `fit`.
fn pixel(
    format: ImageFormat,
    values: &Values,
    fit: fn(usize, usize) -> bool,
    span: Span,
) -> Result<Values> {
    match Element::from_name(&format.pixel_type())
        .filter(|pixel| fit(pixel.size(), values.element().size()))
    {
        Some(Element::Numeric(scalar, lanes)) => {
            Ok(values.reinterpret(scalar, lanes, values.count))
        }
        _ => Err(span.error(format!(
            "a pixel of a {format} image is a {}, not a {}",
            format.pixel_type(),
            values.element()
        ))),
    }
}

fn range<'e, 'a: 'e>(test: Span, setting: impl Fn(&str) -> Option<&'e Entry<'a>>) -> Result<Range> {
    let dimensions = setting("dimensions")
        .map(|entry| entry.word()?.among("number of dimensions", &["1", "2", "3"]));
    let dimensions = 1 + dimensions.transpose()?.unwrap_or(0);
    let sizes = |key: &str, default: Option<usize>| {
        let Some(entry) = setting(key) else {
            return Ok(default.map(|size| vec![size; dimensions]));
        };
        let mut words = entry.words();
        if words.take("null") {
            return words.end().map(|()| None);
        }
        let mut sizes = Vec::new();
        for _ in 0..dimensions {
            let word = words.next("a size for each dimension")?;
            sizes.push(if default.is_some() { word.positive_size()? } else { word.size()? });
        }
        // piglit asks for three sizes, and ignores those past `dimensions`.
        for _ in dimensions..3 {
            words.next_if(|word| word.size().is_ok());
        }
        words.end().map(|()| Some(sizes))
    };
    let global =
        sizes("global_size", Some(1))?.ok_or_else(|| test.error("`global_size` cannot be NULL"))?;
    Ok(Range {
        global,
        local: sizes("local_size", Some(1))?,
        offset: sizes("global_offset", None)?,
    })
}
