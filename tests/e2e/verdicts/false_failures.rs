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
    project.test().passes();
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
    job("rotate(uint(z) + 5u, 7u)").test().exits(2).says("its first operand gives the width");
}
