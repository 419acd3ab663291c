//! Writes files so that each appears whole or not at all.

use std::fs::{self, File, Permissions};
use std::io::{self, BufWriter};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use kernjob_job::{Plan, Problem};
use tempfile::TempPath;

use crate::Stage;
use crate::case::Prepared;
use crate::execute::Observation;
use crate::judge::Findings;
use crate::stop::Result;

/// A finished file that has yet to take its name.
struct Staged(TempPath, PathBuf);

fn stage(
    path: &Path,
    write: impl FnOnce(&mut BufWriter<&File>) -> io::Result<()>,
) -> io::Result<Staged> {
    let folder =
        path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let file = tempfile::Builder::new()
        .prefix(".kernjob-")
        .permissions(Permissions::from_mode(0o666))
        .tempfile_in(folder)?;
    let mut writer = BufWriter::new(file.as_file());
    write(&mut writer)?;
    writer.into_inner().map_err(io::IntoInnerError::into_error)?;
    Ok(Staged(file.into_temp_path(), path.to_owned()))
}

impl Staged {
    fn commit(self) -> io::Result<PathBuf> {
        self.0.persist(&self.1)?;
        Ok(self.1)
    }
}

/// Writes the file at `path`, which keeps its old contents until the new ones are complete.
pub fn write_file(
    path: &Path,
    write: impl FnOnce(&mut BufWriter<&File>) -> io::Result<()>,
) -> io::Result<()> {
    stage(path, write)?.commit().map(drop)
}

pub(crate) fn unwritable(path: &Path, error: &io::Error) -> Problem {
    Problem::new(format!("cannot write {}: {error}", path.display()))
}

/// Refuses to write at `path` if that is a file which the case reads.
pub(crate) fn check_not_an_input(
    path: &Path,
    plan: &Plan<'_>,
    span: kernjob_expr::Span,
) -> Result<()> {
    let Ok(target) = path.canonicalize() else { return Ok(()) };
    if plan
        .names
        .inputs()
        .iter()
        .any(|input| input.canonicalize().is_ok_and(|input| input == target))
    {
        let error = span
            .error(format!("saving this would replace {}, which the job reads", path.display()));
        return Err(error
            .help("save it under another name, or choose another folder with `--out`")
            .into());
    }
    Ok(())
}

pub(crate) fn check_saves(prepared: &Prepared<'_>, out: &Path) -> Result<()> {
    let (plan, folder) = (&prepared.plan, prepared.folder_in(out));
    plan.buffers().try_for_each(|buffer| {
        buffer
            .save
            .iter()
            .try_for_each(|(name, _)| check_not_an_input(&folder.join(name), plan, buffer.span))
    })
}

/// What a case has written.
#[derive(Default)]
pub(crate) struct Saved {
    pub files: Vec<PathBuf>,
}

/// Writes every `save` file of a case that has passed. None replaces an old one until all are written.
pub(crate) fn save(
    prepared: &Prepared<'_>,
    observation: Option<&Observation>,
    findings: &Findings,
    out: &Path,
) -> Result<Saved> {
    let (plan, folder) = (&prepared.plan, &prepared.folder_in(out));
    let Some(observation) =
        observation.filter(|_| findings.failures.is_empty() && plan.expected_failures.is_empty())
    else {
        return Ok(Saved::default());
    };
    prepared.timeline.enter(Stage::Saving);
    // A step may have read a file whose name was not known before.
    check_saves(prepared, out)?;
    let mut staged = Vec::new();
    for (buffer, (name, format)) in
        plan.buffers().filter_map(|buffer| Some((buffer, buffer.save.as_ref()?)))
    {
        let path = folder.join(name);
        let leaves: Vec<_> =
            observation.moments[&None].0[&buffer.index].leaves.iter().map(|leaf| &**leaf).collect();
        let write = |file: &mut BufWriter<&File>| {
            format
                .write(file, &buffer.name, &buffer.element, &buffer.shape, &leaves)
                .map_err(io::Error::other)
        };
        staged.push(
            fs::create_dir_all(folder)
                .and_then(|()| stage(&path, write))
                .map_err(|error| unwritable(&path, &error))?,
        );
    }
    let files =
        staged.into_iter().map(|file| file.commit().map_err(|error| unwritable(folder, &error)));
    Ok(Saved { files: files.collect::<Result<_, _>>()? })
}
