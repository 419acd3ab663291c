//! The candidates of `[tune]`, addressed by a position on each axis so that none is stored.

use kernjob_expr::{Error, Result, Span, Table};

use crate::matrix::Combinations;
use crate::{Case, DeviceValues, Frame, Names, Setting};

/// What `kernjob tune` may choose for one case.
pub struct Space<'a> {
    case: &'a Case<'a>,
    combinations: Combinations,
    /// The params that it gives values to.
    pub names: Vec<String>,
}

impl<'a> Space<'a> {
    /// The space of the case that `names` belongs to. A setting leaves its axis one value.
    pub fn new(names: &Names<'a>, settings: &[Setting]) -> Result<Self> {
        let (case, manifest) = (names.case, names.case.manifest());
        let combinations = Combinations::new(&manifest.tune, settings, names)?;
        let tuned = combinations.names();
        if let Some((name, span)) =
            tuned.iter().find(|(name, _)| !manifest.params.contains_key(name))
        {
            let error = span
                .error(format!("`{name}` is not in `[params]`"))
                .help("give each name in `[tune]` a default in `[params]`");
            return Err(error.did_you_mean(kernjob_expr::nearest(name, manifest.params.keys())));
        }
        Frame::new(names).check_names(manifest.tune.condition.as_deref())?;
        Ok(Self { case, combinations, names: tuned.into_iter().map(|(name, _)| name).collect() })
    }

    /// The number of values on each axis; empty if the job has no `[tune]`.
    pub fn shape(&self) -> Vec<usize> {
        self.combinations.shape()
    }

    /// The case with the values at one position on each axis.
    pub fn candidate(&self, positions: &[usize]) -> Case<'a> {
        Case { tuned: self.combinations.values(positions), ..self.case.clone() }
    }

    /// Whether `where` allows a candidate on `device`. One on which it cannot be evaluated, as by
    /// dividing by zero, is a mistake in the job.
    pub fn allows(&self, positions: &[usize], device: &DeviceValues) -> Result<bool> {
        let Some(condition) = &self.case.manifest().tune.condition else { return Ok(true) };
        condition.holds(&Names::new(&self.candidate(positions), Some(device), None)).map_err(
            |error| match error {
                Error::Deferred => condition.span.error("`where` cannot read buffers"),
                error => error,
            },
        )
    }
}

impl Case<'_> {
    /// The case with tuned `values` in place of its params, as `kernjob tune` saved them.
    pub fn with_tuned(&self, values: &[Setting]) -> Result<Self> {
        let manifest = self.manifest();
        let place = manifest.tune.axes.first().map_or(Span::default(), |(_, axis)| axis.span);
        let stale = |name: &str| {
            place
                .error(format!("the tuned values have `{name}`, which no longer fits `[params]`"))
                .help("run `kernjob tune` again")
        };
        let value = |setting: &Setting| {
            let param = manifest.params.get(&setting.name).ok_or_else(|| stale(&setting.name))?;
            Ok((
                setting.name.clone(),
                setting
                    .value(Some(&param.value.0), param.span)
                    .map_err(|_| stale(&setting.name))?,
            ))
        };
        Ok(Self { tuned: values.iter().map(value).collect::<Result<Table>>()?, ..self.clone() })
    }
}
