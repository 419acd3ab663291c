//! Every form of argument, and the sizes of a launch.

use crate::support::Project;

const JOB: &str = r#"
programs.main.code = """
kernel void scalars(global double *z, char c, ulong u, int i, float f, double d, int3 v) {
    z[0] = c; z[1] = u >> 60; z[2] = i; z[3] = f; z[4] = d; z[5] = v.x + 10 * v.y + 100 * v.z;
}
kernel void pointers(global double *z, global const float4 *x, constant uint *bits, global int *none, local double *tile) {
    tile[3] = x[0].y;
    barrier(CLK_LOCAL_MEM_FENCE);
    z[0] = tile[3]; z[1] = bits[1] >> 23; z[2] = !none;
}
kernel void sizes(global double *z) {
    for (int axis = 0; axis < 3; axis++)
        if (get_global_id(axis) != get_global_offset(axis)) return;
    for (int axis = 0; axis < 3; axis++) {
        z[axis] = get_global_size(axis) + 100 * get_global_offset(axis);
        z[3 + axis] = get_local_size(axis);
    }
}
__attribute__((reqd_work_group_size(2, 1, 1))) kernel void required(global double *z) {
    z[get_global_id(0)] = get_local_size(0);
}
"""
params = { c = -128, i = 2.0, f = 0.1, d = 0.1, v = [1, 2, 3] }
let.u = "0xffffffffffffffff"
matrix.wrong = [0, 1]
buffers.z = { type = "double", shape = 6, init = 0 }
buffers.x = { type = "float", shape = 1024, init = "[i] => i" }
checks = [{ buffer = "z", expect = "right + wrong" }]

[[cases]]
name = "by the same name"
steps = [{ kernel = "scalars", global = 1 }]
buffers.right = { type = "double", init = [-128, 15, 2, "float(0.1)", 0.1, 321] }

[[cases]]
name = "by name"
steps = [{ kernel = "scalars", global = 1, args = { c = true, f = "1.0 / 4", d = { type = "double", value = 1 }, v = [4, "i", 0] } }]
buffers.right = { type = "double", init = [1, 15, 2, 0.25, 1, 24] }

[[cases]]
name = "by position"
steps = [{ kernel = "scalars", global = 1, args = ["z", 1, 0, "x[3]", -inf, "len(x)", "v"] }]
buffers.right = { type = "double", init = [1, 0, 3, -inf, 1024, 321] }

[[cases]]
name = "pointers"
steps = [{ kernel = "pointers", global = 1, args = { bits = { buffer = "x", reinterpret = true }, none = { null = true }, tile = { local = "4 * sizeof(double)" } } }]
buffers.right = { type = "double", init = [1, 127, 1, 0, 0, 0] }

[[cases]]
name = "sub-buffers"
buffers.z.shape = 70
steps = [{ kernel = "pointers", global = 1, args = [
    { buffer = "z", offset = 64, len = 3 },
    { buffer = "x", offset = 256, len = 256 },
    { buffer = "x", offset = 512, reinterpret = true },
    { buffer = "x", reinterpret = true },
    { local = 32 },
] }]
buffers.right = { type = "double", shape = 70, init = "[i] => i == 64 ? 257 : i == 65 ? 136 : 0" }

[[cases]]
name = "three axes"
steps = [{ kernel = "sizes", global = [6, "2 * i", 1], local = [3, 2, 1], offset = [1, 2, 3] }]
buffers.right = { type = "double", init = [106, 204, 301, 3, 2, 1] }

[[cases]]
name = "required size"
steps = [{ kernel = "required", global = 6 }]
buffers.right = { type = "double", shape = 6, init = 2 }

[[cases]]
name = "the kernel's limits"
let.most = "device.max_work_group_size"
steps = [{ kernel = "scalars", global = 1, args = { c = "kernel.scalars.work_group_size <= most", d = "kernel.scalars.preferred_work_group_size_multiple >= 1", f = "kernel.sizes.work_group_size > 0" } }]
buffers.right = { type = "double", init = [1, 15, 2, 1, 1, 321] }
"#;

#[test]
fn each_form_of_argument_reaches_the_kernel() {
    Project::with_job(JOB).test().ends_as_named();
}

#[test]
fn parameters_may_have_the_names_of_built_in_functions() {
    let project = Project::with_job(
        r#"programs.main.code = "kernel void mix_in(global int *in, int step, int length) { *in = step - length; }"
params = { step = 5, length = 2 }
buffers.in = { type = "int", shape = 1 }
steps = [{ kernel = "mix_in", global = 1 }]
checks = [{ buffer = "in", expect = 3 }]"#,
    );
    project.test().passes();
}
