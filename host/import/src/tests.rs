//! Seeded properties of both parsers, and the reading of signatures.

use std::collections::BTreeMap;
use std::fs;
use std::sync::Mutex;

use kernjob_job::{Job, Problem};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use crate::Error;
use crate::kernels::{self, Kernels, Parameter, Settings};

const KERNEL: &str = "\
#define NAME(T) scale_##T
#if defined(WIDE) && WIDE > 1
typedef double real;
#else
typedef struct { float2 a; int b[2]; } Pair;
#endif
kernel void NAME(float)(global float *x, local int *scratch, Pair p, uint n) {}
";

const PIGLIT: &str = "\
[config]
name: all {of} it # a comment
program_source_file: k.cl
build_options: -D WIDE=0 -I .
device_regex: [\\d]*
clc_version_min: 11
kernel_name: scale_float
[test]
global_size: 4 0 0
arg_in: 0 buffer uchar[16] repeat 1 2 \\
  3
arg_out: 0 buffer float2[2] 0x1p-2 nan -inf 1e3 tolerance 2 ulp
arg_in: 1 buffer int[4] NULL
arg_in: 2 int4 1 2 3 4
arg_in: 3 int -1
[test]
kernel_name: other
arg_in: 0 image int4 random image_type 2d image_width 2 image_height 1 \\
  image_channel_order RG image_channel_data_type SIGNED_INT8
arg_in: 1 sampler normalized_coords 1 addressing_mode REPEAT filter_mode LINEAR
";

const SIM: &str = "\
k.cl # the program
scale_float
4 1 1
2 1 1
<size=16 range=0.1:0.1:0.4 dump>
<size=8>
<size=16 uint hex> 1 2 ff 4
<size=4 fill=7>
";

const ODD_WORDS: [&str; 24] = [
    "",
    "0",
    "-1",
    "99999999999999",
    "1e999",
    "0x",
    "\\",
    "#",
    "<",
    ">",
    "[",
    "]",
    "(",
    ")",
    "{",
    "}",
    "\"",
    "é",
    "\n",
    "##",
    "NULL",
    "struct",
    "[test]",
    "[program source]\n",
];

/// Asks Clang once about each source, which keeps the properties quick.
fn read_once(text: &str, settings: &Settings) -> Result<Kernels, Problem> {
    static KNOWN: Mutex<BTreeMap<(String, Vec<String>), Kernels>> = Mutex::new(BTreeMap::new());
    let (mut known, key) = (KNOWN.lock().unwrap(), (text.to_owned(), settings.defines.clone()));
    Ok(known.entry(key).or_insert_with(|| kernels::read(text, settings).unwrap()).clone())
}

fn import(name: &str, text: &str, kernel: &str) -> Result<String, Problem> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("k.cl"), kernel).unwrap();
    fs::write(folder.path().join(name), text).unwrap();
    match crate::import_with(&folder.path().join(name), &read_once) {
        Ok(imported) => Ok(imported.job),
        Err(Error::Invalid(problem) | Error::NoClang(problem)) => Err(problem),
    }
}

/// The `init` of the first buffer, as doubles or as integers.
fn first_init(job: &str) -> Vec<toml::Value> {
    let job: toml::Table = job.parse().unwrap();
    let init = &job["buffers"].as_table().unwrap().values().next().unwrap()["init"];
    init.as_array().unwrap().clone()
}

/// `text` with words replaced, and marks put into others.
fn damaged(text: &'static str) -> impl Strategy<Value = String> {
    let edit = (any::<Index>(), select(&ODD_WORDS[..]), any::<bool>());
    prop::collection::vec(edit, 0..3).prop_map(move |edits| {
        let mut words: Vec<_> =
            text.split_inclusive([' ', '\n', '=', '[']).map(String::from).collect();
        for (index, odd, replaces) in edits {
            let word = index.get_mut(&mut words);
            let end = if replaces { word.trim_end().len() } else { 0 };
            word.replace_range(..end, odd);
        }
        words.concat()
    })
}

