//! The commands and their flags. The comments are the help.

use std::num::NonZero;
use std::path::PathBuf;

use bytesize::ByteSize;
use clap::{Args, Parser, Subcommand};
use kernjob_cache::Cache;
use kernjob_job::Setting;

const EXIT_CODES: &str = "\
Exit codes:
  0  every case passed
  1  a case failed
  2  a job or the command line is invalid
  3  the machine cannot run it
  4  nothing ran";

/// Runs OpenCL kernels from TOML job files, and checks their results.
#[derive(Parser)]
#[command(version, after_help = EXIT_CODES)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Run and check one job, and write its `save` files
    Run {
        /// The job file
        job: PathBuf,
        /// The folder for the outputs [default: out/JOB]
        #[arg(long, value_name = "DIR")]
        out: Option<PathBuf>,
        #[command(flatten)]
        flags: Flags,
    },
    /// Run every case of every *.job.toml below the paths, and save nothing
    Test {
        /// Job files, and folders to search [default: .]
        paths: Vec<PathBuf>,
        #[command(flatten)]
        flags: Flags,
    },
    /// Validate jobs and their plugin calls, with no driver
    Check {
        /// Job files, and folders to search [default: .]
        paths: Vec<PathBuf>,
        #[command(flatten)]
        flags: Flags,
    },
    /// Build a job, then show each case's sizes and what each argument is bound to
    Explain {
        /// The job file
        job: PathBuf,
        #[command(flatten)]
        flags: Flags,
    },
    /// Build a job's programs, and save each as PROGRAM.bin for `binary`
    Build {
        /// The job file
        job: PathBuf,
        /// The folder for the binaries [default: out/JOB]
        #[arg(long, value_name = "DIR")]
        out: Option<PathBuf>,
        #[command(flatten)]
        flags: Flags,
    },
    /// List the OpenCL devices
    Devices(crate::devices::Arguments),
    /// Write a job for the kernels in a file, from their signatures
    Init(crate::init::Arguments),
    /// Start a plugin, or show what one offers
    Plugin {
        #[command(subcommand)]
        command: crate::plugin::Command,
        #[command(flatten)]
        cache: CacheFlags,
    },
    /// Convert piglit's program tests and Oclgrind's .sim files into jobs
    Import(crate::import::Arguments),
    /// Print the JSON Schema of job files, for editors
    Schema,
    /// Serve a coordinator on standard input and output
    #[command(hide = true)]
    Worker,
}

/// The flags of every command that takes jobs.
#[derive(Args, Default)]
pub struct Flags {
    /// A type (gpu, cpu), a part of a platform's or device's name, an id, or `all`; repeatable
    #[arg(long, short, value_name = "SELECTOR")]
    pub device: Vec<String>,
    /// Replace a value of the job; repeatable
    #[arg(long, value_name = "NAME=VALUE")]
    pub set: Vec<Setting>,
    /// Take only the cases whose id, such as `saxpy.job.toml[n=64]`, contains TEXT; repeatable
    #[arg(long, value_name = "TEXT")]
    pub filter: Vec<String>,
    /// How many cases run at once [default: the number of cores]
    #[arg(long, short, value_name = "N")]
    pub jobs: Option<NonZero<usize>>,
    /// Write a JSON report; `-` for standard output
    #[arg(long, value_name = "FILE")]
    pub json: Option<PathBuf>,
    /// The most memory for the arrays of all running cases [default: 75% of the machine's]
    #[arg(long, value_name = "SIZE")]
    pub max_memory: Option<ByteSize>,
    /// Show all that kernels and plugins print, for every case
    #[arg(long, short)]
    pub verbose: bool,
    /// Show no line for a case that passes
    #[arg(long, short, conflicts_with = "verbose")]
    pub quiet: bool,
    #[command(flatten)]
    pub cache: CacheFlags,
}

#[derive(Args, Default)]
pub struct CacheFlags {
    /// Neither read nor write compiled programs and plugins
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
        Cache::open(root.as_deref()).unwrap_or_else(|error| {
            tracing::warn!("running without a cache: {error}");
            Cache::default()
        })
    }
}
