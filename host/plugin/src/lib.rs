//! What the host knows of a plugin: its functions, calls and verdicts.
//!
//! Jobs are planned against these traits and the sandbox and Python implement them, so none needs another.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use kernjob_array::{Array, Number, Scalar};

/// Finds plugins. Asking twice for the same one is cheap.
pub trait Loader: Sync {
    /// The built-in plugin.
    fn standard(&self) -> Result<Arc<dyn Plugin>, PluginError>;

    /// The component in the file at `path`, which must have the hexadecimal digest `sha256` if given.
    fn load(
        &self,
        path: &Path,
        sha256: Option<&str>,
        limits: Limits,
    ) -> Result<Arc<dyn Plugin>, PluginError>;

    /// The same for a Python file. It has no sandbox, so a loader refuses unless the user allowed it.
    fn python(&self, _: &Path, _: Option<&str>, _: Limits) -> Result<Arc<dyn Plugin>, PluginError> {
        Err(python_not_allowed())
    }
}

/// The error for a Python file that the user has not allowed to run.
pub fn python_not_allowed() -> PluginError {
    PluginError::Unusable {
        message: "a Python file runs only with `--allow-python`".to_owned(),
        help: "it has no sandbox, and can do all that you can. If you trust it, pass \
               `--allow-python` or set KERNJOB_ALLOW_PYTHON=1"
            .to_owned(),
    }
}

/// Refuses a file whose hexadecimal digest is not the one that the job pins.
pub fn check_digest(actual: &str, expected: &str) -> Result<(), PluginError> {
    if actual.eq_ignore_ascii_case(expected.trim()) {
        return Ok(());
    }
    Err(PluginError::Unusable {
        message: format!("the plugin's sha256 is {actual}, not {expected}"),
        help: "if the file was meant to change, put its new digest in the job".to_owned(),
    })
}

/// A loaded plugin.
pub trait Plugin: Send + Sync {
    /// What it offers. One name may stand for a verifier and for a function that makes an array.
    fn functions(&self) -> &[Function];

    /// The version of each thing outside its file on which its results depend.
    fn versions(&self) -> BTreeMap<String, String> {
        BTreeMap::new()
    }

    /// What a function tells of its output, given arguments that carry no data.
    ///
    /// `wanted` is what the job says of the output (for a verifier, the checked array). A function
    /// that cannot work with these arguments or that output gives [`PluginError::Refused`].
    fn describe(&self, call: &Call<'_>, wanted: &Output) -> Result<Output, PluginError>;

    /// Runs a generator or a reference, which writes every element of `output`.
    fn produce(&self, call: &Call<'_>, output: &mut Array) -> Result<(), PluginError>;

    /// Runs a verifier on `actual`.
    fn verify(&self, call: &Call<'_>, actual: &Array) -> Result<Verdict, PluginError>;
}

/// What one call may use.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Limits {
    /// Bytes of memory for an instance, over all its memories and tables.
    pub memory: u64,
    /// Time from the start of the call to its end.
    pub timeout: Duration,
}

impl Default for Limits {
    fn default() -> Self {
        Self { memory: 2 << 30, timeout: Duration::from_secs(30) }
    }
}

/// A function that a plugin offers.
#[derive(Clone, Debug)]
pub struct Function {
    /// Its name in jobs.
    pub name: String,
    /// Its documentation.
    pub help: String,
    /// Where a job may call it.
    pub role: Role,
    /// Its parameters, in order.
    pub parameters: Vec<Parameter>,
}

/// What a function is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Makes an array from numbers and the seed.
    Generator,
    /// Computes an array from other arrays.
    Reference,
    /// Judges an array.
    Verifier,
}

/// One parameter of a function.
#[derive(Clone, Debug)]
pub struct Parameter {
    /// Its name, for `name = value` arguments.
    pub name: String,
    /// What it takes.
    pub kind: Kind,
    /// The value when a call leaves it out.
    pub default: Option<Argument>,
}

/// The kinds of parameter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// [`Argument::Bool`].
    Bool,
    /// [`Argument::Number`] that is not a float.
    Integer,
    /// Any [`Argument::Number`].
    Number,
    /// [`Argument::Text`].
    Text,
    /// [`Argument::Array`].
    Array,
    /// Whatever the job gives.
    Any,
}

/// A value given to a function.
#[derive(Clone, Debug)]
pub enum Argument {
    /// True or false.
    Bool(bool),
    /// A number.
    Number(Number),
    /// Text.
    Text(String),
    /// No value: the function has a default that only it knows.
    Omitted,
    /// An array. Its data is absent in [`Plugin::describe`].
    Array {
        /// The element type.
        scalar: Scalar,
        /// The size of each axis.
        shape: Vec<usize>,
        /// The elements.
        data: Option<Arc<Array>>,
    },
}

/// One use of a function.
#[derive(Clone, Copy, Debug)]
pub struct Call<'a> {
    /// The function's position in [`Plugin::functions`].
    pub function: usize,
    /// One argument of the right kind for each parameter.
    pub arguments: &'a [Argument],
    /// The key of the random stream, derived from the job's seed, the buffer's name and the field.
    pub seed: u64,
    /// Where the plugin's standard output and standard error go.
    pub log: &'a Log,
}

/// What is known of an output array.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Output {
    /// The element type.
    pub scalar: Option<Scalar>,
    /// The size of each axis, with a vector's lanes last.
    pub shape: Option<Vec<usize>>,
}

/// A verifier's answer.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Verdict {
    /// Whether the array is right.
    pub passed: bool,
    /// What is wrong.
    pub message: String,
    /// The flat indices of the first offending elements.
    pub indices: Vec<u64>,
    /// How many elements offend, listed or not.
    pub offenders: u64,
    /// Named measurements, reported whether or not the array passed.
    pub figures: Vec<(String, f64)>,
}

/// Why a plugin gave no answer.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum PluginError {
    /// The file is no usable plugin, which makes the job invalid.
    #[error("{message}")]
    Unusable {
        /// What is wrong.
        message: String,
        /// What to do about it.
        help: String,
    },
    /// The function turned its arguments down, which makes the job invalid.
    #[error("{0}")]
    Refused(String),
    /// It trapped, hit a limit or broke the interface's rules, which fails the case.
    #[error("{0}")]
    Failed(String),
}

/// The text that kernels and plugins print during one case.
#[derive(Clone, Debug, Default)]
pub struct Log(Arc<Mutex<Vec<u8>>>);

impl Log {
    /// The most bytes that are kept.
    pub const LIMIT: usize = 1 << 20;

    /// Adds `bytes`, as far as the limit allows.
    pub fn append(&self, bytes: &[u8]) {
        let mut log = self.0.lock().expect("appending does not panic");
        // One byte past the limit records that there was more.
        let room = Self::LIMIT + 1 - log.len();
        log.extend_from_slice(&bytes[..bytes.len().min(room)]);
    }

    /// The text so far, with a last line that says so if it was cut.
    pub fn text(&self) -> String {
        let log = self.0.lock().expect("appending does not panic");
        let mut text = String::from_utf8_lossy(&log[..log.len().min(Self::LIMIT)]).into_owned();
        if log.len() > Self::LIMIT {
            text.push_str("\n[output cut at 1 MiB]\n");
        }
        text
    }
}
