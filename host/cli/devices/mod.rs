//! `kernjob devices`.

mod listing;

use std::io::Write;
use std::path::PathBuf;

use kernjob_job::Problem;
use kernjob_report::{Exit, print_error, print_warning};

use crate::flags::DeviceFlags;
use crate::reports::Destination;

/// How a list of devices begins.
const MARK: &str = r#"{"format":1,"devices":"#;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    devices: DeviceFlags,
    /// Show every property, under its name in expressions
    #[arg(long, short)]
    verbose: bool,
    /// Write every property as JSON, to a file or else to standard output
    #[arg(long, value_name = "FILE", num_args = 0..=1, default_missing_value = "-")]
    json: Option<PathBuf>,
}

pub fn list(arguments: &Arguments) -> Result<Exit, Problem> {
    let json =
        arguments.json.as_ref().map(|path| Destination::new("json", path, MARK)).transpose()?;
    let devices = arguments.devices.discover()?.finish();
    devices.warnings().iter().for_each(print_warning);
    let listed = match devices.matching_any(&arguments.devices.device) {
        Ok(listed) => listed,
        Err(problem) => {
            print_error(&problem);
            return Ok(Exit::Unavailable);
        }
    };
    let default = devices.select(&[]).ok().map(|targets| targets[0][0]);
    let default = default.filter(|best| !best.may_replace_a_gpu).map(|best| best.id);
    if !json.as_ref().is_some_and(Destination::is_stdout) {
        let text = if arguments.verbose {
            listing::verbose(&listed)
        } else {
            listing::table(&listed, default)
        };
        let _ = std::io::stdout().write_all(text.as_bytes());
    }
    json.iter().try_for_each(|json| {
        json.write(|out| out.write_all(listing::json(&listed, default).as_bytes()))
    })?;
    devices.dismiss();
    Ok(Exit::Success)
}
