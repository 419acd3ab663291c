//! A buffer's type, shape and flags.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use kernjob_array::format::Format;
use kernjob_array::{Array, Element, Layout, MAX_RANK, count};
use kernjob_expr::{Result, Span};
use kernjob_protocol::ImageFormat;
use kernjob_protocol::{Access, Flags};

use super::layout::{MOST_BYTES, Unplaced, lay_out};
use super::source::{Known, infer};
use super::{Frame, Names};
use crate::manifest::read::required;
use crate::manifest::{self, HostAccess, Image, Text};

/// A resolved buffer.
#[derive(Clone, Debug)]
pub struct Buffer {
    /// Its position in the job.
    pub index: usize,
    /// Its name.
    pub name: String,
    /// Where its name stands.
    pub span: Span,
    /// The type of its elements.
    pub element: Element,
    /// Its shape, without a vector's lanes.
    pub shape: Vec<usize>,
    /// Where its elements lie on the device, unless they are dense there.
    pub layout: Option<Layout>,
    /// Whether it has initial contents, rather than poison.
    pub has_init: bool,
    /// What may be done with it.
    pub flags: Flags,
    /// Its format, if it is an image.
    pub image: Option<ImageFormat>,
    /// The name and format of the file that it is saved in.
    pub save: Option<(String, Format)>,
}

impl Buffer {
    pub(super) fn new(
        index: usize,
        name: &str,
        span: Span,
        declared: &manifest::Buffer,
        names: &Names<'_>,
    ) -> Result<Self> {
        let image = declared.image.as_ref().map(|image| image_format(image, names)).transpose()?;
        let mut known = Known {
            element: declared.r#type.as_ref().map(|name| names.element(name, names)).transpose()?,
            shape: declared.shape.as_ref().map(|shape| shape.sizes(names)).transpose()?,
        };
        if let Some((format, span)) = image {
            known.element = Some(pixel(
                format,
                known.element,
                declared.r#type.as_ref().map_or(span, |name| name.span),
            )?);
        }
        if let Some(init) =
            declared.init.as_ref().filter(|_| known.element.is_none() || known.shape.is_none())
        {
            known = infer(init, known, &Frame::new(names))?;
        }
        let what = format!("the buffer `{name}`");
        let (element, shape) = (
            required(known.element, &what, "type", span)?,
            required(known.shape, &what, "shape", span)?,
        );
        check_shape(
            &element,
            &shape,
            image.is_some(),
            declared.shape.as_ref().map_or(span, |shape| shape.span),
        )?;
        let layout = declared.layout.as_ref().map(|layout| match image {
            Some(_) => {
                Err(layout.span.error("an image has no `layout`").help("its driver lays it out"))
            }
            None => lay_out(layout, &Unplaced { name, element: &element, shape: &shape, names }),
        });
        let layout = layout.transpose()?;
        let save = declared
            .save
            .as_ref()
            .map(|save| save_file(save, &element, &shape, names))
            .transpose()?;
        let (has_init, image) = (declared.init.is_some(), image.map(|(format, _)| format));
        Ok(Self {
            index,
            name: name.to_owned(),
            span,
            element,
            shape,
            layout,
            has_init,
            flags: flags(declared),
            image,
            save,
        })
    }

    /// The number of elements.
    pub fn count(&self) -> usize {
        self.shape.iter().product()
    }

    /// How many elements its memory on the device has room for.
    pub fn extent(&self) -> usize {
        self.layout.as_ref().map_or(self.count(), Layout::extent)
    }

    /// Its size on the device.
    pub fn bytes(&self) -> usize {
        self.extent() * self.element.size()
    }

    /// One of its leaves as the device will hold it: elements that share a place are equal.
    pub fn as_held(&self, leaf: Arc<Array>) -> Result<Arc<Array>> {
        let Some(layout) = self.layout.as_ref().filter(|layout| layout.broadcasts()) else {
            return Ok(leaf);
        };
        let mut copy = leaf
            .select(&kernjob_array::Region::whole(leaf.shape()))
            .map_err(|error| self.span.error(error.to_string()))?
            .reshaped(leaf.shape());
        layout.broadcast(&mut copy);
        Ok(Arc::new(copy))
    }

    /// Its type and shape, as in `float[3, 4]`.
    pub fn describe(&self) -> String {
        format!("{}{:?}", self.element, self.shape)
    }

