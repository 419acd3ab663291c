//! What a run is asked to do.

use std::num::NonZero;
use std::path::PathBuf;

use kernjob_cache::Cache;
use kernjob_job::Setting;

/// How far each case is taken.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Goal {
    /// Find the mistakes that show without a driver.
    Check,
    /// Build, and tell the kernels' signatures.
    Describe,
    /// Build and bind, and tell what would run.
    Explain,
    /// Build, and save the programs' binaries in this folder.
    Build(PathBuf),
    /// Run and judge. Every case must have a check.
    Test,
    /// Run, judge, and save the outputs in this folder.
    Run(PathBuf),
}

/// The settings of a run.
#[derive(Clone, Debug)]
pub struct Options {
    /// How far each case is taken.
    pub goal: Goal,
    /// The `--device` selectors. Each case runs once for each, or else on the best device.
    pub devices: Vec<String>,
    /// Values that replace the jobs' own.
    pub settings: Vec<Setting>,
    /// If there are any, a case runs only if its [id](crate::CaseId) contains one of them.
    pub filters: Vec<String>,
    /// How many cases run at once.
    pub threads: NonZero<usize>,
    /// Where compiled programs and plugins are kept.
    pub cache: Cache,
    /// The most bytes that the host arrays of all running cases may take.
    pub max_memory: usize,
    /// The folder that takes the arrays of failed checks.
    pub failures: PathBuf,
}

impl Options {
    /// Whether a case may run more than once, each time on another device.
    pub fn has_several_devices(&self) -> bool {
        self.devices.len() > 1
            || self.devices.iter().any(|selector| selector.eq_ignore_ascii_case("all"))
    }

    /// The defaults, without a cache.
    pub fn new(goal: Goal) -> Self {
        Self {
            goal,
            devices: Vec::new(),
            settings: Vec::new(),
            filters: Vec::new(),
            threads: std::thread::available_parallelism().unwrap_or(NonZero::<usize>::MIN),
            cache: Cache::default(),
            max_memory: crate::budget::machine_memory() / 4 * 3,
            failures: PathBuf::from(".kernjob/failures"),
        }
    }
}
