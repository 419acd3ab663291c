//! What a report may replace.

use super::{KERNEL, MIXED, mixed};

#[test]
fn only_an_earlier_report_is_replaced() {
    let project = mixed();
    for _ in 0..2 {
        project.kernjob("check --json o/r --junit o/j --trace o/t --html o/h").exits(0);
    }
    let others = [
        ("a.job.toml", MIXED),
        ("fill.cl", KERNEL),
        ("data.json", r#"{ "format": 1, "values": [1] }"#),
        ("pom.xml", r#"<?xml version="1.0" encoding="UTF-8"?><project/>"#),
        ("site/index.html", "<!doctype html><p>Home"),
    ];
    for (name, contents) in others {
        project.write(name, contents);
        for flag in ["json", "junit", "trace", "html"] {
            project.kernjob(&format!("check --{flag} {name}")).exits(2).says(name);
        }
        project.kernjob("check --html site").exits(if name.starts_with("site") { 2 } else { 0 });
        assert_eq!(project.read(name), contents);
    }
    std::os::unix::fs::symlink("fill.cl", project.path("link.json")).unwrap();
    project.kernjob("check --json link.json").exits(2).says("is not a report");
    project.kernjob("check --html -").exits(2).says("needs a folder");
}

#[test]
fn two_flags_cannot_name_one_file() {
    let project = mixed();
    std::os::unix::fs::symlink(".", project.path("here")).unwrap();
    for flags in [
        "--json r --junit r",
        "--json r --trace here/new/../r",
        "--json - --junit /dev/stdout",
        "--html r --json r/index.html",
        "--html r --json r",
    ] {
        project.kernjob(&format!("check {flags}")).exits(2).says("both write to");
        assert!(!project.path("r").exists());
    }
}

#[test]
fn a_file_that_the_run_saves_is_not_replaced() {
    let project = mixed();
    project.edit("a.job.toml", "shape = 1000", "shape = 1000, save = 'z.csv'");
    let outcome = project.report("run a.job.toml --filter right --out o");
    let saved = outcome.exits(0).cases()[0]["saved"][0].as_str().unwrap().to_owned();
    let contents = project.read(&saved);
    std::fs::remove_file(project.path(&saved)).unwrap();
    let outcome = project.report(&format!("run a.job.toml --filter right --out o --junit {saved}"));
    assert_eq!(outcome.exits(3).says("is not a report").json()["exit_code"], 3);
    assert_eq!(project.read(&saved), contents);
}
