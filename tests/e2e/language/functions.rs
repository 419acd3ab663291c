//! `[functions]`.

use super::extending;

#[test]
fn functions_serve_every_kind_of_expression_and_are_shared() {
    let project = extending(
        r#"
params.scale = 3
functions.twice = "(x) => times(x, 2)"
functions.ramp = "(step) => [i] => step * i * scale"
functions.noise = "(top) => integers(1, twice(top))"
buffers.z = { shape = "twice(2)", init = "ramp(2)" }
[[cases]]
name = "passed: formula"
checks = [{ buffer = "z", expect = "[scale] => max(-1, twice(3 * scale), -2)" }]
[[cases]]
name = "passed: a value that only a function reads"
params.scale = 1
checks = [{ name = "{twice(4)}", buffer = "z", slice = "twice(1):", expect = [4, "twice(3)"] }]
[[cases]]
name = "passed: plugin"
buffers.z.init = "noise(1)"
checks = [{ buffer = "z", expect = 1 }]
[[cases]]
name = "mismatch: replaced"
functions.times = "(a, b) => a + b"
checks = [{ buffer = "z", expect = "[i] => twice(3 * i)" }]
"#,
    );
    project.write("shared.toml", "functions.times = '(a, b) => a * b'");
    project.edit("common.toml", "programs.common", "extends = 'shared.toml'\nprograms.common");
    project.test().ends_as_named();
}

#[test]
fn functions_hide_no_empty_test() {
    let unread = "params.k = 1\nfunctions.f = '() => k'\nchecks = [{ buffer = 'z', expect = 0 }]
cases = [{ name = 'a', params.k = 2 }]";
    extending(unread).plain_test().exits(2).says("this case sets `k`, but nothing reads it");
    let circular =
        "functions.f = '(b) => 1 * result(b)'\nchecks = [{ buffer = 'z', expect = 'f(z)' }]";
    extending(circular).plain_test().exits(2).says("compares `z` with itself");
}

#[test]
fn a_mistake_in_a_function_is_shown_where_it_stands() {
    let job = "functions.f = '(a) => a + lenght'\nchecks = [{ buffer = 'z', expect = 'f(1)' }]";
    extending(job).plain_test().exits(2).says("unknown name `lenght`").says("(a) => a + lenght");
}
