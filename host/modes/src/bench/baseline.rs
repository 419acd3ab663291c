//! Saved times, in `baselines/JOB.NAME.json`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use kernjob_engine::{Result, Stop};
use kernjob_events::{Estimate, StepTiming};
use kernjob_job::Problem;
use kernjob_runner::{Prepared, Store};

/// The seconds of each step.
pub(super) type Times = BTreeMap<String, Estimate>;

pub(super) struct Baseline<'a> {
    name: &'a str,
    store: Store,
    model: String,
    /// With the settings, since another size has other times.
    case: String,
}

impl<'a> Baseline<'a> {
    pub(super) fn named(name: &'a str, prepared: &Prepared<'_>) -> Self {
        let id = prepared.id;
        let mut settings: Vec<_> = prepared
            .context
            .options
            .settings
            .iter()
            .map(|setting| format!(" --set {setting}"))
            .collect();
        settings.sort();
        Self {
            name,
            store: Store::beside(&id.job, "baselines", Some(name)),
            model: prepared.model(),
            case: id.name.clone() + &settings.concat(),
        }
    }

    /// A misspelt name or another device must not pass for "no slowdown". A new case may.
    pub(super) fn load(&self, warnings: &mut Vec<Problem>) -> Result<Times> {
        let lacks = |what: &str| {
            Problem::new(format!(
                "the baseline {} has no times for {what}",
                self.store.path.display()
            ))
            .help(format!("save them with `--save-baseline {}`", self.name))
        };
        let mut cases = self
            .store
            .load::<Times>(&self.model)
            .and_then(|cases| cases.ok_or_else(|| lacks(&self.model)))
            .map_err(Stop::invalid)?;
        let times = cases.remove(&self.case);
        warnings.extend(times.is_none().then(|| lacks(&format!("the case `{}`", self.case))));
        Ok(times.unwrap_or_default())
    }

    pub(super) fn save(self, timings: &[StepTiming]) -> Result<PathBuf> {
        self.store.save::<Times>(
            &self.model,
            &self.case,
            timings.iter().map(|timing| (timing.step.clone(), timing.seconds)).collect(),
        )?;
        Ok(self.store.path)
    }
}
