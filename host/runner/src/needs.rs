//! Every file that any case of a job could read, found without running it or reading its data.

use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;

use kernjob_devices::Device;
use kernjob_engine::Headers;
use kernjob_expr::{Error, Result, Scope, Span, Value, evaluate};
use kernjob_job::manifest::{Action, Define, Loop, Program, Source, Step, Text};
use kernjob_job::{Frame, Job, Names, Problem, file_and_line, read_text, split_options};
use kernjob_os::paths::folder_of;
use kernjob_record::Digest;
use kernjob_record::paths::input_name;

use crate::tuned;

/// How many rounds of a case's loops are tried for the names of files.
const MAX_ROUNDS: usize = 100_000;

/// What a job needs. Paths start with the job's folder, unless the job has them absolute.
#[derive(Debug, Default)]
pub struct Needs {
    /// The job's own files, sources, headers, data, plugins, accepted snapshots and tuned values.
    pub files: BTreeSet<PathBuf>,
    /// The folders that are searched for headers.
    pub folders: BTreeSet<PathBuf>,
    /// The names that could not be worked out.
    pub unknown: Vec<Problem>,
    /// The programs whose headers are a best guess.
    pub doubts: Vec<Problem>,
}

impl Needs {
    /// Those of `job` on `device`. Without one, names that depend on it are unknown.
    pub fn of(job: &Job, device: Option<&Device>) -> Self {
        let mut search = Search { job, needs: Self::default(), scanned: HashSet::new(), rounds: 0 };
        search.needs.files.extend(job.files.paths().map(PathBuf::from));
        let mut has_snapshots = false;
        for case in (0..job.case_count()).map(|index| job.case(index)) {
            search.case(&Names::new(&case, device.map(|device| &device.values), None));
            has_snapshots |= case.manifest().checks.iter().any(|check| check.snapshot.is_some());
        }
        if has_snapshots {
            search.needs.files.extend(kernjob_snapshot::accepted_files(&job.path));
        }
        search.needs.files.extend(tuned::file(&job.path));
        search.needs
    }

    /// A digest of the names and contents of the files of `job`, the same in any checkout.
    pub(crate) fn digest_of(job: &Job) -> Digest {
        let describe = |file: &PathBuf| {
            format!("{:?}", (input_name(&job.path, file), Digest::of_path(file).ok()))
        };
        let files: BTreeSet<_> = Self::of(job, None).files.iter().map(describe).collect();
        Digest::of_bytes(String::from_iter(files).as_bytes())
    }
}

struct Search<'a> {
    job: &'a Job,
    needs: Needs,
    /// Most cases have the programs of the one before.
    scanned: HashSet<(Vec<PathBuf>, Vec<PathBuf>, String, Span)>,
    rounds: usize,
}