/// Any input gives a job whose keys are valid, or an error at a place in the input.
fn assert_job_or_place(name: &str, text: &str, kernel: &str) {
    match import(name, text, kernel) {
        Ok(job) => {
            let parsed = Job::parse("a.job.toml".as_ref(), job.clone(), &[]);
            assert!(parsed.is_ok(), "{job}\n{parsed:?}");
        }
        Err(problem) => assert!(text.get(problem.excerpt.unwrap().range).is_some()),
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 500, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn damaged_piglit_tests_give_a_job_or_a_place(text in damaged(PIGLIT)) {
        assert_job_or_place("a.program_test", &text, KERNEL);
    }

    #[test]
    fn damaged_simulations_give_a_job_or_a_place(text in damaged(SIM)) {
        assert_job_or_place("a.sim", &text, KERNEL);
    }

    #[test]
    fn floats_keep_their_bits_in_both_formats(bits in prop::collection::hash_set(0..0x7f80_0000_u32, 2..40), gap in select(&[" ", "\t", " \\\r\n"][..])) {
        let floats: Vec<_> = bits.into_iter().map(|bits| f32::from_bits(bits | bits << 31)).collect();
        let words: Vec<_> = floats.iter().map(|value| format!("{:e}", f64::from(*value))).collect();
        let (count, words) = (words.len(), words.join(gap));
        let piglit = format!("[config]\nprogram_source_file: k.cl\n[test]\nkernel_name: k\narg_in: 0 buffer float[{count}] {words}");
        let sim = format!("k.cl k 1 1 1 1 1 1 <size={}>{}", 4 * count, words.replace('\\', ""));
        for (name, text) in [("a.program_test", piglit), ("a.sim", sim)] {
            let job = import(name, &text, "kernel void k(global float *x) {}").unwrap();
            let read: Vec<_> = first_init(&job).iter().map(|value| value.as_float().unwrap() as f32).collect();
            prop_assert_eq!(&read, &floats);
        }
    }

    #[test]
    fn an_input_takes_the_type_of_its_output(shorts in prop::collection::vec(1..0x7f00_u16, 4..20)) {
        let words: Vec<_> = shorts.iter().map(|value| format!("{value:#x}")).collect();
        let text = format!(
            "[config]\nprogram_source_file: k.cl\n[test]\nkernel_name: k\narg_in: 0 buffer ushort[{}] {}\narg_out: 0 buffer uchar[{}] repeat 0",
            shorts.len(), words.join(" "), 2 * shorts.len(),
        );
        let read = first_init(&import("a.program_test", &text, "").unwrap());
        let bytes: Vec<_> = shorts.iter().flat_map(|value| value.to_ne_bytes()).map(toml::Value::from).collect();
        prop_assert_eq!(read, bytes);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn damaged_kernels_give_a_job_or_a_place(kernel in damaged(KERNEL)) {
        prop_assert!(import("a.program_test", PIGLIT, &kernel).is_ok());
        assert_job_or_place("a.sim", SIM, &kernel);
    }
}

#[test]
fn the_undamaged_samples_import_with_any_line_ends() {
    for (name, text) in [("a.program_test", PIGLIT), ("a.sim", SIM)] {
        let windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
        assert_eq!(
            import(name, text, KERNEL).unwrap(),
            import(name, &windows(text), &windows(KERNEL)).unwrap()
        );
    }
}

fn signature(source: &str) -> String {
    let kernels = kernels::read(source, &Settings::default()).unwrap();
    let describe = |parameter: &Parameter| {
        let ty = &parameter.ty;
        let element = ty
            .element
            .as_ref()
            .map_or("?".to_owned(), |element| format!("{element}:{}", element.size()));
        format!(
            "{}{element} {}{}",
            if ty.is_local { "local " } else { "" },
            if ty.is_pointer { "*" } else { "" },
            parameter.name
        )
    };
    kernels["k"].parameters.iter().map(describe).collect::<Vec<_>>().join(", ")
}

#[test]
fn signatures_are_read_through_macros_typedefs_and_attributes() {
    let cases = [
        ("__kernel void k(void) {}", ""),
        (
            "kernel void k(__global const unsigned long int *restrict a, unsigned b);",
            "ulong:8 *a, uint:4 b",
        ),
        (
            "kernel __attribute__((reqd_work_group_size(1, 1, 1))) void k(local float3 t[]) {}",
            "local float3:16 *t",
        ),
        (
            "typedef local int *tile; typedef short a, b; kernel void k(tile t, b n, mystery m) {}",
            "local int:4 *t, short:2 n, ? m",
        ),
        (
            "#define V(T, N) T##N\n#define W 4\n#define X(T, N) V(T, N)\nkernel void k(X(int, W) a, V(int,) b) {}",
            "int4:16 a, int:4 b",
        ),
        (
            "#define K(...) kernel void k(__VA_ARGS__) {}\nK(int a, /* b, */ char c)",
            "int:4 a, char:1 c",
        ),
        (
            "#if 0\n#if 1\n#define T int\n#endif\n#elif !defined T\n#define T char\n#else\n#define T long\n#endif\nkernel void k(T a) {}",
            "char:1 a",
        ),
        (
            "struct __attribute__((packed)) S { char a; int b[2 * 2]; }; kernel void k(struct S s) {}",
            "S:17 s",
        ),
        ("typedef struct { char a; struct { long b, c; } d; } S; kernel void k(S s) {}", "S:24 s"),
        ("#define f(x) x(x)\n#define a a a\nint y = f(f) a;\nkernel void k(int n) {}", "int:4 n"),
        (
            "#include \"lost.h\"\nkernel void k(global odd *a, global uint *b) { no C }",
            "? *a, uint:4 *b",
        ),
        (
            "typedef float v __attribute__((ext_vector_type(2))); typedef v row[3]; enum { N = 2 };
             typedef struct { row m[N]; } S, *P; kernel void k(S s, global v *a, global row *b) {}",
            "S:48 s, float2:8 *a, ? *b",
        ),
        (
            "typedef struct { int a; } __attribute__((aligned(16))) A; typedef union { int a; } U;
             typedef struct { int a __attribute__((aligned(4))); } B; typedef enum { X } E;
             kernel void k(A a, U u, B b, E e) {}",
            "? a, ? u, B:4 b, uint:4 e",
        ),
        (
            "#if __OPENCL_VERSION__ == 120 && !defined cl_khr_fp16\nkernel void k(double d) {}\n#endif",
            "double:8 d",
        ),
    ];
    for (source, expected) in cases {
        assert_eq!(signature(source), expected, "{source}");
    }
}