    /// Refuses to exchange names with a buffer of another sort.
    pub fn check_swap(&self, other: &Self, span: Span) -> Result<()> {
        if self.index == other.index {
            return Err(span.error(format!("`{}` is swapped with itself", self.name)));
        }
        if (&self.element, &self.shape) != (&other.element, &other.shape) {
            let (a, b) = (self.describe(), other.describe());
            return Err(span.error(format!(
                "cannot swap `{}`, which is {a}, with `{}`, which is {b}",
                self.name, other.name
            )));
        }
        if (self.flags, self.image, &self.layout) != (other.flags, other.image, &other.layout) {
            return Err(span.error(format!(
                "`{}` and `{}` differ in `access`, `host_access`, `image` or `layout`",
                self.name, other.name
            )));
        }
        Ok(())
    }
}

fn flags(declared: &manifest::Buffer) -> Flags {
    let kernel = match declared.access {
        None | Some(manifest::Access::ReadWrite) => Access::ReadWrite,
        Some(manifest::Access::ReadOnly) => Access::ReadOnly,
        Some(manifest::Access::WriteOnly) => Access::WriteOnly,
    };
    let host = match declared.host_access {
        None | Some(HostAccess::ReadWrite) => Some(Access::ReadWrite),
        Some(HostAccess::ReadOnly) => Some(Access::ReadOnly),
        Some(HostAccess::WriteOnly) => Some(Access::WriteOnly),
        Some(HostAccess::None) => None,
    };
    Flags { kernel, host }
}

fn image_format(image: &Image, names: &Names<'_>) -> Result<(ImageFormat, Span)> {
    let order = required(image.order.as_ref(), "an image", "order", image.span)?
        .keyword(&ImageFormat::orders(), names)?;
    let channel = required(image.channel.as_ref(), "an image", "channel", image.span)?
        .keyword(&ImageFormat::channels(), names)?;
    Ok((ImageFormat { order, channel }, image.span))
}

/// The type that stores a pixel, which a `declared` type must be.
fn pixel(format: ImageFormat, declared: Option<Element>, span: Span) -> Result<Element> {
    let pixel = Element::from_name(&format.pixel_type()).filter(Element::is_dense);
    let pixel = pixel.ok_or_else(|| {
        span.error(format!("there are no {format} images")).help("use the order \"rgba\"")
    })?;
    match declared.filter(|declared| *declared != pixel) {
        Some(other) => {
            Err(span
                .error(format!("a pixel of a {format} image is stored as {pixel}, not {other}")))
        }
        None => Ok(pixel),
    }
}

fn check_shape(element: &Element, shape: &[usize], is_image: bool, span: Span) -> Result<()> {
    let bytes = count(shape).and_then(|count| count.checked_mul(element.size()));
    let rank = shape.len() + element.leaves().iter().map(|leaf| leaf.dims.len()).max().unwrap_or(0);
    Err(span.error(match bytes {
        Some(0) => {
            format!("the shape {shape:?} holds no elements, and OpenCL has no empty buffers")
        }
        None | Some(MOST_BYTES..) => {
            format!("the shape {shape:?} holds more bytes than can be addressed")
        }
        _ if rank > MAX_RANK => format!("this has {rank} axes, and the limit is {MAX_RANK}"),
        _ if is_image && shape.len() > 3 => "an image has one, two or three axes".to_owned(),
        _ => return Ok(()),
    }))
}

fn save_file(
    save: &Text,
    element: &Element,
    shape: &[usize],
    names: &Names<'_>,
) -> Result<(String, Format)> {
    let name = save.render(names)?;
    if name.contains(['/', '\\', '\0']) || name.starts_with('.') {
        let error = save.span.error("`save` needs a file name with no folder and no leading dot");
        return Err(error.help("choose the folder with `--out`"));
    }
    let format = Format::of(Path::new(&name))
        .and_then(|format| format.can_hold(element, shape).map(|()| format));
    Ok((name, format.map_err(|error| save.span.error(error.message).help_if(error.help))?))
}

/// Two buffers must not be saved in one file.
pub(super) fn check_saves(names: &Names<'_>) -> Result<()> {
    let mut taken = HashSet::new();
    for index in 0..names.case.manifest().buffers.len() {
        let buffer = names.buffer(index)?;
        if let Some((file, _)) = &buffer.save
            && !taken.insert(file.to_lowercase())
        {
            return Err(buffer.span.error(format!("another buffer is saved as `{file}` too")));
        }
    }
    Ok(())
}
