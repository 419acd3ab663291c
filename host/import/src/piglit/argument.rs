//! The value of an `arg_in` or an `arg_out`.

use kernjob_array::{Element, Number, Scalar};
use kernjob_expr::{Result, Span};
use kernjob_protocol::ImageFormat;
use kernjob_protocol::Sampler;

use super::numbers::number;
use super::sections::boolean;
use crate::job::Values;
use crate::words::{Word, Words};
use crate::write::{Keys, string, table};

pub(super) enum Argument {
    /// The keys of a job's sampler.
    Sampler(Keys),
    Value(Data),
    Buffer(Data),
    /// The format, the height and the width.
    Image(Data, ImageFormat, [usize; 2]),
}

pub(super) struct Data {
    /// Only its type and count have a meaning, unless `contents` is [`Contents::Numbers`].
    pub values: Values,
    pub contents: Contents,
    pub tolerance: Option<Tolerance>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Contents {
    Numbers,
    Random,
    Null,
}

pub(super) enum Tolerance {
    Absolute(f64),
    Ulp(u64),
}

impl Argument {
    /// Reads all that follows the index.
    pub(super) fn parse(words: &mut Words<'_>) -> Result<Self> {
        let kind = words.next("a type, `buffer`, `image` or `sampler`")?;
        let mut argument = if kind.is("sampler") {
            Self::Sampler(sampler(words)?)
        } else if kind.is("buffer") {
            let sized = words.next("a type and a length, such as `int[4]`")?;
            let parts =
                sized.text.strip_suffix(']').and_then(|open| sized.part(open).split_once('['));
            let (name, count) = parts
                .ok_or_else(|| sized.error("expected a type and a length, such as `int[4]`"))?;
            Self::Buffer(Written::parse(name, words)?.fill(count.positive_size()?)?)
        } else if kind.is("image") {
            let written = Written::parse(words.next("a type")?, words)?;
            image(written, words)?
        } else {
            Self::Value(Written::parse(kind, words)?.fill(1)?)
        };
        if let Self::Buffer(data) | Self::Image(data, ..) = &mut argument
            && words.take("tolerance")
        {
            data.tolerance = Some(tolerance(data.values.scalar, words)?);
        }
        words.end().map(|()| argument)
    }
}

/// A type and contents, before their number is known.
struct Written {
    data: Data,
    repeats: bool,
    span: Span,
}

impl Written {
    fn parse(name: Word<'_>, words: &mut Words<'_>) -> Result<Self> {
        let Some(Element::Numeric(scalar, lanes)) = Element::from_opencl_name(name.text) else {
            let types = Element::all_numeric().map(|element| element.to_string());
            return Err(name.span().unknown(
                "type",
                name.text,
                types.chain(["buffer", "image", "sampler"].map(String::from)),
            ));
        };
        let contents = match () {
            () if words.take("null") => Contents::Null,
            () if words.take("random") => Contents::Random,
            () => Contents::Numbers,
        };
        let repeats = contents != Contents::Numbers || words.take("repeat");
        let mut values =
            Values { scalar, lanes, count: 0, pattern: vec![Number::Int(0)], is_hex: false };
        let mut span = name.span();
        if contents == Contents::Numbers {
            let mut numbers = vec![words.next("values")?];
            numbers
                .extend(words.take_while(|word| !word.is("tolerance") && !word.is("image_type")));
            values.pattern =
                numbers.iter().map(|&word| number(word, scalar)).collect::<Result<_>>()?;
            values.is_hex = numbers.iter().any(|word| word.text.contains(['x', 'X']));
            span = span.to(numbers[numbers.len() - 1].span());
        }
        Ok(Self { data: Data { values, contents, tolerance: None }, repeats, span })
    }

    fn fill(mut self, count: usize) -> Result<Data> {
        let values = &mut self.data.values;
        values.count = count;
        let (wanted, given) = (count * values.lanes, values.pattern.len());
        if wanted != given && !self.repeats {
            let error = self.span.error(format!("expected {wanted} values, found {given}"));
            return Err(error.help(
                "give a value for each lane of a vector, or write `repeat` before the values",
            ));
        }
        Ok(self.data)
    }
}

fn image(written: Written, words: &mut Words<'_>) -> Result<Argument> {
    words.value_of("image_type")?.among("image type", &["2d"])?;
    let width = words.value_of("image_width")?.positive_size()?;
    let height = words.value_of("image_height")?;
    let shape = [height.positive_size()?, width];
    let order =
        words.value_of("image_channel_order")?.among("channel order", &ImageFormat::orders())?;
    let channel = words
        .value_of("image_channel_data_type")?
        .among("channel type", &ImageFormat::channels())?;
    let count = kernjob_array::count(&shape).filter(|&count| count < 1 << 32);
    let count = count.ok_or_else(|| height.error("no device has images of this size"))?;
    Ok(Argument::Image(written.fill(count)?, ImageFormat { order, channel }, shape))
}

fn sampler(words: &mut Words<'_>) -> Result<Keys> {
    let normalized = boolean(words.value_of("normalized_coords")?)?;
    let addressing =
        words.value_of("addressing_mode")?.among("addressing mode", &Sampler::ADDRESSING)?;
    let filter = words.value_of("filter_mode")?.among("filter mode", &Sampler::FILTERS)?;
    Ok(vec![
        ("normalized", normalized.to_string()),
        ("addressing", string(Sampler::ADDRESSING[addressing])),
        ("filter", string(Sampler::FILTERS[filter])),
    ])
}

fn tolerance(scalar: Scalar, words: &mut Words<'_>) -> Result<Tolerance> {
    let word = words.next("a tolerance")?;
    let is_ulp = words.take("ulp");
    if is_ulp && !scalar.is_float() {
        let error = word.error(format!("a tolerance in ulp needs a float type, not {scalar}"));
        return Err(error.help("leave `ulp` out"));
    }
    match number(word, if is_ulp || !scalar.is_float() { Scalar::Ulong } else { Scalar::Double })? {
        number if word.text.starts_with('-') || !number.to_f64().is_finite() => {
            Err(word.error("a tolerance must be finite and not negative"))
        }
        Number::Uint(ulp) if is_ulp => Ok(Tolerance::Ulp(ulp)),
        distance => Ok(Tolerance::Absolute(distance.to_f64())),
    }
}

impl Data {
    /// The keys of the check that `buffer` holds this.
    pub(super) fn expectation(&self, buffer: &str) -> Keys {
        // From here on, piglit takes a tolerance to mean that any value will do.
        let any = match self.values.scalar {
            Scalar::Half => 1 << 11,
            Scalar::Float => 1 << 24,
            _ => 1 << 53,
        };
        let tolerance = match self.tolerance {
            Some(Tolerance::Ulp(ulp)) if ulp >= any => {
                let itself = string(&format!("isnan(result({buffer})) ? nan : result({buffer})"));
                return vec![(
                    "expect",
                    format!("{itself} # any value will do, as long as it is written"),
                )];
            }
            Some(Tolerance::Ulp(ulp @ 1..)) => Some(("ulp", ulp.to_string())),
            Some(Tolerance::Absolute(abs)) if abs > 0.0 => {
                Some(("abs", format!("{abs:?}").trim_end_matches(".0").to_owned()))
            }
            _ => None,
        };
        let tolerance = tolerance.map(|key| ("tolerance", table(&[key])));
        [("expect", self.values.to_toml())].into_iter().chain(tolerance).collect()
    }
}
