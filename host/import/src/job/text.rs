//! TOML values as text, laid out for people.

use std::fmt::Display;

/// A list that is longer than this is wrapped.
const WIDTH: usize = 72;

/// Keys with their values as TOML.
pub(crate) type Keys = Vec<(&'static str, String)>;

/// A string that is taken as it is, or an expression.
pub(crate) fn string(text: &str) -> String {
    let is_plain = !text.contains(|c: char| c.is_control() || c == '"' || c == '\\');
    if is_plain { format!("\"{text}\"") } else { toml::Value::from(text).to_string() }
}

/// Text for a key whose `{…}` a job would fill in.
pub(crate) fn escape_braces(text: &str) -> String {
    text.replace('{', "{{").replace('}', "}}")
}

/// A string for a key whose `{…}` a job would fill in.
pub(crate) fn plain(text: &str) -> String {
    string(&escape_braces(text))
}

pub(crate) fn table<K: Display>(keys: &[(K, String)]) -> String {
    let pairs: Vec<_> = keys.iter().map(|(key, value)| format!("{key} = {value}")).collect();
    format!("{{ {} }}", pairs.join(", "))
}

/// On one line if that is short, else in rows whose length is a power of two, so vectors stay whole.
pub(crate) fn list(items: impl IntoIterator<Item = String>) -> String {
    let items: Vec<_> = items.into_iter().collect();
    let lengths = || items.iter().map(|item| item.len() + ", ".len());
    if lengths().sum::<usize>() <= WIDTH {
        return format!("[{}]", items.join(", "));
    }
    let fitting = (WIDTH / lengths().max().unwrap_or(1)).max(1);
    let rows = items.chunks(1 << fitting.ilog2()).map(|row| format!("  {},\n", row.join(", ")));
    format!("[\n{}]", rows.collect::<String>())
}

/// One size alone, and several as a list.
pub(crate) fn sizes(sizes: &[usize]) -> String {
    if let [size] = sizes { size.to_string() } else { list(sizes.iter().map(usize::to_string)) }
}
