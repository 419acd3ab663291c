//! Sends a run's events to the terminal and to the reports that were asked for.

use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use kernjob_job::Problem;
use kernjob_report::{Exit, JsonReport, Summary, Terminal, TerminalOptions};
use kernjob_runner::{Event, Goal, write_file};

use crate::args::Flags;

/// Where a report goes.
pub struct Destination(PathBuf);

impl Destination {
    /// Refuses a file that holds something other than an earlier report, which begins with `mark`.
    /// A forgotten file name, as in `--json a.job.toml`, must not destroy a job.
    pub fn new(flag: &str, path: &Path, mark: &str) -> Result<Self, Problem> {
        let destination = Self(path.to_owned());
        if destination.is_stdout() {
            return Ok(destination);
        }
        let mut head = Vec::new();
        if path.is_file() {
            let read = std::fs::File::open(path)
                .and_then(|file| file.take(mark.len() as u64).read_to_end(&mut head));
            read.map_err(|error| destination.unwritable(&error))?;
        }
        let is_named_so =
            path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(flag));
        if path.is_dir()
            || crate::find::is_job(path)
            || !(is_named_so || mark.as_bytes().starts_with(&head))
        {
            let problem = Problem::new(format!(
                "`--{flag}` would replace {}, which is no report",
                path.display()
            ));
            return Err(problem.help(format!(
                "`--{flag}` takes the name of the file to write, or `-` for standard output"
            )));
        }
        Ok(destination)
    }

    pub fn is_stdout(&self) -> bool {
        self.0 == Path::new("-")
    }

    fn unwritable(&self, error: &io::Error) -> Problem {
        Problem::new(format!("cannot write {}: {error}", self.0.display()))
    }

    pub fn write(
        &self,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<(), Problem> {
        let buffered =
            |out: &mut dyn Write, write: Box<dyn FnOnce(&mut dyn Write) -> io::Result<()> + '_>| {
                let mut out = io::BufWriter::new(out);
                write(&mut out).and_then(|()| out.flush())
            };
        let written = if self.is_stdout() {
            buffered(&mut io::stdout().lock(), Box::new(write))
        } else if self.0.is_symlink() || self.0.exists() && !self.0.is_file() {
            // Such as /dev/stdout or a pipe, which a rename would replace.
            std::fs::File::create(&self.0).and_then(|mut file| buffered(&mut file, Box::new(write)))
        } else {
            std::fs::create_dir_all(self.0.parent().unwrap_or(Path::new("")))
                .and_then(|()| write_file(&self.0, |file| write(file)))
        };
        written.or_else(|error| {
            if error.kind() == io::ErrorKind::BrokenPipe {
                Ok(())
            } else {
                Err(self.unwritable(&error))
            }
        })
    }
}

pub struct Reports {
    summary: Summary,
    terminal: Terminal,
    json: Option<(Destination, JsonReport)>,
}

impl Reports {
    pub fn new(goal: &Goal, flags: &Flags, several_devices: bool) -> Result<Self, Problem> {
        let json =
            flags.json.as_ref().map(|path| Destination::new("json", path, "{")).transpose()?;
        let avoid_stdout = json.as_ref().is_some_and(Destination::is_stdout);
        let terminal = Terminal::new(TerminalOptions {
            goal: goal.clone(),
            verbose: flags.verbose,
            quiet: flags.quiet,
            avoid_stdout,
            several_devices,
        });
        Ok(Self {
            summary: Summary::default(),
            terminal,
            json: json.map(|destination| (destination, JsonReport::default())),
        })
    }

    pub fn record(&mut self, event: &Event) {
        if self.summary.record(event) {
            self.terminal.record(event);
            self.json.iter_mut().for_each(|(_, report)| report.record(event));
        }
    }

    pub fn finish(&mut self, interrupted: bool) -> Exit {
        self.summary.interrupted = interrupted;
        if let Some((destination, mut report)) = self.json.take()
            && let Err(problem) = destination.write(|out| report.write(&self.summary, out))
        {
            self.record(&Event::Unavailable(problem));
        }
        self.terminal.finish(&self.summary);
        self.summary.exit()
    }
}
