//! Element types as the device lays them out.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::Scalar;

/// The type of a buffer's elements or of a kernel's argument.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Element {
    /// A scalar (one lane) or a vector.
    Numeric(Scalar, usize),
    /// A struct that the job declares.
    Struct(Arc<Struct>),
}

/// A struct, laid out by the rules of OpenCL C.
#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Struct {
    /// Its name in the job.
    pub name: String,
    /// Each field with its offset in bytes.
    pub fields: Vec<(Field, usize)>,
    size: usize,
    align: usize,
}

/// One field of a struct.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Field {
    /// Its name.
    pub name: String,
    /// Its type.
    pub element: Element,
    /// Its array dimensions, outermost first.
    pub dims: Vec<usize>,
}

/// A numeric part of an element. On the host each leaf is an array of its own.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Leaf {
    /// The names of the fields that lead to it, joined by dots; empty for a numeric element.
    pub path: String,
    /// Its scalar type.
    pub scalar: Scalar,
    /// The axes that it adds to the buffer's shape.
    pub dims: Vec<usize>,
    /// The byte offset in the element of each of its scalars, in row-major order.
    pub offsets: Vec<usize>,
}

impl Struct {
    /// The largest struct, in bytes.
    pub(crate) const MAX_SIZE: usize = 1 << 24;

    /// Lays `fields` out in order, unless they take more than 16 MiB.
    pub fn new(name: &str, fields: Vec<Field>, packed: bool) -> Option<Self> {
        let (mut size, mut align) = (0usize, 1);
        let mut placed = Vec::new();
        for field in fields {
            let field_align = if packed { 1 } else { field.element.align() };
            let offset = size.next_multiple_of(field_align);
            let bytes = crate::count(&field.dims)?.checked_mul(field.element.size())?;
            size = offset.checked_add(bytes).filter(|&size| size <= Self::MAX_SIZE)?;
            align = align.max(field_align);
            placed.push((field, offset));
        }
        let size = size.next_multiple_of(align);
        Some(Self { name: name.to_owned(), fields: placed, size, align })
    }
}

impl Element {
    /// The numbers of lanes that OpenCL has.
    pub(crate) const LANES: [usize; 6] = [1, 2, 3, 4, 8, 16];

    /// Every scalar and vector type of OpenCL C.
    pub fn all_numeric() -> impl Iterator<Item = Self> {
        Scalar::OPENCL.into_iter().flat_map(|scalar| Self::LANES.map(|n| Self::Numeric(scalar, n)))
    }

    /// The scalar or vector type that a job calls `name`.
    pub fn from_name(name: &str) -> Option<Self> {
        let scalar = Scalar::from_name(name).map(|scalar| Self::Numeric(scalar, 1));
        scalar.or_else(|| Self::from_opencl_name(name))
    }

    /// The same for a name in a kernel, where `bfloat16` can only be a typedef.
    pub fn from_opencl_name(name: &str) -> Option<Self> {
        let base = name.trim_end_matches(|c: char| c.is_ascii_digit());
        let lanes = match &name[base.len()..] {
            "" => 1,
            digits @ ("2" | "3" | "4" | "8" | "16") => digits.parse().ok()?,
            _ => return None,
        };
        Some(Self::Numeric(Scalar::from_name(base)?, lanes))
    }

    /// The same fields with [portable](Scalar::portable) scalars, unless they grow too large.
    pub(crate) fn portable(&self) -> Option<Self> {
        match self {
            Self::Numeric(scalar, lanes) => Some(Self::Numeric(scalar.portable(), *lanes)),
            Self::Struct(layout) => {
                let fields = (layout.fields.iter()).map(|(field, _)| {
                    Some(Field { element: field.element.portable()?, ..field.clone() })
                });
                let layout = Struct::new(&layout.name, fields.collect::<Option<_>>()?, true)?;
                Some(Self::Struct(Arc::new(layout)))
            }
        }
    }

    /// The size on the device, padding included.
    pub fn size(&self) -> usize {
        match self {
            Self::Numeric(scalar, lanes) => scalar.size() * lanes.next_power_of_two(),
            Self::Struct(layout) => layout.size,
        }
    }

    fn align(&self) -> usize {
        match self {
            Self::Numeric(..) => self.size(),
            Self::Struct(layout) => layout.align,
        }
    }

    /// Whether the device holds exactly the bytes of the host's one array.
    pub fn is_dense(&self) -> bool {
        matches!(self, Self::Numeric(_, lanes) if *lanes != 3)
    }

    /// The numeric parts, in order.
    pub fn leaves(&self) -> Vec<Leaf> {
        match self {
            &Self::Numeric(scalar, lanes) => vec![Leaf {
                path: String::new(),
                scalar,
                dims: if lanes == 1 { vec![] } else { vec![lanes] },
                offsets: (0..lanes).map(|lane| lane * scalar.size()).collect(),
            }],
            Self::Struct(layout) => {
                let nested = layout.fields.iter().flat_map(|(field, offset)| {
                    field.element.leaves().into_iter().map(|leaf| leaf.inside(field, *offset))
                });
                nested.collect()
            }
        }
    }
}

impl fmt::Display for Element {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Numeric(scalar, 1) => write!(f, "{scalar}"),
            Self::Numeric(scalar, lanes) => write!(f, "{scalar}{lanes}"),
            Self::Struct(layout) => f.write_str(&layout.name),
        }
    }
}

impl Leaf {
    /// This leaf as seen from the struct that has `field` at `offset`.
    fn inside(self, field: &Field, offset: usize) -> Self {
        let items = 0..field.dims.iter().product();
        let starts = items.map(|item: usize| offset + item * field.element.size());
        Self {
            path: self.name_in(&field.name),
            scalar: self.scalar,
            dims: [&field.dims[..], &self.dims].concat(),
            offsets: starts
                .flat_map(|start| self.offsets.iter().map(move |at| start + at))
                .collect(),
        }
    }

    /// How a job names this leaf of the buffer or field `parent`.
    pub fn name_in(&self, parent: &str) -> String {
        match self.path.as_str() {
            "" => parent.to_owned(),
            path => format!("{parent}.{path}"),
        }
    }

    /// The shape of this leaf's array for a buffer of shape `shape`.
    pub fn shape_in(&self, shape: &[usize]) -> Vec<usize> {
        [shape, &self.dims].concat()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn body(packed: bool) -> Element {
        let field = |ty, name: &str, dims: &[usize]| Field {
            name: name.to_owned(),
            element: Element::from_name(ty).unwrap(),
            dims: dims.to_vec(),
        };
        let fields =
            vec![field("char", "tag", &[]), field("float3", "pos", &[]), field("uint", "id", &[2])];
        Element::Struct(Arc::new(Struct::new("Body", fields, packed).unwrap()))
    }

    #[test]
    fn structs_follow_opencl_alignment() {
        let offsets = |element: &Element| -> Vec<_> {
            element.leaves().into_iter().map(|leaf| leaf.offsets).collect()
        };
        assert_eq!(offsets(&body(false)), [vec![0], vec![16, 20, 24], vec![32, 36]]);
        assert_eq!(body(false).size(), 48);
        assert_eq!(offsets(&body(true)), [vec![0], vec![1, 5, 9], vec![17, 21]]);
        assert_eq!(body(true).size(), 25);
    }
}
