//! Runs the real binary, on real drivers, in a scratch folder.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::Value;
use tempfile::TempDir;

/// The root of the repository.
pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// A Python that has NumPy. `make test` sets it up.
pub fn python() -> Command {
    Command::new(repository().join("target/venv/bin/python"))
}

/// The folder in which Intel's CPU runtime is registered. `make test` sets it up.
pub fn intel_vendors() -> PathBuf {
    let vendors = repository().join("target/intel/etc/OpenCL/vendors");
    assert!(vendors.is_dir(), "run tests/setup.sh");
    vendors
}

/// A scratch folder with jobs in it.
pub struct Project {
    folder: TempDir,
    environment: Vec<(String, String)>,
}

impl Project {
    /// An empty project. Projects share their caches, so that each kernel is compiled once.
    pub fn new() -> Self {
        let caches = Path::new(env!("CARGO_TARGET_TMPDIR"));
        let project = Self { folder: tempfile::tempdir().unwrap(), environment: Vec::new() };
        project
            .env("KERNJOB_CACHE_DIR", caches.join("kernjob").display())
            .env("POCL_CACHE_DIR", caches.join("pocl").display())
    }

    /// A project with one job, `a.job.toml`.
    pub fn with_job(job: &str) -> Self {
        let project = Self::new();
        project.write("a.job.toml", job);
        project
    }

    /// Sets a variable for every command.
    pub fn env(mut self, name: &str, value: impl ToString) -> Self {
        self.environment.push((name.to_owned(), value.to_string()));
        self
    }

    /// Gives kernjob an empty cache, in `.cache`.
    pub fn with_own_cache(self) -> Self {
        let cache = self.path(".cache");
        self.env("KERNJOB_CACHE_DIR", cache.display())
    }

    /// Makes rusticl's CPU device appear beside PoCL's.
    pub fn with_rusticl(self) -> Self {
        self.env("RUSTICL_ENABLE", "llvmpipe")
    }

    /// Makes Intel's CPU runtime the only driver.
    pub fn on_intel(self) -> Self {
        self.env("OCL_ICD_VENDORS", intel_vendors().display())
    }

    /// Activates the virtual environment of [`python`].
    pub fn with_numpy(self) -> Self {
        let folder = Path::new(python().get_program()).with_file_name("");
        self.env("PATH", format!("{}:{}", folder.display(), std::env::var("PATH").unwrap()))
    }

    /// The same, and lets jobs use it.
    pub fn allowing_python(self) -> Self {
        self.with_numpy().env("KERNJOB_ALLOW_PYTHON", 1)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// Replaces `from`, which must be there, in a file.
    pub fn edit(&self, name: &str, from: &str, to: &str) -> &Self {
        let text = self.read(name);
        assert!(text.contains(from), "{name} has no `{from}`");
        self.write(name, text.replacen(from, to, 1))
    }

    /// Copies a folder of the repository to the same place in the project.
    pub fn copy(&self, folder: &str) -> &Self {
        for entry in fs::read_dir(repository().join(folder)).unwrap().map(Result::unwrap) {
            let name = format!("{folder}/{}", entry.file_name().display());
            match entry.path().is_dir() {
                true => self.copy(&name),
                false => self.write(&name, fs::read(entry.path()).unwrap()),
            };
        }
        self
    }

    /// The command `kernjob ARGUMENTS`, split as a shell would, to run in the project.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_kernjob"));
        command.args(shlex::split(arguments).unwrap()).current_dir(self.folder.path());
        for steering in [
            "RUSTICL_ENABLE",
            "KERNJOB_ALLOW_PYTHON",
            "KERNJOB_LOG",
            "GITHUB_ACTIONS",
            "CLICOLOR_FORCE",
        ] {
            command.env_remove(steering);
        }
        command.envs(self.environment.iter().cloned());
        command
    }

    /// Runs another tool in the project. It must succeed.
    #[track_caller]
    pub fn tool(&self, command: &mut Command) -> Outcome {
        let outcome = Outcome::from(command.current_dir(self.folder.path()).output().unwrap());
        outcome.exits(0);
        outcome
    }

    /// Runs `kernjob ARGUMENTS`.
    pub fn kernjob(&self, arguments: &str) -> Outcome {
        self.command(arguments).output().unwrap().into()
    }

    /// Runs a line of shell, with this kernjob and the project's `bin` on the path.
    pub fn shell(&self, line: &str) -> Outcome {
        let kernjob = self.command("");
        let folders = [Path::new(kernjob.get_program()).with_file_name(""), self.path("bin")];
        let inherited = std::env::var_os("PATH").unwrap();
        let path =
            std::env::join_paths(folders.into_iter().chain(std::env::split_paths(&inherited)));
        let mut shell = Command::new("bash");
        for (name, value) in kernjob.get_envs() {
            match value {
                Some(value) => shell.env(name, value),
                None => shell.env_remove(name),
            };
        }
        shell.args(["-o", "pipefail", "-c", line]).env("PATH", path.unwrap());
        shell.current_dir(self.folder.path()).output().unwrap().into()
    }

