//! Takes one case from its plan to its report.

mod compare;
mod inspect;
mod placement;
mod prepared;
mod rerun;
mod rig;
mod stale;
mod testing;
mod timeline;
mod verdict;

use std::cell::OnceCell;
use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::{Mutex, OnceLock};

use kernjob_job::{Case, Host, Names, Plan};
use kernjob_opencl::DeviceInfo;
use kernjob_plugin::{Loader, Log};
use kernjob_record::CaseRecord;

use crate::budget::Budget;
use crate::execute::Observation;
use crate::judge::Findings;
use crate::outputs::{Outputs, Saved, as_tuned_in};
use crate::stop::Result;
use crate::timing::tuned_case;
use crate::{CaseId, Device, Devices, Emit, Event, Goal, Options};
pub(crate) use placement::Placement;
pub(crate) use prepared::Prepared;
pub(crate) use rig::Rig;
pub(crate) use timeline::Timeline;

/// What all the cases of a run share.
pub(crate) struct Context<'a> {
    pub options: &'a Options,
    pub plugins: &'a dyn Loader,
    pub budget: &'a Budget,
    pub emit: Emit<'a>,
    /// Present where the goal is to run.
    pub outputs: Option<&'a Outputs<'a>>,
    /// The snapshots for which this run has written a pending file.
    pub proposed: Mutex<HashSet<PathBuf>>,
    /// Where the goal is to build, what any case of the job reads, once that is asked.
    pub inputs: OnceLock<HashSet<PathBuf>>,
    /// All that were found, selected or not.
    pub devices: &'a OnceLock<Option<Devices>>,
}

/// One case on its way, with what it has gathered so far.
struct Trial<'a> {
    context: &'a Context<'a>,
    case: &'a Case<'a>,
    /// The case with the tuned values for its device, once that is chosen.
    tuned: &'a OnceCell<Case<'a>>,
    host: &'a Host<'a>,
    timeline: &'a Timeline<'a>,
    /// In the order of `[devices]`.
    devices: Vec<&'a Device>,
    prepared: Option<Prepared<'a>>,
    /// What its checks were judged on.
    observation: Option<Observation>,
    findings: Findings,
    saved: Saved,
    /// The run that it replays.
    recorded: Option<&'a CaseRecord>,
}

impl Context<'_> {
    pub(crate) fn host(&self) -> Host<'_> {
        Host {
            plugins: self.plugins,
            log: Log::default(),
            max_bytes: self.options.max_memory,
            shared: None,
        }
    }

    /// Loads the plugins that `case` calls.
    pub(crate) fn warm_up(&self, case: &Case<'_>) {
        // With no memory to spend, no data file is read and no array is made.
        let _ = Plan::new(case, None, &Host { max_bytes: 0, ..self.host() });
    }

    /// Runs `case` and emits its end.
    pub(crate) fn run(
        &self,
        id: CaseId,
        case: &Case<'_>,
        placement: Placement<'_>,
        recorded: Option<&CaseRecord>,
    ) {
        let (host, timeline) = (self.host(), Timeline::new(id.clone(), self));
        let tuned = OnceCell::new();
        let mut trial = Trial { recorded, ..Trial::new(self, case, &tuned, &host, &timeline) };
        match placement {
            Placement::Compared(targets) => compare::run(self, &id, case, targets),
            Placement::On(candidates) => {
                let outcome = trial.run(candidates);
                trial.conclude(outcome);
            }
            Placement::Nowhere => match trial.rehearse() {
                Ok(()) if self.options.goal != Goal::Check => (self.emit)(Event::Abandoned(id)),
                outcome => trial.conclude(outcome),
            },
        }
    }
}

