//! What kernjob and `server.py` say to each other, as one line of JSON each.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

/// The first request.
#[derive(Serialize)]
pub(crate) struct Import {
    pub(crate) path: String,
    /// The source is the first `length` bytes of this file.
    pub(crate) exchange: PathBuf,
    pub(crate) length: usize,
}

/// The reply to [`Import`].
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Imported {
    Module { functions: Vec<Signature>, versions: BTreeMap<String, String> },
    Raised(String),
}

#[derive(Deserialize)]
pub(crate) struct Signature {
    pub(crate) name: String,
    pub(crate) help: String,
    /// Each name, and whether it has a default.
    pub(crate) parameters: Vec<(String, bool)>,
}

/// Every later request.
#[derive(Serialize)]
pub(crate) struct Invoke<'a> {
    pub(crate) function: &'a str,
    pub(crate) arguments: BTreeMap<&'a str, Value<'a>>,
    pub(crate) verifies: bool,
    pub(crate) seed: u64,
    pub(crate) exchange: PathBuf,
    /// Where the arguments end, and the result goes.
    pub(crate) end: u64,
}

/// Numbers are text, since JSON has no NaN.
#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Value<'a> {
    Bool(bool),
    Int(String),
    Float(String),
    Text(&'a str),
    Array(Stored),
}

/// An array in the exchange.
#[derive(Serialize, Deserialize)]
pub(crate) struct Stored {
    pub(crate) dtype: String,
    pub(crate) shape: Vec<usize>,
    pub(crate) offset: u64,
}

/// The reply to [`Invoke`].
#[derive(Deserialize)]
pub(crate) struct Invoked {
    pub(crate) outcome: Outcome,
    /// Whether the function still holds one of its arrays.
    pub(crate) holds_exchange: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Outcome {
    Array(Stored),
    Passed,
    Rejected(String),
    Failed(String),
}
