//! The commands. The comments are the help.

use std::path::PathBuf;

use clap::{Parser, Subcommand};

use crate::flags::{CacheFlags, Flags, SanitizeFlags, TestFlags};

const EXIT_CODES: &str = "\
Exit codes:
  0  every case passed
  1  a case failed
  2  a job or the command line is invalid
  3  the machine cannot run it
  4  nothing ran";

/// Runs OpenCL kernels from TOML job files, and checks their results.
#[derive(Parser)]
#[command(name = "kernjob", version, after_help = EXIT_CODES)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Run and check one job, and write its `save` files and their receipt
    Run {
        /// The job file, or a pack
        job: PathBuf,
        /// The folder for the outputs [default: out/JOB]
        #[arg(long, value_name = "DIR")]
        out: Option<PathBuf>,
        #[command(flatten)]
        sanitize: SanitizeFlags,
        #[command(flatten)]
        flags: Flags,
    },
    /// Run every case of every *.job.toml below the paths, and save nothing
    Test {
        /// Job files, and folders to search [default: .]
        paths: Vec<PathBuf>,
        #[command(flatten)]
        test: TestFlags,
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
    /// Check jobs, then time each step on the device, and compare with a baseline
    Bench(crate::timing::BenchArguments),
    /// Search a job's [tune] for the fastest values that pass its checks
    Tune(crate::timing::TuneArguments),
    /// Repeat the run that a receipt records, and say what differs
    Replay(crate::replay::Arguments),
    /// Put a job and every file that it reads in one archive
    Pack(crate::pack::Arguments),
    /// List the OpenCL devices, and who is using them
    Devices(crate::devices::Arguments),
    #[command(flatten)]
    Snapshots(crate::snapshots::Command),
    /// Join the JSON reports of a suite's shards
    Merge(crate::merge::Arguments),
    /// Write a job for the kernels in a file, from their signatures
    Init(crate::init::Arguments),
    /// Convert piglit program tests and Oclgrind .sim files into jobs
    Import(crate::import::Arguments),
    /// Start a plugin, or show what one offers
    Plugin {
        #[command(subcommand)]
        command: crate::plugin::Command,
        #[command(flatten)]
        cache: CacheFlags,
    },
    /// Print the JSON Schema of job files, for editors
    Schema,
    /// Print the script that completes these commands in a shell
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
    /// Write a man page for each command
    Man {
        /// The folder for the pages, such as ~/.local/share/man/man1
        #[arg(long, value_name = "DIR")]
        out: PathBuf,
    },
    /// Serve a coordinator on standard input and output
    #[command(hide = true)]
    Worker {
        /// The position of the one driver to load
        driver: Option<usize>,
    },
}
