//! `[buffers]` and `[types]`.

use crate::support::Project;

#[test]
fn every_scalar_and_vector_type_is_laid_out_as_the_device_has_it() {
    // One kernel serves all types, as each one more would be compiled.
    let scalars = "char uchar short ushort int uint long ulong float double".split(' ');
    let widths = ["", "2", "3", "4", "8", "16"];
    let types = scalars.flat_map(|scalar| widths.map(|width| format!("{scalar}{width}")));
    let mut parts = [const { String::new() }; 4];
    for name in types {
        let (scalar, lanes) = name.split_at(name.find(char::is_numeric).unwrap_or(name.len()));
        let formula = if lanes.is_empty() { "[i] => i" } else { "[i, lane] => 16 * i + lane" };
        parts[0] += &format!("global {name} *a_{name}, ");
        parts[1] += &format!("a_{name}[1] += a_{name}[2] + ({scalar})wrong;\n");
        parts[2] += &format!("a_{name} = {{ type = '{name}', shape = 3, init = '{formula}' }}\n");
        let lane = if lanes.is_empty() { "" } else { ", lane" };
        let sum = format!("[i{lane}] => a_{name}[i{lane}] + (i == 1) * a_{name}[2{lane}]");
        parts[3] += &format!("{{ buffer = 'a_{name}', expect = '{sum}' }},\n");
    }
    let [parameters, body, buffers, checks] = parts;
    let project = Project::with_job(&format!(
        "programs.main.code = '''kernel void all_types({parameters}int wrong) {{ {body} }}'''
matrix.wrong = [0, 1]
steps = [{{ kernel = 'all_types', global = 1 }}]
checks = [{checks}]
[buffers]
{buffers}"
    ));
    let failures = project.test().ends_as_named().case("wrong=1")["failures"].take();
    assert_eq!(failures.as_array().unwrap().len(), 60);
}

#[test]
fn halves_are_loaded_stored_and_rounded() {
    let project = Project::with_job(
        r#"
programs.main.code = """kernel void third(global half *z, global const half *x, int wrong) {
    for (int i = 0; i < 4; i++) vstore_half(vload_half(i, x) / (3 + wrong), i, z);
}"""
matrix.wrong = [0, 1]
buffers.x = { type = "half", init = [1, -65504, 6e-5, inf] }
buffers.z = { type = "half", shape = 4 }
steps = [{ kernel = "third", global = 1 }]
checks = [{ buffer = "z", expect = "x / 3.0" }]"#,
    );
    project.test().ends_as_named();
}

const STRUCTS: &str = r#"
programs.main.code = """
typedef float real;
typedef struct { char tag; float3 pos; real mass; uint id[2]; } Body;
typedef struct __attribute__((packed)) { uchar flag; int count; } Tight;
struct Pair { short rank; Body body; };
kernel void change(global struct Pair *pairs, global Tight *tight, global real *sum, Body extra, real wrong) {
    pairs[1].body.pos += extra.pos;
    pairs[1].body.id[1] += extra.id[1] + pairs[0].rank;
    tight[1].count += tight[1].flag;
    *sum = pairs[1].body.mass + extra.mass + wrong;
}"""
matrix.wrong = [0, 1]

[types]
Body.fields = ["char tag", "float3 pos", "float mass", "uint id[2]"]
Tight = { fields = ["uchar flag", "int count"], packed = true }
Pair.fields = ["short rank", "Body body"]

[buffers]
pairs = { type = "Pair", shape = 2, init.fields = { rank = [3, 4], body.fields = { pos = "[i, lane] => i + lane", mass = 0.5 } } }
tight = { type = "Tight", shape = 2, init.fields = { flag = [1, 2], count = -70000 } }
sum = { type = "float", shape = 1 }

[[steps]]
kernel = "change"
global = 1
args.extra = { pos = [10, 20, 30], mass = 2, id = [5, 6] }

[[checks]]
buffer = "pairs.body.pos"
expect = [[0, 1, 2], [11, 22, 33]]

[[checks]]
buffer = "pairs.body.id"
expect = [[0, 0], [0, 9]]

[[checks]]
buffer = "tight"
expect.fields = { flag = "tight.flag", count = [-70000, -69998] }

[[checks]]
buffer = "sum"
expect = 2.5
"#;

#[test]
fn structs_nest_pack_and_hide_behind_typedefs() {
    let project = Project::with_job(STRUCTS);
    project.test().ends_as_named();
    project.edit("a.job.toml", "-69998", "-69999");
    project.report("test --set wrong=0").fails("mismatch").says("count");
}

#[test]
fn a_layout_or_a_typedef_that_differs_from_the_device_s_is_refused() {
    let mistakes = [
        (", packed = true", "", "Tight"),
        (r#""float mass", "uint id[2]""#, r#""uint id[2]", "float mass""#, "Body"),
        (r#""int count""#, r#""float count""#, "count"),
        (r#"sum = { type = "float""#, r#"sum = { type = "double""#, "real"),
    ];
    for (from, to, word) in mistakes {
        let project = Project::with_job(STRUCTS);
        project.edit("a.job.toml", from, to).kernjob("test --set wrong=0").exits(2).says(word);
    }
}

#[test]
fn every_access_flag_works_with_every_host_access_flag() {
    let base = r#"
programs.main.code = "kernel void add(global int *z, global const int *x, int wrong) { z[0] = x[0] + wrong; }"
matrix.wrong = [0, 1]
steps = [{ set = "x", value = "result(x) + 1" }, { kernel = "add", global = 1 }]
checks = [{ buffer = "z", expect = 8 }]
buffers = { x = { type = "int", init = [7] }, z = { type = "int", shape = 1 } }
"#;
    let mut job = base.to_owned();
    for (x, z) in [("read-write", "read-write"), ("read-only", "write-only")] {
        for host in ["read-write", "read-only", "write-only", "none"] {
            job += &format!(
                "[[cases]]\nname = '{x} {host}'
buffers.x = {{ access = '{x}', host_access = '{host}' }}
buffers.z = {{ access = '{z}', host_access = '{host}' }}\n"
            );
        }
    }
    Project::with_job(&job).with_rusticl().report("test -d pocl -d rusticl").ends_as_named();
}
