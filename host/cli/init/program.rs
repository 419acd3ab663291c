//! The program that `init` is given: its files, macros and folders.

use std::path::{Path, PathBuf};

use kernjob_import::kernels::Settings;
use kernjob_import::write::{list, plain, section, string};
use kernjob_job::{Problem, read_text, unwrap_raw_strings};
use kernjob_os::paths::folder_of;
use kernjob_record::paths::way;

#[derive(clap::Args)]
pub(super) struct Program {
    /// Files of OpenCL C, which are joined in order. The job is written beside the last
    #[arg(value_name = "KERNEL.cl", required = true)]
    sources: Vec<PathBuf>,
    /// A macro that the source needs to build; repeatable
    #[arg(long, short = 'D', value_name = "NAME=VALUE")]
    define: Vec<String>,
    /// A folder to search for headers; repeatable
    #[arg(long, short = 'I', value_name = "DIR")]
    include: Vec<PathBuf>,
    /// The version of OpenCL C
    #[arg(long = "std", value_parser = ["CL1.1", "CL1.2", "CL2.0", "CL3.0"])]
    standard: Option<String>,
}

/// The contents of a program's files.
pub(super) struct Code {
    pub texts: Vec<String>,
    /// Whether they were taken out of C++'s raw strings.
    is_wrapped: bool,
}

impl Program {
    /// The file that the job is named after.
    pub(super) fn main(&self) -> &Path {
        self.sources.last().expect("one is required")
    }

    pub(super) fn read(&self) -> Result<Code, Problem> {
        let (mut texts, mut wrapped, mut bare) = (Vec::new(), None, None);
        for path in &self.sources {
            let text = read_text(path).map_err(|error| Problem::cannot("read", path, error))?;
            let opens = |line: &str| {
                line.rsplit('=').next().is_some_and(|end| end.trim_start().starts_with("R\""))
            };
            let inside = unwrap_raw_strings(&text).filter(|_| text.lines().any(opens));
            *(if inside.is_some() { &mut wrapped } else { &mut bare }) = Some(path.display());
            texts.push(inside.unwrap_or(text));
        }
        if let (Some(wrapped), Some(bare)) = (&wrapped, &bare) {
            let problem = Problem::new(format!("{wrapped} is in a raw string, and {bare} is not"));
            return Err(problem.help(format!("put `R\"(` and `)\"` around the text of {bare} too")));
        }
        Ok(Code { texts, is_wrapped: wrapped.is_some() })
    }

    pub(super) fn settings(&self) -> Settings {
        let beside = self.sources.iter().map(|source| folder_of(source).to_owned());
        let folders = beside.chain(self.include.iter().cloned()).collect();
        Settings { folders, defines: self.define.clone(), standard: self.standard.clone() }
    }

    /// Its table in the job.
    pub(super) fn table(&self, code: &Code) -> String {
        let file = |path: &PathBuf| way(folder_of(self.main()), path);
        let folder = |path: &PathBuf| folder_of(&file(&path.join("header"))).to_owned();
        let written = |paths: Vec<PathBuf>| {
            let mut paths = paths.iter().map(|path| plain(&path.to_string_lossy()));
            if paths.len() == 1 { paths.next().unwrap_or_default() } else { list(paths) }
        };
        let sources = self.sources.iter().map(file).collect();
        let include: Vec<_> = self.include.iter().map(folder).collect();

        let mut keys = vec![("source".to_owned(), written(sources))];
        keys.extend(code.is_wrapped.then(|| ("unwrap".to_owned(), string("raw-string"))));
        keys.extend((!include.is_empty()).then(|| ("include".to_owned(), written(include))));
        keys.extend(
            self.standard
                .iter()
                .map(|version| ("options".to_owned(), string(&format!("-cl-std={version}")))),
        );
        keys.extend(self.define.iter().map(|define| {
            let (name, value) = define.split_once('=').unwrap_or((define, "1"));
            (
                format!(
                    "defines.{}",
                    if name.contains('(') { string(name) } else { name.to_owned() }
                ),
                plain(value),
            )
        }));
        let stem = self.main().file_stem().unwrap_or_default().to_string_lossy();
        let name = stem.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        section(&format!("[programs.{name}]"), &keys).trim_start().to_owned()
    }
}
