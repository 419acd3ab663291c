//! `[[xfail]]`.

use super::{COUNT, count_for};
use crate::support::Project;

const MISMATCH: &str = r#"xfail = [{ kind = "mismatch", reason = "known to be off" }]"#;

#[test]
fn the_expected_failure_is_no_failure_and_no_pass() {
    let outcome = Project::with_job(&format!("{COUNT}{MISMATCH}")).report("test --set off=1");
    assert_eq!(outcome.exits(0).verdicts(), ["default: xfailed"]);
    outcome.says("XFAIL").case_says("default", &["known to be off"]).never_says("1 passed");
}

#[test]
fn passing_fails() {
    let project = Project::with_job(&format!("{COUNT}{MISMATCH}"));
    project.test().fails("unexpected-pass").says("known to be off");
}

#[test]
fn every_failure_must_be_of_an_expected_kind() {
    let cases = r#"
        [[cases]]
        name = "instead"
        steps = [{ kernel = "count", global = 7 }]
        [[cases]]
        name = "as well"
        params.off = 1
        steps = [{ kernel = "count", global = 9 }]
        [[cases]]
        name = "both expected"
        params.off = 1
        steps = [{ kernel = "count", global = 9 }]
        xfail = [{ kind = "out-of-bounds", reason = "a case adds to the job's list" }]
        [[cases]]
        name = "one of two"
        params.off = 1
        xfail = [{ kind = "crash", reason = "sometimes" }]
        [[cases]]
        name = "no build"
        programs.main.code = "kernel void count("
        xfail = [{ kind = "build", reason = "unfinished" }]
    "#;
    let outcome = Project::with_job(&format!("{COUNT}{MISMATCH}{cases}")).plain_test();
    let expected = [
        "instead: unwritten",
        "as well: out-of-bounds mismatch",
        "both expected: xfailed",
        "one of two: xfailed",
        "no build: xfailed",
    ];
    assert_eq!(outcome.exits(1).verdicts(), expected);
}

#[test]
fn where_narrows_it_by_value_and_by_device() {
    let keys = r#"
        [[xfail]]
        kind = "mismatch"
        reason = "off by {off}"
        where = "off == 1 && matches(platform.name, 'Portable')"
        [[xfail]]
        kind = "mismatch"
        reason = "elsewhere"
        where = "matches(platform.name, 'rusticl')"
    "#;
    let outcome = Project::with_job(&count_for("[0, 1, 2]", keys)).test();
    assert_eq!(outcome.verdicts(), ["off=0: passed", "off=1: xfailed", "off=2: mismatch"]);
    outcome.exits(1).case_says("off=1", &["off by 1"]);
}

#[test]
fn it_hides_neither_a_skip_nor_a_mistake_in_the_job() {
    let project = Project::with_job(&format!("{COUNT}devices.main.where = false\n{MISMATCH}"));
    assert_eq!(project.test().exits(4).verdicts(), ["default: skipped"]);
    project.edit("a.job.toml", "where = false", "where = true");
    project.kernjob("test --set off=0.5").exits(2);
}

#[test]
fn it_needs_a_known_kind_a_reason_and_known_names() {
    for (entry, message) in [
        ("reason = 'r'", "`kind`"),
        ("kind = 'mismatch'", "`reason`"),
        ("kind = 'mismach', reason = 'r'", "did you mean `mismatch`"),
        ("kind = 'mismatch', reason = 'r', where = 'of == 1'", "`of`"),
    ] {
        let project = Project::with_job(&format!("{COUNT}xfail = [{{ {entry} }}]"));
        project.kernjob("check").exits(2).says(message);
    }
}

#[test]
fn a_result_that_is_known_to_be_wrong_is_not_saved() {
    let project = Project::with_job(&format!("{COUNT}{MISMATCH}"));
    project.edit("a.job.toml", "shape = 8", "shape = 8, save = 'z.csv'");
    project.kernjob("run a.job.toml --set off=1 --out out").exits(0).says("XFAIL");
    assert!(!project.path("out/z.csv").exists());
}

#[test]
fn a_fault_that_the_run_does_not_look_for_is_not_missed() {
    for (kind, looking, not_looking) in
        [("sanitizer", "", "--no-sanitize"), ("nondeterministic", "--repeat 2", "")]
    {
        let project = Project::with_job(&format!("{COUNT}{}", MISMATCH.replace("mismatch", kind)));
        project.report(&format!("test {looking}")).fails("unexpected-pass");
        project.report(&format!("test {not_looking}")).passes();
    }
    let xfail = MISMATCH.replace("mismatch", "sanitizer");
    Project::with_job(&format!("sanitize = false\n{COUNT}{xfail}")).test().passes();
}
