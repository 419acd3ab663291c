//! References, generators and verifiers in the user's Python.

use serde_json::Value;

use crate::support::Project;

const JOB: &str = r#"
params = { how = "right" }
plugins.ref = { python = "ref.py" }
buffers.x = { type = "float", shape = [2, 3], init = "[r, c] => 3 * r + c" }
buffers.y = { type = "float", shape = [2, 3], save = "y.npy" }
steps = [{ kernel = "twice", global = 6 }]
checks = [{ buffer = "y", expect = "ref.twice(x, how)" }]
programs.main.code = """
kernel void twice(global const float *x, global float *y) { int i = get_global_id(0); y[i] = 2 * x[i]; }"""
"#;

const REFERENCE: &str = r#"
import os, random, signal, sys, time
import numpy as np

open("imported", "w").close()
kept = []

def twice(x, how):
    print('{"outcome": "passed"}', how)
    os.write(2, b"from C\n")
    assert sys.stdin.read() == ""
    if how == "hangs": time.sleep(1000)
    if how == "crashes": os.kill(os.getpid(), signal.SIGSEGV)
    if how == "exits": os._exit(7)
    if how == "raises": raise ValueError("no such luck")
    if how == "transposes": return x.T
    if how == "forgets": return None
    if how == "overflows": return np.full(x.shape, 1e300)
    if how == "chatters": print("x" * 3_000_000)
    x *= 2
    return np.asfortranarray(x, ">f8")

def is_twice(y, x, how):
    if how == "returns": return np.array_equal(y, 2 * x)
    if how == "computes": return y == 2 * x
    assert (y == 2 * x).all(), "not doubled"

def forgets(y, x):
    np.allclose(y, 2 * x)

def delegates(y, x):
    np.all([is_twice(y, x, "asserts")])

def tests(y, x):
    np.testing.assert_allclose(y, 2 * x)
    np.allclose(y, x)

def kinds(y, /, whole, real, flag, text, items, default=None, *, named):
    assert (y.dtype, y.shape) == (np.float32, (2, 3))
    given = [whole, real, flag, text, items.tolist(), default, named]
    assert repr(given) == "[-3, 2.0, True, 'é', [1, 2], None, inf]", given

def noise():
    return np.array([[random.random(), np.random.rand(), np.random.default_rng().random()]] * 2)

def keep(array):
    kept.append((array, array.copy()))
    assert all((held == copy).all() for held, copy in kept)
"#;

const CALL: &str = r#"expect = "ref.twice(x, how)""#;

fn written(project: Project) -> Project {
    project.write("a.job.toml", JOB).write("ref.py", REFERENCE);
    project
}

fn project() -> Project {
    written(Project::new().allowing_python())
}

#[test]
fn nothing_imports_the_file_without_the_flag() {
    let project = written(Project::new().with_numpy().env("KERNJOB_ALLOW_PYTHON", 0));
    project.kernjob("pack a.job.toml --out a.zip").exits(0);
    for command in ["check", "test", "run a.job.toml", "replay a.zip", "plugin show ref.py"] {
        project.kernjob(command).exits(2).says("--allow-python");
    }
    assert!(!project.path("imported").exists());
    project.kernjob("plugin show ref.py --allow-python").exits(0).says("twice(x: any, how: any)");
    std::fs::remove_file(project.path("ref.py")).unwrap();
    project.report("replay a.zip --allow-python").passes();
    assert!(project.path("imported").exists());
}

#[test]
fn the_gallery_needs_no_flag() {
    Project::new().copy("jobs").kernjob("check jobs").exits(0);
}

#[test]
fn a_wrong_kernel_fails_with_the_prints_and_a_command_that_has_the_flag() {
    let project = project();
    project.test().passes();
    project.edit("a.job.toml", "2 * x[i]", "3 * x[i]");
    project.test().fails("mismatch").says("from C").says("a.job.toml --allow-python");
}

