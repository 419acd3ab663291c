//! Pictures, as the samples that they store: no gamma or colour profile is applied.

use std::fs::File;
use std::io::{BufReader, Write};

use png::{BitDepth, ColorType, Compression, Decoder, Encoder, Limits, Transformations};

use super::fit::Held;
use super::records::swap_bytes;
use super::{FormatError, Result, Saved, Wanted};
use crate::{Array, Element, Native, Scalar, count, unravel};

/// The colour type for one to four channels.
const COLORS: [ColorType; 4] =
    [ColorType::Grayscale, ColorType::GrayscaleAlpha, ColorType::Rgb, ColorType::Rgba];

pub(super) fn read(file: File, wanted: Wanted<'_>) -> Result<Held> {
    wanted.plain()?;
    let damaged = |error| FormatError::new(format!("this is not a readable PNG file: {error}"));
    let limits = Limits { bytes: wanted.max_bytes.max(Limits::default().bytes) };
    let mut decoder = Decoder::new_with_limits(BufReader::with_capacity(1 << 16, file), limits);
    decoder.set_transformations(Transformations::EXPAND);
    decoder.set_ignore_text_chunk(true);
    decoder.set_ignore_iccp_chunk(true);
    let mut reader = decoder.read_info().map_err(damaged)?;
    let (color, depth) = reader.output_color_type();
    let (height, width) = (reader.info().height as usize, reader.info().width as usize);
    let scalar = if depth == BitDepth::Sixteen { Scalar::Ushort } else { Scalar::Uchar };
    let mut pixels = wanted.budget().allocate(scalar, &[height, width, color.samples()])?;
    reader.next_frame(pixels.bytes_mut()).map_err(damaged)?;
    swap_bytes(&mut pixels);

    // The decoder adds alpha to a picture that only names one colour as transparent.
    let stored = reader.info().color_type;
    let channels = if stored == ColorType::Indexed { color } else { stored }.samples();
    let lanes = wanted_channels(wanted, height, width).unwrap_or(channels);
    if lanes != color.samples() {
        let mut target = wanted.budget().allocate(scalar, &[height, width, lanes])?;
        match scalar {
            Scalar::Ushort => change_channels(&pixels, &mut target, stored, u16::MAX),
            _ => change_channels(&pixels, &mut target, stored, u8::MAX),
        }?;
        pixels = target;
    }
    if lanes == 1 && wanted.shape != Some(&[height, width, 1]) {
        pixels = pixels.reshaped(&[height, width]);
    }
    // A shape that counts the channels leaves none for the element.
    let counted = wanted.shape.is_some_and(|shape| count(shape) == Some(pixels.len()));
    Ok(Held { arrays: vec![pixels], lanes: if counted { 1 } else { lanes } })
}

/// The number of channels that the buffer's lanes or shape ask for.
fn wanted_channels(wanted: Wanted<'_>, height: usize, width: usize) -> Option<usize> {
    match (wanted.element?, wanted.shape) {
        (&Element::Numeric(_, lanes @ 2..=4), _) => Some(lanes),
        (_, Some(&[h, w, channels @ 1..=4])) if (h, w) == (height, width) => Some(channels),
        (_, shape) => (count(shape?) == Some(height * width)).then_some(1),
    }
}

fn change_channels<T: Native>(
    source: &Array,
    target: &mut Array,
    stored: ColorType,
    opaque: T,
) -> Result<()> {
    let stores_alpha = !matches!(stored, ColorType::Grayscale | ColorType::Rgb);
    let (from, to) = (source.shape()[2], target.shape()[2]);
    let pixels = source
        .as_slice::<T>()
        .chunks_exact(from)
        .zip(target.as_mut_slice::<T>().chunks_exact_mut(to));
    for (flat, (pixel, changed)) in pixels.enumerate() {
        let [r, g, b, a] = match *pixel {
            [grey] => [grey, grey, grey, opaque],
            [grey, a] => [grey, grey, grey, a],
            [r, g, b] => [r, g, b, opaque],
            _ => [pixel[0], pixel[1], pixel[2], pixel[3]],
        };
        if to < 3 && (r != g || g != b) || to % 2 == 1 && stores_alpha && a != opaque {
            let values: Vec<_> = pixel.iter().map(|value| value.widen().to_string()).collect();
            let (values, index) = (values.join(", "), unravel(flat, &source.shape()[..2]));
            let what = if stored == ColorType::Indexed { "palette's colour" } else { "pixel" };
            let message = format!(
                "the {what} ({values}) at index {index:?} does not fit in {:?}",
                COLORS[to - 1]
            );
            return Err(FormatError::new(message)
                .help(format!("give the buffer the type {}{from}", T::SCALAR)));
        }
        match changed {
            [grey] => *grey = r,
            [grey, alpha] => (*grey, *alpha) = (r, a),
            [_, _, _] => changed.copy_from_slice(&[r, g, b]),
            _ => changed.copy_from_slice(&[r, g, b, a]),
        }
    }
    Ok(())
}

/// How a buffer is saved as a picture.
pub(super) struct Picture {
    height: u32,
    width: u32,
    color: ColorType,
    depth: BitDepth,
}

impl Picture {
    pub fn of(element: &Element, shape: &[usize]) -> Result<Self> {
        let picture = || {
            let &Element::Numeric(scalar, lanes) = element else { return None };
            let depth = match scalar {
                Scalar::Uchar => BitDepth::Eight,
                Scalar::Ushort => BitDepth::Sixteen,
                _ => return None,
            };
            let ((&[height, width], channels) | (&[height, width, channels], 1)) = (shape, lanes)
            else {
                return None;
            };
            let side = |size| u32::try_from(size).ok().filter(|size| (1..1 << 31).contains(size));
            let color = *COLORS.get(channels.checked_sub(1)?)?;
            Some(Self { height: side(height)?, width: side(width)?, color, depth })
        };
        picture().ok_or_else(|| {
            FormatError::new(format!("a PNG file cannot hold `{element}` of shape {shape:?}"))
                .help("PNG needs shape [height, width], and uchar or ushort with up to 4 lanes; or save as .npy")
        })
    }
}

pub(super) fn write(out: &mut dyn Write, saved: Saved<'_>) -> Result<()> {
    let failed = |error: png::EncodingError| FormatError::new(error.to_string());
    let picture = Picture::of(saved.element, saved.shape)?;
    let mut encoder = Encoder::new(out, picture.width, picture.height);
    encoder.set_color(picture.color);
    encoder.set_depth(picture.depth);
    encoder.set_compression(Compression::Fast);
    let mut writer = encoder.write_header().map_err(failed)?;
    let (mut pixels, mut big_endian) = (saved.leaves[0], None);
    if picture.depth == BitDepth::Sixteen {
        let copy = big_endian.insert(Array::from_slice(pixels.as_slice::<u16>())?);
        swap_bytes(copy);
        pixels = copy;
    }
    writer.write_image_data(pixels.bytes()).map_err(failed)?;
    writer.finish().map_err(failed)
}
