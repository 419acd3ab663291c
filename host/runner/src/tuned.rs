//! The winning values, in `tuned/JOB.json`, and `--tuned`, which applies them.

use std::path::{Path, PathBuf};

use kernjob_devices::Device;
use kernjob_engine::{Result, Stop};
use kernjob_events::Estimate;
use kernjob_job::{Case, Problem, Setting};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::options::Options;
use crate::prepared::Prepared;
use crate::store::Store;

#[derive(Serialize, Deserialize)]
struct Winner {
    values: Map<String, Value>,
    seconds: Estimate,
}

fn store(job: &Path) -> Store {
    Store::beside(job, "tuned", None)
}

/// The file that holds the tuned values of the job at `job`, if it has any.
pub(crate) fn file(job: &Path) -> Option<PathBuf> {
    Some(store(job).path).filter(|path| path.is_file())
}

/// Keeps the winning `values` of a case, and gives the file.
pub fn save(
    prepared: &Prepared<'_>,
    values: Map<String, Value>,
    seconds: Estimate,
) -> Result<PathBuf> {
    let id = prepared.id;
    let store = store(&id.job);
    store.save(&prepared.model(), &id.name, Winner { values, seconds })?;
    Ok(store.path)
}

/// `case` with the values that were saved for its `devices`, if the options ask for them.
pub fn apply<'a>(
    case: &Case<'a>,
    devices: &[&Device],
    options: &Options,
    warnings: &mut Vec<Problem>,
) -> Result<Case<'a>> {
    if !options.tuned || case.manifest().tune.axes.is_empty() {
        return Ok(case.clone());
    }
    let (store, model) = (store(&case.job.path), Device::model_of(devices));
    let Some(winner) = store
        .load::<Winner>(&model)
        .map_err(Stop::invalid)?
        .and_then(|mut cases| cases.remove(&case.name()))
    else {
        let warning = Problem::new(format!(
            "{} has no values for `{}` on {model}, so the job's own are used",
            store.path.display(),
            case.name()
        ));
        warnings.push(warning.help("find them with `kernjob tune`"));
        return Ok(case.clone());
    };
    let unset = winner
        .values
        .into_iter()
        .filter(|(name, _)| options.settings.iter().all(|setting| setting.name != *name));
    let values: Vec<_> = unset
        .map(|(name, value)| Setting {
            name,
            text: value.as_str().map_or(value.to_string(), str::to_owned),
        })
        .collect();
    Ok(case.with_tuned(&values)?)
}
