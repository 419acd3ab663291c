//! Fits what a file holds to the type and shape that the job wants.

use super::{FormatError, Loaded, Result, Wanted};
use crate::{Array, Element, Leaf, MAX_RANK, Scalar, count};

/// Arrays in a file's own types and shapes: one, or one for each leaf of the wanted struct.
pub(super) struct Held {
    pub arrays: Vec<Array>,
    /// How many numbers the file itself takes for one element, as a pixel has channels.
    pub lanes: usize,
}

impl From<Vec<Array>> for Held {
    fn from(arrays: Vec<Array>) -> Self {
        Self { arrays, lanes: 1 }
    }
}

impl Held {
    pub fn fit(self, wanted: Wanted<'_>) -> Result<Loaded> {
        let told = || Element::Numeric(self.arrays[0].scalar(), self.lanes);
        let element = wanted.element.cloned().unwrap_or_else(told);
        let mut shape = wanted.shape.map(<[usize]>::to_vec);
        let (mut budget, mut leaves) = (wanted.budget(), Vec::new());
        for (leaf, array) in element.leaves().iter().zip(self.arrays) {
            let fit_leaf = || -> Result<Array> {
                let found = shape_in_elements(array.shape(), leaf)?;
                let shape = shape.get_or_insert_with(|| found.clone());
                check_shape(&found, shape)?;
                budget.spend(leaf.scalar, array.shape())?;
                let same = array.scalar() == leaf.scalar;
                let array =
                    if same { array } else { array.convert(leaf.scalar, wanted.conversion)? };
                Ok(array.reshaped(&leaf.shape_in(shape)))
            };
            leaves.push(fit_leaf().map_err(|error| match leaf.path.as_str() {
                "" => error,
                path => error.within(&format!("field `{path}`")),
            })?);
        }
        Ok(Loaded { element, shape: shape.unwrap_or_default(), leaves })
    }
}

/// `shape` without the axes that belong to each element.
fn shape_in_elements(shape: &[usize], leaf: &Leaf) -> Result<Vec<usize>> {
    match (shape.strip_suffix(&leaf.dims[..]), shape) {
        (Some([]), _) => Ok(vec![1]),
        (Some(outer), _) => Ok(outer.to_vec()),
        (None, [len]) if len.is_multiple_of(leaf.offsets.len()) => {
            Ok(vec![len / leaf.offsets.len()])
        }
        (None, _) => Err(FormatError::new(format!(
            "the file has shape {shape:?}, which does not end in the element's {:?}",
            leaf.dims
        ))
        .help("a vector's lanes and a field's dimensions are the last axes in a file")),
    }
}

fn check_shape(found: &[usize], wanted: &[usize]) -> Result<()> {
    let same_count = count(found) == count(wanted);
    if found == wanted || same_count && (found.len() == 1 || wanted.len() <= 1) {
        return Ok(());
    }
    let help = if found.iter().rev().eq(wanted) {
        "one is the transpose of the other; shapes are row-major, so a picture is [height, width]"
    } else if same_count {
        "the shapes must be equal, unless one has a single axis: reshape the file, or give the buffer the file's shape"
    } else {
        "change the buffer's shape, or leave it out to take the file's"
    };
    let message = format!("the file has shape {found:?}, but the buffer has shape {wanted:?}");
    Err(FormatError::new(message).help(help))
}

/// The memory that a file may still ask for.
pub(super) struct MemoryBudget {
    limit: usize,
    left: usize,
}

impl MemoryBudget {
    /// Accounts for an array that a file claims to hold, before any of it is read.
    pub fn spend(&mut self, scalar: Scalar, shape: &[usize]) -> Result<()> {
        if shape.len() > MAX_RANK {
            let rank = shape.len();
            return Err(FormatError::new(format!(
                "the array has {rank} axes; the limit is {MAX_RANK}"
            )));
        }
        if shape.contains(&0) {
            return Err(FormatError::new(format!("the array of shape {shape:?} has no elements")));
        }
        let bytes = count(shape).and_then(|count| count.checked_mul(scalar.size()));
        self.left = bytes.and_then(|bytes| self.left.checked_sub(bytes)).ok_or_else(|| {
            let limit = self.limit;
            FormatError::new(format!(
                "{scalar} data of shape {shape:?} needs more than the memory limit of {limit} bytes"
            ))
        })?;
        Ok(())
    }

    pub fn allocate(&mut self, scalar: Scalar, shape: &[usize]) -> Result<Array> {
        self.spend(scalar, shape)?;
        Ok(Array::zeroed(scalar, shape)?)
    }
}

impl Wanted<'_> {
    pub(super) fn budget(&self) -> MemoryBudget {
        MemoryBudget { limit: self.max_bytes, left: self.max_bytes }
    }

    /// The element type, if it is a struct.
    pub(super) fn record(&self) -> Option<&Element> {
        self.element.filter(|element| matches!(element, Element::Struct(_)))
    }

    /// Refuses a `key`, for a file whose contents have no names.
    pub(super) fn without_key(&self) -> Result<()> {
        let Some(key) = self.key else { return Ok(()) };
        Err(FormatError::new(format!("`key` asks for `{key}`, but the file has no named arrays"))
            .help("remove `key`"))
    }

    /// Refuses a `key` and a struct, for a file that is one array of plain numbers.
    pub(super) fn plain(&self) -> Result<()> {
        self.without_key()?;
        let Some(record) = self.record() else { return Ok(()) };
        Err(FormatError::new(format!("the file holds plain numbers, not the fields of `{record}`"))
            .help("save a structured array, or one named array for each field"))
    }
}
