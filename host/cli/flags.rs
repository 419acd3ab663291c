//! The flags that several commands share, and the options that they stand for.

use std::num::NonZero;
use std::path::PathBuf;
use std::time::Duration;

use bytesize::ByteSize;
use clap::Args;
use kernjob_cache::Cache;
use kernjob_devices::Discovery;
use kernjob_job::{Problem, Setting};
use kernjob_modes::{Compare, Repeat, Sanitize, Test};
use kernjob_report::{Purpose, Run};
use kernjob_runner::{Mode, Options, Selection, Shard};

use crate::reports::ReportFlags;
use crate::slurm_flags::SlurmFlags;

/// The flags of every command that takes jobs.
#[derive(Args, Clone, Default)]
pub struct Flags {
    #[command(flatten)]
    pub devices: DeviceFlags,
    /// Replace a value of the job; repeatable
    #[arg(long, value_name = "NAME=VALUE")]
    pub set: Vec<Setting>,
    /// Use the values that `kernjob tune` saved for the device
    #[arg(long)]
    pub tuned: bool,
    /// Take only the cases whose id, such as `saxpy.job.toml[n=64]`, contains TEXT; repeatable
    #[arg(long, value_name = "TEXT")]
    pub filter: Vec<String>,
    /// Take only the cases that have TAG; repeatable
    #[arg(long)]
    pub tag: Vec<String>,
    /// Leave out the cases that have TAG; repeatable
    #[arg(long, value_name = "TAG")]
    pub skip_tag: Vec<String>,
    /// How many cases run at once [default: the number of cores]
    #[arg(long, short, value_name = "N")]
    pub jobs: Option<NonZero<usize>>,
    /// How long to wait for a device that another run has locked [default: 30min]
    #[arg(long, value_name = "TIME", value_parser = time)]
    pub lock_timeout: Option<Duration>,
    /// The most memory for the arrays of all running cases [default: 75% of the machine's]
    #[arg(long, value_name = "SIZE")]
    pub max_memory: Option<ByteSize>,
    #[command(flatten)]
    pub python: PythonFlags,
    #[command(flatten)]
    pub cache: CacheFlags,
    #[command(flatten)]
    pub reports: ReportFlags,
}

/// A time such as `90s`, or a number of seconds.
pub fn time(text: &str) -> Result<Duration, humantime::DurationError> {
    let time = humantime::parse_duration(text)
        .or_else(|error| humantime::parse_duration(&format!("{text}s")).map_err(|_| error))?;
    // Longer is forever, and would overflow a clock.
    Ok(time.min(Duration::from_hours(100 * 365 * 24)))
}

impl Flags {
    pub fn options(&self) -> Options {
        let defaults = Options::default();
        Options {
            devices: self.devices.device.clone(),
            settings: self.set.clone(),
            tuned: self.tuned,
            allow_python: self.python.is_allowed(),
            trace: self.reports.wants_trace(),
            rerun: Some(crate::command_line::rerun),
            lock_timeout: self.lock_timeout.unwrap_or(defaults.lock_timeout),
            threads: self.jobs.unwrap_or(defaults.threads),
            cache: self.cache.open(),
            max_memory: self.max_memory.map_or(defaults.max_memory, |size| size.0 as usize),
            ..defaults
        }
    }

    pub fn selection(&self) -> Selection {
        let (filters, tags, skipped_tags) =
            (self.filter.clone(), self.tag.clone(), self.skip_tag.clone());
        Selection { filters, tags, skipped_tags, ..Selection::default() }
    }
}

/// What the reports need to know of a run.
pub fn run_of(purpose: Purpose, options: &Options) -> Run {
    Run { purpose, deny_skips: false, several_devices: options.has_several_devices() }
}

#[derive(Args, Clone, Default)]
pub struct DeviceFlags {
    /// A type (gpu, cpu), a part of a platform's or device's name, an id, or `all`; repeatable
    #[arg(long, short, value_name = "SELECTOR")]
    pub device: Vec<String>,
    /// Add the devices of another machine, reached by a command such as "ssh gpu1"; repeatable
    #[arg(long, value_name = "COMMAND")]
    pub remote: Vec<String>,
}

impl DeviceFlags {
    /// Starts loading the drivers in workers, which are this same program.
    pub fn discover(&self) -> Result<Discovery, Problem> {
        Discovery::start(&self.remote)
    }
}

#[derive(Args, Clone, Default)]
pub struct PythonFlags {
    /// Run Python plugins, which have no sandbox; KERNJOB_ALLOW_PYTHON=1 does the same
    #[arg(long)]
    allow_python: bool,
}

impl PythonFlags {
    pub fn is_allowed(&self) -> bool {
        self.allow_python || std::env::var_os("KERNJOB_ALLOW_PYTHON").is_some_and(|set| set == "1")
    }
}

