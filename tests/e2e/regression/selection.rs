//! The flags that choose cases, or end a run early.

use super::{COUNT, count_for};
use crate::support::Project;

const CASES: &str = r#"
    tags = ["quick"]
    cases = [
      { name = "one" },
      { name = "two", tags = ["slow"] },
      { name = "three", tags = ["slow", "double"] },
    ]
"#;

fn project() -> Project {
    Project::with_job(&format!("{COUNT}{CASES}"))
}

/// The names of the cases that `test FLAGS` would run.
#[track_caller]
fn listed(project: &Project, flags: &str) -> Vec<String> {
    let outcome = project.kernjob(&format!("test --list {flags}"));
    let name = |id: &str| id.strip_prefix("a.job.toml[").unwrap().replace(']', "");
    outcome.exits(0).stdout.lines().map(name).collect()
}

#[test]
fn a_list_needs_no_driver() {
    let project = project().env("OCL_ICD_VENDORS", "nowhere");
    project.kernjob("test").exits(3);
    assert_eq!(listed(&project, ""), ["one", "two", "three"]);
}

#[test]
fn tags_choose_cases_and_a_skipped_tag_wins() {
    let project = project();
    assert_eq!(listed(&project, "--tag quick"), ["one"]);
    assert_eq!(listed(&project, "--tag quick --tag double"), ["one", "three"]);
    assert_eq!(listed(&project, "--skip-tag double"), ["one", "two"]);
    assert_eq!(listed(&project, "--tag slow --skip-tag double"), ["two"]);
    assert_eq!(listed(&project, "--tag slow --filter e]"), ["three"]);
    assert_eq!(project.report("test --skip-tag slow").verdicts(), ["one: passed"]);
}

#[test]
fn a_tag_that_nothing_has_is_an_error() {
    let project = project();
    project.kernjob("test --list --tag slw").exits(4).says("did you mean `slow`");
    project.kernjob("test --list --tag quick --tag slw").exits(2);
    project.kernjob("test --list --skip-tag slw").exits(2);
    project.kernjob("test --list --tag slow --skip-tag slow").exits(4);
}

#[test]
fn deny_skips_fails_a_run_with_a_skip() {
    let project = project();
    project.edit("a.job.toml", r#""two""#, r#""two", devices.main.extensions = ["cl_none"]"#);
    project.kernjob("test").exits(0).says("1 skipped");
    project.kernjob("test --deny-skips").exits(1).says("cl_none");
    project.kernjob("test --deny-skips --filter two").exits(1);
    project.kernjob("test --deny-skips --skip-tag slow").exits(0);
}

#[test]
fn fail_fast_starts_no_case_after_a_failure_that_was_not_expected() {
    let keys = r#"
        xfail = [{ kind = "mismatch", reason = "known", where = "off == 1" }]
    "#;
    let project = Project::with_job(&count_for("[0, 1, 2, 3]", keys));
    let verdicts = project.report("test -j 1 --fail-fast").exits(1).verdicts();
    assert_eq!(verdicts, ["off=0: passed", "off=1: xfailed", "off=2: mismatch"]);
    assert_eq!(project.report("test -j 1").exits(1).cases().len(), 4);
}

#[test]
fn a_failed_case_is_remembered_until_it_passes() {
    let project = project();
    project.kernjob("test --failed").exits(4).says("none of these cases failed");
    project.kernjob("test --tag slow --set off=1").exits(1);
    assert_eq!(listed(&project, "--failed"), ["two", "three"]);

    project.kernjob("test --failed").exits(0).says("but it failed on").says("off=1");
    project.edit("a.job.toml", "+ off", "+ 0");
    project.kernjob("test ./a.job.toml --filter two --set off=1 -j 1").exits(0);
    assert_eq!(project.report("test --failed --set off=1").verdicts(), ["three: passed"]);
    project.kernjob("test --failed").exits(4);
}

#[test]
fn a_pass_of_something_else_leaves_a_failure_on_the_list() {
    let project = Project::with_job(COUNT).with_rusticl();
    project.edit("a.job.toml", "off = 0", "off = 1").kernjob("test -d pocl").exits(1);
    project.kernjob("test -d pocl --set off=0").exits(0);
    project.edit("a.job.toml", "off = 1", "off = 0");
    for flags in ["-d llvmpipe", "-d pocl --tuned", "-d pocl --no-sanitize"] {
        project.kernjob(&format!("test {flags}")).exits(0);
        assert_eq!(listed(&project, "--failed"), ["default"], "{flags}");
    }
    project.kernjob("test --failed -d portable -q").exits(0).never_says("but it failed");
    project.kernjob("test --failed").exits(4);
}

#[test]
fn a_rerun_command_keeps_all_but_the_flags_of_the_suite() {
    let project = project();
    for (verb, flags) in [
        ("bench", "--threshold 50 --max-time 1s"),
        ("test", "--deny-skips --repeat 2"),
        ("test", "--no-sanitize"),
    ] {
        let outcome = project.report(&format!("{verb} . --tag double -q --set off=1 {flags}"));
        let rerun = outcome.case("three")["rerun"].as_str().unwrap().replacen("kernjob ", "", 1);
        assert!(rerun.starts_with(verb) && rerun.contains(flags), "{rerun}");
        assert!(!rerun.contains("--tag"), "{rerun}");
        assert_eq!(project.report(&rerun).verdicts(), ["three: mismatch"]);
    }
}
