//! GitHub Actions, which reads commands from whatever a step prints.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use kernjob_events::Status;
use kernjob_job::EXTENSION;

use crate::model::{Place, Report};
use crate::text;

/// GitHub shows no more than this many errors for a step, and as many warnings.
const MOST_ANNOTATIONS: usize = 10;
const MOST_MESSAGE_BYTES: usize = 4000;

/// The run is a step of a workflow.
#[derive(Debug)]
pub struct Actions {
    /// The checkout, to which an annotation's path is relative.
    workspace: Option<PathBuf>,
}

struct Annotation<'a> {
    file: Option<&'a str>,
    position: Option<(usize, usize)>,
    title: String,
    message: String,
}

impl Actions {
    /// None outside a workflow.
    pub fn detect() -> Option<Self> {
        let workspace =
            std::env::var_os("GITHUB_WORKSPACE").and_then(|path| std::fs::canonicalize(path).ok());
        std::env::var_os("GITHUB_ACTIONS")
            .is_some_and(|value| value == "true")
            .then_some(Self { workspace })
    }

    /// The commands that mark each error and failure at its line, and each job whose accesses were
    /// not checked.
    pub fn annotations(&self, report: &Report) -> String {
        self.errors(report) + &self.warnings(report)
    }

    fn warnings(&self, report: &Report) -> String {
        let mut seen = HashSet::new();
        (report.cases.iter())
            .filter(|case| seen.insert((&case.job, &case.not_checked)))
            .filter_map(|case| {
                Some(Annotation::new(&[], Some(&case.job), case.id(), case.not_checked_note()?))
            })
            .take(MOST_ANNOTATIONS)
            .map(|annotation| self.command("warning", &annotation))
            .collect()
    }

    fn errors(&self, report: &Report) -> String {
        let of_run = |places, message| Annotation::new(places, None, "kernjob".to_owned(), message);
        let shortfall = report.shortfall().map(|why| of_run(&[], why));
        let problems = report.errors.iter().map(|error| &error.problem);
        let errors = problems.map(|problem| of_run(&problem.places, text::problem(problem)));
        let failed = report.cases.iter().filter(|case| case.status == Status::Failed);
        let failures = failed.flat_map(|case| {
            case.failures.iter().map(move |failure| {
                let device = case.device.as_ref().map(|device| format!(" on {device}"));
                let title = case.id() + &device.unwrap_or_default();
                let message = text::failures(case, std::slice::from_ref(failure));
                Annotation::new(&failure.places, Some(&case.job), title, message)
            })
        });
        // A thousand cases that fail at one line must not crowd out a failure elsewhere.
        let (mut seen, mut firsts, mut repeats) = (HashSet::new(), Vec::new(), Vec::new());
        for annotation in shortfall.into_iter().chain(errors).chain(failures) {
            let is_first = seen.insert((annotation.file, annotation.position));
            let list = if is_first { &mut firsts } else { &mut repeats };
            list.extend((list.len() < MOST_ANNOTATIONS).then_some(annotation));
        }
        firsts
            .iter()
            .chain(&repeats)
            .take(MOST_ANNOTATIONS)
            .map(|annotation| self.command("error", annotation))
            .collect()
    }

    fn command(
        &self,
        level: &str,
        Annotation { file, position, title, message }: &Annotation<'_>,
    ) -> String {
        let data = |text: &str| {
            defuse(text)
                .replace('%', "%25")
                .replace('\r', "%0D")
                .replace('\n', "%0A")
                .replace(char::is_control, " ")
        };
        let property = |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");
        let file = file.map(|file| format!("file={},", property(&self.in_workspace(file))));
        let position = position.map(|(line, column)| format!("line={line},col={column},"));
        format!(
            "::{level} {}{}title={}::{}\n",
            file.unwrap_or_default(),
            position.unwrap_or_default(),
            property(title),
            data(&message[..message.floor_char_boundary(MOST_MESSAGE_BYTES)])
        )
    }

    fn in_workspace(&self, file: &str) -> String {
        let relative = || {
            let path = Path::new(file).canonicalize().ok()?;
            Some(path.strip_prefix(self.workspace.as_ref()?).ok()?.display().to_string())
        };
        relative().unwrap_or_else(|| file.to_owned())
    }
}

impl<'a> Annotation<'a> {
    /// At a kernel's line if there is one, since that is what to mend.
    fn new(places: &'a [Place], job: Option<&'a str>, title: String, message: String) -> Self {
        let place = places.iter().find(|place| !place.file.ends_with(EXTENSION)).or(places.first());
        let position = place.map(|place| (place.line, place.column));
        Self { file: place.map(|place| place.file.as_str()).or(job), position, title, message }
    }
}

/// Breaks up what GitHub Actions takes for a command: `::` first on a line, or `##[` anywhere.
/// Other than ASCII counts for nothing, since an invisible character may be dropped on the way.
/// So does a colour code.
pub(crate) fn defuse(text: &str) -> String {
    let (mut defused, mut line) = (String::new(), String::new());
    let mut chars = text.chars().peekable();
    while let Some(c) = chars.next() {
        if c == ':' && line == ":" || c == '[' && line.ends_with("##") {
            defused.push(' ');
        }
        defused.push(c);
        match c {
            '\n' | '\r' => line.clear(),
            '\x1b' => {
                defused.extend(chars.next_if_eq(&'['));
                defused
                    .extend(std::iter::from_fn(|| chars.next_if(|c| "0123456789;".contains(*c))));
                defused.extend(chars.next_if_eq(&'m'));
            }
            ' ' if !line.is_empty() => line.push(c),
            _ => line.extend(c.is_ascii_graphic().then_some(c)),
        }
    }
    defused
}

#[cfg(test)]
mod tests {
    use super::defuse;

    #[test]
    fn only_commands_are_changed() {
        assert_eq!(defuse("a::b ## [c]\n: :d"), "a::b ## [c]\n: :d");
        assert_eq!(defuse("a\r\t ::b::c ###[d]"), "a\r\t : :b::c ### [d]");
        assert_eq!(defuse("\u{a0}:\u{200d}:a #\u{200d}#[b]"), "\u{a0}:\u{200d} :a #\u{200d}# [b]");
        assert_eq!(defuse("\x1b[1m::a ##\x1b[0m[b]"), "\x1b[1m: :a ##\x1b[0m [b]");
    }
}
