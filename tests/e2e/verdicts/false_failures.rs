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
