//! What the JSON, JUnit and trace files say.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use super::{MARKUP, junit, mixed, saying, valid};
use crate::support::Project;

const ALL: &str = "--json r.json --junit junit.xml --trace trace.json --html report";

fn trace(project: &Project) -> Value {
    serde_json::from_str(&project.read("trace.json")).unwrap()
}

fn slices(project: &Project, category: &str) -> Vec<Value> {
    let events = trace(project)["traceEvents"].as_array().unwrap().clone();
    events.into_iter().filter(|event| event["cat"] == category).collect()
}

#[test]
fn json_and_junit_have_every_verdict() {
    let project = mixed();
    project.write("b.job.toml", "stepz = []");
    project.kernjob(&format!("test {ALL}")).exits(2);
    let report = valid(&project.read("r.json"));
    assert_eq!(
        [&report["format"], &report["exit_code"], &report["shard"]],
        [&json!(1), &json!(2), &json!(null)]
    );
    assert_eq!(report["errors"][0]["places"][0]["file"], "b.job.toml");
    assert_eq!(report["cases"][1]["failures"][0]["indices"], json!([[750]]));

    assert_eq!(junit(&project, "concat(/*/@tests, ' ', /*/@failures, ' ', /*/@errors)"), "5 1 1");
    assert_eq!(junit(&project, "count(//testcase[@name='right']/*[not(self::properties)])"), "0");
    assert_eq!(junit(&project, "//testcase[@name='wrong']/failure/@type"), "mismatch");
    assert!(junit(&project, "//failure").contains("at a.job.toml:6:"));
    assert_eq!(junit(&project, "//testcase[@name='wrong']/system-out"), "spoiling 750");
    assert_eq!(
        junit(&project, "//testcase[@name='known']/skipped/@message"),
        "expected to fail: a known fault"
    );
    assert!(
        junit(&project, "//testcase[@name='elsewhere']/skipped/@message").contains("cl_none_such")
    );
    assert!(junit(&project, "//error").contains("stepz"));
}

#[test]
fn junit_is_never_green_for_a_run_that_is_not() {
    let project = mixed();
    project
        .kernjob("test --filter right --filter elsewhere --deny-skips --junit junit.xml")
        .exits(1);
    assert!(junit(&project, "//error").contains("--deny-skips"));
    project.kernjob("test --filter elsewhere --junit junit.xml").exits(4);
    assert_eq!(junit(&project, "//error"), "Nothing ran.");
}

#[test]
fn junit_tells_devices_of_one_name_apart() {
    let project = mixed().env("POCL_DEVICES", "pthread pthread");
    project.kernjob("test --device all --junit junit.xml").exits(1);
    assert_eq!(junit(&project, "count(//testcase[not(@name = preceding::testcase/@name)])"), "8");
}

#[test]
fn the_trace_has_host_and_device_time_within_each_case() {
    let project = mixed();
    project.kernjob("test --filter right --trace trace.json").exits(0);
    let span = |slice: &Value| {
        (
            slice["ts"].as_f64().unwrap(),
            slice["ts"].as_f64().unwrap() + slice["dur"].as_f64().unwrap(),
        )
    };
    let [case] = &slices(&project, "case")[..] else { panic!("one case ran") };
    assert_eq!(case["name"], "a.job.toml[right]");
    let (host, device) = (slices(&project, "host"), slices(&project, "device"));
    assert!(!host.is_empty() && host.iter().all(|slice| slice["pid"] == case["pid"]));
    let launch =
        device.iter().find(|slice| slice["name"].as_str().unwrap().contains("fill")).unwrap();
    assert_ne!(launch["pid"], case["pid"]);
    assert!(span(case).0 <= span(launch).0 && span(launch).1 <= span(case).1, "{case} {launch}");
}