#[derive(Args, Clone, Default)]
pub struct CacheFlags {
    /// Do not use the cache of compiled programs and plugins
    #[arg(long, global = true)]
    no_cache: bool,
}

impl CacheFlags {
    /// The cache only saves time, so one that cannot be used is no error.
    pub fn open(&self) -> Cache {
        if self.no_cache {
            return Cache::default();
        }
        let root = std::env::var_os("KERNJOB_CACHE_DIR")
            .filter(|root| !root.is_empty())
            .map(PathBuf::from);
        let cache = Cache::open(root.as_deref()).unwrap_or_else(|error| {
            tracing::warn!("running without a cache: {error}");
            Cache::default()
        });
        let size = std::env::var("KERNJOB_CACHE_SIZE").ok().filter(|size| !size.is_empty());
        match size.map(|size| size.parse()) {
            Some(Ok(ByteSize(bytes))) => return cache.with_max_bytes(bytes),
            Some(Err(_)) => tracing::warn!("KERNJOB_CACHE_SIZE is ignored: write it as `500MiB`"),
            None => {}
        }
        cache
    }
}

#[derive(Args, Clone, Default)]
pub struct SanitizeFlags {
    /// Check every access of the kernels, and fail a case that cannot be checked
    #[arg(long)]
    sanitize: bool,
    /// Do not check the kernels' accesses; `test` and `tune` check them by default
    #[arg(long, conflicts_with = "sanitize")]
    no_sanitize: bool,
}

impl SanitizeFlags {
    pub fn or(&self, default: Sanitize) -> Sanitize {
        match (self.sanitize, self.no_sanitize) {
            (true, _) => Sanitize::Required,
            (_, true) => Sanitize::Off,
            _ => default,
        }
    }
}

/// The flags that only `test` has.
#[derive(Args, Clone, Default)]
pub struct TestFlags {
    /// Print the id of each case, and run none
    #[arg(long)]
    pub list: bool,
    /// Take only the cases that failed when they last ran from this folder
    #[arg(long, visible_alias = "last-failed")]
    pub failed: bool,
    /// Start no more cases after the first failure
    #[arg(long)]
    pub fail_fast: bool,
    /// Fail if any case is skipped
    #[arg(long)]
    pub deny_skips: bool,
    /// Run each case N times, and fail if its results differ by more than its checks allow
    #[arg(long, value_name = "N")]
    pub repeat: Option<NonZero<usize>>,
    /// Compare each case's results across devices [default devices: all]
    #[arg(long)]
    pub compare: bool,
    #[command(flatten)]
    pub sanitize: SanitizeFlags,
    /// Keep running, and test a job again whenever a file that it reads changes
    #[arg(long, conflicts_with_all = ["list", "failed", "shard"])]
    pub watch: bool,
    /// Run only part I of N of the suite; `kernjob merge` joins the parts' JSON reports
    #[arg(long, value_name = "I/N")]
    pub shard: Option<Shard>,
    #[command(flatten)]
    pub slurm: SlurmFlags,
}

impl TestFlags {
    pub fn options(&self, flags: &Flags) -> Options {
        let mut options = flags.options();
        if self.compare && options.devices.is_empty() {
            options.devices.push("all".to_owned());
        }
        let track_reads = self.watch || self.shard.is_some();
        Options { fail_fast: self.fail_fast, track_reads, ..options }
    }

    pub fn selection(&self, flags: &Flags) -> Selection {
        let conditions = (flags.set.iter().map(Setting::to_string))
            .chain(flags.tuned.then(|| "tuned".to_owned()))
            .chain(self.compare.then(|| "compared".to_owned()))
            .chain(self.sanitize.sanitize.then(|| "sanitized".to_owned()))
            .chain(self.sanitize.no_sanitize.then(|| "not sanitized".to_owned()))
            .chain(self.runs().map(|runs| format!("{runs} runs")));
        Selection { shard: self.shard, conditions: conditions.collect(), ..flags.selection() }
    }

    fn runs(&self) -> Option<usize> {
        self.repeat.map(usize::from).filter(|&runs| runs > 1)
    }

    pub fn mode(&self) -> Box<dyn Mode> {
        let sanitize = self.sanitize.or(Sanitize::On);
        let mode: Box<dyn Mode> = match self.runs() {
            Some(runs) => Box::new(Repeat(runs, sanitize)),
            None => Box::new(Test(sanitize)),
        };
        if self.compare { Box::new(Compare(mode)) } else { mode }
    }

    pub fn run_of(&self, options: &Options) -> Run {
        let purpose = if self.list { Purpose::List } else { Purpose::Test };
        Run { deny_skips: self.deny_skips, ..run_of(purpose, options) }
    }
}
