//! Runs the cases of a receipt again, and holds them against it.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use kernjob_array::Conversion;
use kernjob_array::format::{Format, Wanted};
use kernjob_job::{Buffer, Case, Job, Problem, Setting};
use kernjob_record::paths::{self, hide_absolute};
use kernjob_record::{CaseRecord, Digest, Drift, Output, Pack, Receipt};

use super::{Outputs, record};
use crate::case::Prepared;
use crate::execute::Observation;
use crate::judge::{Findings, Subject};
use crate::suite::Selected;
use crate::{Device, Emit, Event, Failure, FailureKind, Options, Suite, packed};

/// A receipt, and the job to run it from. The run's goal names the receipt's folder.
pub struct Replay {
    /// What to compare with.
    pub receipt: Receipt,
    /// The job file.
    pub job: PathBuf,
    /// The packs that either has come out of.
    pub packs: Vec<Arc<Pack>>,
}

impl Replay {
    /// Checks the inputs, and gives a case for each in the receipt that ran, with its values.
    pub fn suite(self, options: &Options, emit: Emit<'_>) -> Suite {
        let Self { receipt, job, packs } = self;
        let emit = &|event| emit(packed::renamed(&packs, event));
        let changes = receipt.changed_files(&job);
        changes.into_iter().map(Problem::new).map(Event::Warning).for_each(emit);
        let mut records = receipt.cases;
        records.retain(|record| record.repeatable.verdict != "skipped");
        let mut groups: Vec<_> = records.iter().map(|record| &record.repeatable.settings).collect();
        groups.sort();
        groups.dedup();
        let load = |recorded: &&Vec<String>| {
            Job::load(
                &job,
                &settings(recorded, &options.settings).map_err(|problem| vec![problem])?,
            )
        };
        let mut suite =
            Suite::of_packs(groups.iter().map(load).collect(), packs.clone(), options, emit);
        if suite.jobs.len() < groups.len() {
            suite.cases.clear();
            return suite;
        }
        let name =
            |job: usize, case: usize| (job, hide_absolute(&suite.jobs[job].case(case).name()));
        let mut known: HashMap<_, _> = (0..groups.len())
            .flat_map(|job| {
                (0..suite.jobs[job].case_count()).map(move |case| (name(job, case), None))
            })
            .collect();
        known.extend(suite.cases.iter().map(|case| (name(case.job, case.case), Some(*case))));
        let select = |(position, record): (usize, &CaseRecord)| {
            let job = groups.binary_search(&&record.repeatable.settings).ok()?;
            let Some(selected) = known.get(&(job, record.name.clone())) else {
                let message = format!("the job no longer has the receipt's case `{}`", record.name);
                emit(Event::Invalid(Problem::new(message)));
                return None;
            };
            selected.map(|selected| Selected { position, ..selected })
        };
        suite.cases = records.iter().enumerate().filter_map(select).collect();
        suite.replay = Some(records.into());
        suite
    }
}

/// The `recorded` settings. One that held an absolute path has to be `given` again.
fn settings(recorded: &[String], given: &[Setting]) -> Result<Vec<Setting>, Problem> {
    let mut settings = Vec::new();
    for text in recorded {
        let setting: Setting = text.parse().map_err(Problem::new)?;
        if given.iter().any(|given| given.name == setting.name) {
            continue;
        }
        if text.contains(paths::HIDDEN) {
            let problem =
                Problem::new(format!("the receipt does not keep the path in `--set {text}`"));
            return Err(problem.help(format!("give it again, with `--set {}=PATH`", setting.name)));
        }
        settings.push(setting);
    }
    Ok([&settings, given].concat())
}

/// `case` with the tuned values that it had in the `recorded` run.
pub(crate) fn as_tuned_in<'a>(
    recorded: &CaseRecord,
    case: &Case<'a>,
    options: &Options,
) -> kernjob_expr::Result<Case<'a>> {
    let values = recorded.repeatable.tuned.iter().flat_map(|text| text.parse::<Setting>());
    let unset = values.filter(|value| options.settings.iter().all(|set| set.name != value.name));
    case.with_tuned(&unset.collect::<Vec<_>>())
}

impl Device {
    /// Lowest for a device that was `recorded`, then for one with another driver; equal for the rest.
    pub(crate) fn distance_from(&self, recorded: &CaseRecord) -> impl Ord {
        let this = record::device(&self.info);
        let devices = recorded.circumstances.devices.iter().enumerate();
        let namesakes = devices.filter(|(_, device)| device.name == this.name);
        let nearest = namesakes.map(|(role, device)| (device.driver != this.driver, role)).min();
        (nearest.is_none(), nearest)
    }
}

