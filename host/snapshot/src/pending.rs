//! Snapshots that wait for a decision.

use std::fs::{self, File};
use std::path::Path;

use crate::files::{self, SnapshotFiles};
use crate::header::{self, Subject};
use crate::{Contents, Problem, Result, body, diff, name};

/// A pending snapshot, as it was when it was found.
#[derive(Debug)]
pub struct Pending {
    files: SnapshotFiles,
    text: String,
    /// Missing if the header cannot be read.
    subject: Option<Subject>,
}

impl Pending {
    /// The pending snapshots in `folder` that kernjob wrote.
    pub fn all_in(folder: &Path) -> Result<Vec<Self>> {
        let mut found = Vec::new();
        for stem in files::list(folder)?.iter().filter_map(|file| file.strip_suffix(name::PENDING))
        {
            let files = SnapshotFiles::new(folder, stem);
            if let Some(text) = files::read(&files.pending)?.filter(|text| header::is_ours(text)) {
                let subject = files::read_header(&text).ok().map(|(header, _)| header.subject);
                found.push(Self { files, text, subject });
            }
        }
        Ok(found)
    }

    /// The pending file.
    pub fn path(&self) -> &Path {
        &self.files.pending
    }

    /// Whether `file` is its job, itself or the snapshot that it would replace, going by the name.
    pub fn belongs_to(&self, file: &Path) -> bool {
        let file = name::file_name(file);
        match name::stem_of(&file) {
            Some(stem) => stem == self.files.stem,
            None => name::parts(&self.files.stem)[0] == name::job_part(&file),
        }
    }

    /// The id of its case, such as `path/saxpy.job.toml[n=64]`.
    pub fn case_id(&self) -> String {
        let Some(Subject { job, case, .. }) = &self.subject else {
            return self.path().display().to_string();
        };
        let job = name::beside(&self.files.folder).join(job);
        format!("{}[{case}]", job.strip_prefix(".").unwrap_or(&job).display())
    }

    /// Its case, check and device.
    pub fn title(&self) -> String {
        let Some(Subject { check, device, .. }) = &self.subject else { return self.case_id() };
        let device = device.as_ref().map(|device| format!(" on {device}")).unwrap_or_default();
        format!("{} `{check}`{device}", self.case_id())
    }

    fn load(&self) -> Result<Contents> {
        self.files.parse(self.path(), &self.text, usize::MAX)
    }

    /// The lines that show what accepting it would change.
    pub fn diff(&self) -> Result<Vec<String>> {
        let new = self.load()?;
        let remark = match self.files.load_accepted(usize::MAX) {
            Ok(Some(old)) => return Ok(diff::between(&old, &new)),
            Ok(None) => "a new snapshot".to_owned(),
            Err(error) => format!("there is nothing to compare with: {}", error.message),
        };
        Ok([vec![remark], diff::preview(&new)].concat())
    }

    /// Makes it the accepted snapshot, if it and its data are intact.
    pub fn accept(&self) -> Result<()> {
        self.decide("accept", || {
            self.load()?;
            if let Some(old) = files::read(&self.files.accepted)? {
                header::check_format(&old)
                    .map_err(|reason| Problem::cannot("replace", &self.files.accepted, reason))?;
            }
            // The old snapshot is about to go, so the new one must outlast a power cut.
            let data = body::digest(&self.text).map(|digest| self.files.data(&digest));
            (data.iter().chain([&self.files.pending]))
                .try_for_each(|path| File::open(path)?.sync_all())
                .and_then(|()| fs::rename(self.path(), &self.files.accepted))
                .map_err(|error| Problem::cannot("accept", self.path(), error))
        })
    }

    /// Removes it.
    pub fn reject(&self) -> Result<()> {
        self.decide("reject", || files::remove(self.path()))
    }

    /// A decision holds for what the user saw, and a run may have replaced that since.
    fn decide(&self, verb: &str, change: impl FnOnce() -> Result<()>) -> Result<()> {
        self.files.change(|| {
            if files::read(self.path())?.as_ref() != Some(&self.text) {
                return Err(Problem::cannot(
                    verb,
                    self.path(),
                    "it has changed since kernjob read it; review it again",
                ));
            }
            change()
        })
    }
}
