//! Short ways to build plugins and call them.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, LazyLock};

use kernjob_array::{Array, Native, Number, Scalar};
use kernjob_cache::Cache;
use kernjob_plugin::{Argument, Call, Loader, Log, Output, Plugin, PluginError, Verdict};
use kernjob_sandbox::Sandbox;

pub static SANDBOX: LazyLock<Sandbox> = LazyLock::new(|| {
    Sandbox::new(Cache::open(Some(&Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache"))).unwrap())
});

/// The plugin that breaks every rule.
pub static HOSTILE: LazyLock<PathBuf> = LazyLock::new(|| build("kernjob-hostile"));

pub fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// Builds a Rust plugin of the workspace from source.
pub fn build(package: &str) -> PathBuf {
    let script = root().join("plugins/cargo-wasm.sh");
    assert!(Command::new(script).args(["--package", package]).status().unwrap().success());
    root().join(format!("target/wasm/wasm32-wasip2/release/{}.wasm", package.replace('-', "_")))
}

pub fn int(value: i128) -> Argument {
    Argument::Number(value.try_into().map_or(Number::Uint(value as u64), Number::Int))
}

pub fn real(value: f64) -> Argument {
    Argument::Number(Number::Float(value))
}

pub fn array<T: Native>(values: &[T]) -> Array {
    Array::from_slice(values).unwrap()
}

pub fn given(array: Array) -> Argument {
    Argument::Array {
        scalar: array.scalar(),
        shape: array.shape().to_vec(),
        data: Some(Arc::new(array)),
    }
}

/// A call with its arguments bound.
pub struct Bound {
    plugin: Arc<dyn Plugin>,
    function: usize,
    arguments: Vec<Argument>,
    pub seed: u64,
    pub log: Log,
}

pub fn bind(plugin: &Arc<dyn Plugin>, name: &str, arguments: &[Argument]) -> Bound {
    let function = plugin.functions().iter().position(|function| function.name == name).unwrap();
    let rest = &plugin.functions()[function].parameters[arguments.len()..];
    let defaults = rest.iter().map(|parameter| parameter.default.clone().unwrap());
    let arguments = arguments.iter().cloned().chain(defaults).collect();
    Bound { plugin: Arc::clone(plugin), function, arguments, seed: 0, log: Log::default() }
}

pub fn standard(name: &str, arguments: &[Argument]) -> Bound {
    bind(&SANDBOX.standard().unwrap(), name, arguments)
}

impl Bound {
    fn call(&self) -> Call<'_> {
        Call {
            function: self.function,
            arguments: &self.arguments,
            seed: self.seed,
            log: &self.log,
        }
    }

    pub fn seeded(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    pub fn describe(&self, wanted: &Output) -> Result<Output, PluginError> {
        self.plugin.describe(&self.call(), wanted)
    }

    /// The message with which planning turns the call down.
    pub fn refusal(&self, scalar: Scalar, shape: &[usize]) -> String {
        match self.describe(&Output { scalar: Some(scalar), shape: Some(shape.to_vec()) }) {
            Err(PluginError::Refused(message)) => message,
            other => panic!("no refusal: {other:?}"),
        }
    }

    pub fn produce(&self, scalar: Scalar, shape: &[usize]) -> Result<Array, PluginError> {
        let mut output = Array::zeroed(scalar, shape).unwrap();
        self.plugin.produce(&self.call(), &mut output).map(|()| output)
    }

    pub fn values<T: Native>(&self, len: usize) -> Vec<T> {
        self.produce(T::SCALAR, &[len]).unwrap().as_slice().to_vec()
    }

    pub fn try_verify(&self, actual: &Array) -> Result<Verdict, PluginError> {
        self.plugin.verify(&self.call(), actual)
    }

    pub fn verify<T: Native>(&self, actual: &[T]) -> Verdict {
        self.try_verify(&array(actual)).unwrap()
    }
}
