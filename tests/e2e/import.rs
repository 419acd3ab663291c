//! `kernjob import`, with the imported jobs run on a real driver.

use crate::support::Project;

const SCALE: &str = r#"/*!
[config]
name: Scale {things}
clc_version_min: 11
kernel_name: scale_int
build_options: -D BIAS=1 -D 'ZEROS={0, 0}' -I headers
global_size: 4 0 0

[test]
name: in and out
arg_in:  0 buffer uchar[16] repeat 1 0 0 0 \  # little-endian ints
                                   2 0 0 0
arg_out: 0 buffer uint[4] repeat 0xfffffffe 0xfffffffb
arg_in:  1 uint 0xfffffffd
arg_in:  2 buffer int[4] NULL
arg_in:  3 buffer int[1] NULL

[test]
name: In and Out
kernel_name: scale_float
local_size: 2 0 0
arg_in:  0 buffer float[4] 0x10 0x1.8p1 -inf nan
arg_out: 0 buffer float[4] 9.05 2.5 -inf nan tolerance 0.1
arg_in:  1 float 0.5
arg_in:  2 buffer float[4] NULL
arg_in:  3 buffer float[1] NULL
!*/
#include "scale.h"
SCALE(int)
SCALE(float)
"#;

const SCALE_HEADER: &str = r#"#include "../../common/index.h"
#define SCALE(T) kernel void scale_##T(global T *x, T by, local T *tile, global T *none) { \
    int zeros[2] = ZEROS; \
    tile[LOCAL] = x[GLOBAL] * by + BIAS + zeros[1]; \
    if (!none) x[GLOBAL] = tile[LOCAL]; \
}
"#;

/// A kernel file with one test of `kernel void k(global float *out)`.
fn one_test(config: &str, output: &str, body: &str) -> String {
    format!(
        "/*!\n[config]\n{config}\n[test]\nkernel_name: k\narg_out: 0 buffer {output}\n!*/\n\
         kernel void k(global float *out) {{ {body} }}\n"
    )
}

#[test]
fn a_piglit_test_becomes_a_job_that_stands_alone_and_can_fail() {
    let project = Project::new();
    project.write("in/tests/scale.cl", SCALE).write("in/tests/headers/scale.h", SCALE_HEADER);
    project.write(
        "in/common/index.h",
        "#define GLOBAL get_global_id(0)\n#define LOCAL get_local_id(0)\n",
    );
    project.kernjob("import in/tests/scale.cl --out out").exits(0);
    std::fs::remove_dir_all(project.path("in")).unwrap();
    insta::assert_snapshot!(project.read("out/scale/scale.job.toml"));
    assert_eq!(project.test().verdicts(), ["in and out: passed", "In and Out (2): passed"]);
    project.edit("out/scale/tests/headers/scale.h", "+ BIAS", "- BIAS");
    assert_eq!(project.test().verdicts(), ["in and out: mismatch", "In and Out (2): mismatch"]);
}

#[test]
fn requirements_and_expected_failures_carry_over_and_real_faults_fail() {
    let one = "out[0] = 1;";
    let files = [
        ("", "float[1] 1.0000002 tolerance 2 ulp", one, "passed"),
        ("", "float[1] 1.0000004 tolerance 2 ulp", one, "mismatch"),
        ("", "float[1] 1000 tolerance 0.1", one, "mismatch"),
        ("", "float[1] nan", one, "mismatch"),
        ("", "float[1] nan tolerance 16777216 ulp", one, "passed"),
        ("", "float[2] 1 0 tolerance 16777216 ulp", one, "unwritten"),
        ("", "float[1] 1", "out[0] = out[1] = 1;", "sanitizer"),
        ("expect_test_fail: true", "float[1] 2", one, "xfailed"),
        ("expect_test_fail: true", "float[1] 1", one, "unexpected-pass"),
        ("clc_version_min: 90", "float[1] 1", one, "skipped"),
        ("require_device_extensions: cl_no_such", "float[1] 1", one, "skipped"),
        ("require_platform_extensions: cl_no_such", "float[1] 1", one, "skipped"),
        ("device_regex: ^nobody's[\\d]*", "float[1] 1", one, "skipped"),
        ("platform_regex: [[:alpha:]]\nneed_image_support: 1", "float[1] 1", one, "passed"),
        ("clc_version_max: 11", "float[1] 110", "out[0] = __OPENCL_C_VERSION__;", "passed"),
    ];
    let project = Project::new();
    for (index, (config, output, body, _)) in files.iter().enumerate() {
        project.write(&format!("in/{index:02}.cl"), one_test(config, output, body));
    }
    project.write("in/broken.cl", "/*!\n[config]\nexpect_build_fail: true\n!*/ no C");
    project.kernjob("import in --out out").exits(0);
    let mut expected: Vec<_> = files.iter().map(|file| format!("k: {}", file.3)).collect();
    expected.push("default: xfailed".to_owned());
    assert_eq!(project.test().verdicts(), expected);
}

#[test]
fn a_program_test_with_its_source_inside_reads_an_image() {
    let test = "\
[config]
kernel_name: pick
dimensions: 2
global_offset: 1 0 0
local_size: NULL
[program source]
#define AT (int2)(get_global_id(0), get_global_id(1))
kernel void pick(global int4 *out, read_only image2d_t image, sampler_t sampler, float sign) {
    out[0] = read_imagei(image, sampler, AT) * (signbit(sign) ? -1 : 1);
}
[test]
arg_out: 0 buffer int4[1] -5 -6 -7 8
arg_in: 1 image char4 1 2 3 4 5 6 7 -8 image_type 2d image_width 2 image_height 1 \\
        image_channel_order RGBA image_channel_data_type SIGNED_INT8
arg_in: 2 sampler normalized_coords 0 addressing_mode NONE filter_mode NEAREST
arg_in: 3 float -nan
";
    let project = Project::new();
    project.write("pick.program_test", test.replace('\n', "\r\n"));
    project.kernjob("import pick.program_test --out out").exits(0);
    project.test().passes();
    project.edit("out/pick/pick.cl", "(get_global_id(0),", "(0,").test().fails("mismatch");
}

