//! A case as a mode gets it.

use std::ops::Deref;
use std::path::{Path, PathBuf};

use kernjob_devices::Device;
use kernjob_engine::{Observer, Setup};
use kernjob_events::CaseId;
use kernjob_job::file_name_for;

use crate::context::Context;

/// A case with its plan and its devices.
pub struct Prepared<'a> {
    /// What the engine needs.
    pub setup: Setup<'a>,
    /// Which case it is.
    pub id: &'a CaseId,
    /// Its position in the suite.
    pub position: usize,
    /// The run that it is in.
    pub context: &'a Context<'a>,
    /// Takes its progress.
    pub progress: &'a dyn Observer,
}

impl<'a> Deref for Prepared<'a> {
    type Target = Setup<'a>;

    fn deref(&self) -> &Setup<'a> {
        &self.setup
    }
}

impl Prepared<'_> {
    /// The model of its device, under which times and tuned values are kept.
    pub fn model(&self) -> String {
        Device::model_of(&self.devices)
    }

    /// The folder under `out` for this case's files: its own, among several cases or devices.
    pub fn folder_in(&self, out: &Path) -> PathBuf {
        let has_others = self.plan.names.case.job.case_count() > 1;
        let case = has_others.then(|| file_name_for(&self.id.name));
        self.device_folder()
            .into_iter()
            .chain(case)
            .fold(out.to_owned(), |folder, name| folder.join(name))
    }

    pub(crate) fn device_folder(&self) -> Option<String> {
        self.context.options.has_several_devices().then(|| format!("device-{}", self.devices[0].id))
    }
}
