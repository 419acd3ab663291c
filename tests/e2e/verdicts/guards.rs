//! A stray write shows in a guard, whatever the kernel computes in place.

use crate::support::Project;

/// Runs each operation in place on `extra` elements too many, for each type.
fn overruns(types: &str, operations: &[&str], extra: usize) {
    let kernel = |(number, operation)| {
        format!(
            "kernel void k{number}(global T *x) {{ T v = x[get_global_id(0)]; x[get_global_id(0)] = {operation}; }}\n"
        )
    };
    let project = Project::with_job(&format!(
        r#"matrix = {{ type = {types}, operation = "range({})" }}
programs.main = {{ source = "k.cl", defines.T = "{{type}}" }}
buffers.x = {{ type = "{{type}}", shape = 9, init = 1 }}
steps = [{{ kernel = "k{{operation}}", global = {}, local = 1 }}]
checks = [{{ buffer = "x", verify = "finite()" }}]"#,
        operations.len(),
        9 + extra
    ));
    project.write("k.cl", operations.iter().enumerate().map(kernel).collect::<String>());
    for verdict in project.plain_test().verdicts() {
        assert!(verdict.ends_with(": out-of-bounds"), "{verdict}");
    }
}

#[test]
fn the_nearest_element_shows_the_usual_operations() {
    overruns(
        "['float', 'double']",
        &["fmax(v, (T)0)", "v < 0 ? 0 : v", "fabs(v)", "floor(v)", "v + 1"],
        1,
    );
}

#[test]
fn a_few_elements_show_operations_that_change_only_some_values() {
    let floats =
        ["fmin(v, (T)1e4)", "isnan(v) ? 0 : v", "fabs(v) < (T)0.1 ? 0 : v", "v > 6 ? 6 : v"];
    overruns("['float']", &floats, 7);
    overruns("['char', 'uint', 'long']", &["max(v, (T)40)", "min(v, (T)40)"], 7);
}
