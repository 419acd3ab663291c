//! Puts a run's files in place, so that a receipt never disagrees with the files beside it.

use std::collections::HashSet;
use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind};
use std::time::{Duration, Instant};

use kernjob_events::{Emit, Event};
use kernjob_job::Problem;
use kernjob_os::Staged;
use kernjob_record::{CaseRecord, Receipt, paths};

use super::{Entry, Run, lock};
use crate::saving::refuse_input;

const POLL: Duration = Duration::from_millis(10);

impl Run<'_> {
    /// Replaces the outputs of the cases that passed, and the receipt. With none, nothing changes.
    pub(super) fn commit(&self, emit: Emit<'_>) {
        let mut entries: Vec<_> = std::mem::take(&mut *lock(&self.entries)).into_iter().collect();
        if !entries.iter().any(|(_, entry)| entry.record.has_passed()) {
            return;
        }
        // Only now is it known what every case has read.
        let inputs = lock(&self.inputs);
        let mut files = entries.iter().flat_map(|(_, entry)| &entry.files);
        if let Err(error) =
            files.try_for_each(|(file, span)| refuse_input(&file.path, &inputs, *span))
        {
            return self
                .job()
                .files
                .problems(&error.into())
                .into_iter()
                .map(Event::Invalid)
                .for_each(emit);
        }
        if let Err(problem) = self.replace(&mut entries, emit) {
            return emit(Event::Unavailable(problem));
        }
        for (index, entry) in entries {
            emit(Event::Saved(
                Some(index),
                entry.files.into_iter().map(|(file, _)| file.path).collect(),
            ));
        }
        emit(Event::Saved(None, vec![self.out.join(Receipt::FILE)]));
    }

    /// The old receipt goes before the first file changes, and the new one comes after the last.
    fn replace(&self, entries: &mut [(usize, Entry)], emit: Emit<'_>) -> Result<(), Problem> {
        let path = self.out.join(Receipt::FILE);
        let failed = |error| Problem::cannot("write", &path, error);
        let _lock = self.lock_folder(emit).map_err(failed)?;
        let records = entries.iter_mut().map(|(_, entry)| std::mem::take(&mut entry.record));
        let receipt = self.receipt(records.collect(), Receipt::read(&path).ok());
        let mut receipt = Staged::new(&path, |file| receipt.write(file)).map_err(failed)?;
        let _uninterrupted = kernjob_os::commit_lock();
        match fs::remove_file(&path) {
            Err(error) if error.kind() != ErrorKind::NotFound => return Err(failed(error)),
            _ => {}
        }
        for (file, _) in entries.iter_mut().flat_map(|(_, entry)| &mut entry.files) {
            file.commit().map_err(|error| Problem::cannot("write", &file.path, error))?;
        }
        receipt.commit().map_err(failed)
    }

    /// Keeps other runs out of the folder, if its file system has locks.
    fn lock_folder(&self, emit: Emit<'_>) -> io::Result<File> {
        fs::create_dir_all(self.out)?;
        let (folder, since) = (File::open(self.out)?, Instant::now());
        while let Err(TryLockError::WouldBlock) = folder.try_lock() {
            if since.elapsed() > self.options.lock_timeout {
                return Err(io::Error::other("another process keeps its folder locked"));
            }
            if since.elapsed() > 100 * POLL {
                emit(Event::Waiting(format!("another process has locked {}", self.out.display())));
            }
            std::thread::sleep(POLL);
        }
        Ok(folder)
    }

    /// The receipt for `new` cases. It keeps the `old` record of a case whose files stay as they
    /// are, because this run left the case out or did not pass it.
    fn receipt(&self, mut new: Vec<CaseRecord>, old: Option<Receipt>) -> Receipt {
        let job = self.job();
        let locator = paths::locator(self.out, self.suite.shown_path(job));
        let passed = new.iter().filter(|case| case.has_passed());
        let replaced: HashSet<_> = passed.map(|case| &case.repeatable.folder).collect();
        let mut kept = old.filter(|old| old.job == locator).map_or(Vec::new(), |old| old.cases);
        kept.retain(|case| {
            let outputs = &case.repeatable.outputs;
            !outputs.is_empty()
                && !replaced.contains(&case.repeatable.folder)
                && outputs.values().all(|output| self.out.join(&output.path).is_file())
        });
        if !kept.is_empty() {
            let names =
                (0..job.case_count()).map(|index| paths::hide_absolute(&job.case(index).name()));
            let names: HashSet<_> = names.collect();
            kept.retain(|case| names.contains(&case.name));
        }
        let kept_names: HashSet<_> = kept.iter().map(|case| &case.name).collect();
        new.retain(|case| case.has_passed() || !kept_names.contains(&case.name));
        new.append(&mut kept);
        Receipt::new(locator, new)
    }
}
