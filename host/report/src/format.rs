//! The kinds of report file.

use std::io::{self, Write};

use crate::model::Report;
use crate::{html, junit, trace};

/// A way to write a [`Report`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// The report itself.
    Json,
    /// JUnit XML.
    Junit,
    /// A page for a browser.
    Html,
    /// Chrome's trace events, which Perfetto opens.
    Trace,
}

impl Format {
    /// The flag that asks for it, without dashes.
    pub fn flag(self) -> &'static str {
        match self {
            Self::Json => "json",
            Self::Junit => "junit",
            Self::Html => "html",
            Self::Trace => "trace",
        }
    }

    /// How every such file begins, white space aside.
    pub fn mark(self) -> &'static str {
        match self {
            Self::Json => r#"{"format": 1, "incomplete":"#,
            Self::Junit => r#"<?xml version="1.0" encoding="UTF-8"?> <testsuites name="kernjob""#,
            Self::Html => "<!doctype html> <!-- kernjob report -->",
            Self::Trace => r#"{"otherData": {"generator": "kernjob""#,
        }
    }

    /// Writes `report`.
    pub fn write(self, report: &Report, out: &mut dyn Write) -> io::Result<()> {
        match self {
            Self::Json => serde_json::to_writer_pretty(&mut *out, report)?,
            Self::Junit => junit::write(report, out)?,
            Self::Html => html::write(report, out)?,
            Self::Trace => trace::write(report, out)?,
        }
        writeln!(out)
    }

    /// Writes the same data, escaped so that GitHub Actions finds no command in it.
    pub fn write_to_log(self, report: &Report, out: &mut dyn Write) -> io::Result<()> {
        let mut bytes = Vec::new();
        self.write(report, &mut bytes)?;
        let text = String::from_utf8_lossy(&bytes);
        let inert = match self {
            // No line of JSON begins with a colon.
            Self::Json | Self::Trace => text.replace("##[", r"#\u0023["),
            Self::Junit | Self::Html => text.replace("##[", "#&#35;[").replace("::", ":&#58;"),
        };
        out.write_all(inert.as_bytes())
    }
}
