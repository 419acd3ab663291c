//! `kernjob init`.

use crate::support::Project;

#[track_caller]
fn drafted(flags: &str, source: &str) -> Project {
    let project = Project::new();
    project.write("my dir/k.cl", source).kernjob(&format!("init 'my dir/k.cl' {flags}")).exits(0);
    project.report("run 'my dir/k.job.toml'").passes();
    project
}

#[test]
fn a_job_for_scalars_vectors_and_local_memory_runs_and_is_never_overwritten() {
    let project = drafted(
        "-D SCALE=2",
        "typedef float real;
kernel void saxpy(uint n, real a, global const real *x, global real *y) {
    size_t i = get_global_id(0);
    if (i < n) y[i] += SCALE * a * x[i];
}
__attribute__((reqd_work_group_size(8, 1, 1)))
kernel void mixed(global float3 *out, constant int *x, local float *tile, int2 step, uchar n, global const half *in) {
    size_t i = get_global_id(0);
    tile[get_local_id(0)] = x[i] + step.y + n + vload_half(i, in);
    out[i] = tile[get_local_id(0)];
}",
    );
    project.write("my dir/k.job.toml", "mine").kernjob("init 'my dir/k.cl' -D SCALE=2").exits(2);
    assert_eq!(project.read("my dir/k.job.toml"), "mine");
}

#[test]
fn a_job_for_a_matrix_product_runs() {
    drafted(
        "",
        "kernel void product(int M, int N, int K, global const float *A, global const float *B, global float *C) {
    int row = get_global_id(1), column = get_global_id(0);
    float sum = 0;
    for (int k = 0; k < K; k++) sum += A[row * K + k] * B[k * N + column];
    C[row * N + column] = sum;
}",
    );
}

#[test]
fn a_job_for_images_and_structs_runs() {
    drafted(
        "",
        "typedef struct { float3 pos; float mass; } Body;
kernel void fall(global Body *bodies, Body sun) { bodies[get_global_id(0)].pos += sun.pos; }
kernel void flip(read_only image2d_t from, write_only image2d_t to, sampler_t sampler) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(to, at, read_imagef(from, sampler, at));
}",
    );
}

#[test]
fn a_file_that_does_not_build_or_has_no_kernel_gets_no_job() {
    for (source, word) in [("kernel void k() { oops; }", "oops"), ("// empty", "kernel")] {
        let project = Project::new();
        assert_ne!(project.write("k.cl", source).kernjob("init k.cl").says(word).code, Some(0));
        assert!(!project.path("k.job.toml").exists());
    }
}

#[test]
fn a_job_that_still_needs_a_check_says_so() {
    let project = Project::new();
    project.write("whole.cl", "kernel void put(global int *z) { *z = 1; }");
    project.kernjob("init whole.cl").exits(0).says("needs a check");
    project.write("real.cl", "kernel void put(global float *z) { *z = 1; }");
    project.kernjob("init real.cl").exits(0).never_says("needs a check");
}

#[test]
fn axes_and_structs_are_found_through_headers_macros_and_calls() {
    let project = Project::new();
    let header = "typedef float real;
struct __attribute__((packed)) cell { char tag; struct { real at[SIDES]; } inner; };
typedef struct cell Cell;
#define DOWN 1
size_t row(void) { return get_global_id(DOWN); }";
    let source = "#include \"cell.h\"
kernel void k(global Cell *cells, Cell one) {
    // Not get_global_id(2).
    cells[row() * get_global_size(0) + get_global_id(0)].tag = one.tag;
}";
    project.write("cell.h", header).write("k.cl", source).kernjob("init k.cl -D SIDES=3").exits(0);
    let job = project.read("k.job.toml");
    assert!(job.contains("global = [\"n\", \"n\"]") && job.contains("float at[3]"), "{job}");
    project.report("run k.job.toml").passes();
}

#[test]
fn without_clang_no_job_is_written() {
    let project = Project::new().env("KERNJOB_CLANG", "no-such-clang");
    project.write("k.cl", "kernel void put(global int *z) { *z = 1; }");
    project.kernjob("init k.cl").exits(3).says("install clang");
    assert!(!project.path("k.job.toml").exists());
}
