//! Leaves the arrays of failed checks where NumPy can read them.

use std::io;
use std::path::PathBuf;

use kernjob_array::Element;
use kernjob_array::format::Format;
use kernjob_events::{Cause, Failure};
use kernjob_job::{EXTENSION, file_name_for};
use kernjob_os::write_file;

use crate::prepared::Prepared;
use crate::scratch;

/// Saves the arrays of `failure`, if a check found it. Failing to is noted, and changes no verdict.
pub(crate) fn save(case: &Prepared<'_>, failure: &mut Failure) {
    let Some(check) = &failure.check else { return };
    let (label, shape, arrays) = match &failure.cause {
        Cause::Differs(_, both) => {
            (&both.label, &both.shape, vec![("actual", &both.actual), ("expected", &both.expected)])
        }
        Cause::Rejected { label, shape, actual, .. } => (label, shape, vec![("actual", actual)]),
        _ => return,
    };
    let buffer = |position: usize| &case.plan.checks[position].part.name.buffer;
    let stem = match (0..check.position)
        .filter(|&other| buffer(other) == buffer(check.position))
        .count()
    {
        0 => file_name_for(label),
        earlier => file_name_for(&format!("{label}-{}", earlier + 1)),
    };
    let folder = folder(case);
    for (role, array) in arrays {
        let (path, element) =
            (folder.join(format!("{stem}.{role}.npy")), Element::Numeric(array.scalar(), 1));
        let written = scratch::create(&folder).and_then(|()| {
            write_file(&path, |file| {
                Format::Npy.write(file, &stem, &element, shape, &[array]).map_err(io::Error::other)
            })
        });
        match written {
            Ok(()) => failure.files.push(path),
            Err(error) => failure.unwritten_files.push((path, error.to_string())),
        }
    }
}

/// Two jobs of one name, and one case on two devices, each get a folder of their own.
fn folder(case: &Prepared<'_>) -> PathBuf {
    let job = file_name_for(case.id.job.to_string_lossy().trim_end_matches(EXTENSION));
    let names = [job, file_name_for(&case.id.name)].into_iter().chain(case.device_folder());
    names.fold(scratch::path("failures"), |folder, name| folder.join(name))
}
