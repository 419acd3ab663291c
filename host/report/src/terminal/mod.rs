//! What people see: a line for each case, the reasons for each failure, and a summary.

mod explain;
mod names;
mod progress;
mod snippets;
pub(crate) mod timing;

use std::collections::{BTreeSet, HashSet};
use std::io::Write;
use std::path::Path;
use std::time::{Duration, Instant};

use annotate_snippets::Level;
use anstyle::{AnsiColor, Style};
use kernjob_events::{Event, Status};

use crate::exit::Exit;
use crate::finding::Finding;
use crate::github::defuse;
use crate::model::{Case, Figure, Problem, duration};
use crate::run::{Purpose, Run};
use crate::summary::Summary;
use names::{label, printable};
use progress::Progress;

const GOOD: Style = AnsiColor::Green.on_default().bold();
const BAD: Style = AnsiColor::Red.on_default().bold();
const NOTABLE: Style = AnsiColor::Yellow.on_default().bold();
const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();

/// How many lines of a case's output are shown without `--verbose`.
const OUTPUT_LINES: usize = 40;
/// How many failed cases the summary names again.
const RECALLED: usize = 20;

/// What the terminal shows, and where.
#[derive(Clone, Debug)]
pub struct TerminalOptions {
    /// The kind of run.
    pub run: Run,
    /// Show all output of every case.
    pub verbose: bool,
    /// Show no line for a case that passes.
    pub quiet: bool,
    /// Leave standard output to a report.
    pub avoid_stdout: bool,
    /// Print nothing that GitHub Actions would take for a command.
    pub in_github_actions: bool,
}

/// Prints events as they come. Verdicts go to standard output and errors to standard error.
pub struct Terminal {
    options: TerminalOptions,
    started: Instant,
    progress: Option<Progress>,
    devices: BTreeSet<String>,
    failed: Vec<String>,
    /// The cases of one job tend to share their warnings.
    warned: HashSet<Problem>,
    waits: HashSet<String>,
}

/// Prints an error that ends a command before any run.
pub fn print_error(problem: &kernjob_job::Problem) {
    let _ = write!(anstream::stderr(), "{}", snippets::problem(Level::ERROR, &problem.into()));
}

/// A problem as the terminal shows it, without colours.
pub fn plain_problem(problem: &kernjob_job::Problem) -> String {
    anstream::adapter::strip_str(&snippets::problem(Level::ERROR, &problem.into())).to_string()
}

/// A case's failures, its output and its rerun command, without colours.
pub fn plain_failures(case: &Case) -> String {
    let failures: String = case.failures.iter().map(snippets::failure).collect();
    let rerun: String = case.rerun.iter().map(|command| format!("rerun: {command}\n")).collect();
    format!("{}{}{rerun}", anstream::adapter::strip_str(&failures), case.output)
}

/// Prints a warning outside a run.
pub fn print_warning(problem: &kernjob_job::Problem) {
    let _ = write!(anstream::stderr(), "{}", snippets::problem(Level::WARNING, &problem.into()));
}

impl Terminal {
    /// Starts the clock.
    pub fn new(options: TerminalOptions) -> Self {
        Self {
            options,
            started: Instant::now(),
            progress: Progress::new(),
            devices: BTreeSet::new(),
            failed: Vec::new(),
            warned: HashSet::new(),
            waits: HashSet::new(),
        }
    }

    /// Makes the summary give `time`, for a run that happened elsewhere.
    pub fn took(&mut self, time: Duration) {
        self.started = Instant::now().checked_sub(time).unwrap_or(self.started);
    }

    /// Shows `finding`.
    pub fn add(&mut self, finding: &Finding) {
        match finding {
            Finding::Case(case) => self.case(case),
            Finding::Error(error) => {
                self.print(true, &snippets::problem(Level::ERROR, &error.problem))
            }
            Finding::Warning(problem) => {
                self.print(true, &snippets::problem(Level::WARNING, problem))
            }
        }
    }

    /// Shows how the run is going. What `event` has found is left to [`Self::add`].
    pub fn record(&mut self, event: &Event) {
        self.progress.iter_mut().for_each(|progress| progress.record(event));
        match event {
            Event::Saved(_, files) => self.print(false, &self.saved(files)),
            Event::Explained(id, explanation) => {
                let (label, device) = (label(id.job.display(), &id.name), &explanation.device);
                let body = printable(&explain::render(explanation));
                self.print(false, &format!("{BOLD}{label}{BOLD:#} on {device}\n{body}\n"));
            }
            Event::Listed(id) => self.print(false, &format!("{}\n", printable(&id.to_string()))),
            Event::Waiting(message) if self.waits.insert(message.clone()) => {
                self.print(true, &format!("{NOTABLE} WAIT{NOTABLE:#} {}\n", printable(message)));
            }
            _ => {}
        }
    }

    /// A reader that has gone away, as `head` does, changes no verdict.
    fn print(&self, is_error: bool, text: &str) {
        let text = if self.options.in_github_actions { &defuse(text) } else { text };
        let write = || match is_error || self.options.avoid_stdout {
            true => _ = anstream::stderr().write_all(text.as_bytes()),
            false => _ = anstream::stdout().write_all(text.as_bytes()),
        };
        match &self.progress {
            Some(progress) => progress.bar.suspend(write),
            None => write(),
        }
    }

