//! What a receipt says about one case.

use std::collections::BTreeMap;
use std::path::Path;

use kernjob_engine::{Part, Result, Verdict};
use kernjob_events::{CaseReport, Stage, Status};
use kernjob_expr::{Binding, Scope};
use kernjob_job::{Names, Problem, Program};
use kernjob_protocol::DeviceInfo;
use kernjob_record::paths::{hide_absolute, input_name};
use kernjob_record::{Build, CaseRecord, DeviceRecord, Digest, Repeatable};
use kernjob_runner::{Options, Outcome, Prepared, SnapshotFiles};

use super::input_digests::InputDigests;

/// All but the verdict and the saved files.
pub(crate) fn record(
    prepared: &Prepared<'_>,
    outcome: &mut Outcome,
    inputs: &InputDigests,
) -> Result<CaseRecord> {
    prepared.progress.enter(Stage::Saving(0));
    let observation = outcome.observation.as_ref();
    let plan = &prepared.plan;
    let job = &plan.names.case.job.path;
    // A buffer that nothing uses is not made by the run, so its mistakes change no verdict.
    let initial = plan.buffers().flat_map(|buffer| {
        Part::whole(buffer, &plan.names.initial_contents(buffer.index).unwrap_or_default())
    });
    let results = plan.buffers().filter_map(|buffer| Some(observation?.whole(buffer))).flatten();
    let programs = plan.programs.iter().map(|program| (program.name.clone(), build(program, job)));
    let tuned = plan.names.case.tuned.iter();
    let mut record = CaseRecord {
        repeatable: Repeatable {
            checks: plan.checks.len(),
            tuned: tuned.map(|(name, value)| hide_absolute(&format!("{name}={value}"))).collect(),
            seed: plan.names.seed()?,
            values: values(&plan.names),
            programs: programs.collect(),
            initial: digests(initial),
            results: digests(results),
            inputs: input_digests(prepared, &mut outcome.verdict, inputs),
            folder: prepared.folder_in(Path::new("")).display().to_string(),
            ..Repeatable::default()
        },
        ..CaseRecord::default()
    };
    record.circumstances.kernjob = env!("CARGO_PKG_VERSION").to_owned();
    record.circumstances.python = plan.names.plugin_versions();
    record.circumstances.devices =
        prepared.devices.iter().map(|used| device_record(&used.info)).collect();
    Ok(record)
}

fn input_digests(
    prepared: &Prepared<'_>,
    verdict: &mut Verdict,
    inputs: &InputDigests,
) -> BTreeMap<String, Option<Digest>> {
    let names = &prepared.plan.names;
    let headers = prepared.headers().flat_map(|headers| headers.found).map(|(path, _)| path);
    let snapshots = SnapshotFiles(prepared).read_for(verdict);
    // A snapshot may be missing, and so may the file of a step that did not run.
    let files = names.inputs().into_iter().chain(headers).chain(snapshots);
    let is_job = |file: &Path| names.case.job.files.paths().any(|path| path == file);
    let mut digests = BTreeMap::new();
    for file in files.filter(|file| is_job(file) || inputs.has_seen(file)) {
        let (mut name, digest) = (input_name(&names.case.job.path, &file), inputs.digest(&file));
        if digest.is_none() {
            let problem = Problem::new(format!("{name} changed during the run"));
            verdict.warnings.push(problem.help("no receipt can vouch for it; run the job again"));
        }
        // Files with absolute paths can share a name.
        while digests.get(&name).is_some_and(|known| *known != digest) {
            name.push('\'');
        }
        digests.insert(name, digest);
    }
    digests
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
        report.failures.iter().map(|failure| failure.kind().word().to_owned()).collect();
    repeatable.settings =
        options.settings.iter().map(|set| hide_absolute(&set.to_string())).collect();
    circumstances.kernjob = env!("CARGO_PKG_VERSION").to_owned();
    circumstances.started = humantime::format_rfc3339_millis(report.started).to_string();
    circumstances.seconds = report.time.as_secs_f64();
}

fn digests(parts: impl Iterator<Item = Part>) -> BTreeMap<String, Digest> {
    parts.map(|part| (part.label, Digest::of_array(&part.array))).collect()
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

pub(crate) fn device_record(info: &DeviceInfo) -> DeviceRecord {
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
