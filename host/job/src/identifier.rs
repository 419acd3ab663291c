//! What may be a name.

use kernjob_expr::{Result, Span};

pub(crate) fn check_identifier(name: &str, span: Span) -> Result<()> {
    let is_valid = name.starts_with(|c: char| !c.is_numeric())
        && name.chars().all(|c| c.is_alphanumeric() || c == '_');
    if is_valid && !matches!(name, "true" | "false") {
        return Ok(());
    }
    Err(span
        .error(format!("`{name}` cannot be a name"))
        .help("use letters, digits and `_`, and do not start with a digit"))
}
