//! `kernjob replay`.

use std::fs;

use super::{JOB, RECEIPT, REPLAY, RUN, contents, project, receipt};
use crate::support::{Project, repository};

fn recorded(keys: &str) -> Project {
    let project = project(keys);
    project.kernjob(RUN).exits(0);
    project
}

#[test]
fn a_replay_uses_the_recorded_values_and_replaces_nothing() {
    let project = project("matrix.m = [1, 2]\nprograms.main.defines.M = '{m}'");
    project.kernjob(&format!("{RUN} --set n=16")).exits(0);
    let before = contents(&project.path("out"));
    project
        .report(REPLAY)
        .passes()
        .case_says("m=2", &["identical to the bit"])
        .never_says("warning:");
    assert_eq!(project.report("replay out/a --filter m=1").passes().cases().len(), 1);
    project
        .kernjob(&format!("{REPLAY} --set n=8"))
        .exits(1)
        .says("the value `n` has changed")
        .never_says("kernjob run");
    project.kernjob(&format!("{REPLAY} --json {RECEIPT}")).exits(2);
    assert_eq!(contents(&project.path("out")), before);
    project
        .edit(JOB, "[1, 2]", "[1]")
        .kernjob(REPLAY)
        .exits(2)
        .says("no longer has the receipt's case `m=2`");
}

#[test]
fn one_changed_byte_is_named() {
    // A component may end in a section of its maker's own, here `note` with one byte in it.
    let standard = fs::read(repository().join("host/sandbox/standard/plugin.wasm")).unwrap();
    let plugin = |byte| [&standard[..], b"\0\x06\x04note", &[byte]].concat();
    let project = project("plugins.mine = 'mine.wasm'");
    project.write("jobs/mine.wasm", plugin(0)).kernjob(RUN).exits(0);
    let edits = [
        ("common/include/gain.h", "// a", "// b"),
        ("common/data/w.csv", "2", "3"),
        (JOB, "seed = 7", "seed = 8"),
    ];
    for (file, from, to) in edits {
        let name = file.rsplit('/').next().unwrap();
        let outcome = project.edit(file, from, to).report(REPLAY);
        outcome
            .fails("mismatch")
            .says(&format!("{name} has changed"))
            .never_says("scale.cl has changed");
        project.edit(file, to, from);
    }
    project
        .write("jobs/mine.wasm", plugin(1))
        .kernjob(REPLAY)
        .exits(1)
        .says("the input mine.wasm has changed");
    project
        .write("jobs/mine.wasm", "broken")
        .kernjob(REPLAY)
        .exits(2)
        .says("the input mine.wasm has changed");
    project.write("jobs/mine.wasm", plugin(0)).kernjob(REPLAY).exits(0);
    project
        .write("common/gain.h", "#define GAIN 2\n")
        .kernjob(REPLAY)
        .exits(1)
        .says("../common/gain.h is new");
}

#[test]
fn differences_are_measured_and_held_to_the_tolerances() {
    let replay = |flags: &str| recorded("").env("POCL_EXTRA_BUILD_FLAGS", flags).report(REPLAY);
    replay("-DDRIFT=1e-4f")
        .passes()
        .says("the variable POCL_EXTRA_BUILD_FLAGS has changed")
        .says("64 of 64 elements of `z` differ from the recorded ones, by at most 1.00e-4")
        .says("within the job's tolerances")
        .never_says("`k`");
    replay("-DDRIFT=0.5f").fails("mismatch").says("outside the job's tolerances");
    replay("-DSLIP=2")
        .fails("mismatch")
        .says("1 of 64 elements of `k`")
        .says("k[5] = 17, recorded 15");
}

#[test]
fn outputs_that_are_altered_or_gone_are_named() {
    let project = recorded("");
    project
        .edit("out/a/k.csv", "15", "16")
        .kernjob(REPLAY)
        .exits(1)
        .says("k.csv is no longer the file");
    fs::remove_file(project.path("out/a/k.csv")).unwrap();
    project.kernjob(REPLAY).exits(0).says("cannot read out/a/k.csv").says("identical to the bit");
    project
        .env("POCL_EXTRA_BUILD_FLAGS", "-DSLIP=2")
        .kernjob(REPLAY)
        .exits(1)
        .says("cannot tell by how much");
}

#[test]
fn the_recorded_device_is_preferred_and_another_is_named() {
    let project = project("").with_rusticl();
    project.kernjob(&format!("{RUN} --device rusticl")).exits(0);
    project.kernjob(REPLAY).exits(0).says("llvmpipe").never_says("has changed");
    project
        .kernjob(&format!("{REPLAY} --device pocl"))
        .exits(0)
        .says("the device has changed")
        .says("the driver has changed");
    project.kernjob(&format!("{REPLAY} --device nonesuch")).exits(3);
    project.kernjob(&format!("{RUN} --device all")).exits(0);
    let count = receipt(&project)["cases"].as_array().unwrap().len();
    assert_eq!(project.report(REPLAY).passes().never_says("has changed").cases().len(), count);
}

#[test]
fn a_receipt_finds_its_job_after_a_move_or_is_told() {
    let project = recorded("");
    fs::create_dir(project.path("moved")).unwrap();
    for folder in ["jobs", "common", "out"] {
        fs::rename(project.path(folder), project.path("moved").join(folder)).unwrap();
    }
    project.kernjob("replay moved/out/a/receipt.json").exits(0);
    fs::rename(project.path("moved/out"), project.path("out")).unwrap();
    project.kernjob(REPLAY).exits(2).says("--job");
    project.kernjob(&format!("{REPLAY} --job moved/{JOB}")).exits(0).says("identical to the bit");
}

#[test]
fn tuned_values_are_replayed_and_packed() {
    let project = project("params.group = 4\ntune.group = [2]");
    project.edit(JOB, "local = 4", "local = 'group'").kernjob(&format!("tune {JOB}")).exits(0);
    project.kernjob(&format!("pack {JOB}")).exits(0);
    project.kernjob("run a.kernjob.zip --tuned").exits(0);
    assert_eq!(receipt(&project)["cases"][0]["repeatable"]["values"]["group"], "2");
    project.kernjob(REPLAY).exits(0).never_says("has changed");
}
