//! `kernjob plugin`: starts a plugin, or shows what one offers.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::Subcommand;
use kernjob_cache::Cache;
use kernjob_plugin::{Argument, Function, Kind, Limits, Loader, Parameter, PluginError, Role};
use kernjob_runner::Plugins;

use crate::flags::PythonFlags;

/// What to do with a plugin.
#[derive(Subcommand)]
pub enum Command {
    /// Start a plugin in Rust: a new folder with a crate, and a job that uses it
    New {
        /// The folder to make, which also names the plugin
        name: PathBuf,
    },
    /// List a plugin's functions, with their parameters and help
    Show {
        /// A built plugin or a Python file [default: the standard plugin]
        file: Option<PathBuf>,
        #[command(flatten)]
        python: PythonFlags,
    },
}

macro_rules! files {
    ($($path:literal),* $(,)?) => {
        &[$(($path, include_str!(concat!("../../plugins/template/", $path)))),*]
    };
}

/// A new plugin gets its own copy of the SDK, which therefore matches this kernjob.
const TEMPLATE: &[(&str, &str)] = files![
    "Cargo.toml.in",
    "config.toml.in",
    "gitignore.in",
    "job.toml.in",
    "src/lib.rs",
    "vendor/macros/Cargo.toml.in",
    "vendor/macros/src/lib.rs",
    "vendor/sdk/Cargo.toml.in",
    "vendor/sdk/plugin.wit",
    "vendor/sdk/src/array.rs",
    "vendor/sdk/src/error.rs",
    "vendor/sdk/src/function.rs",
    "vendor/sdk/src/lib.rs",
    "vendor/sdk/src/native.rs",
    "vendor/sdk/src/number.rs",
    "vendor/sdk/src/output.rs",
    "vendor/sdk/src/random.rs",
    "vendor/sdk/src/verdict.rs",
    "vendor/sdk/src/wasm.rs",
];

/// Carries `command` out.
pub fn run(command: Command, cache: Cache) -> Result<(), String> {
    let text = match command {
        Command::New { name } => create(&name)?,
        Command::Show { file, python } => {
            show(file.as_deref(), &Plugins::new(cache, python.is_allowed()))?
        }
    };
    match io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.to_string()),
        _ => Ok(()),
    }
}

fn create(folder: &Path) -> Result<String, String> {
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    let crate_name = name.replace('-', "_");
    let is_word = crate_name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    if !is_word || !name.starts_with(|c: char| c.is_ascii_alphabetic()) {
        return Err(format!(
            "`{name}` cannot name a plugin: use a letter, then letters, digits, `-` and `_`"
        ));
    }
    if crate_name.starts_with("kernjob_sdk") {
        return Err(format!("`{name}` is a name that the SDK uses: choose another name"));
    }
    let write = || -> io::Result<()> {
        fs::create_dir_all(folder.parent().unwrap_or(folder))?;
        // This fails if the folder exists, so nothing is ever overwritten.
        fs::create_dir(folder)?;
        for (path, contents) in TEMPLATE {
            let path = folder.join(match path.trim_end_matches(".in") {
                "config.toml" => ".cargo/config.toml".to_owned(),
                "gitignore" => ".gitignore".to_owned(),
                "job.toml" => format!("{name}.job.toml"),
                path => path.to_owned(),
            });
            fs::create_dir_all(path.parent().unwrap_or(folder))?;
            fs::write(
                path,
                contents.replace("PLUGIN_NAME", &name).replace("CRATE_NAME", &crate_name),
            )?;
        }
        Ok(())
    };
    let folder = folder.display();
    write().map_err(|error| match error.kind() {
        io::ErrorKind::AlreadyExists => format!("{folder} already exists: choose another name"),
        _ => format!("cannot create {folder}: {error}"),
    })?;
    Ok(format!(
        "Created {folder}. Its functions are in src/lib.rs. To build it and run its job:\n\n    \
         cd {folder}\n    \
         rustup target add wasm32-wasip2\n    \
         cargo build --release --target wasm32-wasip2\n    \
         kernjob test\n\n\
         To call it from a job in the current folder, delete {name}.job.toml and add:\n\n    \
         [plugins]\n    \
         {crate_name} = \"{folder}/target/wasm32-wasip2/release/{crate_name}.wasm\"\n"
    ))
}

fn show(file: Option<&Path>, plugins: &Plugins) -> Result<String, String> {
    let plugin = match file {
        None => plugins.standard(),
        Some(file) if file.extension().is_some_and(|ending| ending == "py") => {
            plugins.python(file, None, Limits::default())
        }
        Some(file) => plugins.load(file, None, Limits::default()),
    };
    let plugin = plugin.map_err(|error| match error {
        PluginError::Unusable { message, help } => format!("{message}\nhelp: {help}"),
        error => error.to_string(),
    })?;
    let sections = [
        (Role::Generator, "Generators, for `init`"),
        (Role::Reference, "References, for `expect` or `init`"),
        (Role::Verifier, "Verifiers, for `verify`"),
    ];
    let sections = sections.into_iter().filter_map(|(role, title)| {
        let functions = plugin.functions().iter().filter(|function| function.role == role);
        let entries: String = functions.map(entry).collect();
        (!entries.is_empty()).then(|| format!("{title}\n{entries}"))
    });
    Ok(sections.collect::<Vec<_>>().join("\n"))
}

fn entry(function: &Function) -> String {
    let parameters: Vec<_> = function.parameters.iter().map(parameter).collect();
    let help = function.help.lines().filter(|line| !line.is_empty());
    let help: String = help.map(|line| format!("      {line}\n")).collect();
    format!("\n  {}({})\n{help}", function.name, parameters.join(", "))
}

fn parameter(Parameter { name, kind, default }: &Parameter) -> String {
    let kind = match kind {
        Kind::Bool => "bool",
        Kind::Integer => "integer",
        Kind::Number => "number",
        Kind::Text => "text",
        Kind::Array => "array",
        Kind::Any => "any",
    };
    match default {
        Some(Argument::Bool(value)) => format!("{name}: {kind} = {value}"),
        Some(Argument::Number(value)) => format!("{name}: {kind} = {value}"),
        Some(Argument::Text(value)) => format!("{name}: {kind} = '{}'", value.escape_debug()),
        Some(Argument::Omitted) => format!("[{name}: {kind}]"),
        Some(Argument::Array { .. }) | None => format!("{name}: {kind}"),
    }
}
