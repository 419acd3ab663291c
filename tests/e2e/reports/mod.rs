//! The reports of a run, and `kernjob merge`.

mod browser;
mod files;
mod formats;
mod github;
mod html;
mod merge;

use std::process::Command;

use serde_json::Value;

use crate::support::{Project, repository};

const KERNEL: &str = "\
kernel void fill(global float *z, int bad) {
    int i = get_global_id(0);
    if (i == bad) printf(\"spoiling %d\\n\", i);
    z[i] = i == bad ? -1 : i;
}
";

/// A case of each status.
const MIXED: &str = r#"
params = { bad = -1 }
programs.fill.source = "fill.cl"
buffers.z = { type = "float", shape = 1000 }
steps = [{ kernel = "fill", global = 1000 }]
checks = [{ buffer = "z", expect = "[i] => i" }]

[[cases]]
name = "right"

[[cases]]
name = "wrong"
params.bad = 750

[[cases]]
name = "known"
params.bad = 1
xfail = [{ kind = "mismatch", reason = "a known fault" }]

[[cases]]
name = "elsewhere"
devices.main.extensions = ["cl_none_such"]
"#;

/// What would be markup in HTML, XML or a template.
const MARKUP: &str =
    "</pre></script><img id=\"planted\" src=x onerror='document.title=1'>]]><!--&amp;{{7*7}}";

fn mixed() -> Project {
    let project = Project::with_job(MIXED);
    project.write("fill.cl", KERNEL);
    project
}

/// One case that prints `text` and mismatches, and one whose build log quotes it. Both are named after it.
fn saying(text: &str) -> Project {
    let quoted = Value::from(text).to_string();
    let inner = &quoted[1..quoted.len() - 1];
    let name = Value::from(text.replace('\n', " ")).to_string();
    let name = &name[1..name.len() - 1];
    let project = Project::with_job(&format!(
        r#"
        buffers.z = {{ type = "int", shape = 1 }}
        steps = [{{ kernel = "say", global = 1 }}]
        checks = [{{ buffer = "z", expect = 2 }}]
        cases = [
            {{ name = "prints {name}", programs.p.source = "prints.cl" }},
            {{ name = "breaks {name}", programs.p.source = "breaks.cl" }},
        ]
        "#
    ));
    project.write(
        "prints.cl",
        format!("kernel void say(global int *z) {{ printf(\"{inner}\\n\"); *z = 1; }}"),
    );
    project.write("breaks.cl", format!("// One line down.\n#error {}\n", text.replace('\n', " ")));
    project
}

/// A JSON report, which must fit the schema.
#[track_caller]
fn valid(report: &str) -> Value {
    let schema = std::fs::read(repository().join("schemas/report.schema.json")).unwrap();
    let report = serde_json::from_str(report).unwrap();
    jsonschema::validate(&serde_json::from_slice(&schema).unwrap(), &report).unwrap();
    report
}

/// What libxml2 finds in `junit.xml`.
#[track_caller]
fn junit(project: &Project, xpath: &str) -> String {
    let xpath = format!("string({xpath})");
    project
        .tool(Command::new("xmllint").args(["--xpath", &xpath, "junit.xml"]))
        .stdout
        .trim_end()
        .to_owned()
}
