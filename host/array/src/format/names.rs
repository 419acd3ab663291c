//! Chooses among the named arrays, fields or columns of a file.

use super::{FormatError, Result, Wanted};
use crate::Leaf;

/// How many names a message lists.
const LISTED: usize = 24;

/// The position in `names` of the array for each leaf of the wanted element.
pub(super) fn pick(names: &[String], wanted: Wanted<'_>) -> Result<Vec<usize>> {
    let Some(record) = wanted.record() else { return Ok(vec![one(names, wanted.key)?]) };
    let leaves = record.leaves();
    let under = |parent: Option<&str>| -> Result<Vec<usize>> {
        let name =
            |leaf: &Leaf| parent.map_or_else(|| leaf.path.clone(), |parent| leaf.name_in(parent));
        leaves.iter().map(|leaf| find(names, &name(leaf))).collect()
    };
    let direct = under(wanted.key);
    let (Err(_), None, Some(first)) = (&direct, wanted.key, leaves.first()) else { return direct };
    // A saved buffer's fields carry its name, as in `bodies.pos`.
    let suffix = format!(".{}", first.path);
    let parents: Vec<_> = names.iter().filter_map(|name| name.strip_suffix(&suffix)).collect();
    match parents[..] {
        [] => direct,
        [parent] => under(Some(parent)),
        _ => Err(several(&parents)),
    }
}

/// The position of `key`, or of the only name.
pub(super) fn one(names: &[String], key: Option<&str>) -> Result<usize> {
    match (key, names) {
        (_, []) => Err(FormatError::new("the file holds no arrays")),
        (Some(key), _) => find(names, key),
        (None, [_]) => Ok(0),
        (None, _) => Err(several(names)),
    }
}

fn find(names: &[String], name: &str) -> Result<usize> {
    let mut found = (0..names.len()).filter(|&index| names[index] == name);
    match (found.next(), found.next()) {
        (Some(index), None) => Ok(index),
        (Some(_), Some(_)) => Err(FormatError::new(format!("the file has `{name}` twice"))),
        (None, _) => Err(missing(names, name)),
    }
}

pub(super) fn missing(names: &[String], name: &str) -> FormatError {
    FormatError::new(format!("the file has no `{name}`, only {}", list(names)))
}

fn several(names: &[impl AsRef<str>]) -> FormatError {
    FormatError::new(format!("the file holds several arrays: {}", list(names)))
        .help("choose one with `key`")
}

fn list(names: &[impl AsRef<str>]) -> String {
    let quote = |name: &str| format!("`{}`", name.escape_debug());
    let shown: Vec<_> = names.iter().take(LISTED).map(|name| quote(name.as_ref())).collect();
    match names.len() - shown.len() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}
