//! Which candidate wins, and what becomes of the result.

use serde_json::json;

use super::{BENCH, SLOW, TUNE, column, install, json_file, project, valid};

#[test]
fn the_fastest_right_candidate_wins_and_a_faster_wrong_one_never() {
    let project = project(&format!(
        "tune.choice = [{{ spins = {SLOW}, fault = 0 }}, {{ spins = 0, fault = 1 }}, {{ spins = 0, fault = 2 }}, {{ spins = 40000, fault = 0 }}]"
    ));
    let outcome = project.report(&format!("{TUNE} --t4 t4.json --html html"));
    assert_eq!(column(outcome.passes(), "status"), ["passed", "wrong", "wrong", "passed"]);
    let (report, best) = (valid(&outcome), json!({ "spins": 40000, "fault": 0 }));
    let case = &report["cases"][0];
    assert_eq!([&report["best"], &case["best"]], [&best; 2]);
    assert_eq!(
        (&case["candidates"], &case["strategy"]),
        (&report["candidates"], &json!("exhaustive"))
    );
    let devices = json_file(&project, "tuned/a.json")["devices"].take();
    let saved = devices.as_object().unwrap().values().next().unwrap();
    assert_eq!(saved["default"], json!({ "values": best, "seconds": case["best_seconds"] }));
    assert!(project.read("html/index.html").contains("Time against spins"));

    let t4 = json_file(&project, "t4.json")["results"].take();
    assert_eq!([&t4[1]["invalidity"], &t4[3]["invalidity"]], ["correctness", "correct"]);
    assert_eq!([&t4[1]["correctness"], &t4[3]["correctness"]], [0, 1]);
    assert_eq!(
        (&t4[3]["configuration"], t4[3]["times"]["runtimes"].as_array().unwrap().len()),
        (&best, 3)
    );
    let milliseconds = t4[3]["measurements"][0]["value"].as_f64().unwrap();
    assert!(
        (milliseconds / report["candidates"][3]["seconds"].as_f64().unwrap() - 1e3).abs() < 1e-6
    );

    project.write("report.json", &outcome.stdout);
    assert_eq!(project.report("merge report.json").exits(0).json()["best"], best);
}

#[test]
fn candidates_that_do_not_build_crash_hang_or_do_not_fit_are_passed_over() {
    let project = project(
        r#"timeout = "{fault == 4 ? 1 : 60}s"
        programs.main.defines.BROKEN = "{int(fault == 5)}"
        steps = [{ kernel = "work", global = "fault == 6 ? 1 << 20 : 64", local = "fault == 6 ? 1 << 20 : 64" }]
        tune.fault = [5, 3, 4, 6, 0]"#,
    );
    let outcome = project.report(&format!("{TUNE} --t4 t4.json --verbose"));
    assert_eq!(
        column(outcome.passes(), "status"),
        ["unbuilt", "crashed", "hung", "unfit", "passed"]
    );
    assert_eq!(
        outcome.says("broken on purpose").says("work_group_size").json()["best"],
        json!({ "fault": 0 })
    );
    let t4 = json_file(&project, "t4.json")["results"].take();
    let reasons: Vec<_> =
        t4.as_array().unwrap().iter().map(|result| &result["invalidity"]).collect();
    assert_eq!(reasons, ["compile", "runtime", "timeout", "constraints", "correct"]);
}

#[test]
fn with_no_right_candidate_nothing_is_saved() {
    let project = project("tune.fault = [1, 2]");
    let outcome = project.report(&format!("{TUNE} --html html"));
    assert!(valid(outcome.fails("mismatch").says("none of 2 candidates"))["best"].is_null());
    assert!(!project.path("tuned").exists());
}

#[test]
fn inputs_and_references_follow_the_tuned_values_that_they_depend_on() {
    let project = project(
        "let.start = 'offset'\nbuffers.y = { type = 'uint', shape = 64, init = '[i] => i + start' }\nbuffers.x.init = 'y'\ntune.offset = [1, 2, 3]",
    );
    assert_eq!(column(project.report(TUNE).passes(), "status"), ["passed"; 3]);
    // Only the reference differs here, and only one is what the kernel gives.
    let project = super::project("tune.a = [0, 1, 2]");
    project.edit("base.toml", "x + 1", "x + a");
    assert_eq!(column(project.report(TUNE).passes(), "status"), ["wrong", "passed", "wrong"]);
}

#[test]
fn each_case_has_a_search_of_its_own() {
    let project = project("matrix.c = [1, 2]\ntune = { a = [1, 2], where = 'a == c' }");
    let report = valid(project.report(TUNE).passes());
    assert_eq!([0, 1].map(|case| &report["cases"][case]["best"]["a"]), [1, 2]);
    assert!(report.get("best").is_none() && report.get("candidates").is_none());
    project.report(&format!("{TUNE} --t4 t4.json")).exits(2).says("one search");
}

#[test]
fn tuned_values_reach_run_test_and_bench() {
    let project = project("params.fault = 1\ntune.fault = [1, 0]");
    project.report("test --tuned").fails("mismatch").says("has no values");
    project.report(TUNE).passes();
    project.test().fails("mismatch");
    for command in ["run a.job.toml", "test", BENCH] {
        project.report(&format!("{command} --tuned")).passes();
    }
    project.report("test --tuned --set fault=1").fails("mismatch");
}

#[test]
fn tuned_values_of_format_1_go_in_the_receipt_and_replay_repeats_them() {
    let project = project("tune.offset = [3, 9]");
    install(&project, "tuned.json", "tuned/a.json");
    project.report("run a.job.toml --tuned --out out").passes();
    let receipt = json_file(&project, "out/receipt.json");
    assert_eq!(receipt["cases"][0]["repeatable"]["tuned"], json!(["offset=3"]));
    project.edit("tuned/a.json", r#""offset": 3"#, r#""gone": 4"#);
    project.report("replay out").passes().says("identical to the bit");
    project.report("test --tuned").exits(2).says("`gone`").says("kernjob tune");
}

#[test]
fn mistakes_in_the_table_are_named() {
    project("").report(TUNE).exits(4).says("no `[tune]`");
    project("tune.spin = [1]").report(TUNE).exits(2).says("did you mean `spins`");
    project("tune = { a = [1], where = 'a > bb' }").report(TUNE).exits(2).says("`bb`");
    project("tune = { a = [1], where = 'a > 1' }")
        .report(TUNE)
        .exits(1)
        .says("allows no candidate");
}

/// This takes the way of a GPU, where building goes on while a candidate is timed.
#[test]
fn a_device_that_does_not_share_the_hosts_cores_is_tuned_alike() {
    let folder = std::path::Path::new(env!("CARGO_BIN_EXE_kernjob")).parent().unwrap();
    let path = format!("{}:{}", folder.display(), std::env::var("PATH").unwrap());
    let project = project("tune.fault = [1, 3, 0]").env("PATH", path);
    let outcome = project.report(&format!("{TUNE} --remote env --device remote"));
    assert_eq!(column(outcome.passes(), "status"), ["wrong", "crashed", "passed"]);
}