impl<'a> Trial<'a> {
    fn new(
        context: &'a Context<'a>,
        case: &'a Case<'a>,
        tuned: &'a OnceCell<Case<'a>>,
        host: &'a Host<'a>,
        timeline: &'a Timeline<'a>,
    ) -> Self {
        Self {
            context,
            case,
            tuned,
            host,
            timeline,
            devices: vec![],
            prepared: None,
            observation: None,
            findings: Findings::default(),
            saved: Saved::default(),
            recorded: None,
        }
    }

    /// Finds the mistakes that show without a device.
    fn rehearse(&self) -> Result<()> {
        match Plan::new(self.case, None, self.host) {
            Err(problems) if !problems.is_deferred() => Err(problems.into()),
            _ => {
                self.case.check_unread(&|_| true)?;
                self.require_checks()
            }
        }
    }

    fn check_extensions(&self) -> Result<()> {
        let found = self.context.devices.get().into_iter().flatten();
        let devices = found.flat_map(|devices| devices.matching_any(&[]).unwrap_or_default());
        let infos: Vec<&DeviceInfo> = devices.map(|device| &device.info).collect();
        Ok(Names::new(self.case, None, Some(self.host)).check_extensions(&infos)?)
    }

    /// Whether the goal is to run the case, and it has nothing to run.
    fn only_builds(&self) -> bool {
        let (manifest, goal) = (self.case.manifest(), &self.context.options.goal);
        manifest.steps.is_empty()
            && manifest.checks.is_empty()
            && matches!(goal, Goal::Test | Goal::Run(_) | Goal::Bench(_))
    }

    fn require_checks(&self) -> Result<()> {
        let (manifest, goal) = (self.case.manifest(), &self.context.options.goal);
        match manifest.steps.first() {
            Some(step) if manifest.checks.is_empty() && (*goal == Goal::Test || goal.times()) => {
                let error =
                    step.span.error("this case has steps but no checks, so it could not fail");
                Err(error.help("add `[[checks]]`, or use `kernjob run`, which accepts it").into())
            }
            _ => Ok(()),
        }
    }

    fn run(&mut self, candidates: &[&'a Device]) -> Result<()> {
        let mut candidates = candidates.to_vec();
        if let Some(recorded) = self.recorded {
            candidates.sort_by_cached_key(|device| device.distance_from(recorded));
        }
        // A mistake in the job matters more than that no device suits it.
        let are_named = !self.context.options.devices.is_empty();
        let seats =
            placement::choose(self.case, &candidates, are_named, self.host).map_err(|stop| {
                self.rehearse().and_then(|()| self.check_extensions()).err().unwrap_or(stop)
            })?;
        self.devices = seats.iter().map(|seat| seat.device).collect();
        let tuned = match self.recorded.filter(|_| !self.context.options.tuned) {
            Some(recorded) => as_tuned_in(recorded, self.case, self.context.options)?,
            None => tuned_case(self.case, &self.devices, self.context.options, &mut self.findings)?,
        };
        let prepared = Prepared::new(
            self.context,
            self.tuned.get_or_init(|| tuned),
            self.host,
            self.timeline,
            seats,
        )?;
        self.require_checks()?;
        let only_builds = self.only_builds();
        if only_builds {
            self.findings.warnings.extend(self.case.check_unread(&|_| false)?);
        }
        let prepared = self.prepared.insert(prepared);
        self.context.outputs.map_or(Ok(()), |outputs| outputs.check(prepared))?;
        match &self.context.options.goal {
            Goal::Test | Goal::Run(_) if !only_builds => {
                self.observation = Some(prepared.test(&mut self.findings)?)
            }
            Goal::Bench(bench) if !only_builds => prepared.bench(bench, &mut self.findings)?,
            Goal::Tune(tune) => prepared.tune(tune, &mut self.findings)?,
            _ => self.saved = prepared.inspect(&mut self.findings)?,
        }
        if let Some(outputs) = self.context.outputs {
            let observation = self.observation.as_ref();
            self.saved = outputs.take(prepared, observation, &mut self.findings, self.recorded)?;
        }
        Ok(())
    }
}
