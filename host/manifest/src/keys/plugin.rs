//! `[plugins]`.

use kernjob_expr::Result;

use crate::read::{required, schema_like, table};
use crate::{Data, Node, Problems, Read, Text};

/// A plugin's file and its limits.
#[derive(Debug)]
pub struct Plugin {
    /// The component.
    pub path: Text,
    /// The digest that it must have.
    pub sha256: Option<String>,
    /// Its memory cap.
    pub memory: Option<Text>,
    /// Its time limit.
    pub timeout: Option<Text>,
}

table! {
    /// A plugin with a pinned digest or limits of its own.
    struct PluginTable {
        /// The WebAssembly component.
        path: Option<Text>,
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
        let PluginTable { span, path, sha256, memory, timeout } = match node.data {
            Data::Table(_) => PluginTable::read(node, problems)?,
            _ => PluginTable { path: Some(Text::read(node, problems)?), ..PluginTable::default() },
        };
        Ok(Self { path: required(path, "a plugin", "path", span)?, sha256, memory, timeout })
    }
}
