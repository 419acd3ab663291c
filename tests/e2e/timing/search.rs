//! Which candidates are tried.

use std::collections::HashSet;
use std::fs;
use std::process::{Command, Stdio};
use std::time::Duration;

use serde_json::{Value, json};

use super::{TUNE, column, project};
use crate::support::Project;

/// 10¹⁸ combinations, of which `where` allows half.
fn huge() -> Project {
    let values = format!("{:?}", (0..1000).collect::<Vec<_>>());
    let axes = ["a", "b", "c", "d", "e", "f"]
        .map(|name| format!("params.{name} = 0\ntune.{name} = {values}\n"));
    project(&(axes.concat() + "tune.where = 'a < b'"))
}

#[test]
fn where_and_set_narrow_the_space() {
    let project = project(
        "tune = { a = [1, 2, 3], b = [1, 2], where = 'a > b && a <= device.max_work_group_size' }",
    );
    let pairs = |flags| {
        let tried = column(project.report(&format!("{TUNE} {flags}")).passes(), "values");
        tried.iter().map(|values| format!("{}{}", values["a"], values["b"])).collect::<Vec<_>>()
    };
    assert_eq!(pairs(""), ["21", "31", "32"]);
    assert_eq!(pairs("--set b=2"), ["32"]);
}

#[test]
fn a_huge_space_is_searched_within_its_budget() {
    let project = huge();
    let outcome = project.report(&format!("{TUNE} --budget 40"));
    let tried = column(outcome.passes(), "values");
    assert_eq!(outcome.cases()[0]["strategy"], "local");
    assert_eq!(tried.iter().collect::<HashSet<_>>().len(), 40);
    assert!(tried.iter().all(|values| values["a"].as_i64() < values["b"].as_i64()));
    assert!(project.report(&format!("{TUNE} --budget 1ms")).passes().json()["best"].is_object());
}

#[test]
fn a_seed_repeats_a_random_search_on_any_number_of_cores() {
    let project = huge();
    let tried = |flags| {
        column(
            project.report(&format!("{TUNE} --strategy random --budget 4 {flags}")).passes(),
            "values",
        )
    };
    let first = tried("--seed 1 -j 1");
    assert_eq!(first, tried("--seed 1 -j 3"));
    assert_ne!(first, tried("--seed 2"));
}

/// Interrupts an endless search once it has tried a few candidates, and gives those.
fn interrupted(project: &Project) -> Vec<Value> {
    let journal = || {
        let files = fs::read_dir(project.path(".kernjob/tune")).into_iter().flatten();
        let text: String =
            files.map(|file| fs::read_to_string(file.unwrap().path()).unwrap()).collect();
        text.lines()
            .filter_map(|line| Some(serde_json::from_str::<Value>(line).ok()?[1].take()))
            .collect::<Vec<_>>()
    };
    let mut search =
        project.command(&format!("{TUNE} --budget 1min")).stderr(Stdio::null()).spawn().unwrap();
    while journal().len() < 3 && search.try_wait().unwrap().is_none() {
        std::thread::sleep(Duration::from_millis(10));
    }
    project.tool(Command::new("sh").arg("-c").arg(format!("kill -INT {}", search.id())));
    assert_eq!(search.wait().unwrap().code(), Some(130));
    journal()
}

#[test]
fn an_interrupted_search_goes_on_unless_its_job_has_changed() {
    let project = huge();
    let done = interrupted(&project);
    assert!(!project.path("tuned").exists());
    project.edit("work.cl", "kernel void", "kernel  void");
    assert_eq!(project.report(&format!("{TUNE} --budget 1")).passes().cases()[0]["resumed"], 0);
    project.edit("work.cl", "kernel  void", "kernel void");

    let outcome = project.report(&format!("{TUNE} --budget {}", done.len() + 2));
    let (stamps, tried) = (column(outcome.passes(), "timestamp"), column(&outcome, "values"));
    assert_eq!(outcome.cases()[0]["resumed"], json!(done.len()));
    assert!(done.iter().zip(&stamps).all(|(candidate, stamp)| candidate["timestamp"] == *stamp));
    assert_eq!(tried.iter().collect::<HashSet<_>>().len(), done.len() + 2);
    assert_eq!(fs::read_dir(project.path(".kernjob/tune")).unwrap().count(), 0);
}
