//! Finds the parts of a list of tokens, with brackets kept whole.

/// The position of the first `mark` outside brackets, or of a bracket that closes, or the end.
pub(super) fn separator(code: &[&str], mark: &str) -> usize {
    let mut depth = 0;
    let position = code.iter().position(|token| {
        depth += i32::from(matches!(*token, "(" | "[" | "{"))
            - i32::from(matches!(*token, ")" | "]" | "}"));
        depth < 0 || depth == 0 && *token == mark
    });
    position.unwrap_or(code.len())
}

/// What the bracket at the start encloses, and what follows.
pub(super) fn group<'a, 'b>(code: &'a [&'b str]) -> (&'a [&'b str], &'a [&'b str]) {
    let inside = code.get(1..).unwrap_or_default();
    let end = separator(inside, "");
    (&inside[..end], inside.get(end + 1..).unwrap_or_default())
}

pub(super) fn split<'a, 'b>(
    mut code: &'a [&'b str],
    mark: &str,
) -> impl Iterator<Item = &'a [&'b str]> {
    std::iter::from_fn(move || {
        let part = Some(&code[..separator(code, mark)]).filter(|_| !code.is_empty())?;
        code = code.get(part.len() + 1..).unwrap_or_default();
        Some(part)
    })
}
