//! What `run` writes.

use std::fs;
use std::process::Stdio;

use serde_json::json;

use super::{JOB, RECEIPT, REPLAY, RUN, contents, project, receipt};
use crate::support::{Project, repository};

#[test]
fn a_receipt_follows_its_schema_and_lists_all_that_went_in() {
    let project = project("");
    let saved =
        project.report(&format!("{RUN} --set n=32")).says(RECEIPT).case("default")["saved"].take();
    assert_eq!(saved, json!(["out/a/z.npy", "out/a/k.csv"]));
    let (first, schema) =
        (receipt(&project), fs::read(repository().join("schemas/receipt.schema.json")));
    jsonschema::validate(&serde_json::from_slice(&schema.unwrap()).unwrap(), &first).unwrap();
    let case = &first["cases"][0]["repeatable"];
    let keys = |table: &str| {
        case[table].as_object().unwrap().keys().cloned().collect::<Vec<_>>().join(" ")
    };
    let common = ["base.toml", "data/w.csv", "include/gain.h", "scale.cl"]
        .map(|name| format!("../common/{name}"));
    assert_eq!(keys("inputs"), common.join(" ") + " a.job.toml");
    assert_eq!([keys("initial"), keys("results"), keys("outputs")], ["w x", "k z", "k z"]);
    assert_eq!(case["values"], json!({ "n": "32", "twice": "64" }));
    assert_eq!([&case["seed"], &case["verdict"]], [&json!(7), &json!("passed")]);

    let (job, out) = (project.path(JOB), project.path("out/a"));
    project.kernjob(&format!("run {} --out {} --set n=32", job.display(), out.display())).exits(0);
    let second = receipt(&project);
    assert_eq!([&second["job"], &second["cases"][0]["repeatable"]], [&first["job"], case]);
}

#[test]
fn a_receipt_holds_no_absolute_path() {
    let project = project("params.data = ''\nbuffers.v.init = { file = '{data}' }\n");
    project.edit(JOB, "buffers.v.init", "buffers.v.type = 'float'\nbuffers.v.init");
    let root = project.path("common");
    let project = project.env("POCL_EXTRA_BUILD_FLAGS", format!("-I{}/include", root.display()));
    let set = format!("--set data={}/data/w.csv", root.display());
    project.kernjob(&format!("{RUN} {set}")).exits(0);
    let text = project.read(RECEIPT);
    assert!(
        !text.contains(root.parent().unwrap().to_str().unwrap()) && text.contains("POCL_EXTRA"),
        "{text}"
    );
    project.kernjob(REPLAY).exits(2).says("--set data=PATH");
    project.kernjob(&format!("{REPLAY} {set}")).exits(0).says("identical to the bit");
}

#[test]
fn every_format_reads_back_as_it_was_saved() {
    for format in ["npy", "npz", "safetensors", "csv", "png", "bin"] {
        let project = Project::with_job(&format!(
            "programs.main.code = 'kernel void flip(global uchar *z) {{ z[get_global_id(0)] ^= 255; }}'
buffers.z = {{ type = 'uchar', shape = [3, 4], init = 'integers(0, 256)', save = 'z.{format}' }}
steps = [{{ kernel = 'flip', global = 12 }}]"
        ));
        project.kernjob("run a.job.toml").exits(0);
        let checks = format!(
            "checks = [{{ buffer = 'z', expect = '255 - z' }}, {{ buffer = 'z', expect = {{ file = 'out/a/z.{format}' }} }}]"
        );
        project
            .write("b.job.toml", format!("extends = 'a.job.toml'\n{checks}"))
            .report("test b.job.toml")
            .passes();
        project
            .write("b.job.toml", format!("extends = 'a.job.toml'\nseed = 1\n{checks}"))
            .report("test b.job.toml")
            .fails("mismatch");
    }
}

#[test]
fn a_case_that_fails_or_is_left_out_keeps_its_old_outputs_and_record() {
    let project = project(
        "cases = [{ name = 'one' }, { name = 'two', checks = [{ buffer = 'k', expect = '[i] => 3 * i + n / 100' }] }]",
    );
    project.kernjob(RUN).exits(0);
    let two = contents(&project.path("out/a/two"));
    project.kernjob(&format!("{RUN} --set n=100")).exits(1);
    project.kernjob(&format!("{RUN} --set n=8 --filter one")).exits(0);
    assert_eq!(contents(&project.path("out/a/two")), two);
    let cases = receipt(&project)["cases"].take();
    assert_eq!([0, 1].map(|index| &cases[index]["repeatable"]["values"]["n"]), ["8", "64"]);
    assert_eq!(project.report(REPLAY).passes().cases().len(), 2);
}

#[test]
fn the_receipt_replaces_no_input_and_no_save_takes_its_name() {
    let project = project("");
    project.write("common/receipt.json", "").edit(
        "common/scale.cl",
        "\n",
        "#include \"receipt.json\"\n",
    );
    project
        .kernjob(&format!("{RUN} --out common"))
        .exits(2)
        .says("receipt.json, which the job reads");
    assert_eq!(project.read("common/receipt.json"), "");
    project.edit(JOB, "k.csv", "receipt.json").kernjob(RUN).exits(2);
    super::project("cases = [{ name = 'receipt.json' }, { name = 'b' }]")
        .kernjob(RUN)
        .exits(2)
        .says("another name");
}

#[test]
fn a_save_spares_the_input_of_a_case_that_is_left_out() {
    let project = project(
        "cases = [{ name = 'one' }, { name = 'two', buffers.w.init = { file = 'one/k.csv' } }]",
    );
    project
        .write("jobs/one/k.csv", "1\n2\n")
        .kernjob(&format!("{RUN} --out jobs --filter [one]"))
        .exits(2);
    assert_eq!(project.read("jobs/one/k.csv"), "1\n2\n");
}

#[test]
fn an_input_that_changes_during_the_run_is_not_vouched_for() {
    let project = project("");

    project.write("touch.sh", "until [ -e stop ]; do touch common/data/w.csv; sleep 0.01; done");
    let mut toucher = std::process::Command::new("sh");
    let mut toucher = toucher
        .arg("touch.sh")
        .current_dir(project.path(""))
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    let outcome = project.kernjob(&format!("{RUN} --no-cache"));
    project.write("stop", "");
    toucher.wait().unwrap();
    outcome.exits(0).says("w.csv changed during the run");
    assert!(
        receipt(&project)["cases"][0]["repeatable"]["inputs"]["../common/data/w.csv"].is_null()
    );
    project.kernjob(REPLAY).exits(1).says("w.csv changed during the recorded run");
}

#[test]
fn receipts_and_packs_of_format_1_still_open() {
    let project = Project::new();
    project.copy("tests/e2e/reproduce/format-1");
    for recorded in ["receipt.json", "squares.kernjob.zip"] {
        let replay = format!("replay tests/e2e/reproduce/format-1/{recorded}");
        project.kernjob(&replay).exits(0).says("identical to the bit");
    }
    project.write("later.json", r#"{ "format": 2, "runs": [] }"#);
    project.kernjob("replay later.json").exits(2).says("format 2").says("later kernjob");
    project
        .write("cut.json", r#"{ "format": 1, "ca"#)
        .kernjob("replay cut.json")
        .exits(2)
        .says("not a receipt");
}
