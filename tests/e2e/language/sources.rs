//! The one grammar of `init`, `expect` and `set`.

use std::fs;

use super::extending;
use crate::support::{Project, python};

/// A type, a shape, a source, and the elements that it gives.
type Row<'a> = (&'a str, &'a str, &'a str, &'a str);

const INPUTS: &str = r#"
params.k = 3
buffers.a = { type = "int", init = [[1, 2, 3], [6, 5, 4]] }
buffers.b = { type = "int", init = [[1, 0], [0, 1], [2, 2]] }
buffers.v = { type = "int", init = [3, 1, 2] }
"#;

/// Tries each source as `init`, `set` and `expect`, and against other elements.
fn job(rows: &[Row]) -> Project {
    let touch = "{ kernel = 'touch', global = 1, args = [{ buffer = 'z', reinterpret = true }] }";
    let mut job = INPUTS.to_owned();
    for (row, (element, shape, source, elements)) in rows.iter().enumerate() {
        let mut case = |name, init: &str, steps: &str, expect: &str| {
            job += &format!(
                "[[cases]]\nname = '{name} {row}'\nsteps = [{steps}{touch}]
buffers.z = {{ type = '{element}', shape = {shape}, init = {init} }}
checks = [{{ buffer = 'z', expect = {expect} }}]\n"
            );
        };
        case("init", source, "", elements);
        case("set", "99", &format!("{{ set = 'z', value = {source} }}, "), elements);
        case("expect", elements, "", source);
        case("mismatch: other", "99", "", source);
    }
    extending(&job)
}

#[test]
fn literals_and_bytes() {
    let rows = [
        ("float", "2", "1.5", "[1.5, 1.5]"),
        ("float", "2", "nan", "[nan, nan]"),
        ("int", "[2, 2]", "[1, 2, 3, 4]", "[[1, 2], [3, 4]]"),
        ("int2", "2", "[[1, 'k'], [3, 4]]", "[1, 3, 3, 4]"),
        ("ulong", "1", "['0xffffffffffffffff']", "{ hex = 'ffffffffffffffff' }"),
        ("int", "5", "{ cycle = [1, 2] }", "[1, 2, 1, 2, 1]"),
        ("uchar", "6", "{ text = 'sé{{' }", "[115, 195, 169, 123, 0, 0]"),
        ("ushort", "2", "{ hex = '0c60' }", "[0x600c, 0]"),
    ];
    job(&rows).test().ends_as_named();
}

#[test]
fn formulas_and_plugins() {
    let product = "'[r, c] => sum(p in range(k), a[r, p] * b[p, c])'";
    let shift = "{ iterate = 'k - 1', from = 'v', next = '[i] => 2 * prev[(i + 1) % 3]' }";
    let rows = [
        ("int", "3", "'2 * v + k'", "[9, 5, 7]"),
        ("float", "3", "'1.0 / v'", "[0.33333334, 1, 0.5]"),
        ("int", "[3, 2]", "'[r, k] => a[k, r]'", "[1, 6, 2, 5, 3, 4]"),
        ("int", "[2, 2]", product, "[7, 8, 14, 13]"),
        ("int", "2", "'[r] => product(c in range(3), a[r, c])'", "[6, 120]"),
        ("int", "2", "'[r] => min(c in range(3), a[r, c])'", "[1, 4]"),
        ("int", "2", "'[r] => max(c in range(3), a[r, c])'", "[3, 6]"),
        ("int", "2", "'[r] => argmin(c in range(3), a[r, c])'", "[0, 2]"),
        ("int", "2", "'[r] => argmax(c in range(3), a[r, c])'", "[2, 0]"),
        ("int", "3", "'[i] => sum(j in range(i), v[j])'", "[0, 3, 4]"),
        ("int", "3", "'[i] => i > 0 ? v[i - 1] : v[v[1]]'", "[1, 3, 1]"),
        ("int", "3", shift, "[8, 12, 4]"),
        ("int", "[2, 2]", "'matmul(a, b)'", "[7, 8, 14, 13]"),
        ("int", "3", "'scan(v, exclusive = true)'", "[0, 3, 4]"),
    ];
    job(&rows).test().ends_as_named();
}

