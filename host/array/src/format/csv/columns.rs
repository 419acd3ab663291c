//! Matches a header's names with the fields of a struct.

use std::collections::HashMap;

use crate::format::{FormatError, Result, names};
use crate::{Leaf, Scalar, unravel};

/// The name of the column for each scalar of `leaf`, such as `pos[0]`.
pub(super) fn names(leaf: &Leaf) -> impl Iterator<Item = String> {
    (0..leaf.offsets.len()).map(|flat| {
        let index = unravel(flat, &leaf.dims);
        index.iter().fold(leaf.path.clone(), |name, index| format!("{name}[{index}]"))
    })
}

/// `name` without case and punctuation, so that `Pos_0` finds `pos[0]`.
fn loosely(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

fn positions(names: impl Iterator<Item = String>) -> HashMap<String, Vec<usize>> {
    let mut positions = HashMap::<_, Vec<_>>::new();
    for (column, name) in names.enumerate() {
        positions.entry(name).or_default().push(column);
    }
    positions
}

/// The type and the offset in the struct for each column that names a part of it.
pub(super) fn plan(header: &[String], leaves: &[Leaf]) -> Result<Vec<Option<(Scalar, usize)>>> {
    let exact = positions(header.iter().cloned());
    let loose = positions(header.iter().map(|name| loosely(name)));
    let mut plan = vec![None; header.len()];
    for leaf in leaves {
        for (flat, (name, &offset)) in names(leaf).zip(&leaf.offsets).enumerate() {
            let by_letter = || {
                let letter = matches!(leaf.dims[..], [2..=4]).then(|| &"xyzw"[flat..=flat])?;
                loose.get(&(loosely(&leaf.path) + letter))
            };
            let found = exact.get(&name).or_else(|| loose.get(&loosely(&name))).or_else(by_letter);
            match found.ok_or_else(|| names::missing(header, &name))?[..] {
                [column] if plan[column].is_none() => plan[column] = Some((leaf.scalar, offset)),
                _ => {
                    return Err(FormatError::new(format!(
                        "it is unclear which column is `{name}`"
                    ))
                    .help("name exactly one column after each field"));
                }
            }
        }
    }
    Ok(plan)
}
