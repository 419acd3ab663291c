//! Takes one case from its choice of devices, through a mode, to its report.

use std::cell::OnceCell;

use kernjob_devices::Device;
use kernjob_engine::{Result, Setup};
use kernjob_events::{CaseId, Event, FailureKind};
use kernjob_job::{Case, Host, Names, Plan};

use crate::conclusion::Ending;
use crate::context::Context;
use crate::mode::{Mode, Outcome};
use crate::placement::{self, Placement};
use crate::prepared::Prepared;
use crate::timeline::Timeline;
use crate::tuned;

/// One case of a run.
pub(crate) struct Trial<'a> {
    pub context: &'a Context<'a>,
    pub mode: &'a dyn Mode,
    pub case: Case<'a>,
    /// Its position in the suite.
    pub position: usize,
    /// All that were found, selected or not.
    pub known_devices: &'a [Device],
}

/// What a run of the case on one choice of devices borrows.
struct Surroundings<'a> {
    host: Host<'a>,
    timeline: Timeline<'a>,
    /// The case with the values for its device, once that is chosen.
    adapted: OnceCell<Case<'a>>,
}

impl<'a> Trial<'a> {
    /// Runs the case and emits its end, once for each choice of devices.
    pub(crate) fn run(&'a self, id: &CaseId, placement: Placement<'a>) {
        let surroundings = |offset| Surroundings {
            host: self.context.host(),
            timeline: Timeline::new(
                CaseId { index: id.index + offset, ..id.clone() },
                self.context,
            ),
            adapted: OnceCell::new(),
        };
        let all: Vec<_> = (0..placement.runs()).map(surroundings).collect();
        let mut endings: Vec<_> =
            all.iter().map(|each| Ending::new(&self.case, &each.host, &each.timeline)).collect();
        match placement {
            Placement::On(candidates) => self.attempt(candidates, &all[0], &mut endings[0]),
            Placement::Together(targets) => {
                for ((candidates, each), ending) in targets.iter().zip(&all).zip(&mut endings) {
                    self.attempt(candidates, each, ending);
                    ending.prepared.iter().for_each(|case| case.release_workers());
                }
                let runs = endings
                    .iter_mut()
                    .filter_map(|ending| Some((ending.prepared.as_ref()?, &mut ending.outcome)));
                self.mode.compare(&mut runs.collect::<Vec<_>>());
            }
            Placement::Nowhere => {
                endings[0].outcome.stop = self.find_mistakes(&all[0].host).err();
                if endings[0].outcome.stop.is_none() && !self.mode.demands().no_device {
                    return (self.context.emit)(Event::Abandoned(id.clone()));
                }
            }
        }
        endings.into_iter().for_each(|ending| ending.conclude(self.context, self.mode.demands()));
    }

    fn attempt<'b>(
        &'b self,
        candidates: &[&'b Device],
        each: &'b Surroundings<'a>,
        ending: &mut Ending<'b>,
    ) {
        let outcome = &mut ending.outcome;
        let prepared = self.choose(candidates, &each.host).and_then(|devices| {
            ending.devices = devices;
            self.prepare(&ending.devices, each, outcome)
        });
        let ran = prepared.and_then(|case| self.mode.run(ending.prepared.insert(case), outcome));
        outcome.stop = ran.err();
    }

    fn choose<'b>(&self, candidates: &[&'b Device], host: &Host<'_>) -> Result<Vec<&'b Device>> {
        let (mut candidates, are_named) =
            (candidates.to_vec(), !self.context.options.devices.is_empty());
        self.mode.prefer(self.position, &mut candidates);
        placement::choose(&self.case, &candidates, are_named, host).or_else(|stop| {
            // A mistake in the job matters more than that no device suits it.
            self.find_mistakes(host)?;
            let known: Vec<_> = self.known_devices.iter().map(|device| &device.info).collect();
            Names::new(&self.case, None, Some(host)).check_extensions(&known)?;
            Err(stop)
        })
    }

    fn prepare<'b>(
        &'b self,
        devices: &[&'b Device],
        Surroundings { host, timeline, adapted }: &'b Surroundings<'a>,
        outcome: &mut Outcome,
    ) -> Result<Prepared<'b>> {
        let (context, position) = (self.context, self.position);
        let case =
            tuned::apply(&self.case, devices, context.options, &mut outcome.verdict.warnings)?;
        let case = self.mode.adapt(position, case)?;
        let case = adapted.get_or_init(|| case);
        let mut setup = Setup::new(case, host, devices, &context.options.cache, timeline)?;
        self.require_checks()?;
        let Plan { expected_failures, sanitize, .. } = &mut setup.plan;
        expected_failures.retain(|&(kind, _)| {
            self.mode.looks_for(kind) && (*sanitize || kind != FailureKind::Sanitizer)
        });
        Ok(Prepared { setup, id: &timeline.id, position, context, progress: timeline })
    }

    /// Finds the mistakes that show without a device.
    fn find_mistakes(&self, host: &Host<'_>) -> Result<()> {
        match Plan::new(&self.case, None, host) {
            Err(problems) if !problems.is_deferred() => Err(problems.into()),
            _ => {
                self.case.check_unread(&|_| true)?;
                self.require_checks()
            }
        }
    }

    fn require_checks(&self) -> Result<()> {
        let manifest = self.case.manifest();
        match manifest.steps.first() {
            Some(step) if manifest.checks.is_empty() && self.mode.demands().checks => {
                let error =
                    step.span.error("this case has steps but no checks, so it could not fail");
                Err(error.help("add `[[checks]]`, or use `kernjob run`, which accepts it").into())
            }
            _ => Ok(()),
        }
    }
}
