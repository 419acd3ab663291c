//! `kernjob import`: each input becomes a folder with a job and its kernel.

use std::collections::HashSet;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::{fs, io};

use clap::Args;
use kernjob_import::{Error, Imported};
use kernjob_job::{EXTENSION, Problem};
use kernjob_report::{Exit, print_error, print_warning};
use rayon::prelude::*;

#[derive(Args)]
pub struct Arguments {
    /// piglit's .cl and .program_test files, Oclgrind's .sim files, and folders to search
    #[arg(required = true, value_name = "FILE")]
    paths: Vec<PathBuf>,
    /// The folder for the jobs; no file in it is overwritten
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
}

/// A test, and the folder below `--out` that it goes to.
struct Input {
    path: PathBuf,
    folder: PathBuf,
}

pub fn run(arguments: &Arguments) -> Result<Exit, Problem> {
    let inputs = find(arguments)?;
    if inputs.is_empty() {
        print_error(&Problem::new("found no piglit or Oclgrind test"));
        return Ok(Exit::NothingRan);
    }
    let converted: Vec<_> =
        inputs.par_iter().map(|input| kernjob_import::import(&input.path)).collect();
    let mut exit = Exit::Success;
    for (input, imported) in inputs.iter().zip(converted) {
        let folder = arguments.out.join(&input.folder);
        match imported.and_then(|imported| Ok(save(&input.path, imported, &folder)?)) {
            Ok(()) => {}
            Err(Error::Invalid(problem)) => {
                print_error(&problem);
                exit = Exit::Invalid;
            }
            Err(Error::NoClang(problem)) => {
                print_error(&problem);
                return Ok(Exit::Unavailable);
            }
        }
    }
    Ok(exit)
}

/// The tests at or below the paths, each once and with a folder of its own.
fn find(arguments: &Arguments) -> Result<Vec<Input>, Problem> {
    let out = arguments.out.canonicalize().ok();
    let (mut inputs, mut seen, mut taken) = (Vec::new(), HashSet::new(), HashSet::new());
    for root in &arguments.paths {
        let unreadable = |error: &dyn std::error::Error| Problem::cannot("read", root, error);
        root.metadata().map_err(|error| unreadable(&error))?;
        let out = out.clone();
        // The copies from an earlier import are no inputs.
        let is_input = move |entry: &ignore::DirEntry| {
            let is_below =
                |out| entry.path().canonicalize().is_ok_and(|path| path.starts_with(out));
            !(job_in(entry.path()).exists() && out.as_ref().is_some_and(is_below))
        };
        let mut walk = ignore::WalkBuilder::new(root);
        walk.standard_filters(false)
            .hidden(true)
            .sort_by_file_name(Ord::cmp)
            .filter_entry(is_input);
        for entry in walk.build() {
            let entry = entry.map_err(|error| unreadable(&error))?;
            let path = entry.path();
            let is_wanted = !path.is_dir() && (entry.depth() == 0 || kernjob_import::is_test(path));
            if !is_wanted || !seen.insert(path.canonicalize().unwrap_or_else(|_| path.to_owned())) {
                continue;
            }
            let below = path.parent().and_then(|folder| folder.strip_prefix(root).ok());
            let stem = path.file_stem().unwrap_or_default().to_string_lossy();
            // A hidden folder would hide the job from `kernjob test`.
            let stem = Some(stem.trim_start_matches('.'))
                .filter(|stem| !stem.is_empty())
                .unwrap_or("test");
            let names =
                [stem.to_owned()].into_iter().chain((2..).map(|number| format!("{stem}-{number}")));
            let mut folders = names.map(|name| below.unwrap_or(Path::new("")).join(name));
            let folder =
                folders.find(|folder| taken.insert(folder.to_string_lossy().to_lowercase()));
            inputs.push(Input {
                path: path.to_owned(),
                folder: folder.expect("the numbers never end"),
            });
        }
    }
    Ok(inputs)
}

fn job_in(folder: &Path) -> PathBuf {
    folder.join(format!("{}{EXTENSION}", folder.file_name().unwrap_or_default().to_string_lossy()))
}

/// Writes all of a test's files, or none if one would replace other contents.
fn save(input: &Path, imported: Imported, folder: &Path) -> Result<(), Problem> {
    let job = job_in(folder);
    let mut files: Vec<_> =
        imported.files.into_iter().map(|(name, bytes)| (folder.join(name), bytes)).collect();
    // The job comes last, so that it never lacks its kernel.
    files.push((job.clone(), imported.job.into_bytes()));
    files
        .retain(|(path, bytes)| !(path.is_file() && fs::read(path).is_ok_and(|old| old == *bytes)));
    if let Some((path, _)) = files.iter().find(|(path, _)| path.symlink_metadata().is_ok()) {
        let message =
            format!("cannot import {}: {} exists already", input.display(), path.display());
        return Err(Problem::new(message)
            .help("import never overwrites: remove it, or choose another `--out`"));
    }
    for (path, bytes) in &files {
        create(path, bytes).map_err(|error| Problem::cannot("write", path, error))?;
    }
    // A closed pipe is no reason to stop importing.
    let _ = writeln!(io::stdout(), "{} -> {}", input.display(), job.display());
    if imported.is_unchecked {
        let message = format!("{} has a launch with no output to check", input.display());
        let help = format!(
            "`kernjob run` can run {}, but `kernjob test` needs a check in each case",
            job.display()
        );
        print_warning(&Problem::new(message).help(help));
    }
    Ok(())
}

fn create(path: &Path, bytes: &[u8]) -> io::Result<()> {
    fs::create_dir_all(path.parent().unwrap_or(Path::new("")))?;
    fs::File::create_new(path)?.write_all(bytes).inspect_err(|_| drop(fs::remove_file(path)))
}