    fn case(&mut self, case: &Case) {
        let TerminalOptions { run: Run { purpose, .. }, verbose, quiet, .. } = &self.options;
        self.devices
            .extend(case.device.iter().flat_map(|names| names.split(" + ")).map(str::to_owned));
        let is_routine = case.status == Status::Passed
            && case.not_checked.is_none()
            && (*quiet || matches!(purpose, Purpose::Check | Purpose::Init | Purpose::Explain));
        let mut text = String::new();
        if !is_routine {
            text += &(self.headline(case) + &printable(&timing::steps(&case.timings)));
            text.extend(case.tuning.iter().map(|it| printable(&timing::tuning(it, *verbose))));
        }
        if case.status == Status::Failed {
            text.extend(case.failures.iter().map(snippets::failure));
            self.failed
                .extend((self.failed.len() < RECALLED).then(|| label(&case.job, &case.name)));
        }
        if *verbose || case.status == Status::Failed || matches!(purpose, Purpose::Run) && !quiet {
            text += &self.output(&case.output);
            for Figure { check, name, value } in &case.figures {
                text += &printable(&format!("      {check}: {name} = {:?}\n", value.0));
            }
        }
        text += &self.saved(&case.saved);
        if let Some(command) = &case.rerun {
            text += &format!("{DIM}rerun:{DIM:#} {}\n\n", printable(command));
        }
        self.print(false, &text);
        for warning in &case.warnings {
            if self.warned.insert(warning.clone()) {
                self.print(true, &snippets::problem(Level::WARNING, warning));
            }
        }
    }

    fn saved(&self, files: &[impl AsRef<Path>]) -> String {
        let shown = files.iter().filter(|_| !self.options.quiet);
        shown.map(|file| printable(&format!("      saved {}\n", file.as_ref().display()))).collect()
    }

    fn headline(&self, case: &Case) -> String {
        let (style, word) = match case.status {
            Status::Passed if matches!(self.options.run.purpose, Purpose::Build) => (GOOD, "BUILT"),
            Status::Passed if case.unchecked => (NOTABLE, "RAN"),
            Status::Passed => (GOOD, "PASS"),
            Status::Failed => (BAD, "FAIL"),
            Status::Skipped => (NOTABLE, "SKIP"),
            Status::Xfailed => (NOTABLE, "XFAIL"),
        };
        let mut line = format!("{style}{word:>5}{style:#} {}", label(&case.job, &case.name));
        if let Some(device) = case.device.as_ref().filter(|_| self.options.run.several_devices) {
            line += &format!(" on {device}");
        }
        if let Some(note) = case.reason.as_deref().or(case.unchecked.then_some("unchecked")) {
            line += &format!(": {}", printable(note));
        }
        if let Some(note) = case.not_checked_note() {
            line += &format!(": {NOTABLE}{}{NOTABLE:#}", printable(&note));
        }
        format!("{line} {DIM}({}){DIM:#}\n", time(duration(case.seconds)))
    }

    fn output(&self, output: &str) -> String {
        let shown = if self.options.verbose { usize::MAX } else { OUTPUT_LINES };
        let mut text: String = output
            .lines()
            .take(shown)
            .map(|line| format!("    {DIM}|{DIM:#} {}\n", printable(line)))
            .collect();
        if let more @ 1.. = output.lines().count().saturating_sub(shown) {
            text += &format!("    {DIM}| and {more} more lines, which --verbose shows{DIM:#}\n");
        }
        text
    }

    /// Prints the last lines.
    pub fn finish(&mut self, summary: &Summary) {
        self.progress.take().into_iter().for_each(|progress| progress.bar.finish_and_clear());
        if matches!(self.options.run.purpose, Purpose::List | Purpose::Init | Purpose::Explain)
            && summary.exit() == Exit::Success
        {
            return;
        }
        let mut text = String::new();
        if summary.finished() > 1 {
            text.extend(self.failed.iter().map(|label| format!("{BAD}failed:{BAD:#} {label}\n")));
            for job in summary.all_skipped() {
                text += &format!("{NOTABLE}every case skipped:{NOTABLE:#} {}\n", printable(job));
            }
        }
        let passed = match self.options.run.purpose {
            Purpose::List | Purpose::Check => "valid",
            Purpose::Explain => "explained",
            Purpose::Init | Purpose::Build => "built",
            Purpose::Test | Purpose::Run => "passed",
            Purpose::Tune => "tuned",
        };
        let errors = summary.invalid + summary.unavailable;
        let counts = [
            (summary.passed - summary.unchecked, GOOD, passed),
            (summary.unchecked, NOTABLE, "unchecked"),
            (summary.failed, BAD, "failed"),
            (summary.xfailed, NOTABLE, "xfailed"),
            match summary.deny_skips {
                true => (summary.skipped, BAD, "skipped, which --deny-skips forbids"),
                false => (summary.skipped, NOTABLE, "skipped"),
            },
            (summary.not_checked, NOTABLE, "with accesses not checked"),
            (summary.abandoned, NOTABLE, "not run"),
            (errors, BAD, if errors == 1 { "error" } else { "errors" }),
        ];
        let mut parts: Vec<_> = counts
            .iter()
            .filter(|(count, ..)| *count > 0)
            .map(|(count, style, word)| format!("{style}{count} {word}{style:#}"))
            .collect();
        match summary.exit() {
            Exit::Interrupted => parts.insert(0, format!("{BAD}interrupted{BAD:#}")),
            Exit::NothingRan => parts.insert(0, format!("{BAD}nothing ran{BAD:#}")),
            _ if parts.is_empty() => parts.push("no case in this shard".to_owned()),
            _ => {}
        }
        text += &format!("{} in {}", parts.join(", "), time(self.started.elapsed()));
        for (position, device) in self.devices.iter().enumerate() {
            text += &format!(" {} {device}", if position == 0 { "on" } else { "and" });
        }
        self.print(false, &(text + "\n"));
    }
}

fn time(time: Duration) -> String {
    if time < Duration::from_secs(1) {
        format!("{} ms", time.as_millis())
    } else {
        format!("{:.2} s", time.as_secs_f64())
    }
}