#[test]
fn markup_stays_text() {
    let project = saying(MARKUP);
    project.kernjob(&format!("test {ALL}")).exits(1);
    let name = format!("prints {MARKUP}");
    assert_eq!(valid(&project.read("r.json"))["cases"][0]["name"], name);
    assert!(
        slices(&project, "case").iter().any(|slice| slice["name"] == format!("a.job.toml[{name}]"))
    );
    assert_eq!(junit(&project, "//testcase/@name"), name);
    assert_eq!(junit(&project, "//system-out"), MARKUP);
    assert!(junit(&project, "//failure[@type='build']").contains(MARKUP));
    assert_eq!(junit(&project, "count(//img)"), "0");
}

#[test]
fn junit_survives_characters_that_xml_forbids() {
    let project = mixed();
    project.edit("fill.cl", "spoiling", r"\033]\001\357\277\277 spoiling");
    project.kernjob("test --filter wrong --junit junit.xml").exits(1);
    assert_eq!(junit(&project, "//system-out"), "\u{fffd}]\u{fffd}\u{fffd} spoiling 750");
}

#[test]
fn special_values_survive_every_report() {
    let project = Project::with_job(
        r#"
        programs.p.code = "kernel void k(global float *z) { z[0] = NAN; z[1] = -INFINITY; z[2] = -0.0f; }"
        buffers.z = { type = "float", shape = 3 }
        steps = [{ kernel = "k", global = 1 }]
        checks = [{ buffer = "z", expect = 1 }]
        "#,
    );
    let mut report = valid(&project.test().exits(1).stdout);
    let values = [json!("nan"), json!("inf"), json!("-inf"), json!(-0.0)];
    report["cases"][0]["figures"] =
        values.iter().map(|value| json!({ "check": "z", "name": "f", "value": value })).collect();
    project.write("first.json", report.to_string());
    project.kernjob(&format!("merge first.json {ALL}")).exits(1);

    let figures = |report: &Value| report["cases"][0]["figures"].to_string();
    assert_eq!(figures(&valid(&project.read("r.json"))), figures(&report));
    let (page, failure) = (project.read("report/index.html"), junit(&project, "//failure"));
    for (position, text) in (1..).zip(["nan", "inf", "-inf", "-0.0"]) {
        assert_eq!(junit(&project, &format!("//property[@name='z: f'][{position}]/@value")), text);
        assert!(page.contains(&format!("<code>{text}</code>")), "{text}");
        assert!(failure.contains(text), "{failure}");
    }
}

#[test]
fn an_interrupted_run_is_incomplete_in_every_report() {
    let project = mixed();
    project.edit(
        "fill.cl",
        "z[i] =",
        "while (bad == 750) ((volatile global float *)z)[i] = 0; z[i] =",
    );
    let mut run =
        project.command(&format!("test -j 1 {ALL}")).stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(run.stdout.take().unwrap()).lines();
    assert!(lines.any(|line| line.unwrap().contains("PASS")));
    project.tool(Command::new("sh").args(["-c", &format!("kill -INT {}", run.id())]));
    assert_eq!(run.wait().unwrap().code(), Some(130));

    let report = valid(&project.read("r.json"));
    assert_eq!([&report["incomplete"], &report["not_run"]], [&json!(true), &json!(3)]);
    assert_eq!(junit(&project, "//error/@type"), "incomplete");
    assert_eq!(trace(&project)["otherData"]["incomplete"], true);
    assert!(project.read("report/index.html").contains("This report is incomplete"));
    project.kernjob("merge r.json").exits(2).says("r.json is incomplete");
}

#[test]
fn output_is_bounded_and_a_failure_keeps_its_own() {
    let project = mixed();
    let mut report = project.test().json();
    let (mut talkative, mut failed) = (report["cases"][0].take(), report["cases"][1].take());
    talkative["output"] = "x".repeat(1 << 20).into();
    failed["index"] = 99.into();
    report["cases"] = std::iter::repeat_n(talkative, 18).chain([failed]).collect();
    project.write("first.json", report.to_string());
    let merged = project.report("merge first.json --junit junit.xml").json();
    assert_eq!(merged["omitted"]["outputs"], 2);
    assert_eq!(merged["cases"][18]["output"], "spoiling 750\n");
    assert!(project.read("junit.xml").contains("leaves out the output of 2 cases"));
}
