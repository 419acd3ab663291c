//! Paths, `--device`, `--filter`, `--set` and `-j`.

use super::{JOB, project};

#[test]
fn test_takes_every_job_below_its_paths_once() {
    let project = project();
    project.write("deep/er/b.job.toml", JOB).write("deep/other.toml", "no job");
    assert_eq!(project.test().passes().cases().len(), 4);
    assert_eq!(project.report("test deep").passes().cases().len(), 2);
    assert_eq!(project.report("test deep ./deep/er/b.job.toml").passes().cases().len(), 2);
}

#[test]
fn device_takes_a_type_a_part_of_a_name_an_id_or_all() {
    let project = project().with_rusticl();
    let listed = project.report("devices").json()["devices"].as_array().unwrap().clone();
    let devices = |flags: &str| -> Vec<_> {
        let cases = project.report(&format!("test --set n=8 {flags}")).passes().cases();
        cases.iter().map(|case| case["device"].clone()).collect()
    };
    let is_rusticl = |entry: &&serde_json::Value| entry["platform"]["name"] == "rusticl";
    let rusticl = listed.iter().find(is_rusticl).unwrap();
    for selector in ["RustiCL", "llvmp", &rusticl["id"].to_string()] {
        assert_eq!(devices(&format!("--device {selector}")), [rusticl["device"]["name"].clone()]);
    }
    assert_eq!(devices("--device cpu").len(), 1);
    assert_eq!(devices("--device all").len(), listed.len());
    let both = devices("--device portable --device rusticl");
    assert!(both.len() == 2 && both[0] != both[1]);
    project.kernjob("test --device 99").exits(3);
}

#[test]
fn filter_takes_the_cases_that_match() {
    assert_eq!(project().report("test --filter n=16").verdicts(), ["n=16: passed"]);
    assert_eq!(project().report("test --filter n=16 --filter n=8").cases().len(), 2);
}

#[test]
fn set_wins_over_params_matrix_and_cases() {
    let project = project();
    assert_eq!(project.report("test --set n=12").verdicts(), ["n=12: passed"]);
    project.write("a.job.toml", format!("{JOB}cases = [{{ name = 'own', params.a = 5.0 }}]"));
    project.test().fails("mismatch");
    project.report("test --set a=3 --set factor=3").passes();
    for mistake in ["a", "a=", "a=two", "n=-4"] {
        project.kernjob(&format!("test --set {mistake}")).exits(2);
    }
}

#[test]
fn the_report_s_order_does_not_depend_on_j() {
    let project = project();
    project.edit("a.job.toml", "[8, 16]", "'range(80, 0, -4)'");
    let expected: Vec<_> = (1..=20).rev().map(|n| format!("n={}: passed", 4 * n)).collect();
    assert_eq!(project.report("test -j 1").verdicts(), expected);
    assert_eq!(project.report("test -j 4").verdicts(), expected);
    project.kernjob("test -j 0").exits(2);
}
