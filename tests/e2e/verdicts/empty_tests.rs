//! A job that tests nothing, or less than it seems to, does not pass in silence.

use super::{CHECK, checked, unchecked};
use crate::support::Project;

const PROGRAM: &str =
    "programs.main.code = 'kernel void put(global int *z, int seed) { *z = seed; }'\n";

#[test]
fn a_key_of_the_job_below_a_table_of_values_is_refused() {
    for header in ["params", "let", "matrix"] {
        for key in ["steps = [{ kernel = 'put', global = 1 }]", CHECK] {
            let project = Project::with_job(&format!("{PROGRAM}[{header}]\n{key}"));
            project.kernjob("check").exits(2).says(&format!("is below `[{header}]`"));
        }
    }
    checked("[params]\ntimeout = '1s'").kernjob("check").exits(2).says("top of the file");
    checked("[params]\nseed = 4").kernjob("test").exits(2).says("top of the file");
    checked("[matrix]\nseed = [1, 2]").kernjob("test").exits(2).says("top of the file");
}

#[test]
fn a_value_that_is_read_may_have_the_name_of_a_key() {
    let job = "params = { seed = 3, steps = 1 }
buffers.z = { type = 'int', shape = 1 }
steps = [{ kernel = 'put', global = 'steps' }]
checks = [{ buffer = 'z', expect = 3 }]";
    Project::with_job(&format!("{PROGRAM}{job}")).test().passes();
}

#[test]
fn a_case_that_only_builds_says_so() {
    let project = Project::with_job(PROGRAM);
    project.kernjob("test").exits(0).says("only built");
    assert!(project.test().case("default")["reason"].as_str().unwrap().contains("only built"));
    checked("").test().passes().never_says("only built");
}

#[test]
fn what_a_case_sets_must_be_read() {
    let case = |keys: &str| checked(&format!("cases = [{{ name = 'odd', {keys} }}]"));
    case("params.N = 63").kernjob("test").exits(2).says("did you mean `n`");
    case("let.falt = 'WRONG'").kernjob("test").exits(2).says("did you mean `fault`");
    case("params.real = 'double'").kernjob("check").exits(2).says("`real`");
    let given = "steps = [{ kernel = 'twice', global = 128, local = 64, args.fault = 0 }]";
    case(&format!("let.fault = 'WRONG', {given}")).kernjob("check").exits(2).says("`fault`");
    case("let.fault = 'WRONG'").test().fails("mismatch");
}

#[test]
fn where_cannot_drop_a_whole_case() {
    let project = checked(
        "matrix.seed_of = [1, 2]\nseed = 'seed_of'\ncases = [{ name = 'big', matrix.where = 'seed_of > 2' }, { name = 'all' }]",
    );
    project.kernjob("check").exits(2).says("`big`");
    project.edit("a.job.toml", "> 2", "> 1").test().passes();
    project.report("test --set seed_of=1").passes();
}

#[test]
fn an_axis_that_nothing_reads_gets_a_warning() {
    let project = checked("matrix.TILE = [8, 16]");
    project.test().passes().says("nothing reads `TILE`");
    checked("matrix.TILE = [8, 16]\nprograms.main.defines.T = '{TILE}'")
        .test()
        .passes()
        .never_says("nothing reads");
}

#[test]
fn a_misspelt_extension_is_refused_and_an_absent_one_skips() {
    let wanting =
        |name: &str| checked(&format!("devices.main.extensions = ['{name}']")).kernjob("test");
    for name in ["cl_khr_fp61", "CL_KHR_FP64", "khr_fp64", "fp64"] {
        wanting(name).exits(2).says("did you mean `cl_khr_fp");
    }
    for name in ["cl_khr_d3d10_sharing", "cl_acme_steam"] {
        wanting(name).says("SKIP").never_says("Khronos");
    }
}

#[test]
fn a_check_that_can_only_agree_with_the_result_is_refused() {
    let after = |step: &str| {
        format!(
            "buffers.y = {{ type = 'float', shape = 'n' }}\nsteps = [{{ kernel = 'twice', global = 128, local = 64 }}, {step}]"
        )
    };
    let (copied, set) = (
        after("{ copy = { from = 'z', to = 'y' } }"),
        after("{ set = 'y', value = '2 * result(z)' }"),
    );
    for (keys, check) in [
        ("", "expect = 'result(z) * 1'"),
        ("", "expect = '[i] => result(z)[i]', slice = ['3:9']"),
        ("", "expect = 'result(z) + result(x) - x'"),
        ("", "verify = 'permutation_of(result(z))'"),
        ("", "verify = 'relative_error(result(z), 1e-6)'"),
        ("", "verify = 'psnr(result(z), 40)'"),
        (&copied, "expect = 'result(y)'"),
        (&set, "expect = 'result(y) / 2'"),
    ] {
        unchecked(&format!("{keys}\nchecks = [{{ buffer = 'z', {check} }}]"))
            .kernjob("test")
            .exits(2)
            .says("itself");
    }
}

#[test]
fn a_check_may_read_its_own_result_if_it_can_fail() {
    let check = |expect: &str| format!("checks = [{{ buffer = 'z', expect = '{expect}' }}]\n");
    let rising = "[i] => max(result(z)[max(i - 1, 0)], result(z)[i])";
    for expect in [
        "floor(result(z))",
        "fabs(result(z))",
        "fmin(result(z), 1e30)",
        "result(z) == 75 ? 0 : result(z)",
        rising,
    ] {
        unchecked(&check(expect)).test().passes();
    }
    unchecked(&(check(rising) + "params.n = 1")).test().passes();
    unchecked(&(check("2 * floor(result(z) / 2)") + "let.fault = 'WRONG'"))
        .test()
        .fails("mismatch");
}

#[test]
fn some_check_must_look_at_what_a_kernel_can_write() {
    let job = r#"
        programs.main.code = "kernel void put(global const int *x, global int *z) { *z = *x; }"
        buffers = { x.init = [7], y.init = [0], z.init = [0] }
        steps = [{ kernel = "put", global = 1 }, { copy = { from = "x", to = "y" } }]
        checks = [{ buffer = "x", expect = 7 }, { buffer = "y", expect = 7 }]"#;
    let project = Project::with_job(job);
    project.kernjob("test").exits(2).says("any output would pass");
    project.edit("a.job.toml", "from = \"x\"", "from = \"z\"").test().passes();
}

#[test]
fn a_snapshot_that_all_zeros_would_pass_gets_a_warning() {
    let project = unchecked("checks = [{ buffer = 'z', snapshot = true, tolerance.abs = 200 }]");
    project.test().fails("snapshot").says("all zeros");
    project.edit("a.job.toml", "200", "1").test().fails("snapshot").never_says("all zeros");
}
