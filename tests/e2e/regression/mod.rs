//! What keeps a suite right over time: expected failures, selection, and the deeper runs.

mod devices;
mod repeat;
mod sanitize;
mod selection;
mod watch;
mod xfail;

/// A job that passes until `off` is not 0. Tests append keys and tables to it.
const COUNT: &str = r#"
params.off = 0
programs.main.code = "kernel void count(int off, global int *z) { z[get_global_id(0)] = get_global_id(0) + off; }"
buffers.z = { type = "int", shape = 8 }
steps = [{ kernel = "count", global = 8 }]
checks = [{ buffer = "z", expect = "[i] => i" }]
"#;

/// The same with a case for each of `offs`, and with more `keys`.
fn count_for(offs: &str, keys: &str) -> String {
    COUNT.replace("params.off = 0", &format!("matrix.off = {offs}")) + keys
}
