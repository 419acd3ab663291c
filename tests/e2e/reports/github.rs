//! Annotations under GitHub Actions.

use super::{junit, mixed, saying, valid};
use crate::support::{Outcome, Project};

const COMMANDS: &str = "::warning::planted\n  ::stop-commands::planted\nsee ##[error]planted, too";

fn in_workflow(project: Project) -> Project {
    let workspace = project.path("");
    project.env("GITHUB_ACTIONS", "true").env("GITHUB_WORKSPACE", workspace.display())
}

/// The lines that a runner would act on.
fn commands(stream: &str) -> Vec<&str> {
    stream
        .split(['\n', '\r'])
        .filter(|line| line.trim_start().starts_with("::") || line.contains("##["))
        .collect()
}

#[test]
fn failures_and_errors_are_marked_at_their_lines() {
    assert!(commands(&mixed().kernjob("test").exits(1).stdout).is_empty());

    let project = in_workflow(mixed());
    project.write("sub/b,c.job.toml", "\nstepz = []");
    let outcome = Outcome::from(
        project.command("test ..").current_dir(project.path("sub")).output().unwrap(),
    );
    let [error, failure] = commands(&outcome.exits(2).stdout)[..] else { panic!("{outcome:?}") };
    assert!(
        error.starts_with("::error file=sub/b%2Cc.job.toml,line=2,col=1,title=kernjob::"),
        "{error}"
    );
    assert!(failure.starts_with("::error file=a.job.toml,line=6,"), "{failure}");
    assert!(failure.contains("a.job.toml[wrong]") && failure.contains("%0Arerun: "), "{failure}");
}

#[test]
fn text_from_a_kernel_is_never_a_command() {
    let project = in_workflow(saying(COMMANDS));
    let are_ours = |stream: &str| match commands(stream)[..] {
        [mismatch, build] => {
            assert!(mismatch.starts_with("::error file=a.job.toml,"), "{mismatch}");
            assert!(build.starts_with("::error file=breaks.cl,line=2,"), "{build}");
            assert!(!stream.contains("##["), "{stream}");
        }
        _ => panic!("{stream}"),
    };
    let plain = project.kernjob("test --verbose");
    are_ours(&(plain.exits(1).says("planted").stdout.clone() + &plain.stderr));

    // A report on standard output has no annotation and no command, yet all of its text.
    let json = project.test();
    are_ours(&json.stderr);
    assert!(commands(&json.stdout).is_empty());
    assert_eq!(valid(&json.stdout)["cases"][0]["output"], format!("{COMMANDS}\n"));
    let xml = project.kernjob("test --junit -");
    are_ours(&xml.stderr);
    assert!(commands(&xml.stdout).is_empty());
    assert_eq!(junit(project.write("junit.xml", xml.stdout), "//system-out"), COMMANDS);
}

#[test]
fn every_report_says_that_accesses_were_not_checked() {
    let project = in_workflow(mixed());
    project.kernjob("test --filter right --shard 1/1 --json shard.json").exits(0);
    project.edit(
        "shard.json",
        r#""unchecked":"#,
        r#""not_checked": "it is a binary", "unchecked":"#,
    );
    let outcome =
        project.kernjob("merge shard.json -q --json all.json --junit junit.xml --html report");
    let note = "accesses not checked: it is a binary";
    outcome
        .exits(0)
        .says(&format!("[right]: {note}"))
        .says("1 passed, 1 with accesses not checked");
    let warning = format!("::warning file=a.job.toml,title=a.job.toml[right]::{note}");
    assert_eq!(commands(&outcome.stdout), [warning]);
    assert_eq!(valid(&project.read("all.json"))["cases"][0]["not_checked"], "it is a binary");
    assert_eq!(junit(&project, "//property[@name='not_checked']/@value"), "it is a binary");
    assert!(project.read("report/index.html").contains("Accesses not checked</h4>it is a binary"));
}