    /// Runs `kernjob ARGUMENTS --json -`, so that the outcome has [cases](Outcome::cases).
    pub fn report(&self, arguments: &str) -> Outcome {
        self.kernjob(&format!("{arguments} --json -"))
    }

    /// Runs `kernjob test` with a report.
    pub fn test(&self) -> Outcome {
        self.report("test")
    }

    /// The same without the sanitizer, which would find the fault before what is being tested does.
    pub fn plain_test(&self) -> Outcome {
        self.report("test --no-sanitize")
    }
}

/// How a command ended.
#[derive(Debug)]
pub struct Outcome {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Outcome {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            code: output.status.code(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }
}

impl Outcome {
    /// Asserts the exit code.
    #[track_caller]
    pub fn exits(&self, code: i32) -> &Self {
        assert_eq!(self.code, Some(code), "{}\n{}", self.stderr, self.stdout);
        self
    }

    /// Asserts that either stream has `text`.
    #[track_caller]
    pub fn says(&self, text: &str) -> &Self {
        assert!(
            self.stdout.contains(text) || self.stderr.contains(text),
            "no `{text}` in:\n{}\n{}",
            self.stderr,
            self.stdout
        );
        self
    }

    /// Asserts that every case passed, and none was skipped.
    #[track_caller]
    pub fn passes(&self) -> &Self {
        assert!(
            self.exits(0).cases().iter().all(|case| case["status"] == "passed"),
            "{}",
            self.stderr
        );
        self
    }

    /// Asserts that the run failed, and that every failure is of `kind`.
    #[track_caller]
    pub fn fails(&self, kind: &str) -> &Self {
        let kinds: Vec<_> = self.exits(1).cases().iter().flat_map(kinds).collect();
        assert!(
            !kinds.is_empty() && kinds.iter().all(|found| found == kind),
            "{kinds:?}\n{}",
            self.stderr
        );
        self
    }

    /// Standard output as JSON.
    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|error| panic!("{error}\n{}\n{}", self.stderr, self.stdout))
    }

    /// The cases of the report on standard output.
    #[track_caller]
    pub fn cases(&self) -> Vec<Value> {
        self.json()["cases"].as_array().unwrap().clone()
    }

    /// Asserts that neither stream has `text`.
    #[track_caller]
    pub fn never_says(&self, text: &str) -> &Self {
        let all = format!("{}\n{}", self.stderr, self.stdout);
        assert!(!all.contains(text), "`{text}` in:\n{all}");
        self
    }

    /// Asserts that each case ends as its name says: `mismatch: why` with a failure of that kind,
    /// `skipped: why` skipped, one with the value `wrong=1` in a mismatch, and any other in a pass.
    #[track_caller]
    pub fn ends_as_named(&self) -> &Self {
        assert!(matches!(self.code, Some(0 | 1)), "{}", self.stderr);
        let mut surprises = self.verdicts();
        surprises.retain(|line| {
            let (name, verdict) = line.rsplit_once(": ").unwrap();
            let otherwise = if name.contains("wrong=1") { "mismatch" } else { "passed" };
            let expected = name.split_once(": ").map_or(otherwise, |(kind, _)| kind);
            verdict.split(' ').any(|found| found != expected)
        });
        assert!(surprises.is_empty(), "{}\nunexpected: {surprises:#?}", self.stderr);
        self
    }

    /// The first case whose name contains `part`.
    #[track_caller]
    pub fn case(&self, part: &str) -> Value {
        let is_it = |case: &Value| case["name"].as_str().unwrap().contains(part);
        self.cases().into_iter().find(is_it).unwrap_or_else(|| panic!("no `{part}`: {self:?}"))
    }

    /// Asserts that the report of the case whose name contains `part` has each of `texts`.
    #[track_caller]
    pub fn case_says(&self, part: &str, texts: &[&str]) -> &Self {
        let mut case = self.case(part);
        case["name"].take();
        case["rerun"].take();
        let case = case.to_string();
        texts.iter().for_each(|text| assert!(case.contains(text), "no `{text}` in {case}"));
        self
    }

    /// Each case as `name: status` or `name: kind kind`.
    #[track_caller]
    pub fn verdicts(&self) -> Vec<String> {
        let verdict = |case: &Value| match case["status"].as_str().unwrap() {
            "failed" => kinds(case).join(" "),
            status => status.to_owned(),
        };
        self.cases()
            .iter()
            .map(|case| format!("{}: {}", case["name"].as_str().unwrap(), verdict(case)))
            .collect()
    }
}

fn kinds(case: &Value) -> Vec<String> {
    case["failures"]
        .as_array()
        .unwrap()
        .iter()
        .map(|failure| failure["kind"].as_str().unwrap().to_owned())
        .collect()
}
