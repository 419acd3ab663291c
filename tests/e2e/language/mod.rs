//! Every key and form of the job format, each beside a wrong value or kernel that fails.

mod arguments;
mod bfloat16;
mod buffers;
mod checks;
mod devices;
mod functions;
mod images;
mod layouts;
mod program_types;
mod programs;
mod sources;
mod spirv;
mod steps;
mod tolerances;
mod values;

use crate::support::Project;

/// Kernels that most jobs here share. Each runs as one work-item, so that it is compiled once.
const COMMON: &str = r#"
programs.common.code = """
kernel void touch(global uchar *z) {}
kernel void put(global long *z, long value) { z[0] = value; }
kernel void add(global long *z, long value) { z[0] += value; }
kernel void append(global long *z, long value) { z[0] = 10 * z[0] + value; }
"""
buffers.z = { type = "long", shape = 1, init = 0 }
steps = [{ kernel = "touch", global = 1, args = [{ buffer = "z", reinterpret = true }] }]
"#;

/// A project whose job has `keys` on top of one that sends `z` to the device and back unchanged.
fn extending(keys: &str) -> Project {
    let project = Project::with_job(&format!("extends = ['common.toml']\n{keys}"));
    project.write("common.toml", COMMON);
    project
}
