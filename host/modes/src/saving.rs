//! Keeps what a mode saves from replacing the user's files.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use kernjob_engine::{Result, Stop};
use kernjob_expr::Span;
use kernjob_job::Problem;
use kernjob_os::paths;

pub(crate) fn refuse_input(
    path: &Path,
    inputs: &HashSet<PathBuf>,
    span: Span,
) -> kernjob_expr::Result<()> {
    if !inputs.contains(&paths::resolve(path)) {
        return Ok(());
    }
    let error =
        span.error(format!("saving this would replace {}, which the job reads", path.display()));
    Err(error.help("save it under another name, or choose another folder with `--out`"))
}

/// Refuses a `folder` that a link inside `out` leads elsewhere, where it could replace any file.
pub(crate) fn refuse_link(out: &Path, folder: &Path) -> Result<()> {
    let mut inside = folder.ancestors().take_while(|folder| *folder != out);
    let Some(link) = inside.find(|folder| folder.is_symlink()) else { return Ok(()) };
    let problem = Problem::new(format!("{} is a link, so nothing is saved there", link.display()));
    Err(Stop::invalid(problem.help("remove the link, or choose another folder with `--out`")))
}

pub(crate) fn resolved(files: impl IntoIterator<Item = impl AsRef<Path>>) -> HashSet<PathBuf> {
    files.into_iter().map(|file| paths::resolve(file.as_ref())).collect()
}
