//! What a receipt says about one case.

use std::collections::BTreeMap;
use std::path::Path;

use kernjob_expr::{Binding, Scope};
use kernjob_job::{Names, Problem, Program};
use kernjob_opencl::DeviceInfo;
use kernjob_record::paths::{hide_absolute, input_name};
use kernjob_record::{Build, CaseRecord, DeviceRecord, Digest, Repeatable};

use super::Outputs;
use crate::case::Prepared;
use crate::execute::Observation;
use crate::judge::{Findings, Subject};
use crate::stop::Result;
use crate::{CaseReport, Options, Status};

impl Outputs<'_> {
    /// All but the verdict and the saved files.
    pub(super) fn record(
        &self,
        prepared: &Prepared<'_>,
        observation: Option<&Observation>,
        findings: &mut Findings,
    ) -> Result<CaseRecord> {
        let plan = &prepared.plan;
        let job = &plan.names.case.job.path;
        // A buffer that nothing uses is not made by the run, so its mistakes change no verdict.
        let initial = plan.buffers().flat_map(|buffer| {
            Subject::whole(buffer, &plan.names.initial_contents(buffer.index).unwrap_or_default())
        });
        let results =
            plan.buffers().filter_map(|buffer| Some(observation?.whole(buffer))).flatten();
        let programs =
            plan.programs.iter().map(|program| (program.name.clone(), build(program, job)));
        let tuned = plan.names.case.tuned.iter();
        let mut record = CaseRecord {
            repeatable: Repeatable {
                checks: plan.checks.len(),
                tuned: tuned
                    .map(|(name, value)| hide_absolute(&format!("{name}={value}")))
                    .collect(),
                seed: plan.names.seed()?,
                values: values(&plan.names),
                programs: programs.collect(),
                initial: digests(initial),
                results: digests(results),
                inputs: self.input_digests(prepared, findings),
                folder: prepared.folder_in(Path::new("")).display().to_string(),
                ..Repeatable::default()
            },
            ..CaseRecord::default()
        };
        record.circumstances.kernjob = env!("CARGO_PKG_VERSION").to_owned();
        record.circumstances.devices =
            prepared.devices.iter().map(|used| device(&used.info)).collect();
        Ok(record)
    }

    fn input_digests(
        &self,
        prepared: &Prepared<'_>,
        findings: &mut Findings,
    ) -> BTreeMap<String, Option<Digest>> {
        let names = &prepared.plan.names;
        let headers = prepared.headers().flat_map(|headers| headers.found).map(|(path, _)| path);
        let snapshots = findings.snapshots_read.iter().cloned();
        // A snapshot may be missing, and so may the file of a step that did not run.
        let files = names.inputs().into_iter().chain(headers).chain(snapshots);
        let is_job = |file: &Path| names.case.job.files.paths().any(|path| path == file);
        let mut digests = BTreeMap::new();
        for file in files.filter(|file| is_job(file) || self.witness.has_seen(file)) {
            let (mut name, digest) =
                (input_name(&names.case.job.path, &file), self.witness.digest(&file));
            if digest.is_none() {
                let problem = Problem::new(format!("{name} changed during the run"));
                findings
                    .warnings
                    .push(problem.help("no receipt can vouch for it; run the job again"));
            }
            // Files with absolute paths can share a name.
            while digests.get(&name).is_some_and(|known| *known != digest) {
                name.push('\'');
            }
            digests.insert(name, digest);
        }
        digests
    }
}

/// Adds what only the end of a case tells.
pub(super) fn conclude(record: &mut CaseRecord, report: &CaseReport, options: &Options) {
    let CaseRecord { name, repeatable, circumstances } = record;
    *name = hide_absolute(&report.id.name);
    let verdict = match report.status {
        Status::Passed => "passed",
        Status::Failed => "failed",
        Status::Skipped => "skipped",
        Status::Xfailed => "xfailed",
    };
    repeatable.verdict = verdict.to_owned();
    repeatable.failures =
        report.failures.iter().map(|failure| failure.kind.word().to_owned()).collect();
    repeatable.settings =
        options.settings.iter().map(|set| hide_absolute(&set.to_string())).collect();
    circumstances.kernjob = env!("CARGO_PKG_VERSION").to_owned();
    circumstances.started = humantime::format_rfc3339_millis(report.started).to_string();
    circumstances.seconds = report.time.as_secs_f64();
}

fn digests(subjects: impl Iterator<Item = Subject>) -> BTreeMap<String, Digest> {
    subjects.map(|subject| (subject.label, Digest::of_array(&subject.array))).collect()
}

fn values(names: &Names<'_>) -> BTreeMap<String, String> {
    let value = |name: String| match names.lookup(&name) {
        Ok(Some(Binding::Value(value))) => Some((name, hide_absolute(&value.to_string()))),
        _ => None,
    };
    names.names().into_iter().filter_map(value).collect()
}

fn build(program: &Program, job: &Path) -> Build {
    let define = |(name, value): &(String, String)| hide_absolute(&format!("{name}={value}"));
    let folder = |folder: &std::path::PathBuf| match input_name(job, &Path::new(".").join(folder)) {
        name if name.is_empty() => ".".to_owned(),
        name => name,
    };
    Build {
        defines: program.defines.iter().map(define).collect(),
        include: program.include.iter().map(folder).collect(),
        options: program.options.iter().map(|option| hide_absolute(option)).collect(),
    }
}

pub(super) fn device(info: &DeviceInfo) -> DeviceRecord {
    let variable = |(name, value): &(String, String)| (name.clone(), hide_absolute(value));
    DeviceRecord {
        name: info.name().to_owned(),
        vendor: info.device.text("vendor").to_owned(),
        driver: info.device.text("driver_version").to_owned(),
        platform: info.platform_name().to_owned(),
        platform_version: info.platform.text("version_text").to_owned(),
        variables: info.variables.iter().map(variable).collect(),
    }
}