impl Outputs<'_> {
    /// Adds how a case differs from its record to its `findings`, and says how alike they are.
    pub(super) fn compare(
        &self,
        prepared: &Prepared<'_>,
        observation: Option<&Observation>,
        [then, now]: [&CaseRecord; 2],
        findings: &mut Findings,
    ) -> Option<String> {
        if !then.has_passed() {
            return Some(format!(
                "the receipt has it as {}, with no outputs",
                then.repeatable.verdict
            ));
        }
        findings.warnings.extend(then.changed_circumstances(now).into_iter().map(Problem::new));
        findings.failures.extend(then.changed_inputs(now).into_iter().map(mismatch));
        let mut comparison = Comparison { outputs: self, prepared, then, now, findings };
        for buffer in prepared.plan.buffers() {
            comparison
                .buffer(buffer, &observation.map(|seen| seen.whole(buffer)).unwrap_or_default());
        }
        let (then, now) = (&then.repeatable.results, &now.repeatable.results);
        let lost = then.keys().filter(|label| !now.contains_key(*label));
        findings
            .failures
            .extend(lost.map(|label| mismatch(format!("`{label}` is no longer a result"))));
        let likeness = match then == now {
            true => "identical to the bit, in inputs and results",
            false => "identical inputs, and results that differ only as the job allows",
        };
        Some(likeness.to_owned())
    }
}

fn mismatch(message: String) -> Failure {
    Failure::new(FailureKind::Mismatch, message)
}

struct Comparison<'a, 'p> {
    outputs: &'a Outputs<'a>,
    prepared: &'a Prepared<'p>,
    then: &'a CaseRecord,
    now: &'a CaseRecord,
    findings: &'a mut Findings,
}

impl Comparison<'_, '_> {
    fn note(&mut self, message: String) {
        let case = &self.prepared.timeline.id.name;
        let is_alone = self.prepared.plan.names.case.job.case_count() == 1;
        let message = if is_alone { message } else { format!("in `{case}`, {message}") };
        self.findings.warnings.push(Problem::new(message));
    }

    fn buffer(&mut self, buffer: &Buffer, leaves: &[Subject]) {
        let (then, now) = (&self.then.repeatable, &self.now.repeatable);
        let differs = |leaf: &Subject| {
            then.results.get(&leaf.label).is_some_and(|then| *then != now.results[&leaf.label])
        };
        let (name, has_moved) = (&buffer.name, leaves.iter().any(differs));
        let Some(output) = then.outputs.get(name) else {
            if has_moved {
                self.note(format!("`{name}` differs from the recorded run, and only its checks can judge it, as it is not saved"));
            }
            return;
        };
        let path = self.outputs.out.join(&output.path);
        let failure = match Digest::of_path(&path) {
            Ok(digest) if digest != output.digest => {
                format!("{} is no longer the file that the receipt lists", path.display())
            }
            Ok(_) if !has_moved => return,
            Err(error) if !has_moved => {
                return self.note(format!("cannot read {}: {error}", path.display()));
            }
            _ => match self.measure(buffer, output, leaves, &differs) {
                Ok(()) => return,
                Err(reason) => format!(
                    "`{name}` differs from the recorded run, and {} cannot tell by how much: {reason}",
                    path.display()
                ),
            },
        };
        self.findings.failures.push(mismatch(failure));
    }

    /// Holds each leaf that `differs` against the saved file, by the tolerances of its checks.
    fn measure(
        &mut self,
        buffer: &Buffer,
        output: &Output,
        leaves: &[Subject],
        differs: &dyn Fn(&Subject) -> bool,
    ) -> Result<(), String> {
        let (plan, path) = (&self.prepared.plan, self.outputs.out.join(&output.path));
        let wanted = Wanted {
            key: None,
            element: Some(&buffer.element),
            shape: Some(&buffer.shape),
            conversion: Conversion::Exact,
            max_bytes: self.prepared.host.max_bytes,
        };
        let saved = Format::of(&path).and_then(|format| format.read(&path, wanted));
        let saved = saved.map_err(|error| error.message)?.leaves;
        for (index, (leaf, then)) in
            leaves.iter().zip(saved).enumerate().filter(|(_, (leaf, _))| differs(leaf))
        {
            let checks = plan.checks.iter().filter(|check| {
                let first = check.part.name.leaf;
                check.after.is_none()
                    && check.part.name.buffer == buffer.name
                    && (first..first + check.part.element.leaves().len()).contains(&index)
            });
            let tolerances: Vec<_> = checks.map(|check| check.tolerance).collect();
            let drift = Drift::between(&leaf.label, &then, &leaf.array, &tolerances);
            if drift.is_tolerated {
                self.note(drift.summary);
                continue;
            }
            let failure =
                Failure { details: drift.worst.into_iter().collect(), ..mismatch(drift.summary) };
            self.findings
                .failures
                .push(failure.at(plan.names.case.job.files.excerpt(buffer.span), ""));
        }
        Ok(())
    }
}
