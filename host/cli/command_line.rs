//! The command lines that repeat a part of this one. They are read off the parser, so each has
//! every flag that it does not name to leave out.

use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::sync::OnceLock;

use clap::parser::ValueSource;
use clap::{ArgMatches, Command, Parser};
use kernjob_runner::{Options, Rerun};

use crate::flags::PythonFlags;

/// These concern only the process that submits tasks and merges their reports.
const OF_SUBMITTER: &[&str] =
    &["slurm", "shards", "sbatch", "json", "junit", "html", "trace", "quiet"];
/// These choose cases, or write what a run of one case should not replace.
const OF_SUITE: &[&str] =
    &["filter", "tag", "skip-tag", "failed", "shard", "fail-fast", "watch", "save-baseline", "t4"];
/// A case that passes with these would pass without them, on the same device.
const NEUTRAL: &[&str] = &[
    "device",
    "remote",
    "jobs",
    "lock-timeout",
    "max-memory",
    "no-cache",
    "allow-python",
    "deny-skips",
    "verbose",
];

/// The command, its arguments and their parser. Under `cargo test` there are none.
static GIVEN: OnceLock<(String, ArgMatches, Command)> = OnceLock::new();

/// The command of this process. A mistake in it ends the process.
pub fn parse<Cli: Parser>() -> Cli {
    let mut parser = Cli::command();
    let mut matches = parser.get_matches_mut();
    let cli = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    let (verb, given) = matches.remove_subcommand().expect("the parser requires a command");
    GIVEN.get_or_init(|| (verb, given, parser));
    cli
}

/// The flags of this command as words, apart from those that are `left_out`.
fn flags(left_out: &[&[&str]]) -> Vec<OsString> {
    let Some((verb, given, cli)) = GIVEN.get() else { return Vec::new() };
    let (left_out, mut words) = (left_out.concat(), Vec::new());
    for argument in cli.find_subcommand(verb).iter().flat_map(|command| command.get_arguments()) {
        let id = argument.get_id().as_str();
        let Some(name) = argument.get_long().filter(|name| !left_out.contains(name)) else {
            continue;
        };
        if given.value_source(id) != Some(ValueSource::CommandLine) {
            continue;
        }
        if argument.get_action().takes_values() {
            words.extend(given.get_raw(id).into_iter().flatten().flat_map(|v| flag(name, v)));
        } else {
            words.push(format!("--{name}").into());
        }
    }
    words
}

/// The same for a command that may run in another shell, which lacks KERNJOB_ALLOW_PYTHON.
fn flags_for_elsewhere(left_out: &[&[&str]]) -> Vec<OsString> {
    let (mut words, allow) = (flags(left_out), OsString::from("--allow-python"));
    if PythonFlags::default().is_allowed() && !words.contains(&allow) {
        words.push(allow);
    }
    words
}

fn flag(name: &str, value: impl AsRef<OsStr>) -> Vec<OsString> {
    let (name, value) = (OsString::from(format!("--{name}")), value.as_ref().to_owned());
    if value.as_encoded_bytes().starts_with(b"-") {
        vec![[name, value].join(OsStr::new("="))]
    } else {
        vec![name, value]
    }
}

fn quoted(words: &[OsString]) -> String {
    let words: Vec<_> = words.iter().map(|word| word.to_string_lossy()).collect();
    let quoter = shlex::Quoter::new().allow_nul(true);
    quoter.join(words.iter().map(|word| &**word)).unwrap_or_default()
}

/// The arguments of this `kernjob test` that its Slurm tasks need.
pub fn for_tasks(paths: &[impl AsRef<OsStr>], wants_trace: bool) -> Vec<OsString> {
    let mut words = flags_for_elsewhere(&[OF_SUBMITTER]);
    // The timelines are then in the JSON reports.
    words.extend(wants_trace.then(|| "--trace=/dev/null".into()));
    words.push("--".into());
    words.extend(paths.iter().map(OsString::from));
    words
}

/// The command that runs one case again.
pub fn rerun(options: &Options, Rerun { job, case, device }: Rerun<'_>) -> String {
    let verb = GIVEN.get().map_or("test", |(verb, ..)| verb);
    let is_like_flag = job.as_os_str().as_encoded_bytes().starts_with(b"-");
    let job = Path::new(if is_like_flag { "." } else { "" }).join(job);
    let mut words = vec!["kernjob".into(), verb.into(), job.into()];
    words.extend(case.into_iter().flat_map(|name| flag("filter", format!("[{name}]"))));
    let devices = match device.filter(|_| !options.devices.is_empty()) {
        Some(id) => &vec![id.to_string()],
        None => &options.devices,
    };
    words.extend(devices.iter().flat_map(|selector| flag("device", selector)));
    words.extend(flags_for_elsewhere(&[OF_SUBMITTER, OF_SUITE, &["device"]]));
    quoted(&words)
}

/// The flags that change what is tested on a device.
pub fn conditions() -> String {
    quoted(&flags(&[OF_SUBMITTER, OF_SUITE, NEUTRAL]))
}
