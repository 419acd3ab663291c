//! A kernel that keeps its checks never fails.

use super::{checked, unchecked};
use crate::support::Project;

#[test]
fn a_value_that_equals_the_poison_is_written_all_the_same() {
    let project = Project::with_job(
        r#"
programs.main.code = "kernel void fill(global uchar *z, uchar value) { z[get_global_id(0)] = value; }"
matrix.value = [0, 165, 255]
buffers.z = { type = "uchar", shape = 8192, save = "z.npy" }
steps = [{ kernel = "fill", global = 8192, local = 64 }]
cases = [
    { name = "expected", checks = [{ buffer = "z", expect = "value" }] },
    { name = "verified", checks = [{ buffer = "z", verify = "sorted()" }] },
    { name = "only saved" },
    { name = "unwritten: tail", buffers.z.shape = 8193, checks = [{ buffer = "z", expect = "value" }] },
]"#,
    );
    project.report("run a.job.toml").ends_as_named();

    // Whatever the poison of one element is, one of these cases expects just that.
    project.edit("a.job.toml", "[0, 165, 255]", "'range(256)'");
    project.report("test --filter '[expected' --filter unwritten").ends_as_named();
}

#[test]
fn unwritten_covers_only_the_checked_slice_of_a_buffer_without_init() {
    let project = unchecked(
        r#"let.fault = "TAIL"
cases = [
    { name = "slice", checks = [{ buffer = "z", expect = "2 * x", slice = [":-3"] }] },
    { name = "unwritten: slice", checks = [{ buffer = "z", expect = "2 * x", slice = [":-2"] }] },
    { name = "init", buffers.z.init = 0, checks = [{ buffer = "z", expect = "x < 97 ? 2 * x : 0" }] },
    { name = "scratch", checks = [{ buffer = "x", expect = "x" }] },
]"#,
    );
    project.test().ends_as_named();
}

#[test]
fn padding_is_never_compared() {
    let project = Project::with_job(
        r#"
programs.main.code = """kernel void pad(global float4 *z, global float4 *x) {
    z[get_global_id(0)] = (float4)(x[get_global_id(0)].xyz, 7);
    x[get_global_id(0)].w = 8;
}"""
buffers.x = { type = "float3", shape = 4, init = "uniform(0, 1)", access = "read-only" }
buffers.z = { type = "float3", shape = 4 }
checks = [{ buffer = "z", expect = "x", bits = true }]

[[steps]]
kernel = "pad"
global = 4
args = [{ buffer = "z", reinterpret = true }, { buffer = "x", reinterpret = true }]"#,
    );
    project.plain_test().passes();
}

#[test]
fn a_case_past_a_limit_of_the_device_is_skipped_with_the_limit_named() {
    let project = checked(
        r#"cases = [
    { name = "fits" },
    { name = "skipped: group", steps = [{ kernel = "twice", global = "2 * device.max_work_group_size", local = "2 * device.max_work_group_size" }] },
    { name = "skipped: allocation", buffers.big = { type = "float", shape = "device.max_mem_alloc_size" }, steps = [{ kernel = "twice", global = 128, args.x = "big" }] },
    { name = "skipped: alignment", steps = [{ kernel = "twice", global = 128, args.x = { buffer = "x", offset = 1 } }] },
]"#,
    );
    (project.test().exits(0).ends_as_named())
        .case_says("group", &["max_work_group_size"])
        .case_says("allocation", &["max_mem_alloc_size"])
        .case_says("alignment", &["mem_base_addr_align"]);
}

#[test]
fn guards_never_make_a_legal_buffer_too_large() {
    let project = checked(
        r#"buffers.z.shape = "device.max_mem_alloc_size / 4"
buffers.x.shape = "n""#,
    );
    project.edit("a.job.toml", "expect = '2 * x'", "expect = 0, slice = [':1']");
    project.env("POCL_MEMORY_LIMIT", 1).test().passes();
}

#[test]
fn a_build_does_not_count_against_the_timeout() {
    // The driver's own cache is empty too. Building takes far longer than this, and running far less.
    let project = checked("timeout = '250ms'").with_own_cache();
    let cache = project.path(".pocl");
    project.env("POCL_CACHE_DIR", cache.display()).test().passes();
}

#[test]
fn a_step_that_never_runs_is_not_held_to_its_sizes() {
    let job = r#"
        programs.main.code = "kernel void put(global int *z) { *z = 1; }"
        params.m = 0
        buffers.z = { type = "int", shape = 1 }
        checks = [{ buffer = "z", expect = 1 }]
        steps = [
            { kernel = "put", global = 1 },
            { for.t = "range(3)", steps = [{ kernel = "put", global = "m", when = "m > 0 && t > 0" }] },
        ]
    "#;
    Project::with_job(job).test().passes();
}

#[test]
fn a_rectangle_is_copied_to_a_flat_part_of_its_own_buffer() {
    let job = r#"
        programs.main.code = "kernel void count(global int *z) { z[get_global_id(0)] = get_global_id(0); }"
        buffers.z = { type = "int", shape = [4, 4] }
        steps = [
            { kernel = "count", global = 16 },
            { copy = { from = "z", to = "z", from_offset = [0, 0], shape = [2, 2], to_offset = 12 } },
        ]
        checks = [{ buffer = "z", slice = ["3"], expect = [0, 1, 4, 5] }]
    "#;
    Project::with_job(job).test().passes();
}

