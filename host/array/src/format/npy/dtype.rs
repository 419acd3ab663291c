//! NumPy's types as leaves, and back.

use npyz::{DType, Endianness, TypeChar, TypeStr};

use crate::format::{FormatError, Result};
use crate::{Element, Leaf, MAX_RANK, Scalar, Struct};

/// A NumPy type with its nesting taken apart.
pub(super) struct Layout {
    pub parts: Vec<Part>,
    pub stride: usize,
}

/// A field that has no fields of its own.
pub(super) struct Part {
    pub path: String,
    ty: TypeStr,
    offset: usize,
    /// The size and the stride in bytes of each sub-array around it, outermost first.
    axes: Vec<(usize, usize)>,
}

impl Layout {
    pub fn of(dtype: &DType) -> Result<Self> {
        let mut parts = Vec::new();
        let stride = flatten(dtype, "", 0, &[], &mut parts)?;
        Ok(Self { parts, stride })
    }
}

/// Adds the parts of `dtype`, and gives its size.
fn flatten(
    dtype: &DType,
    path: &str,
    offset: usize,
    axes: &[(usize, usize)],
    parts: &mut Vec<Part>,
) -> Result<usize> {
    let size_of = |dtype: &DType| {
        let size = dtype.num_bytes().filter(|&size| size <= Struct::MAX_SIZE);
        size.ok_or_else(|| {
            FormatError::new(format!("an element is larger than {} bytes", Struct::MAX_SIZE))
        })
    };
    let size = size_of(dtype)?;
    match dtype {
        DType::Plain(ty) => {
            parts.push(Part { path: path.to_owned(), ty: ty.clone(), offset, axes: axes.to_vec() });
        }
        DType::Array(_, _) if size == 0 => {}
        DType::Array(..) if axes.len() == MAX_RANK => {
            return Err(FormatError::new(format!("a field has more than {MAX_RANK} axes")));
        }
        DType::Array(len, item) => {
            flatten(
                item,
                path,
                offset,
                &[axes, &[(*len as usize, size_of(item)?)]].concat(),
                parts,
            )?;
        }
        DType::Record(fields) => {
            let mut offset = offset;
            for field in fields {
                offset += match (path, field.name.as_str()) {
                    // Padding is a field without a name.
                    (_, "") => size_of(&field.dtype)?,
                    ("", name) => flatten(&field.dtype, name, offset, axes, parts)?,
                    (_, name) => {
                        flatten(&field.dtype, &format!("{path}.{name}"), offset, axes, parts)?
                    }
                };
            }
        }
    }
    Ok(size)
}

impl Part {
    pub fn is_big_endian(&self) -> bool {
        self.ty.endianness() == Endianness::Big
    }

    /// Two for a complex number, otherwise one.
    pub fn lanes(&self) -> usize {
        1 + usize::from(self.ty.type_char() == TypeChar::Complex)
    }

    pub fn leaf(&self) -> Result<Leaf> {
        let kind = match self.ty.type_char() {
            TypeChar::Bool => "u",
            TypeChar::Complex => "f",
            other => other.to_str(),
        };
        let size = self.ty.size_field() as usize / self.lanes();
        let scalar = Scalar::OPENCL
            .into_iter()
            .find(|&scalar| kind_of(scalar) == kind && scalar.size() == size);
        let scalar = scalar.ok_or_else(|| {
            FormatError::new(format!("NumPy's type `{}` has no matching type in OpenCL", self.ty))
                .help("convert the array with `astype` before saving it")
        })?;
        let mut leaf =
            Leaf { path: self.path.clone(), scalar, dims: vec![], offsets: vec![self.offset] };
        for (len, stride) in
            self.axes.iter().copied().chain((self.lanes() == 2).then_some((2, size)))
        {
            leaf.dims.push(len);
            let items = |&start: &usize| (0..len).map(move |item| start + item * stride);
            leaf.offsets = leaf.offsets.iter().flat_map(items).collect();
        }
        Ok(leaf)
    }
}

fn kind_of(scalar: Scalar) -> &'static str {
    match scalar {
        _ if scalar.is_float() => "f",
        _ if scalar.is_unsigned() => "u",
        _ => "i",
    }
}

/// The type of `element` without padding, and the axis that its lanes add.
pub(super) fn describe(element: &Element) -> (DType, Vec<usize>) {
    match element {
        &Element::Numeric(scalar, lanes) => {
            let order = if scalar.size() == 1 { '|' } else { '<' };
            let ty = format!("{order}{}{}", kind_of(scalar), scalar.size()).parse();
            let ty = ty.expect("NumPy has every scalar type of OpenCL");
            (DType::Plain(ty), if lanes == 1 { vec![] } else { vec![lanes] })
        }
        Element::Struct(layout) => {
            let fields = layout.fields.iter().map(|(field, _)| {
                let (item, lanes) = describe(&field.element);
                let dtype = repeated(item, &[&field.dims[..], &lanes].concat());
                npyz::Field { name: field.name.clone(), dtype }
            });
            (DType::Record(fields.collect()), vec![])
        }
    }
}

/// A sub-array of `item`.
pub(super) fn repeated(item: DType, dims: &[usize]) -> DType {
    dims.iter().rfold(item, |item, &len| DType::Array(len as u64, Box::new(item)))
}
