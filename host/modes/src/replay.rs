//! Runs the cases of a receipt again, and holds them against it.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use kernjob_array::Conversion;
use kernjob_array::format::{Format, Wanted};
use kernjob_devices::Device;
use kernjob_engine::{Part, Result, Verdict};
use kernjob_events::{Cause, Emit, Event, Failure};
use kernjob_job::{Buffer, Case, Job, Problem, Setting};
use kernjob_record::paths::{self, hide_absolute};
use kernjob_record::{CaseRecord, Digest, Drift, Output, Pack, Receipt};
use kernjob_runner::{
    Demands, Mode, Needs, Options, Outcome, Prepared, Selected, Selection, Suite,
};

use crate::run::{InputDigests, device_record, record};
use crate::test::{Sanitize, Test, judge};

/// Runs each case as a receipt says that it ran.
pub struct Replay<'a> {
    /// For each position in the suite.
    records: Vec<CaseRecord>,
    /// The receipt's folder.
    out: &'a Path,
    options: &'a Options,
    digests: InputDigests,
}

impl<'a> Replay<'a> {
    /// Checks the inputs, and gives a case of `job` for each that ran, with its values. The receipt is
    /// in the folder `out`. It or the job may have come out of `packs`.
    pub fn new(
        (receipt, out): (Receipt, &'a Path),
        (job, packs): (PathBuf, Vec<Arc<Pack>>),
        (options, selection): (&'a Options, &Selection),
        emit: Emit<'_>,
    ) -> (Self, Suite) {
        let started = SystemTime::now();
        let emit = &|event| emit(Suite::renamed(&packs, event));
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
        let jobs = groups.iter().map(load).collect();
        let mut suite = Suite::of(jobs, packs.clone(), &options.settings, selection, emit);
        // A job that does not load has been reported, and then no case runs.
        groups.truncate(if suite.jobs.len() < groups.len() { 0 } else { groups.len() });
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
        let files = suite.jobs.iter().flat_map(|job| Needs::of(job, None).files).collect();
        (Self { records, out, options, digests: InputDigests::new(files, &suite, started) }, suite)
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

impl Mode for Replay<'_> {
    fn demands(&self) -> Demands {
        Demands { checks: false, ..Test(Sanitize::Off).demands() }
    }

    /// First a device that was recorded, then one with another driver.
    fn prefer(&self, position: usize, devices: &mut [&Device]) {
        devices.sort_by_cached_key(|device| {
            let this = device_record(&device.info);
            let recorded = self.records[position].circumstances.devices.iter().enumerate();
            let namesakes = recorded.filter(|(_, device)| device.name == this.name);
            let nearest =
                namesakes.map(|(role, device)| (device.driver != this.driver, role)).min();
            (nearest.is_none(), nearest)
        });
    }

    /// With the tuned values that it had then.
    fn adapt<'c>(&self, position: usize, case: Case<'c>) -> Result<Case<'c>> {
        if self.options.tuned {
            return Ok(case);
        }
        let values =
            self.records[position].repeatable.tuned.iter().flat_map(|text| text.parse::<Setting>());
        let unset =
            values.filter(|value| self.options.settings.iter().all(|set| set.name != value.name));
        Ok(case.with_tuned(&unset.collect::<Vec<_>>())?)
    }

    fn run(&self, case: &Prepared<'_>, outcome: &mut Outcome) -> Result<()> {
        outcome.is_unchecked = case.plan.checks.is_empty() && !case.plan.steps.is_empty();
        judge(case, Sanitize::Off, outcome, |_, _, _| Ok(()))?;
        let now = record(case, outcome, &self.digests)?;
        let likeness = self.likeness(case, [&self.records[case.position], &now], outcome);
        outcome.note.get_or_insert(likeness);
        Ok(())
    }
}

impl Replay<'_> {
    /// Adds how a case differs from its record to its verdict, and says how alike they are.
    fn likeness(
        &self,
        prepared: &Prepared<'_>,
        [then, now]: [&CaseRecord; 2],
        Outcome { observation, verdict, .. }: &mut Outcome,
    ) -> String {
        if !then.has_passed() {
            return format!("the receipt has it as {}, with no outputs", then.repeatable.verdict);
        }
        verdict.warnings.extend(then.changed_circumstances(now).into_iter().map(Problem::new));
        verdict.failures.extend(then.changed_inputs(now).into_iter().map(mismatch));
        let mut comparison = Comparison { out: self.out, prepared, then, now, verdict };
        for buffer in prepared.plan.buffers() {
            comparison.buffer(
                buffer,
                &observation.as_ref().map(|seen| seen.whole(buffer)).unwrap_or_default(),
            );
        }
        let (then, now) = (&then.repeatable.results, &now.repeatable.results);
        let lost = then.keys().filter(|label| !now.contains_key(*label));
        verdict
            .failures
            .extend(lost.map(|label| mismatch(format!("`{label}` is no longer a result"))));
        let likeness = match then == now {
            true => "identical to the bit, in inputs and results",
            false => "identical inputs, and results that differ only as the job allows",
        };
        likeness.to_owned()
    }
}

fn mismatch(difference: String) -> Failure {
    Cause::NotAsRecorded { difference, worst: None }.into()
}

struct Comparison<'a, 'p> {
    out: &'a Path,
    prepared: &'a Prepared<'p>,
    then: &'a CaseRecord,
    now: &'a CaseRecord,
    verdict: &'a mut Verdict,
}

impl Comparison<'_, '_> {
    fn note(&mut self, message: String) {
        let case = &self.prepared.id.name;
        let is_alone = self.prepared.plan.names.case.job.case_count() == 1;
        let message = if is_alone { message } else { format!("in `{case}`, {message}") };
        self.verdict.warnings.push(Problem::new(message));
    }

    fn buffer(&mut self, buffer: &Buffer, leaves: &[Part]) {
        let (then, now) = (&self.then.repeatable, &self.now.repeatable);
        let differs = |leaf: &Part| {
            then.results.get(&leaf.label).is_some_and(|then| *then != now.results[&leaf.label])
        };
        let (name, has_moved) = (&buffer.name, leaves.iter().any(differs));
        let Some(output) = then.outputs.get(name) else {
            if has_moved {
                self.note(format!("`{name}` differs from the recorded run, and only its checks can judge it, as it is not saved"));
            }
            return;
        };
        let path = self.out.join(&output.path);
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
        self.verdict.failures.push(mismatch(failure));
    }

    /// Holds each leaf that `differs` against the saved file, by the tolerances of its checks.
    fn measure(
        &mut self,
        buffer: &Buffer,
        output: &Output,
        leaves: &[Part],
        differs: &dyn Fn(&Part) -> bool,
    ) -> Result<(), String> {
        let (plan, path) = (&self.prepared.plan, self.out.join(&output.path));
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
            // A formula that fits only its check's slice says nothing about the whole.
            let tolerances: Vec<_> =
                checks.flat_map(|check| leaf.tolerances(check, plan)).collect();
            let drift = Drift::between(&leaf.label, &then, &leaf.array, &tolerances);
            if drift.is_tolerated {
                self.note(drift.summary);
                continue;
            }
            let failure = Cause::NotAsRecorded { difference: drift.summary, worst: drift.worst };
            self.verdict
                .failures
                .push(failure.at(plan.names.case.job.files.excerpt(buffer.span), ""));
        }
        Ok(())
    }
}
