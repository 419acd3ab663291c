//! Writes job files, laid out for people. `kernjob init` uses it too.

use std::collections::BTreeMap;
use std::fmt::Display;

use kernjob_array::{Element, Struct};

/// A list that is longer than this is wrapped.
const WIDTH: usize = 72;

/// Keys with their values as TOML.
pub type Keys = Vec<(&'static str, String)>;

/// The tables of a job, or of one of its cases.
#[derive(Default)]
#[expect(missing_docs, reason = "each field is the table of that name")]
pub struct Tables {
    pub params: Vec<(String, String)>,
    pub types: BTreeMap<String, Keys>,
    pub buffers: Vec<(String, Keys)>,
    pub step: Keys,
    pub checks: Vec<Keys>,
    pub xfail: Vec<Keys>,
}

impl Tables {
    /// Adds `layout` to the types as `name`, with the structs in it.
    pub fn declare(&mut self, name: &str, layout: &Struct) {
        let mut fields = Vec::new();
        for (field, _) in &layout.fields {
            if let Element::Struct(inner) = &field.element {
                self.declare(&inner.name, inner);
            }
            let dims: String = field.dims.iter().map(|size| format!("[{size}]")).collect();
            fields.push(string(&format!("{} {}{dims}", field.element, field.name)));
        }
        let mut keys = vec![("fields", list(fields))];
        let unpacked = layout.fields.iter().map(|(field, _)| field.clone()).collect();
        if Struct::new(&layout.name, unpacked, false).as_ref() != Some(layout) {
            keys.push(("packed", true.to_string()));
        }
        self.types.insert(name.to_owned(), keys);
    }

    /// As the job's own tables, or as an entry of `[[cases]]` with the name `case`.
    pub fn write(&self, case: Option<&str>) -> String {
        let (mut text, prefix) = match case {
            Some(name) => (section("[[cases]]", &[("name", string(name))]), "cases."),
            None => (String::new(), ""),
        };
        text += &section(&format!("[{prefix}params]"), &self.params);
        for (name, keys) in &self.types {
            text += &section(&format!("[{prefix}types.{name}]"), keys);
        }
        let buffers = self.buffers.iter().filter(|(_, keys)| !keys.is_empty());
        let buffers: Vec<_> = buffers.map(|(name, keys)| (name, table(keys))).collect();
        text += &section(&format!("[{prefix}buffers]"), &buffers);
        text += &section(&format!("[[{prefix}steps]]"), &self.step);
        text.extend(self.checks.iter().map(|keys| section(&format!("[[{prefix}checks]]"), keys)));
        text.extend(self.xfail.iter().map(|keys| section(&format!("[[{prefix}xfail]]"), keys)));
        text
    }
}

/// A table with a header; nothing, if there are no keys.
pub fn section<K: Display>(header: &str, keys: &[(K, String)]) -> String {
    let lines: String = keys.iter().map(|(key, value)| format!("{key} = {value}\n")).collect();
    if keys.is_empty() { lines } else { format!("\n{header}\n{lines}") }
}

/// A string that is taken as it is, or an expression.
pub fn string(text: &str) -> String {
    let is_plain = !text.contains(|c: char| c.is_control() || c == '"' || c == '\\');
    if is_plain { format!("\"{text}\"") } else { toml::Value::from(text).to_string() }
}

/// Text for a key whose `{…}` a job would fill in.
pub(crate) fn escape_braces(text: &str) -> String {
    text.replace('{', "{{").replace('}', "}}")
}

/// A string for a key whose `{…}` a job would fill in.
pub fn plain(text: &str) -> String {
    string(&escape_braces(text))
}

/// An inline table.
pub fn table<K: Display>(keys: &[(K, String)]) -> String {
    let pairs: Vec<_> = keys.iter().map(|(key, value)| format!("{key} = {value}")).collect();
    format!("{{ {} }}", pairs.join(", "))
}

/// On one line if that is short, else in rows whose length is a power of two, so vectors stay whole.
pub fn list(items: impl IntoIterator<Item = String>) -> String {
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
