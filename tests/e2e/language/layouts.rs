//! `layout`.

use crate::support::Project;

/// Adds `b`, which is repeated along its short axes, to `a`. Axes are numbered fastest first, and
/// strides and offsets are in bytes.
fn broadcasting_add() -> Project {
    let (mut parameters, mut arguments) = (String::new(), String::new());
    for name in ["a", "b", "z"] {
        parameters += &format!(", global char *{name}, ulong {name}_at");
        arguments += &format!("args.{name}_at = 'offset({name}) * sizeof(float)'\n");
        for axis in 0..4 {
            parameters += &format!(", int {name}_n{axis}, ulong {name}_s{axis}");
            arguments += &format!(
                "args.{name}_n{axis} = 'shape({name})[3 - {axis}]'
                args.{name}_s{axis} = 'strides({name})[3 - {axis}] * sizeof(float)'\n"
            );
        }
    }
    let project = Project::with_job(&format!(
        r#"programs.main.source = "add.cl"
        checks = [{{ buffer = "z", expect = "[w, c, y, x] => a[w, c, y, x] + b[0, c, y % 2, x]" }}]
        [buffers]
        a = {{ type = "float", shape = [2, 3, 4, 5], layout = {{ offset = 3, strides = [90, 1, 3, 13] }}, init = "uniform(-1, 1)" }}
        b = {{ type = "float", shape = [1, 3, 2, 5], layout.strides = [0, 0, 5, 1], init = "uniform(-1, 1)" }}
        z = {{ type = "float", shape = [2, 3, 4, 5], layout = {{ offset = 1, strides = [100, 32, 8, 1] }} }}
        [[steps]]
        kernel = "add"
        global = [4, 3, 2]
        {arguments}"#
    ));
    project.write(
        "add.cl",
        format!(
            "#define AT(t) *(global float *)(t + t##_at + w % t##_n3 * t##_s3 + c % t##_n2 * t##_s2 + y % t##_n1 * t##_s1 + x % t##_n0 * t##_s0)
            kernel void add({}) {{
                int y = get_global_id(0), c = get_global_id(1), w = get_global_id(2);
                for (int x = 0; x < z_n0; x++) AT(z) = AT(a) + AT(b);
                // more
            }}",
            &parameters[2..]
        ),
    );
    project
}

#[test]
fn a_strided_broadcasting_add_has_a_reference_with_no_strides() {
    let project = broadcasting_add();
    project.report("test --sanitize").passes();
    project.edit("add.cl", "t + t##_at", "t").plain_test().exits(1);
}

#[test]
fn a_write_into_row_padding_fails() {
    let project = broadcasting_add();
    project.edit(
        "add.cl",
        "// more",
        "if (y + c + w == 0) ((global float *)(z + z_at))[z_s1 / 4 + z_n0] = 0;",
    );
    let outcome = project.test();
    outcome
        .fails("out-of-bounds")
        .says("1 element in the gaps of `z`")
        .says("at 14 in its memory, after z[0, 0, 1, 4]");
}

const STEPS: &str = r#"
programs.main.code = "kernel void bump(global int3 *z, int at) { z[at] += 1; }"
buffers.x = { type = "int3", shape = [2, 3], init = "[r, c, l] => 100 * r + 10 * c + l" }
buffers.z = { type = "int3", shape = [2, 3], layout = { offset = 1, strides = [1, 4] }, init = 0 }
buffers.y = { type = "int3", shape = [2, 3] }
steps = [
    { copy = { from = "x", to = "z" } },
    { kernel = "bump", global = 1, args.at = "offset(z) + 1 + strides(z)[1]", name = "first" },
    { kernel = "bump", global = 1, args.at = 1, when = "result(z)[1, 1, 2] == 113" },
    { copy = { from = "z", to = "y" } },
    { set = "z", value = 7 },
]
checks = [
    { buffer = "z", after = "first", expect = "[r, c, l] => x[r, c, l] + (r == 1 && c == 1)" },
    { buffer = "y", expect = "[r, c, l] => x[r, c, l] + (r == c)" },
]"#;

#[test]
fn steps_see_the_dense_array_and_hide_no_write_into_a_gap() {
    let project = Project::with_job(STEPS);
    project.test().passes();
    project.edit("a.job.toml", "{ set = \"z\", value = 7 },", "{ kernel = 'bump', global = 1, args.at = 0 }, { set = 'z', value = 7 }, { kernel = 'bump', global = 1, args.at = 1 }");
    project.test().fails("out-of-bounds").says("before its offset");
}

#[test]
fn a_wrong_layout_is_refused_at_its_place() {
    for (strides, message) in [
        ("[2, 1]", "the stride of axis 0 must be 0, or at least 3"),
        ("[1]", "these are 1 strides, but the shape [2, 3] has 2 axes"),
        ("['1 << 62', 1]", "more bytes than can be addressed"),
    ] {
        let project = Project::with_job(&STEPS.replace("[1, 4]", strides));
        project.kernjob("check").exits(2).says(message).says("a.job.toml:4");
    }
}

#[test]
fn a_layout_may_read_its_own_shape_and_a_finding_counts_its_gaps() {
    let project = Project::with_job(&STEPS.replace("[1, 4]", "[1, 'shape(z)[0] + 2']"));
    project.test().passes();
    project.edit("a.job.toml", "args.at = 1,", "args.at = 13,");
    project.test().fails("sanitizer").says("z[13], past the end").says("its gaps too");
}
