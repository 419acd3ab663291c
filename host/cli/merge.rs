//! `kernjob merge`.

use std::path::PathBuf;

use kernjob_job::Problem;
use kernjob_report::{Exit, Report};

use crate::reports::{ReportFlags, Reports};

#[derive(clap::Args)]
pub struct Arguments {
    /// The JSON report of every shard, or of one whole run
    #[arg(required = true, value_name = "REPORT.json")]
    inputs: Vec<PathBuf>,
    #[command(flatten)]
    flags: ReportFlags,
}

pub fn run(Arguments { inputs, flags }: &Arguments) -> Result<Exit, Problem> {
    for (format, destination) in flags.destinations()? {
        if let Some(input) = inputs.iter().find(|input| destination.is(input)) {
            let message = format!(
                "`--{}` would replace {}, which is being merged",
                format.flag(),
                input.display()
            );
            return Err(Problem::new(message).help("write the merged report to another file"));
        }
    }
    let report = Report::merge(inputs)?;
    Ok(Reports::new(report.run(), &flags.quietened())?.replay(report))
}
