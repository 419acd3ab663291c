//! Times, baselines and other checkouts.

use super::{BENCH, SLOW, install, json_file, project, valid, write_job};

#[test]
fn each_step_gets_its_median_interval_and_rates() {
    let project = project(&format!(
        r#"[[steps]]
        name = "<slow>"
        kernel = "work"
        args.spins = {SLOW}
        global = 64
        local = 64
        flops = 1000
        [[steps]]
        for = {{ t = "range(3)" }}
        steps = [{{ set = "x", value = "x" }}, {{ kernel = "work", global = 64, local = 64, bytes = "len(x) * 4" }}]"#
    ));
    let outcome = project.report(&format!("{BENCH} --html html"));
    outcome.passes().says("GFLOP/s").says("GB/s").says("for 3 launches");
    let timings = valid(&outcome)["cases"][0]["timings"].take();
    let (slow, fast) = (&timings[0], &timings[1]);
    assert_eq!([&slow["step"], &fast["step"]], ["<slow>", "work"]);
    let medians = [(slow, "flops_per_second", 1000.0), (fast, "bytes_per_second", 768.0)].map(
        |(step, rate, amount)| {
            let [low, median, high] =
                ["low", "median", "high"].map(|end| step["seconds"][end].as_f64().unwrap());
            assert!(0.0 < low && low <= median && median <= high, "{step}");
            assert!(step["samples"].as_array().unwrap().len() >= 10, "{step}");
            assert!((step[rate].as_f64().unwrap() * median - amount).abs() < 1e-6, "{step}");
            median
        },
    );
    assert!(medians[0] > medians[1], "{timings}");
    let page = project.read("html/index.html");
    assert!(page.contains("The times of &lt;slow&gt;") && page.contains("The times of work"));
}

#[test]
fn a_wrong_kernel_gets_no_time_and_no_baseline() {
    let project = project("params.fault = 1");
    let outcome = project.report(&format!("{BENCH} --save-baseline main"));
    assert!(outcome.fails("mismatch").cases()[0].get("timings").is_none());
    assert!(!project.path("baselines").exists());
}

#[test]
fn every_sample_starts_from_the_inputs() {
    let launch = "{ kernel = 'work', global = 64, local = 64 }";
    project(&format!("steps = [{launch}, {launch}]")).plain_test().fails("crash");
    let swapping =
        format!("buffers.y.init = 'x'\nsteps = [{launch}, {{ swap = ['x', 'y'] }}, {launch}]");
    project(&swapping).report(BENCH).passes();
}

#[test]
fn a_slowdown_against_a_baseline_fails_and_does_not_replace_it() {
    let project = project("");
    project.report(&format!("{BENCH} --save-baseline main")).passes().says("baselines/a.main.json");
    let saved = project.read("baselines/a.main.json");
    write_job(&project, ".", &format!("params.spins = {SLOW}"));
    let outcome = project.report(&format!("{BENCH} --baseline main --save-baseline main"));
    outcome.fails("slower").says("`work` is slower").says("base.toml:5");
    assert_eq!(project.read("baselines/a.main.json"), saved);
}

#[test]
fn a_baseline_of_format_1_is_read_for_this_model_and_these_settings() {
    let project = project("");
    let model = install(&project, "baseline.json", "baselines/a.main.json");
    let bench = |flags: &str| project.report(&format!("{BENCH} --baseline main {flags}"));
    let timing = valid(bench("").passes())["cases"][0]["timings"][0].take();
    assert_eq!(timing["reference"]["seconds"]["median"], 1000.0);
    bench("--set spins=1000000").fails("slower");

    let before = json_file(&project, "baselines/a.main.json")["devices"].take();
    bench("--set a=1 --save-baseline main").passes().says("no times for the case");
    let mut after = json_file(&project, "baselines/a.main.json")["devices"].take();
    assert!(after[&model].as_object_mut().unwrap().remove("default --set a=1").is_some());
    assert_eq!(after, before);

    project.edit("base.toml", "[{ kernel", "[{ name = 'renamed', kernel");
    bench("").passes().says("nothing to hold `renamed` against");
    project.edit("baselines/a.main.json", &model, "A Third Model");
    bench("").exits(2).says(&format!("no times for {model}"));
}

#[test]
fn a_baseline_that_is_missing_damaged_or_newer_is_an_error_and_is_kept() {
    let project = project("");
    project.report(&format!("{BENCH} --baseline mian")).exits(2).says("--save-baseline mian");
    for (text, complaint) in
        [("<<<<<<< ours", "is not a file of times"), (r#"{"format": 2}"#, "later kernjob")]
    {
        project.write("baselines/a.main.json", text);
        for flag in ["--baseline", "--save-baseline"] {
            let outcome = project.report(&format!("{BENCH} {flag} main"));
            assert_ne!(outcome.says(complaint).code, Some(0));
        }
        assert_eq!(project.read("baselines/a.main.json"), text);
    }
}

#[test]
fn against_another_checkout_only_the_slower_one_fails() {
    let project = project(&format!("params.spins = {SLOW}"));
    write_job(&project, "old", "");
    let outcome = project.report(&format!("{BENCH} --against old --html html"));
    let timing = valid(outcome.fails("slower"))["cases"][0]["timings"][0].take();
    assert_eq!(timing["reference"]["samples"].as_array().unwrap().len(), timing["runs"]);
    assert!(project.read("html/index.html").contains("</i> reference"));
    project.report("bench old/a.job.toml --max-time 0.1 --against .").passes();
}

#[test]
fn what_the_other_checkout_lacks_or_breaks_is_said() {
    let project = project("");
    project.report(&format!("{BENCH} --against old")).exits(2).says("holds no job");
    write_job(&project, "old", "matrix.c = [1]");
    project.report(&format!("{BENCH} --against old")).passes().says("only timed");
    write_job(&project, "old", "programs.main.defines.BROKEN = true");
    project.report(&format!("{BENCH} --against old")).exits(2).says("cannot time old/a.job.toml");
}