impl Search<'_> {
    fn case(&mut self, names: &Names<'_>) {
        let manifest = names.case.manifest();
        self.rounds = 0;
        for program in manifest.programs.values() {
            self.program(&program.value, program.span, names);
        }
        let plugins = manifest.plugins.values().map(|plugin| &plugin.value.path);
        let inits = manifest.buffers.values().filter_map(|buffer| buffer.value.init.as_ref());
        let references = manifest.checks.iter().filter_map(|check| check.expect.as_ref());
        for name in plugins.chain(inits.chain(references).flat_map(files_in)) {
            self.file(name, names);
        }
        for at in manifest.allow.iter().filter_map(|allow| allow.at.as_ref()) {
            let text = self.text(at, names).unwrap_or_default();
            let file = file_and_line(&text).map(|(name, _)| self.job.files.resolve(name, at.span));
            self.needs.files.extend(file);
        }
        self.steps(&manifest.steps, &Frame::ahead(names, &[]));
    }

    fn text(&mut self, text: &Text, scope: &dyn Scope) -> Option<String> {
        let problem = match text.render(scope) {
            Ok(text) => return Some(text),
            Err(Error::Invalid(mistake)) => self.job.files.problem(&mistake),
            Err(_) => self.problem(text.span, "this name is known only when the job runs").help(
                "a pack can follow params, the matrix and loop variables, but not data or results",
            ),
        };
        if !self.needs.unknown.contains(&problem) {
            self.needs.unknown.push(problem);
        }
        None
    }

    fn problem(&self, span: Span, message: &str) -> Problem {
        Problem { excerpt: Some(self.job.files.excerpt(span)), ..Problem::new(message) }
    }

    fn path(&mut self, name: &Text, scope: &dyn Scope) -> Option<PathBuf> {
        Some(self.job.files.resolve(&self.text(name, scope)?, name.span))
    }

    fn file(&mut self, name: &Text, scope: &dyn Scope) -> Option<PathBuf> {
        self.path(name, scope).inspect(|path| _ = self.needs.files.insert(path.clone()))
    }

    fn program(&mut self, program: &Program, span: Span, names: &Names<'_>) {
        for compiled in program.spirv.iter().chain(&program.binary) {
            self.file(compiled, names);
        }
        let sources = program.source.iter().flat_map(|sources| &sources.0);
        let sources: Vec<_> = sources.filter_map(|name| self.file(name, names)).collect();
        let mut folders: Vec<_> =
            sources.iter().flat_map(|file| file.parent().map(PathBuf::from)).collect();
        folders.extend(program.code.iter().map(|code| self.job.files.resolve("", code.span)));
        folders.extend(program.include.0.iter().filter_map(|name| self.path(name, names)));
        // A macro can name a header, so those that might are searched with the code.
        let defines = program.defines.values().filter_map(|define| match &define.value {
            Define::Text(text) => text.render(names).ok(),
            Define::Literal(_) => None,
        });
        let mut words: Vec<_> = defines.collect();
        for options in &program.options.0 {
            let rendered = options.render(names).ok();
            // Options often depend on the device, and seldom name a folder.
            let place = self.job.files.excerpt(options.span);
            let has_folder = place.text[place.range].contains("-I");
            let rendered =
                rendered.or_else(|| has_folder.then(|| self.text(options, names)).flatten());
            let split = rendered.and_then(|text| split_options(&text, options.span).ok());
            let (named, others) = split.unwrap_or_default();
            folders.extend(named.iter().map(|folder| self.job.files.resolve(folder, options.span)));
            words.extend(others);
        }
        words.retain(|word| word.contains('.') && word.parse::<f64>().is_err());
        let words = words.join("\n");
        if self.scanned.insert((sources.clone(), folders.clone(), words.clone(), span)) {
            let inline = program.code.iter().map(|code| code.text.to_string());
            let texts =
                sources.iter().flat_map(|file| read_text(file)).chain(inline).chain([words]);
            self.headers(&texts.collect::<Vec<_>>().join("\n"), folders, span);
        }
    }

    fn headers(&mut self, code: &str, folders: Vec<PathBuf>, span: Span) {
        let headers = Headers::of_code(code, &folders);
        self.needs.files.extend(headers.found.into_iter().map(|(path, _)| path));
        // A folder that `-I` names need not exist.
        let exists = |folder: &PathBuf| folder_of(&folder.join("header")).is_dir();
        self.needs.folders.extend(folders.into_iter().filter(exists));
        if !headers.is_complete {
            let doubt = self
                .problem(span, "a macro names a header of this program, so the pack may lack it");
            self.needs.doubts.push(doubt.help("run the pack once, to be sure"));
        }
    }

    fn steps(&mut self, steps: &[Step], frame: &Frame<'_>) {
        for step in steps {
            let runs =
                || !matches!(step.when.as_ref().map(|when| when.holds(frame)), Some(Ok(false)));
            match &step.action {
                Action::Set(_, source) if runs() => {
                    files_in(source).into_iter().for_each(|name| _ = self.file(name, frame));
                }
                Action::Loop(repeat) if !files_set_in(repeat).is_empty() && runs() => {
                    self.rounds(repeat, 0, frame);
                }
                _ => {}
            }
        }
    }

    /// Goes through the values of a loop's variables from `axis` on, if names could depend on them.
    fn rounds(&mut self, repeat: &Loop, axis: usize, frame: &Frame<'_>) {
        let Some((name, range)) = repeat.variables.get_index(axis) else {
            return self.steps(&repeat.steps, frame);
        };
        let sequence =
            || -> Result<_> { evaluate(&range.value, frame)?.sequence(range.span).cloned() };
        let varies = files_set_in(repeat).iter().any(|name| name.as_plain().is_none());
        let values: Vec<Option<Value>> = match varies.then(sequence) {
            Some(Ok(items)) if self.rounds.saturating_add(items.len()) <= MAX_ROUNDS => {
                items.iter().map(Some).collect()
            }
            _ => vec![None],
        };
        self.rounds += values.len();
        for value in values {
            let variables = [frame.variables, &[(name.as_str(), value)]].concat();
            self.rounds(repeat, axis + 1, &Frame::ahead(frame.names, &variables));
        }
    }
}

fn files_in(source: &Source) -> Vec<&Text> {
    match source {
        Source::File(name, _) => vec![name],
        Source::Iterate { from, .. } => files_in(from),
        Source::Fields(fields) => {
            fields.value.values().flat_map(|field| files_in(&field.value)).collect()
        }
        Source::Expression(_) | Source::List(_) | Source::Cycle(_) | Source::Bytes(_) => vec![],
    }
}

fn files_set_in(repeat: &Loop) -> Vec<&Text> {
    let sources = Step::flatten(&repeat.steps).into_iter().filter_map(|step| match &step.action {
        Action::Set(_, source) => Some(source),
        _ => None,
    });
    sources.flat_map(files_in).collect()
}
