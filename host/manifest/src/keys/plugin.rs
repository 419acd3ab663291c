//! `[plugins]`.

use kernjob_expr::Result;

use crate::read::{required, schema_like, table};
use crate::{Data, Node, Problems, Read, Text};

/// A plugin's file and its limits.
#[derive(Debug)]
pub struct Plugin {
    /// The component or the Python file.
    pub path: Text,
    /// Whether it is a Python file.
    pub is_python: bool,
    /// The digest that it must have.
    pub sha256: Option<String>,
    /// Its memory cap.
    pub memory: Option<Text>,
    /// Its time limit.
    pub timeout: Option<Text>,
}

table! {
    /// A Python file, or a plugin with a pinned digest or limits of its own.
    struct PluginTable {
        /// The WebAssembly component.
        path: Option<Text>,
        /// In place of `path`: a Python file. It has no sandbox, and runs only with `--allow-python`.
        python: Option<Text>,
        /// The SHA-256 digest that the file must have, in hexadecimal.
        sha256: Option<String>,
        /// The most memory that one instance may use. The default is "2GiB".
        memory: Option<Text>,
        /// How long one call may take. The default is "30s".
        timeout: Option<Text>,
    }
}

/// The path of a WebAssembly component, or a table.
#[derive(schemars::JsonSchema)]
#[schemars(untagged, rename = "Plugin")]
#[expect(dead_code, reason = "only its schema is used")]
enum PluginSchema {
    Path(String),
    Table(Box<PluginTable>),
}

schema_like!(Plugin => PluginSchema);

impl Read for Plugin {
    fn read(node: &Node, problems: &mut Problems) -> Result<Self> {
        let PluginTable { span, path, python, sha256, memory, timeout } = match node.data {
            Data::Table(_) => PluginTable::read(node, problems)?,
            _ => PluginTable { path: Some(Text::read(node, problems)?), ..PluginTable::default() },
        };
        let is_python = python.is_some();
        if let Some(path) = path.as_ref().filter(|_| is_python) {
            return Err(path.span.error("a plugin has `path` or `python`, not both"));
        }
        if let Some(memory) = memory.as_ref().filter(|_| is_python) {
            let error = memory.span.error("the memory of a Python file cannot be limited");
            return Err(error.help("remove `memory`"));
        }
        let path = required(path.or(python), "a plugin", "path", span)?;
        Ok(Self { path, is_python, sha256, memory, timeout })
    }
}
