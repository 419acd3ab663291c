//! Takes one case from its plan to its report.

mod compare;
mod inspect;
mod placement;
mod prepared;
mod rig;
mod testing;
mod timeline;
mod verdict;

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Mutex;

use kernjob_job::{Case, Host, Plan};
use kernjob_plugin::{Loader, Log};

use crate::budget::Budget;
use crate::execute::Observation;
use crate::judge::Findings;
use crate::outputs::Saved;
use crate::stop::Result;
use crate::{CaseId, Device, Emit, Event, Goal, Options};
pub(crate) use placement::Placement;
pub(crate) use prepared::Prepared;
use timeline::Timeline;

/// What all the cases of a run share.
pub(crate) struct Context<'a> {
    pub options: &'a Options,
    pub plugins: &'a dyn Loader,
    pub budget: &'a Budget,
    pub emit: Emit<'a>,
    /// The snapshots for which this run has written a pending file.
    pub proposed: Mutex<HashSet<PathBuf>>,
}

/// One case on its way, with what it has gathered so far.
struct Trial<'a> {
    context: &'a Context<'a>,
    case: &'a Case<'a>,
    host: &'a Host<'a>,
    timeline: &'a Timeline<'a>,
    /// In the order of `[devices]`.
    devices: Vec<&'a Device>,
    prepared: Option<Prepared<'a>>,
    /// What its checks were judged on.
    observation: Option<Observation>,
    findings: Findings,
    saved: Saved,
}

impl Context<'_> {
    pub(crate) fn host(&self) -> Host<'_> {
        Host { plugins: self.plugins, log: Log::default(), max_bytes: self.options.max_memory }
    }

    /// Loads the plugins that `case` calls.
    pub(crate) fn warm_up(&self, case: &Case<'_>) {
        // With no memory to spend, no data file is read and no array is made.
        let _ = Plan::new(case, None, &Host { max_bytes: 0, ..self.host() });
    }

    /// Runs `case` and emits its end.
    pub(crate) fn run(&self, id: CaseId, case: &Case<'_>, placement: Placement<'_>) {
        let (host, timeline) = (self.host(), Timeline::new(id.clone(), self));
        let mut trial = Trial::new(self, case, &host, &timeline);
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
        host: &'a Host<'a>,
        timeline: &'a Timeline<'a>,
    ) -> Self {
        Self {
            context,
            case,
            host,
            timeline,
            devices: vec![],
            prepared: None,
            observation: None,
            findings: Findings::default(),
            saved: Saved::default(),
        }
    }

    /// Finds the mistakes that show without a device.
    fn rehearse(&self) -> Result<()> {
        match Plan::new(self.case, None, self.host) {
            Err(problems) if !problems.is_deferred() => Err(problems.into()),
            _ => self.require_checks(),
        }
    }

    fn require_checks(&self) -> Result<()> {
        let manifest = self.case.manifest();
        match manifest.steps.first() {
            Some(step) if manifest.checks.is_empty() && self.context.options.goal == Goal::Test => {
                let error =
                    step.span.error("this case has steps but no checks, so it could not fail");
                Err(error.help("add `[[checks]]`, or use `kernjob run`, which accepts it").into())
            }
            _ => Ok(()),
        }
    }

    fn run(&mut self, candidates: &[&'a Device]) -> Result<()> {
        // A mistake in the job matters more than that no device suits it.
        let seats = placement::choose(self.case, candidates, self.host)
            .map_err(|stop| self.rehearse().err().unwrap_or(stop))?;
        self.devices = seats.iter().map(|seat| seat.device).collect();
        let prepared = Prepared::new(self.context, self.case, self.host, self.timeline, seats)?;
        self.require_checks()?;
        let prepared = self.prepared.insert(prepared);
        let plan = &prepared.plan;
        if matches!(self.context.options.goal, Goal::Test | Goal::Run(_))
            && !(plan.steps.is_empty() && plan.checks.is_empty())
        {
            self.observation = Some(prepared.test(&mut self.findings)?);
        } else {
            self.saved = prepared.inspect(&mut self.findings)?;
        }
        if let Goal::Run(out) = &self.context.options.goal {
            self.saved =
                crate::outputs::save(prepared, self.observation.as_ref(), &self.findings, out)?;
        }
        Ok(())
    }
}