#[test]
fn a_function_that_goes_wrong_fails_only_its_case() {
    let faults = [
        ("hangs", "time limit of 3s"),
        ("crashes", "SIGSEGV"),
        ("exits", "exit status: 7"),
        ("raises", "ValueError: no such luck"),
        ("transposes", "shape [3, 2], but the buffer has shape [2, 3]"),
        ("forgets", "returned NoneType"),
        ("overflows", "does not fit in float"),
    ];
    let ways: Vec<_> = faults.iter().map(|fault| fault.0).chain(["chatters", "right"]).collect();
    let project = project();
    project.edit("a.job.toml", r#"params = { how = "right" }"#, &format!("matrix.how = {ways:?}"));
    let outcome = project.edit("a.job.toml", ".py\"", ".py\", timeout = '3s'").report("test -j 1");
    outcome.exits(1).case_says("raises", &["line 15, in twice"]);
    for (how, cause) in faults {
        assert_eq!(outcome.case(how)["failures"][0]["kind"], "plugin", "{how}");
        outcome.case_says(how, &[cause]);
    }
    for how in ["chatters", "right"] {
        assert_eq!(outcome.case(how)["status"], "passed");
    }
}

#[test]
fn a_verifier_asserts_or_returns_its_answer() {
    let project = project().env("PYTHONOPTIMIZE", 1);
    project.edit("a.job.toml", CALL, r#"verify = "ref.is_twice(x, how)""#).test().passes();
    project.report("test --set how=returns").passes();
    project.report("test --set how=computes").fails("plugin").says("returned ndarray");
    project.edit("a.job.toml", "2 * x[i]", "3 * x[i]");
    project.test().fails("mismatch").says("not doubled").says("in is_twice");
    project.report("test --set how=returns").fails("mismatch").says("returned False");
}

#[test]
fn a_verifier_that_drops_its_answer_does_not_pass() {
    let verified = |call| project().edit("a.job.toml", CALL, &format!("verify = '{call}'")).test();
    verified("ref.forgets(x)").fails("plugin").says("`assert` or `return`");
    verified("ref.delegates(x)").passes();
    verified("ref.tests(x)").passes();
}

#[test]
fn a_formula_as_an_argument_is_sent_to_a_buffer() {
    let outcome = project().edit("a.job.toml", "twice(x,", "twice(2 * x,").plain_test();
    outcome.exits(2).says("put a formula in a buffer's `init`");
}

#[test]
fn arguments_keep_their_types_and_a_kept_array_its_values() {
    let checks = r#"verify = "ref.kinds(-3, 2.0, true, 'é', [1, 2], named = 1e308 * 10)" },
        { name = "first", buffer = "y", verify = "ref.keep()" },
        { name = "second", buffer = "x", verify = "ref.keep()""#;
    project().edit("a.job.toml", CALL, checks).test().passes();
}

#[test]
fn a_receipt_has_the_file_and_the_versions_and_random_values_follow_the_seed() {
    let project = project();
    project.edit("a.job.toml", "[r, c] => 3 * r + c", "ref.noise()");
    let run = || {
        project.kernjob("run a.job.toml").exits(0);
        serde_json::from_str::<Value>(&project.read("out/a/receipt.json")).unwrap()["cases"][0]
            .take()
    };
    let first = run();
    assert!(first["repeatable"]["inputs"]["ref.py"].is_string());
    let versions = &first["circumstances"]["python"];
    assert!(versions["python"].is_string() && versions["numpy"].is_string());
    project.kernjob("replay out/a").exits(0);
    project.edit("out/a/receipt.json", "\"numpy\": \"", "\"numpy\": \"0.");
    project.kernjob("replay out/a").says("the version of numpy has changed");
    project.edit("a.job.toml", "params", "seed = 5\nparams");
    assert_ne!(run()["repeatable"]["initial"], first["repeatable"]["initial"]);
}

#[test]
fn mistakes_are_found_by_check() {
    let mistakes = [
        ("ref.py", "kept = []", "import no_such_module", "No module named 'no_such_module'"),
        ("ref.py", "kept = []", "kept = ]", "SyntaxError"),
        ("a.job.toml", "ref.twice", "ref.twise", "did you mean `twice`"),
        ("a.job.toml", "(x, how)", "(x)", "needs `how`"),
        ("a.job.toml", "{ python = \"ref.py\" }", "'ref.py'", "python = \"FILE.py\""),
        ("a.job.toml", ".py\"", ".py\", sha256 = '00'", "sha256 is"),
        ("a.job.toml", ".py\"", ".py\", memory = '1GiB'", "cannot be limited"),
        ("a.job.toml", ".py\"", ".py\", path = 'a.wasm'", "not both"),
    ];
    for (file, from, to, message) in mistakes {
        project().edit(file, from, to).kernjob("check").exits(2).says(message);
    }
    project().env("PATH", "").kernjob("check").exits(2).says("cannot start `python3`");
}
