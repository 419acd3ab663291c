//! Runs Clang: once to preprocess, and once more for the tree of what that gave.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read};
use std::path::PathBuf;
use std::process::{Command, Stdio};

use rustix::process::{Pid, Resource, Rlimit, prlimit};

use crate::dialect::Dialect;
use crate::lines::{self, Lines};
use crate::tree::{self, Node};

/// Older ones do not know OpenCL C 3.0.
const VERSIONS: std::ops::RangeInclusive<u32> = 14..=30;
const MOST_SECONDS: u64 = 60;
const MOST_TEXT_BYTES: u64 = 8 << 20;
const MOST_TREE_BYTES: u64 = 2 << 30;
/// Stands before the source, to tell it from Clang's own declarations.
const START: &str = "typedef int kernjob_start;\n";

/// Why a source could not be read.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// Clang is not installed.
    #[error("Clang is not installed")]
    Missing,
    /// Clang did not run to its end, for this reason.
    #[error("Clang failed: {0}")]
    Failed(String),
    /// The source has errors. Each is a line as Clang prints it.
    #[error("Clang does not take it: {}", .0[0])]
    Rejected(Vec<String>),
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::Failed(error.to_string())
    }
}

/// One translation unit, as a driver would get it.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    /// Its text. `#line` may say where each part is from.
    pub text: &'a str,
    /// The folders to search for headers.
    pub include: &'a [OsString],
    /// The compiler's options. Only those that change what the text means are used.
    pub options: &'a [&'a str],
}

/// A translation unit that Clang has read.
pub struct Unit {
    /// The preprocessed text. The only macros left are those of fences and samplers.
    pub text: String,
    /// Its top-level declarations.
    pub declarations: Vec<Node>,
    /// Where each line of the text is from.
    pub lines: Lines,
}

impl Unit {
    /// The text of `node`.
    pub fn text_of(&self, node: &Node) -> &str {
        &self.text[node.range.clone()]
    }
}

/// An installed Clang.
pub struct Clang {
    path: PathBuf,
    is_tolerant: bool,
}

impl Clang {
    /// The one that `KERNJOB_CLANG` names, or else the newest on the path.
    pub fn find() -> Result<Self, Error> {
        let named = std::env::var_os("KERNJOB_CLANG").filter(|name| !name.is_empty());
        let usual = || {
            VERSIONS
                .rev()
                .map(|version| format!("clang-{version}").into())
                .chain(["clang".into()])
                .collect()
        };
        let names: Vec<OsString> = named.map_or_else(usual, |name| vec![name]);
        let path = std::env::var_os("PATH").unwrap_or_default();
        let folders: Vec<_> = std::env::split_paths(&path).collect();
        let mut places =
            names.iter().flat_map(|name| folders.iter().map(move |folder| folder.join(name)));
        places
            .find(|place| place.is_file())
            .map(|path| Self { path, is_tolerant: false })
            .ok_or(Error::Missing)
    }

    /// One that reads as much as it can of a source with errors.
    pub fn tolerant(self) -> Self {
        Self { is_tolerant: true, ..self }
    }

    /// Reads `source` as a device with this `dialect` would.
    pub fn parse(&self, source: Source<'_>, dialect: &Dialect) -> Result<Unit, Error> {
        let mut arguments: Vec<OsString> = vec!["-E".into()];
        arguments.extend(source.include.iter().flat_map(|folder| ["-I".into(), folder.clone()]));
        let matters = |option: &&&str| {
            option.starts_with("-D")
                || option.starts_with("-U")
                || **option == "-cl-fast-relaxed-math"
        };
        arguments.extend(source.options.iter().filter(matters).map(OsString::from));
        let whole = format!("{}{START}#line 1 \"source\"\n{}", dialect.prelude(), source.text);
        let output = self.run(&whole, dialect, &arguments, MOST_TEXT_BYTES)?;
        let output = String::from_utf8_lossy(&output);
        let own = output.split_once(START).map_or("", |(_, own)| own);
        let (text, lines) = lines::without_markers(own);

        let extras = if text.contains("intel_sub_group") { include_str!("intel.h") } else { "" };
        let before = format!("{extras}{START}");
        let dump = ["-fsyntax-only", "-Xclang", "-ast-dump=json"].map(OsString::from);
        let json = match self.run(&format!("{before}{text}"), dialect, &dump, MOST_TREE_BYTES) {
            // With the markers, the errors name the user's files.
            Err(Error::Rejected(_)) => {
                self.run(&format!("{before}{own}"), dialect, &dump[..1], 0)?
            }
            json => json?,
        };
        let declarations = tree::read(&json, before.len(), &text).map_err(Error::Failed)?;
        Ok(Unit { text, declarations, lines })
    }

    fn run(
        &self,
        text: &str,
        dialect: &Dialect,
        arguments: &[OsString],
        most_bytes: u64,
    ) -> Result<Vec<u8>, Error> {
        // In a folder of its own, the file has no header beside it.
        let folder = tempfile::tempdir()?;
        let file = folder.path().join("source.cl");
        let log = folder.path().join("log");
        std::fs::write(&file, text)?;
        let mut clang = Command::new(&self.path);
        clang.args(["-x", "cl", "-w", "-fno-color-diagnostics", "-fbracket-depth=2048"]);
        clang.arg("-ferror-limit=200").args(dialect.arguments()).args(arguments).arg(file);
        let mut clang = clang.stdout(Stdio::piped()).stderr(File::create(&log)?).spawn()?;
        // A few macros can make a text without end. A Clang that has ended needs no limit.
        let limit = Rlimit { current: Some(MOST_SECONDS), maximum: Some(MOST_SECONDS) };
        _ = prlimit(Some(Pid::from_child(&clang)), Resource::Cpu, limit);
        let mut output = Vec::new();
        clang
            .stdout
            .take()
            .map(|pipe| pipe.take(most_bytes + 1).read_to_end(&mut output))
            .transpose()?;
        let status = clang.wait()?;
        if output.len() as u64 > most_bytes {
            return Err(Error::Failed(
                "the source is too large once its macros are expanded".to_owned(),
            ));
        }
        if status.success() || self.is_tolerant && status.code() == Some(1) && !output.is_empty() {
            return Ok(output);
        }
        let log = String::from_utf8_lossy(&std::fs::read(log)?).into_owned();
        let errors: Vec<_> =
            log.lines().filter(|line| line.contains("error: ")).map(str::to_owned).collect();
        Err(if errors.is_empty() {
            Error::Failed(status.to_string())
        } else {
            Error::Rejected(errors)
        })
    }
}