#[test]
fn files_that_numpy_wrote() {
    let sources = [
        "{ file = 'c.npy' }",
        "{ file = 'fortran.npy' }",
        "{ file = 'two.npz', key = 'm' }",
        "{ file = 'm.safetensors', key = 'm' }",
        "{ file = 'm.csv' }",
        "{ file = 'm.bin' }",
    ];
    let project = job(&sources.map(|source| ("float", "[2, 3]", source, "[0, 1, 2, 3, 4, 5]")));
    let script = r#"import numpy as np
m = np.arange(6, dtype='f4').reshape(2, 3)
np.save('c.npy', m.astype('i8'))
np.save('fortran.npy', np.asfortranarray(m.astype('>f8')))
np.savez_compressed('two.npz', other=-m, m=m)
header = b'{"m":{"dtype":"F32","shape":[2,3],"data_offsets":[0,24]}}'
open('m.safetensors', 'wb').write(len(header).to_bytes(8, 'little') + header + m.tobytes())
np.savetxt('m.csv', m, delimiter=',')
m.tofile('m.bin')
np.save('lossy.npy', m.astype('f8') + 0.1)"#;
    project.tool(python().args(["-c", script]));
    project.test().ends_as_named();
    project.edit("a.job.toml", "c.npy", "lossy.npy").kernjob("test").exits(2).says("lossy.npy");
}

#[test]
fn a_file_tells_type_and_shape_and_numpy_reads_what_is_saved() {
    let project = Project::with_job(
        r#"
programs.main.code = "kernel void lift(global float3 *z, global const short *x) { size_t i = get_global_id(0); z[i] = x[i] * (float3)(1, 2, 3); }"
buffers.x.init.file = "x.npy"
buffers.z = { type = "float3", shape = ["len(x) / 3", "x[1, 0]"], save = "z.npy" }
steps = [{ kernel = "lift", global = "len(x)" }]
checks = [{ buffer = "z", expect = "[r, c, lane] => x[r, c] * (lane + 1)" }]"#,
    );
    let numpy = |script: &str| {
        let x = "import numpy as np\nx = np.arange(6, dtype='i2').reshape(2, 3)\n";
        project.tool(python().args(["-c", &format!("{x}{script}")]));
    };
    numpy("np.save('x.npy', x)");
    project.report("run a.job.toml").passes();
    numpy(
        "z = np.load('out/a/z.npy')\nassert z.dtype == 'f4' and z.tolist() == (x[..., None] * [1, 2, 3]).tolist()",
    );
}

#[test]
fn a_saved_png_is_read_back() {
    let buffer = "buffers.z = { type = 'uchar4', shape = [2, 3], init = 'integers(0, 256)', save = 'z.png' }\n";
    let project = extending(buffer);
    project.kernjob("run a.job.toml").exits(0);
    let check = "checks = [{ buffer = 'z', expect.file = 'out/a/z.png' }]";
    project.write("a.job.toml", project.read("a.job.toml") + check).test().passes();
    project.edit("a.job.toml", "256", "200").test().fails("mismatch");
}

/// The bytes that `z` starts with.
fn initial(keys: &str, threads: u32) -> Vec<u8> {
    let project =
        extending(&format!("buffers.z.save = 'z.bin'\nbuffers.z.type = 'double'\n{keys}"));
    let project = project.env("RAYON_NUM_THREADS", threads);
    project.kernjob(&format!("run a.job.toml -j {threads}")).exits(0);
    fs::read(project.path("out/a/z.bin")).unwrap()
}

#[test]
fn random_values_depend_on_the_seed_the_name_and_the_index_alone() {
    let random = "buffers.z.init = 'normal(0, 1)'\nbuffers.z.shape";
    let plain = initial(&format!("{random} = 6"), 2);
    let other = "buffers.y = { type = 'double', shape = 6, init = 'normal(0, 1)' }";
    assert!(initial(&format!("seed = 0\n{other}\n{random} = [5, 4]"), 2).starts_with(&plain));
    assert_ne!(initial(&format!("seed = 1\n{random} = 6"), 2), plain);
    assert_ne!(initial(&format!("{other}\nbuffers.z.init = 'y'\nbuffers.z.shape = 6"), 2), plain);
}

#[test]
fn the_bits_are_the_same_on_any_number_of_cores() {
    let keys = "buffers.y = { type = 'double', shape = 600_001, init = 'normal(0, 1e6)' }
buffers.total = { type = 'double', shape = 1, init = '[i] => sum(p in range(len(y)), y[p])' }
buffers.z.shape = 'len(y)'
buffers.z.init = '[i] => total[0] + sum(p in range(3), sin(y[(i + p) % len(y)]))'";
    assert!(initial(keys, 1) == initial(keys, 5));
}
