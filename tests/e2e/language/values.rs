//! `[params]`, `[let]`, `[matrix]`, `[[cases]]`, `extends` and expressions.

use super::extending;

const PUT: &str = "steps = [{ kernel = 'put', global = 1 }]\n";

#[test]
fn expressions_read_like_opencl_c() {
    let facts = [
        ("1 + 2 * 3 - 4", 3),
        ("1 << 2 + 1 | 6 & 3 ^ 1", 11),
        ("-7 / 2 * 10 + -7 % 2", -31),
        ("(2 < 3) + (2 == 2.0) + !5 + ~0", 1),
        ("0 && 1 / 0 || 1 || 1 / 0", 1),
        ("n > 0 ? 4 : 1 / 0", 4),
        ("uint(-1)", 4_294_967_295_i64),
        ("char(200) + int(-2.9)", -58),
        ("float(16777217)", 16_777_216),
        ("0x7fffffff + 1", 2_147_483_648),
        ("let d = n - 2; d * d", 25),
        ("ceil_div(n, 2) * 100 + round_up(n, 4)", 408),
        ("sizeof(float3) + sizeof(half) + sizeof(Pair)", 34),
        ("len(grid)", 6),
        ("rotate(uchar(129), 1) + clz(ushort(1)) + clz(uint(1))", 49),
        ("mul_hi(uint(1 << 31), uint(6)) + popcount(255)", 11),
        ("clamp(9, 0, 5) + min(1, 2) + max(1, 2) + abs(-3)", 11),
        ("sqrt(16.0) + pow(2.0, 3.0) + floor(-0.5) + fma(2.0, 3.0, 1.0)", 18),
        ("sum(i in range(2, 9, 3), i) + sum(i in range(3, 0, -1), i)", 21),
        ("has(sizes, 8) + 2 * has(sizes, 9) + sizes[1]", 9),
        ("matches(word, '^s.m$') + 2 * matches(word, 'x') + (word == 'sum')", 2),
        ("fast ? later : 0", 16),
        ("in + step + length + step(0.5, 1.0)", 7),
        ("device.max_compute_units >= 1 && platform.version >= 1.2", 1),
        ("has(device.extensions, 'cl_khr_fp64')", 1),
    ];
    let cases = facts.map(|(expression, value)| {
        format!(
            "{{ name = 'is {value}, {}', let.value = \"{expression}\", params.right = {value} }}",
            expression.replace([':', '\''], "")
        )
    });
    let project = extending(&format!(
        "{PUT}matrix.wrong = [0, 1]
params = {{ n = 7, sizes = [4, 8], word = 'sum', fast = true, in = 1, step = 2, length = 3 }}
let = {{ later = 'earlier * 2', earlier = 'n + 1' }}
types.Pair.fields = ['char a', 'long b']
buffers.grid = {{ type = 'int', shape = [2, 3] }}
checks = [{{ buffer = 'z', expect = 'right + wrong' }}]
cases = [{}]",
        cases.join(",\n")
    ));
    assert_eq!(project.test().ends_as_named().cases().len(), 2 * facts.len());
}

#[test]
fn a_formula_wraps_at_64_bits_where_an_argument_overflows() {
    let project = extending(&format!(
        "{PUT}let.value = -2
buffers.big = {{ type = 'long', init = [0x7fffffffffffffff] }}
checks = [{{ buffer = 'z', expect = 'big * 2' }}]"
    ));
    project.test().passes();
    project.edit("a.job.toml", "-2", "'big[0] * 2'").kernjob("test").exits(2).says("overflow");
}

#[test]
fn cases_cross_with_a_matrix_whose_entries_vary_together_and_are_dropped() {
    let project = extending(&format!(
        "{PUT}let.value = 'n * tile + extra'
params.extra = 0
checks = [{{ buffer = 'z', expect = 'n * tile' }}]
cases = [{{ name = 'plain' }}, {{ name = 'more', params.extra = 1 }}]

[matrix]
n = [4, 16]
blocks = [{{ tile = 2, depth = 1 }}, {{ tile = 8, depth = 3 }}]
where = 'tile <= n'"
    ));
    let kept = ["n=4,tile=2,depth=1", "n=16,tile=2,depth=1", "n=16,tile=8,depth=3"];
    let plain = kept.map(|values| format!("plain,{values}: passed"));
    let more = kept.map(|values| format!("more,{values}: mismatch"));
    assert_eq!(project.test().verdicts(), [plain, more].concat());
    assert_eq!(project.report("test --set extra=0 --set n=8").passes().cases().len(), 4);
}

#[test]
fn in_a_case_tables_merge_checks_append_and_sources_and_steps_replace() {
    let project = extending(
        r#"format = 1
description = "Merging"
tags = ["small"]
buffers.z = { shape = 2, init = { cycle = [5] } }
checks = [{ buffer = "z", expect = 5, slice = ["1:"] }]
cases = [
    { name = "merged", buffers.z.shape = 3, checks = [{ buffer = "z", expect = [5, 5, 5] }] },
    { name = "source replaced", buffers.z.init = { hex = "0000000000000000 0500000000000000" } },
    { name = "steps replaced", steps = [{ kernel = "add", global = 1, args.value = 1 }], checks = [{ buffer = "z", expect = [6, 5] }] },
    { name = "mismatch: the job's check stays", buffers.z.init = 4, checks = [{ buffer = "z", expect = 4 }] },
    { name = "mismatch: the case's check counts", checks = [{ buffer = "z", expect = 4 }] },
]"#,
    );
    project.test().ends_as_named();
}

#[test]
fn a_path_is_relative_to_the_file_that_names_it() {
    let project = extending("checks = [{ buffer = 'z', expect = { file = 'z.csv' } }]");
    project.edit("a.job.toml", "'common.toml'", "'common.toml', 'shared/input.toml'");
    project.write("shared/input.toml", "buffers.z.init = { file = 'z.csv' }");
    project.write("shared/z.csv", "7").write("z.csv", "7").test().passes();
    project.write("z.csv", "8").test().fails("mismatch").says("z[0] = 7");
}

#[test]
fn text_is_filled_in_and_a_float_stays_one() {
    let project = extending(
        r#"params = { op = "half", real = "float", one = 1.0 }
programs.own.code = "kernel void put_half(global float *y) { float v[1] = LIST; y[0] = v[0] / 2; y[1] = ONE / 2; }"
programs.own.defines = { ONE = "{one}", LIST = "{{ {1 + 2} }}" }
buffers.y = { type = "{real}", shape = 2 }
steps = [{ kernel = "put_{op}", global = 1 }]
checks = [{ buffer = "y", expect = [1.5, 0.5] }]"#,
    );
    project.test().passes();
    project.report("test --set one=3").fails("mismatch").says("y[1] = 1.5");
}
