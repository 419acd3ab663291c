//! Takes one case from its plan to its report.

mod on_device;
mod verdict;

use std::path::PathBuf;
use std::time::Instant;

use kernjob_job::{Case, Host, Names, Plan, file_name_for};
use kernjob_plugin::{Loader, Log};

use crate::budget::Budget;
use crate::judge::Findings;
use crate::stop::{Result, Stop};
use crate::{CaseId, Device, Event, FailureKind, Goal, Options, Stage};

/// What all the cases of a run share.
pub(crate) struct Context<'a> {
    pub options: &'a Options,
    pub plugins: &'a dyn Loader,
    pub budget: Budget,
    pub emit: &'a (dyn Fn(Event) + Sync),
}

/// Where a case may run.
#[derive(Clone, Copy)]
pub(crate) enum Placement<'a> {
    /// On the first of these devices that suits it.
    On(&'a [&'a Device]),
    /// It is only searched for mistakes.
    Nowhere,
}

/// One case on its way, with what it has gathered so far.
struct Trial<'a> {
    context: &'a Context<'a>,
    id: CaseId,
    case: &'a Case<'a>,
    log: Log,
    started: Instant,
    device: Option<&'a Device>,
    expected_failures: Vec<(FailureKind, String)>,
    findings: Findings,
    saved: Vec<PathBuf>,
}

impl Context<'_> {
    fn host(&self, log: &Log) -> Host<'_> {
        Host { plugins: self.plugins, log: log.clone(), max_bytes: self.options.max_memory }
    }

    /// Loads the plugins that `case` calls.
    pub(crate) fn warm_up(&self, case: &Case<'_>) {
        // With no memory to spend, no data file is read and no array is made.
        let _ = Plan::new(case, None, &Host { max_bytes: 0, ..self.host(&Log::default()) });
    }

    /// Runs `case` and emits its end.
    pub(crate) fn run(&self, id: CaseId, case: &Case<'_>, placement: Placement<'_>) {
        let (log, started) = (Log::default(), Instant::now());
        let host = self.host(&log);
        let mut trial = Trial {
            context: self,
            id,
            case,
            log,
            started,
            device: None,
            expected_failures: vec![],
            findings: Findings::default(),
            saved: vec![],
        };
        // A worker may still be saving binaries when the verdict goes out.
        std::thread::scope(|background| match placement {
            Placement::On(candidates) => {
                let outcome = trial.run(candidates, &host, background);
                trial.conclude(outcome);
            }
            Placement::Nowhere => match trial.rehearse(&host) {
                Ok(()) if self.options.goal != Goal::Check => {
                    (self.emit)(Event::Abandoned(trial.id))
                }
                outcome => trial.conclude(outcome),
            },
        });
    }
}

impl<'a> Trial<'a> {
    fn progress(&self, stage: Stage) {
        (self.context.emit)(Event::Progress(self.id.clone(), stage));
    }

    /// Finds the mistakes that show without a device.
    fn rehearse(&self, host: &Host<'_>) -> Result<()> {
        match Plan::new(self.case, None, host) {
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

    fn run<'scope>(
        &mut self,
        candidates: &[&'a Device],
        host: &Host<'_>,
        background: &'scope std::thread::Scope<'scope, '_>,
    ) -> Result<()>
    where
        'a: 'scope,
    {
        let device = self
            .choose(candidates, host)
            .map_err(|stop| self.rehearse(host).err().unwrap_or(stop))?;
        self.device = Some(device);
        let plan = Plan::new(self.case, Some(&device.values), host)?;
        self.require_checks()?;
        self.expected_failures.clone_from(&plan.expected_failures);
        self.run_on(device, &plan, background)
    }

    /// The first of `candidates` that meets the job's `[devices]`.
    fn choose(&self, candidates: &[&'a Device], host: &Host<'_>) -> Result<&'a Device> {
        let wanted = self.case.manifest().devices.first().map(|(_, wanted)| &wanted.value);
        let mut reasons = Vec::new();
        for device in candidates {
            match Names::new(self.case, Some(&device.values), Some(host))
                .shortcoming(wanted, &device.info)?
            {
                Some(reason) => reasons.push(format!("{} {reason}", device.info.name())),
                None => return Ok(device),
            }
        }
        Err(Stop::Skipped(reasons.join("; ")))
    }

    /// The folder under `out` for this case's files: its own, if the job has several cases.
    fn folder_in(&self, out: &std::path::Path) -> PathBuf {
        let is_alone = self.case.job.case_count() == 1;
        if is_alone { out.to_owned() } else { out.join(file_name_for(&self.id.name)) }
    }
}
