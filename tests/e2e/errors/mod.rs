//! Each common mistake gives exit 2 and an error at its place. The snapshots are what users read.

mod arguments;
mod helps;
mod keys;
mod saved_files;
mod values;

use crate::support::Project;

const JOB: &str = r#"[params]
n = 100
a = 2.5

[programs.main]
source = "scale.cl"

[buffers]
x = { type = "float", shape = "n", init = "[i] => i" }
z = { type = "float", shape = "n" }

[[steps]]
name = "scale"
kernel = "scale"
global = "n"

[[checks]]
buffer = "z"
expect = "a * x"
"#;

const KERNEL: &str = "\
kernel void scale(uint n, float a, global const float *x, global float *z) {
    if (get_global_id(0) < n) z[get_global_id(0)] = a * x[get_global_id(0)];
}
kernel void other(global float3 *z, local int *tile, int2 corner) {}
";

fn project() -> Project {
    let project = Project::with_job(JOB);
    project.write("scale.cl", KERNEL);
    project
}

/// What `command` says to each mistake: a piece of the job, and what is typed in its place.
fn transcript(command: &str, mistakes: &[(&str, &str)]) -> String {
    let errors = |(from, to): &(&str, &str)| {
        let outcome = project().edit("a.job.toml", from, to).kernjob(command);
        assert_eq!(outcome.code, Some(2), "{to}\n{}{}", outcome.stderr, outcome.stdout);
        outcome.says("--> a.job.toml:").stderr.trim_end().to_owned()
    };
    mistakes.iter().map(errors).collect::<Vec<_>>().join("\n\n")
}

/// Asserts that the transcript is the snapshot of this name.
#[track_caller]
fn pin(name: &str, command: &str, mistakes: &[(&str, &str)]) {
    insta::with_settings!({ snapshot_path => "../snapshots", omit_expression => true }, {
        insta::assert_snapshot!(name, transcript(command, mistakes));
    });
}
