//! The flags that ask for reports.

use std::path::{Path, PathBuf};

use kernjob_job::Problem;
use kernjob_report::Format;

use super::destination::Destination;

/// Which reports to write, and how much to show.
#[derive(clap::Args, Default, Clone)]
pub struct ReportFlags {
    /// Write a JSON report; `-` for standard output
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Write a JUnit XML report; `-` for standard output
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Write a report for a browser, as DIR/index.html
    #[arg(long, value_name = "DIR")]
    html: Option<PathBuf>,
    /// Write a timeline of host and devices for Perfetto; `-` for standard output
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
    /// Show everything that kernels and plugins print, for every case
    #[arg(long, short)]
    pub(super) verbose: bool,
    /// Show no line for a case that passes
    #[arg(long, short, conflicts_with = "verbose")]
    pub(super) quiet: bool,
}

impl ReportFlags {
    pub fn wants_trace(&self) -> bool {
        self.trace.is_some()
    }

    /// The same, with no line for a case that passes unless `--verbose` asks for it.
    pub fn quietened(&self) -> Self {
        Self { quiet: !self.verbose, ..self.clone() }
    }

    /// Where each report goes. JSON is last, so that it can tell of a failure to write the others.
    pub fn destinations(&self) -> Result<Vec<(Format, Destination)>, Problem> {
        let page = self.html.as_deref().map(page_in).transpose()?;
        let asked = [
            (Format::Html, &page),
            (Format::Trace, &self.trace),
            (Format::Junit, &self.junit),
            (Format::Json, &self.json),
        ];
        let mut all: Vec<(Format, Destination)> = Vec::new();
        for (format, path) in asked {
            let Some(path) = path else { continue };
            let destination = Destination::new(format.flag(), path, format.mark())?;
            if let Some((other, _)) =
                all.iter().find(|(_, other)| other.collides_with(&destination))
            {
                let name =
                    if destination.is_stdout() { Path::new("standard output") } else { path };
                let message = format!(
                    "`--{}` and `--{}` both write to {}",
                    format.flag(),
                    other.flag(),
                    name.display()
                );
                return Err(Problem::new(message).help("give each report a file of its own"));
            }
            all.push((format, destination));
        }
        Ok(all)
    }
}

fn page_in(folder: &Path) -> Result<PathBuf, Problem> {
    let kind = match folder {
        _ if folder == Path::new("-") => "standard output",
        _ if folder.exists() && !folder.is_dir() => "a file",
        _ if crate::find::is_job(folder) => "the name of a job",
        _ => return Ok(folder.join("index.html")),
    };
    let message = format!("`--html` needs a folder, but {} is {kind}", folder.display());
    Err(Problem::new(message).help("`--html report` writes report/index.html"))
}
