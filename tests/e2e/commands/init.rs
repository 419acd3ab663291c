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
fn the_job_fails_once_the_kernel_writes_nothing() {
    for (parameters, body, kind) in [
        ("global int *z", "z[i] = 1;", "unwritten"),
        ("global float *z", "z[i] = 0; z[i] += 2;", "unwritten"),
        ("global float2 *z", "z[i] *= 2;", "mismatch"),
        ("global uint *z", "atomic_inc(z);", "mismatch"),
        ("global Pair *z", "z[i].b = 2;", "unwritten"),
        ("global Pair *z", "z[i].b += 2;", "mismatch"),
        (
            "write_only image2d_t z",
            "write_imagei(z, (int2)(i, get_global_id(1)), -1);",
            "unwritten",
        ),
    ] {
        let start = "typedef struct { int a; float b; } Pair;\nkernel void k";
        let project =
            drafted("", &format!("{start}({parameters}) {{ int i = get_global_id(0); {body} }}"));
        project.edit("my dir/k.cl", body, "").plain_test().fails(kind);
    }
}

#[test]
fn a_kernel_that_never_wrote_gets_a_job_that_fails_or_none() {
    let project = Project::new();
    project.write("k.cl", "kernel void k(global const int *x) {}").kernjob("init k.cl").exits(2);
    project.write("k.cl", "kernel void k(global int *z) {}").kernjob("init k.cl").exits(0);
    project.report("run k.job.toml").fails("unwritten");
}

#[test]
fn use_tells_inputs_outputs_shapes_and_scalars_apart() {
    let project = drafted(
        "",
        "void put(global float *to, float value) { *to = value; }
kernel void k(global float *a, global int *pick, global float *y, int p, int q, int offset, int iteration) {
    int i = get_global_id(0);
    if (i >= p) return;
    global float *row = a + offset + i * q;
    float sum = iteration;
    for (int j = 0; j < q; j++) sum += row[j] + 8 / pick[j];
    put(&y[i], sum);
}",
    );
    let job = project.read("my dir/k.job.toml");
    for line in [
        "p = 67\nq = 37\noffset = 0   # guess",
        "iteration = 1   # guess",
        r#"a = { type = "float", shape = ["p", "q"], init = "uniform(0, 1)" }"#,
        r#"y = { type = "float", shape = "p", save = "y.npy" }"#,
        r#"global = "round_up(p, 64)""#,
        r#"buffers.a.init = "edge_values()""#,
    ] {
        assert!(job.contains(line), "no `{line}` in {job}");
    }
    assert!(!job.contains("buffers.pick.init"), "{job}");
    project.edit("my dir/k.cl", "i >= p", "i > p").test().exits(1);
}

#[test]
fn a_loop_of_fixed_length_gives_an_axis_that_the_pitch_covers() {
    let project = drafted(
        "",
        "kernel void k(global uchar *z, int pitch, int rows, int cols) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x < cols && y < rows)
        for (int c = 0; c < 3; c++) z[y * pitch + 3 * x + c] = c;
}",
    );
    let job = project.read("my dir/k.job.toml");
    assert!(job.contains(r#"["rows", "cols", 3]"#) && job.contains(r#""cols * 3""#), "{job}");
}

#[test]
fn a_library_s_files_are_joined_and_its_missing_macros_are_named() {
    let project = Project::new();
    project.write("headers/twice.h", "#define TWICE(x) (2 * (x))");
    project.write("common.opencl", "R\"(\n#include <twice.h>\n)\"").write(
        "level/scale.opencl",
        r#"// Not code.
R"(
kernel void other(global int *z) { *z = 1; }
kernel void bytes(global uchar *from, global uchar *to, int width, int height, int pitch, local REAL *tile) {
    int x = get_global_id(0), y = get_global_id(1), mine = get_local_id(1) * 8 + get_local_id(0);
    if (x >= width || y >= height) return;
    REAL value = ((global REAL *)(from + y * pitch))[x];
    tile[mine] = TWICE(value) + BIAS;
#if FAST
#endif
    ((global REAL *)(to + y * pitch))[x] = tile[mine];
}
)""#,
    );
    let init = "init common.opencl level/scale.opencl -I headers";
    project.kernjob(init).says("nothing defines `BIAS`, `REAL`\n").says("not defined: `FAST`");
    let init = format!("{init} -D REAL=float -D BIAS");
    project.kernjob(&format!("{init} -k byte")).exits(2).says("`bytes`");
    project.kernjob(&format!("{init} -k bytes")).exits(0);
    project.edit("level/bytes.job.toml", "result(to) == 0 ? 0 : result(to)", "float(2 * from + 1)");
    project.report("test level/bytes.job.toml").passes();
    assert!(project.read("level/bytes.job.toml").contains("64 * sizeof(float)"));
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
    assert!(job.contains("global = [\"width\", \"height\"]") && !job.contains("[types"), "{job}");
    project.report("run k.job.toml").passes();
}

#[test]
fn without_clang_no_job_is_written() {
    let project = Project::new().env("KERNJOB_CLANG", "no-such-clang");
    project.write("k.cl", "kernel void put(global int *z) { *z = 1; }");
    project.kernjob("init k.cl").exits(3).says("install clang");
    assert!(!project.path("k.job.toml").exists());
}

#[test]
fn strides_in_bytes_get_a_job_that_a_right_kernel_passes() {
    let project = drafted(
        "",
        "kernel void copy(global const char *src, global char *dst, int ne0, ulong nb00, ulong nb01, ulong nb02, ulong nb0, ulong nb1, ulong nb2) {
    int i1 = get_global_id(0), i2 = get_global_id(1);
    for (int i0 = 0; i0 < ne0; i0++) {
        *(global float *)(dst + i0 * nb0 + i1 * nb1 + i2 * nb2) = *(global const float *)(src + i0 * nb00 + i1 * nb01 + i2 * nb02);
    }
}",
    );
    project.report("test 'my dir' --sanitize").passes();
    project.edit("my dir/k.cl", "i0 < ne0", "i0 < ne0 - 1").report("test 'my dir'").exits(1);
}
