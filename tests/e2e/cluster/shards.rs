//! `--shard`. The tests of `merge` are with the reports'.

use super::project;
use crate::support::Project;

fn listed(project: &Project, flags: &str) -> Vec<String> {
    let outcome = project.kernjob(&format!("test --list {flags}"));
    outcome.exits(0).stdout.lines().map(str::to_owned).collect()
}

#[test]
fn shards_are_complete_and_a_new_job_moves_no_case() {
    let matrix = "matrix = { i = [1, 2, 3, 4, 5], j = [1, 2, 3, 4] }";
    let project = project(&[("b", matrix), ("c", matrix)]);
    let shards = |paths| [1, 2, 3].map(|i| listed(&project, &format!("--shard {i}/3 {paths}")));
    let before = shards("");
    assert!(before.iter().all(|shard| shard.len() >= 5), "{before:#?}");
    let mut together = before.concat();
    together.sort();
    assert_eq!(together, listed(&project, ""));
    assert_eq!(shards("./b.job.toml c.job.toml"), before);

    project.write("a.job.toml", project.read("b.job.toml"));
    let mut after = shards("");
    after.iter_mut().for_each(|shard| shard.retain(|id| !id.starts_with("a.")));
    assert_eq!(after, before);
}

#[test]
fn a_shard_outside_its_count_is_refused() {
    for shard in ["0/2", "3/2", "1/0", "2"] {
        project(&[("a", "")]).kernjob(&format!("test --shard {shard}")).exits(2).says("I/N");
    }
}