#[test]
fn a_reference_that_reads_like_the_kernel_means_the_same_or_is_refused() {
    let job = |reference: &str| {
        Project::with_job(&format!(
            r#"
            programs.main.code = "kernel void next(global float *z) {{ *z = nextafter(*z, INFINITY); }}"
            buffers.z = {{ type = "float", init = [1.0] }}
            steps = [{{ kernel = "next", global = 1 }}]
            checks = [{{ buffer = "z", expect = "{reference}" }}]
            "#
        ))
    };
    job("nextafter(z, INFINITY)").test().passes();
    job("010").test().exits(2).says("octal");
    job("rotate(uint(z) + 5u, 7u)")
        .test()
        .exits(2)
        .says("the first operand decides the number of bits");
}

#[test]
fn text_and_hex_are_filled_in() {
    let job = r#"
        programs.main.code = "kernel void put(global const uchar *x, global uchar *z) { z[get_global_id(0)] = x[get_global_id(0)]; }"
        params = { word = "ab", digits = "6162" }
        buffers = { x.init.text = "{{{word}}}", z = { type = "uchar", shape = "len(x)" } }
        steps = [{ kernel = "put", global = "len(x)" }]
        checks = [{ buffer = "z", expect.hex = "7b {digits} 7d" }]
        cases = [{ name = "same" }, { name = "mismatch: other", params.word = "ba" }]"#;
    Project::with_job(job).test().ends_as_named();
}

#[test]
fn a_reference_sees_a_value_as_the_kernel_got_it() {
    let job = r#"
        programs.main.code = """
        typedef struct { float gain; } Settings;
        kernel void scale(global const float *x, global float *z, float gain) { z[get_global_id(0)] = gain * x[get_global_id(0)]; }
        kernel void by_field(global const float *x, global float *z, Settings s) { z[get_global_id(0)] = s.gain * x[get_global_id(0)]; }"""
        types.Settings.fields = ["float gain"]
        params.gain = 0.1
        let = { double_gain = "2 * gain", third = "1.0 / 3" }
        buffers.x = { type = "float", shape = 500, init = "uniform(1, 2)" }
        buffers.z = { type = "float", shape = 500 }
        steps = [{ kernel = "scale", global = 500 }]
        cases = [
            { name = "by name", checks = [{ buffer = "z", expect = "gain * x" }] },
            { name = "derived", checks = [{ buffer = "z", expect = "double_gain * x / 2" }] },
            { name = "given", steps = [{ kernel = "scale", global = 500, args.gain = "third" }], checks = [{ buffer = "z", expect = "third * x" }] },
            { name = "field", steps = [{ kernel = "by_field", global = 500, args.s.gain = "gain" }], checks = [{ buffer = "z", expect = "gain * x" }] },
            { name = "mismatch: one ulp off", steps = [{ kernel = "scale", global = 500, args.gain = 0.10000001 }], checks = [{ buffer = "z", expect = "gain * x" }] },
        ]"#;
    Project::with_job(job).test().ends_as_named();
}

#[test]
fn only_the_unwritten_elements_that_a_reference_needs_count() {
    let job = r#"
        programs.main.code = """
        kernel void odd(global int *t) { int i = get_global_id(0); if (i % 2 && i != 5) t[i] = i; }
        kernel void twice(global const int *t, global int *z, int end) { int i = get_global_id(0); z[i] = i % 2 && i < end ? t[i] ^ 1 : 0; }"""
        buffers.t = { type = "int", shape = 8 }
        buffers.z = { type = "int", shape = 8 }
        buffers.mask = { type = "int", shape = 8, init = "[i] => i % 2 && i < end" }
        steps = [{ kernel = "odd", global = 8 }, { kernel = "twice", global = 8 }]
        checks = [{ buffer = "z", expect = "REFERENCE" }]
        cases = [{ name = "masked", params.end = 5 }, { name = "unwritten: read", params.end = 8 }]"#;
    for reference in [
        "mask ? result(t) ^ 1 : 0",
        "mask * (result(t) ^ 1)",
        "[i] => mask[i] ? result(t)[i] ^ 1 : 0",
    ] {
        let outcome = Project::with_job(&job.replace("REFERENCE", reference)).plain_test();
        outcome.ends_as_named().case_says("read", &["nothing wrote t[5]"]);
    }
}

#[test]
fn a_slice_may_be_empty_if_its_count_is_checked() {
    let job = r#"
        programs.main.code = "kernel void keep(global int *z, global int *count, int n) { count[0] = n; count[1] = 0; }"
        params.n = 0
        buffers = { z = { type = "int", shape = 8 }, count = { type = "int", shape = 2 } }
        steps = [{ kernel = "keep", global = 1 }]
        checks = [{ buffer = "z", slice = [":result(count)[0]"], expect = 1 }]
        cases = [
            { name = "checked", checks = [{ buffer = "count", slice = [":1"], expect = 0 }] },
            { name = "mismatch: wrong count", checks = [{ buffer = "count", expect = [3, 0] }] },
            { name = "mismatch: another element", checks = [{ buffer = "count", slice = ["1:"], expect = 0 }] },
            { name = "mismatch: negative", params.n = -1, checks = [{ buffer = "count", expect = [-1, 0] }] },
        ]"#;
    Project::with_job(job).report("test --repeat 2").ends_as_named();
}
