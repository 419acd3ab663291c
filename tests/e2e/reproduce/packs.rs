//! `kernjob pack`, and the commands that take a pack.

use std::fs;

use super::{JOB, REPLAY, RUN, contents, project};
use crate::support::{Project, python};

const PACK: &str = "a.kernjob.zip";

fn packed(project: &Project, what: &str) -> Vec<u8> {
    project.kernjob(&format!("pack {what}")).exits(0);
    fs::read(project.path(PACK)).unwrap()
}

/// Someone else, who has only the pack, and a temporary folder that can be watched.
fn recipient(pack: &[u8]) -> Project {
    let project = Project::new();
    project.write(PACK, pack);
    let temporary = project.path("tmp");
    fs::create_dir(&temporary).unwrap();
    project.env("TMPDIR", temporary.display())
}

#[test]
fn a_pack_is_the_same_bytes_wherever_it_is_made_and_needs_no_driver() {
    let other = project("").env("OCL_ICD_VENDORS", "nowhere");
    let pack = packed(&project(""), JOB);
    assert!(pack == packed(&other, &other.path(JOB).display().to_string()));
    assert!(pack != packed(other.edit("common/include/gain.h", "// a", "// b"), JOB));
}

#[test]
fn a_pack_holds_what_every_case_needs() {
    let project = project(
        "matrix.m = [1, 2]
let.units = 'device.max_compute_units'
buffers.v = { type = 'float', shape = 2, init = { file = 'v{m}.csv' } }
[[cases]]
name = 'frames'
params.n = 2048
checks = [{ buffer = 'k', snapshot = true }, { buffer = 'z', snapshot = 'per-device' }]
steps = [
  { for = { t = 'range(2)' }, steps = [{ set = 'v', value = { file = 'frame{t}.csv' } }] },
  { set = 'v', value = { file = 'absent.csv' }, when = 'm > 2' },
  { kernel = 'scale', global = 'n', local = 4 },
]",
    );
    for name in ["v1", "v2", "frame0", "frame1", "secret"] {
        project.write(&format!("jobs/{name}.csv"), "1\n2\n");
    }
    project.kernjob("test").exits(1);
    project.kernjob("accept").exits(0);
    let pack = packed(&project, JOB);
    assert!(!String::from_utf8_lossy(&pack).contains("secret"));
    let recipient = recipient(&pack);
    assert_eq!(recipient.report(&format!("test {PACK}")).passes().cases().len(), 2);
    recipient.kernjob(&format!("run {PACK}")).exits(0);
    recipient.kernjob(REPLAY).exits(0).says("identical to the bit");
    recipient.kernjob(&format!("replay {PACK}")).exits(0).says("holds no receipt");
    assert_eq!(fs::read_dir(recipient.path("tmp")).unwrap().count(), 0);
}

#[test]
fn a_packed_receipt_replays_elsewhere() {
    let project = project("");
    project.kernjob(&format!("{RUN} --set n=16")).exits(0);
    packed(&project, JOB);
    project.kernjob(&format!("{REPLAY} --job {PACK}")).exits(0).says("identical to the bit");
    let recipient = recipient(&packed(&project, "out/a/receipt.json"));
    recipient.kernjob(&format!("replay {PACK}")).exits(0).says("identical to the bit");
    let drifting = recipient.env("POCL_EXTRA_BUILD_FLAGS", "-DSLIP=1");
    drifting.kernjob(&format!("replay {PACK}")).exits(1).says("1 of 16 elements of `k`");
    project
        .edit("common/data/w.csv", "2", "3")
        .kernjob("pack out/a/receipt.json")
        .exits(2)
        .says("w.csv has changed");
}

#[test]
fn messages_name_the_pack_and_its_rerun_command_works() {
    let project = project("matrix.m = [1, 2]");
    let recipient =
        recipient(&packed(project.edit("common/include/gain.h", "GAIN 2", "GAIN 3"), JOB));
    let outcome = recipient.report(&format!("test {PACK}"));
    outcome.fails("mismatch").says("a.kernjob.zip/job/jobs/a.job.toml").never_says("kernjob-pack-");
    let rerun = outcome.case("m=2")["rerun"].as_str().unwrap().replacen("kernjob ", "", 1);
    assert_eq!(recipient.report(&rerun).verdicts(), ["m=2: mismatch"]);
    recipient.write(
        PACK,
        packed(project.edit("common/include/gain.h", "GAIN 3", "GAIN 2\nnonsense"), JOB),
    );
    recipient
        .report(&format!("test {PACK}"))
        .fails("build")
        .says("gain.h")
        .never_says("kernjob-pack-");
}

#[test]
fn what_cannot_be_packed_is_named() {
    let project = project("");
    let absolute = project.path("common/data/w.csv").display().to_string();
    project.edit("common/base.toml", "data/w.csv", &absolute);
    project.kernjob(&format!("pack {JOB}")).exits(2).says("w.csv").says("absolute path");
    project.edit("common/base.toml", &absolute, "data/{x[0]}.csv");
    project.kernjob(&format!("pack {JOB}")).exits(2).says("known only when the job runs");
    project.edit("common/base.toml", "{x[0]}", "{device.type}");
    project.kernjob(&format!("pack {JOB} --device cpu")).exits(2).says("cpu.csv");
    assert!(!project.path(PACK).exists());
    project.write("common/data/cpu.csv", "1\n2\n");
    project.kernjob(&format!("pack {JOB} --device cpu")).exits(0).says("depends on the device");
}

#[test]
fn a_pack_replaces_only_a_pack() {
    let project = project("");
    let before = contents(&project.path(""));
    for out in [JOB, "new/../common/scale.cl", "common"] {
        project.kernjob(&format!("pack {JOB} --out {out}")).exits(2);
    }
    assert_eq!(contents(&project.path("")), before);
}

#[test]
fn unpacking_stays_inside_its_folder_and_its_limits() {
    let pack = packed(&project(""), JOB);
    let with = |change: &str| {
        let recipient = recipient(&pack);
        let script = format!(
            "import os, zipfile\nwith zipfile.ZipFile('{PACK}', 'a', zipfile.ZIP_DEFLATED) as z: {change}"
        );
        recipient.tool(python().args(["-c", &script]));
        let outcome = recipient.kernjob(&format!("test {PACK} --max-memory 1MiB"));
        outcome.exits(2);
        assert_eq!(contents(&recipient.path("")).len(), 1);
        outcome
    };
    with("z.writestr('../../stray', 'x')").says("would leave");
    with("z.writestr(os.path.abspath('stray'), 'x')").says("would leave");
    with("i = zipfile.ZipInfo('job/link'); i.external_attr = 0o120777 << 16; z.writestr(i, '..')")
        .says("is a link");
    with("z.writestr('job/big', bytes(2 << 20))").says("past the limit");
    with("z.writestr('job/big', bytes(2 << 20)); z.filelist[-1].file_size = 1")
        .says("cannot unpack");
    with("z.writestr('pack.json', '{\"format\": 2}')").says("format 2");
    recipient(&pack[..pack.len() / 2])
        .kernjob(&format!("test {PACK}"))
        .exits(2)
        .says("cannot unpack");
}