const MIX: &str = "\
typedef struct { char tag; struct { float2 gain; } inner[2]; } Settings;
kernel void mix_up(global const float *x, global const uint *mask, local float *tile,
                   Settings settings, int2 pair, global int *none, global float *y) {
    size_t i = get_global_id(0);
    tile[get_local_id(0)] = x[i] * settings.inner[1].gain.y + (mask[i] & 15) + pair.y;
    if (!none) y[i] = tile[get_local_id(0)];
}
";

const SIMULATION: &str = "\
mix.cl   # the program
mix_up
4 1 1
2 1 1

<size=16 range=1:0.5:2.5 ro>
<size=16 hex> f1 f2
              0xf3 f4
<size=8>
<size=24 float> 0 0 1 2 3 4
<size=8 fill=100>
<null>
<size=16 noinit dump>
";

#[test]
fn a_dump_becomes_a_snapshot_of_what_oclgrind_prints() {
    let project = Project::new();
    project.write("mix.cl", MIX).write("mix.sim", SIMULATION);
    project.kernjob("import . --out out").exits(0).never_says("mix.cl ->");
    insta::assert_snapshot!(project.read("out/mix/mix.job.toml"));
    project.test().fails("snapshot");
    project.kernjob("accept").exits(0);

    let dump = project.tool(std::process::Command::new("oclgrind-kernel").arg("mix.sim")).stdout;
    let dumped: Vec<_> = dump.lines().filter_map(|line| Some(line.split_once(" = ")?.1)).collect();
    assert_eq!(dumped, ["105", "108", "111", "114"]);
    let check = format!("[[checks]]\nbuffer = \"y\"\nexpect = [{}]\n", dumped.join(", "));
    project.write("out/mix/mix.job.toml", project.read("out/mix/mix.job.toml") + &check);
    project.test().passes();
}

#[test]
fn inputs_of_one_name_stay_apart_and_nothing_is_overwritten() {
    let project = Project::new();
    project.write("a/k.cl", one_test("", "float[1] 1", "out[0] = 1;"));
    project.write("b/K.cl", one_test("", "float[1] 2", "out[0] = 2;"));
    let import = || project.kernjob("import a/k.cl b a/../a/k.cl --out out");
    import().exits(0).says("out/k/k.job.toml").says("out/K-2/K-2.job.toml");
    assert_eq!(project.report("test out").passes().cases().len(), 2);
    import().exits(0);

    project.write("out/k/k.job.toml", "mine");
    std::fs::remove_file(project.path("out/k/k.cl")).unwrap();
    import().exits(2).says("out/k/k.job.toml exists already");
    assert_eq!(project.read("out/k/k.job.toml"), "mine");
    assert!(!project.path("out/k/k.cl").exists());
}

#[test]
fn mistakes_are_shown_at_their_line_and_the_other_inputs_are_imported() {
    let project = Project::new();
    project.write("in/good.cl", one_test("", "float[1] 1", "out[0] = 1;"));
    project.write("in/key.cl", one_test("globl_size: 1 0 0", "float[1] 1", ""));
    project.write("in/count.cl", one_test("", "float2[2] 1 2 \\\n  3", ""));
    project.write("in/number.cl", one_test("", "int[1] 1.5", ""));
    project.write("in/open.cl", "/*!\n[config]\n*/");
    project.write("in/lost.program_test", "[config]\nprogram_source_file: lost.inc\n");
    project.write("in/mix.cl", MIX).write("in/word.sim", SIMULATION.replace("dump", "dmup"));
    project.write("in/short.sim", SIMULATION.replace(" f4", ""));
    insta::assert_snapshot!(project.kernjob("import in --out out").exits(2).stderr);
    assert_eq!(std::fs::read_dir(project.path("out")).unwrap().count(), 1);

    project.kernjob("import nowhere.cl --out out").exits(2).says("nowhere.cl");
    project.write("empty/notes.txt", "").kernjob("import empty --out out").exits(4);
    project.kernjob("import empty/notes.txt --out out").exits(2).says("`.sim`");
}

#[test]
fn only_a_test_with_arguments_needs_clang() {
    let project = Project::new().env("KERNJOB_CLANG", "no-such-clang");
    project.write("builds.cl", "kernel void k(global int *out) {}");
    project.kernjob("import builds.cl --out out").exits(0);
    project.write("runs.cl", one_test("", "float[1] 1", "out[0] = 1;"));
    project.kernjob("import runs.cl --out out").exits(3).says("install clang");
    assert!(!project.path("out/runs").exists());
}

#[test]
fn a_source_with_errors_imports_with_all_headers_that_a_device_could_take() {
    let project = Project::new();
    let kernel = "#include \"names.h\"\n#include NAMED\n#ifdef OTHER\n#include \"other.h\"\n#endif
kernel void k(global float *x) { vendor_type y = vendor_function(x); }";
    project.write("k.cl", kernel).write("k.sim", "k.cl k 1 1 1 1 1 1 <size=4 fill=1 dump>");
    project.write("names.h", "#define NAMED \"named.h\"\n");
    project.write("named.h", "").write("other.h", "");
    project.kernjob("import k.sim --out out").exits(0);
    assert!(project.read("out/k/k.job.toml").contains("x = { type = \"float\""));
    assert!(project.path("out/k/named.h").exists() && project.path("out/k/other.h").exists());
}
