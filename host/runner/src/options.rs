//! Which cases a run takes, and how it runs them.

use std::num::NonZero;
use std::path::Path;
use std::time::Duration;

use kernjob_cache::Cache;
use kernjob_job::Setting;

/// One of several parts of a suite.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    /// Which part, from 1.
    pub index: usize,
    /// Of how many.
    pub count: usize,
}

impl std::str::FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let shard = text.split_once('/').and_then(|(index, count)| {
            Some(Self { index: index.parse().ok()?, count: count.parse().ok()? })
        });
        shard
            .filter(|shard| (1..=shard.count).contains(&shard.index))
            .ok_or("write it as I/N, with I from 1 to N")
    }
}

/// What sets one case apart from the others of its run.
#[derive(Clone, Copy, Debug)]
pub struct Rerun<'a> {
    /// Its job file or pack.
    pub job: &'a Path,
    /// Its name, if the job has other cases.
    pub case: Option<&'a str>,
    /// The id of its device, if it needs only one.
    pub device: Option<usize>,
}

/// Which cases of the jobs are taken.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// If there are any, a case runs only if its id contains one of them.
    pub filters: Vec<String>,
    /// If there are any, a case runs only if it has one of these tags.
    pub tags: Vec<String>,
    /// A case with one of these tags does not run.
    pub skipped_tags: Vec<String>,
    /// Whether the jobs are only some of those asked for, so that a setting or filter may match none.
    pub is_partial: bool,
    /// The part of the suite to run, if not all.
    pub shard: Option<Shard>,
    /// The words for what is tested, on which the shards of one suite must agree.
    pub conditions: Vec<String>,
}

/// How cases are run, whatever the mode.
#[derive(Clone, Debug)]
pub struct Options {
    /// The `--device` selectors. Each case runs once for each, or else on the best device.
    pub devices: Vec<String>,
    /// Values that replace the jobs' own.
    pub settings: Vec<Setting>,
    /// Whether the values that `tune` saved for the device replace the jobs' own.
    pub tuned: bool,
    /// Whether jobs may run Python files, which have no sandbox.
    pub allow_python: bool,
    /// Whether no case starts once one has failed.
    pub fail_fast: bool,
    /// Whether cases record their timelines.
    pub trace: bool,
    /// Whether cases tell which files they read.
    pub track_reads: bool,
    /// Writes the command that runs a failed case again.
    pub rerun: Option<fn(&Self, Rerun<'_>) -> String>,
    /// How long a case waits for a device's lock.
    pub lock_timeout: Duration,
    /// How many cases run at once.
    pub threads: NonZero<usize>,
    /// Where compiled programs and plugins are kept.
    pub cache: Cache,
    /// The most bytes that the host arrays of all running cases may take.
    pub max_memory: usize,
}

impl Options {
    /// Whether a case may run more than once, each time on another device.
    pub fn has_several_devices(&self) -> bool {
        self.devices.len() > 1
            || self.devices.iter().any(|selector| selector.eq_ignore_ascii_case("all"))
    }
}

/// Without a cache.
impl Default for Options {
    fn default() -> Self {
        Self {
            devices: Vec::new(),
            settings: Vec::new(),
            tuned: false,
            allow_python: false,
            fail_fast: false,
            trace: false,
            track_reads: false,
            rerun: None,
            lock_timeout: Duration::from_mins(30),
            threads: std::thread::available_parallelism().unwrap_or(NonZero::<usize>::MIN),
            cache: Cache::default(),
            max_memory: kernjob_os::linux::usable_memory() / 4 * 3,
        }
    }
}
