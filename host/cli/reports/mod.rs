//! Sends a run's events to the terminal and to the reports that were asked for.

mod destination;
mod flags;

use std::io::{self, Write};

use kernjob_events::{Event, Status};
use kernjob_job::Problem;
use kernjob_report::{
    Actions, Case, Exit, Finding, Format, Purpose, Recorder, Report, Run, Summary, Terminal,
    TerminalOptions,
};

pub use destination::Destination;
pub use flags::ReportFlags;

type Observer = Box<dyn FnMut(&Case) + Send>;

pub struct Reports {
    summary: Summary,
    terminal: Terminal,
    files: Vec<(Format, Destination)>,
    actions: Option<Actions>,
    /// Whether standard output is for another program to read.
    is_stdout_data: bool,
    /// None if no report needs one.
    recorder: Option<Recorder>,
    /// Is told of each finished case.
    pub observer: Option<Observer>,
}

impl Reports {
    pub fn new(run: Run, flags: &ReportFlags) -> Result<Self, Problem> {
        let files = flags.destinations()?;
        let avoid_stdout = files.iter().any(|(_, destination)| destination.is_stdout());
        let actions = Actions::detect();
        let terminal = Terminal::new(TerminalOptions {
            run,
            verbose: flags.verbose,
            quiet: flags.quiet,
            avoid_stdout,
            in_github_actions: actions.is_some(),
        });
        let mut summary = Summary::default();
        summary.deny_skips = run.deny_skips;
        let wants_pictures =
            files.iter().any(|(format, _)| matches!(format, Format::Html | Format::Json));
        let recorder =
            (actions.is_some() || !files.is_empty()).then(|| Recorder::new(run, wants_pictures));
        let is_stdout_data = avoid_stdout || run.purpose == Purpose::List;
        Ok(Self { summary, terminal, files, actions, is_stdout_data, recorder, observer: None })
    }

    /// Shows a run that is over, and writes its reports.
    pub fn replay(mut self, mut report: Report) -> Exit {
        let findings = Finding::drain(&mut report);
        self.summary.abandoned = report.not_run;
        self.terminal.took(report.time());
        self.recorder = Some(report.into());
        findings.into_iter().for_each(|finding| self.add(finding));
        self.finish(false)
    }

    pub fn record(&mut self, event: &Event) {
        self.summary.record(event);
        self.terminal.record(event);
        self.recorder.iter_mut().for_each(|recorder| recorder.record(event));
        Finding::of(event).into_iter().for_each(|finding| self.add(finding));
    }

    pub fn add(&mut self, finding: Finding) {
        if !self.summary.add(&finding) {
            return;
        }
        self.terminal.add(&finding);
        if let Finding::Case(case) = &finding {
            self.observer.iter_mut().for_each(|observer| observer(case));
            // Annotations alone need no record of the cases that pass.
            if case.status == Status::Passed && self.files.is_empty() {
                return;
            }
        }
        if let Some(recorder) = &mut self.recorder {
            recorder.add(finding);
        }
    }

    pub fn finish(&mut self, interrupted: bool) -> Exit {
        self.summary.interrupted = interrupted;
        let files = std::mem::take(&mut self.files);
        for (format, destination) in &files {
            if let Err(problem) = self.write(*format, destination) {
                self.record(&Event::Unavailable(problem));
            }
        }
        self.terminal.finish(&self.summary);
        if let (Some(actions), Some(mut recorder)) = (&self.actions, self.recorder.take()) {
            let annotations = actions.annotations(recorder.report(&self.summary));
            if !self.is_stdout_data {
                let _ = io::stdout().write_all(annotations.as_bytes());
            } else if !files.iter().any(|(_, destination)| destination.is_stderr()) {
                let _ = io::stderr().write_all(annotations.as_bytes());
            }
        }
        self.summary.exit()
    }

    fn write(&mut self, format: Format, destination: &Destination) -> Result<(), Problem> {
        let Some(recorder) = &mut self.recorder else { return Ok(()) };
        let report = recorder.report(&self.summary);
        let is_logged =
            self.actions.is_some() && (destination.is_stdout() || destination.is_stderr());
        destination.write(|out| {
            if is_logged { format.write_to_log(report, out) } else { format.write(report, out) }
        })
    }
}
