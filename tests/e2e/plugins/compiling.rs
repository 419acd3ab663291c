//! A plugin's limits hold while it is compiled.

use crate::support::Project;

fn sized(bytes: &[u8]) -> Vec<u8> {
    let digit = |place: usize| (bytes.len() >> (7 * place)) as u8 & 0x7f | u8::from(place < 4) << 7;
    (0..5).map(digit).chain(bytes.iter().copied()).collect()
}

/// A component with one function, which is so many loops in a row.
fn with_loops(count: usize) -> Vec<u8> {
    // (loop (br_if 0 (local.get 0)))
    let body = [&[0][..], &[3, 0x40, 0x20, 0, 0x0d, 0, 0x0b].repeat(count), &[0x0b]].concat();
    let code = sized(&[&[1][..], &sized(&body)].concat());
    let module = [&b"\0asm\x01\0\0\0\x01\x05\x01\x60\x01\x7f\0\x03\x02\x01\0\x0a"[..], &code];
    [&b"\0asm\x0d\0\x01\0\x01"[..], &sized(&module.concat())].concat()
}

fn project(limits: &str, plugin: Vec<u8>) -> Project {
    let project = super::hostile(limits, &super::case("slow", "verify", "bad.any()"));
    project.write("bad.wasm", plugin);
    project
}

#[test]
fn a_huge_function_fails_its_case_at_either_limit() {
    for (limits, cause) in [
        ("timeout = '1s', memory = '4GiB'", "took more than 5s; raise its `timeout`"),
        ("timeout = '10min', memory = '64MiB'", "needs more than 256.0 MiB; raise its `memory`"),
    ] {
        project(limits, with_loops(200_000)).report("check").fails("plugin").says(cause);
    }
}

#[test]
fn a_compiler_that_runs_out_of_addresses_fails_only_its_case() {
    let project = project("timeout = '10min'", with_loops(200_000));
    let outcome =
        project.shell("ulimit -v 500000 && RAYON_NUM_THREADS=2 kernjob check -j 1 --json -");
    outcome.fails("plugin").says("compiling the plugin stopped");
}

#[test]
fn a_damaged_component_is_a_mistake_in_the_job() {
    let plugin = with_loops(9)[..40].to_vec();
    project("", plugin).kernjob("check").exits(2).says("not a valid component");
}
