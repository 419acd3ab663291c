//! `bfloat16`, which kernels take as `ushort`.

use crate::support::Project;

const TRIPLE: &str = r#"
params = { n = 500, off = 0, last = 499 }
programs.main.code = """
typedef ushort bfloat16;
kernel void triple(global const ushort *x, global bfloat16 *z, int off, int last) {
    for (int i = 0; i <= last; i++) {
        uint bits = as_uint(3 * as_float((uint)x[i % 500] << 16));
        z[i] = ((bits + 0x7fff + (bits >> 16 & 1)) >> 16) + off;
    }
}"""
buffers.x = { type = "bfloat16", shape = "n", init = "uniform(-2, -1)" }
buffers.z = { type = "bfloat16", shape = "n" }
steps = [{ kernel = "triple", global = 1 }]
"#;

#[test]
fn it_is_judged_as_a_float_type() {
    let cases = r#"
sanitize = false
cases = [
  { name = "passed: exact", checks = [{ buffer = "z", expect = "3 * x" }] },
  { name = "mismatch: exact", params.off = 1, checks = [{ buffer = "z", expect = "3 * x" }] },
  { name = "passed: ulp", params.off = 1, checks = [{ buffer = "z", expect = "3 * x", tolerance.ulp = 1 }] },
  { name = "mismatch: ulp", params.off = 2, checks = [{ buffer = "z", expect = "3 * x", tolerance.ulp = 1 }] },
  { name = "passed: bits", params.off = 1, checks = [{ buffer = "z", expect = "as_bfloat16(as_ushort(bfloat16(3 * x)) + 1)" }] },
  { name = "passed: next", params.off = 1, checks = [{ buffer = "z", expect = "nextafter(bfloat16(3 * x), -inf)" }] },
  { name = "unwritten: last", params.last = 498, checks = [{ buffer = "z", expect = "3 * x" }] },
  { name = "out-of-bounds: last", params.last = 500, checks = [{ buffer = "z", expect = "3 * x" }] },
  { name = "passed: range", checks = [{ buffer = "z", verify = "within(-6, -3.01)" }] },
  { name = "mismatch: range", checks = [{ buffer = "z", verify = "within(-5, -3)" }] },
  { name = "passed: edges", buffers.x.init = "edge_values()", checks = [{ buffer = "z", expect = "bfloat16(3 * x)" }] },
  { name = "passed: reference", buffers.s = { type = "bfloat16", shape = "n", init = "sort(x)" }, buffers.x.init = "[i] => i / 4.0", checks = [{ buffer = "z", expect = "3 * s" }] },
]"#;
    Project::with_job(&format!("{TRIPLE}{cases}")).test().ends_as_named();
}

#[test]
fn files_and_snapshots_keep_its_values() {
    let project = Project::new();
    for format in ["safetensors", "npy", "npz", "csv", "bin"] {
        let saving = TRIPLE.replace("\"n\" }", &format!("\"n\", save = \"z.{format}\" }}"));
        project.write("a.job.toml", saving).kernjob("run a.job.toml").exits(0);
        let check = format!("checks = [{{ buffer = 'z', expect.file = 'out/a/z.{format}' }}]");
        project.write("a.job.toml", format!("{TRIPLE}{check}")).test().passes();
        project.report("test --set off=1").fails("mismatch");
    }
    project.write("a.job.toml", format!("{TRIPLE}checks = [{{ buffer = 'z', snapshot = true }}]"));
    project.kernjob("test");
    project.kernjob("accept").exits(0);
    project.test().passes();
    project.edit("a.job.toml", "off = 0", "off = 1").test().fails("snapshot");
}

#[test]
fn it_serves_in_structs_and_values_but_feeds_no_half() {
    let job = r#"
types.Scaled.fields = ["bfloat16 scale", "int count"]
programs.main.code = """
typedef struct { ushort scale; int count; } Scaled;
kernel void put(global Scaled *z, ushort scale) { z->scale = scale; z->count = 1; }"""
buffers.z = { type = "Scaled", shape = 1, save = "z.npy" }
steps = [{ kernel = "put", global = 1, args = ["z", { type = "bfloat16", value = 1.5 }] }]
checks = [{ buffer = "z.scale", expect = 1.5 }]"#;
    Project::with_job(job).kernjob("run a.job.toml").exits(0);
    let given = |value| {
        Project::with_job(&job.replace(r#"{ type = "bfloat16", value = 1.5 }"#, value)).plain_test()
    };
    given("'bfloat16(1.5)'").exits(0);
    given("{ type = 'bfloat16', value = '3 * 0.5' }").exits(0);
    given("'bfloat16(2)'").exits(1).says("= 2.0");
    given("1.5").exits(2).says("`bfloat16(…)`");
    let as_half = TRIPLE.replace("const ushort", "const half").replace("x[i % 500]", "i");
    Project::with_job(&as_half).kernjob("run a.job.toml").exits(2).says("a buffer of bfloat16");
}
