//! Plugins through the binary: hostile ones, the standard verifiers, the examples and new ones.

use std::net::TcpListener;
use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;
use std::{fs, io};

use crate::support::{Outcome, Project, repository};

static HOSTILE: LazyLock<PathBuf> = LazyLock::new(|| build("kernjob-hostile"));

fn succeed(command: &mut Command) -> Outcome {
    let outcome = Outcome::from(command.output().expect("plugins/setup.sh installs it"));
    outcome.exits(0);
    outcome
}

/// Builds a Rust plugin of the workspace from source.
fn build(package: &str) -> PathBuf {
    succeed(Command::new(repository().join("plugins/cargo-wasm.sh")).args(["--package", package]));
    let file = format!("{}.wasm", package.replace('-', "_"));
    repository().join("target/wasm/wasm32-wasip2/release").join(file)
}

/// A project in which a kernel counts in `z`, with the hostile plugin under these `options`.
fn hostile(options: &str, rest: &str) -> Project {
    let project = Project::with_job(&format!(
        r#"
        plugins.bad = {{ path = "bad.wasm", {options} }}
        programs.count.code = "kernel void count(global int *z) {{ z[get_global_id(0)] = get_global_id(0); }}"
        buffers.z = {{ type = "int", shape = 8 }}
        steps = [{{ kernel = "count", global = 8 }}]
        {rest}
        "#
    ));
    project.write("bad.wasm", fs::read(&*HOSTILE).unwrap());
    project
}

fn case(name: &str, method: &str, call: &str) -> String {
    format!(
        "[[cases]]\nname = \"{name}\"\nchecks = [{{ buffer = \"z\", {method} = \"{call}\" }}]\n"
    )
}

#[test]
fn a_hostile_plugin_fails_its_own_case_and_no_other() {
    let harms = [
        ("loop", "ran past its timeout of 2s"),
        ("sleep", "tried to sleep"),
        ("hog", "more than its memory limit of 64.0 MiB"),
        ("recurse", "its recursion is too deep"),
        ("recurse-with-arrays", "overflowing its stack"),
        ("flood", "printed more than 1 MiB"),
        ("divide", "divided by zero"),
        ("panic", "panicked at tests/e2e/hostile/src/lib.rs:"),
        ("exit", "exited without an answer"),
        ("read", "read elements 7..9, outside an array of 8"),
        ("read-far", "outside an array of 8"),
        ("blame", "blamed element 8, outside an array of 8"),
        ("write", "wrote elements 1..9, outside its output's 0..8"),
        ("unwritten", "left element 7 of its output unwritten"),
    ];
    let cases = harms.map(|(how, _)| match how {
        "write" => case(how, "expect", "bad.scribble(1, 8)"),
        "unwritten" => case(how, "expect", "bad.scribble(0, 7)"),
        _ => case(how, "verify", &format!("bad.misbehave('{how}')")),
    });
    let good = |name| case(name, "verify", "sorted()");
    let cases = [good("before"), cases.concat(), good("after")].concat();
    let outcome = hostile(r#"memory = "64MiB", timeout = "2s""#, &cases).test();
    outcome.fails("plugin").says("no luck with 8");

    let cases = outcome.cases();
    let named = |name| cases.iter().find(|case| case["name"] == name).unwrap();
    for (how, expected) in harms {
        let message = named(how)["failures"][0]["message"].to_string();
        assert!(message.contains(expected), "{how}: {message}");
    }
    assert_eq!([&named("before")["status"], &named("after")["status"]], ["passed"; 2]);
}

#[test]
fn a_plugin_sees_nothing_of_the_machine_and_the_same_in_every_run() {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let files = Project::new();
    let secret = files.write("secret", "mine").path("secret");
    let call =
        format!("bad.look_around('{}', {})", secret.display(), server.local_addr().unwrap().port());
    let project =
        hostile(r#"timeout = "10s""#, &case("look", "verify", &call)).env("SECRET", "mine");

    let output = |arguments| {
        project.report(arguments).passes().cases()[0]["output"].as_str().unwrap().to_owned()
    };
    let first = output("test");
    assert!(
        first.starts_with("clock Ok(0ns) 0ns\nrandom ") && first.ends_with("nan 7fc00000"),
        "{first}"
    );
    assert_eq!(output("test --no-cache"), first);
    project.edit("a.job.toml", "plugins.bad", "seed = 1\nplugins.bad");
    assert_ne!(output("test"), first);

    server.set_nonblocking(true).unwrap();
    assert_eq!(server.accept().unwrap_err().kind(), io::ErrorKind::WouldBlock);
    assert!(!files.path("secret.new").exists());
}

#[test]
fn a_digest_pins_the_file() {
    let digest = succeed(Command::new("sha256sum").arg(&*HOSTILE)).stdout[..64].to_owned();
    let options = format!("sha256 = \"{}\"", digest.to_uppercase());
    let project = hostile(&options, &case("pinned", "verify", "bad.look_around('none', 0)"));
    project.kernjob("check").exits(0);
    // An empty custom section changes the file, and nothing that it does.
    project.write("bad.wasm", [fs::read(&*HOSTILE).unwrap(), vec![0, 1, 0]].concat());
    project.kernjob("check").exits(2).says("the plugin's sha256 is");
}

#[test]
fn a_wrong_call_or_file_is_found_before_anything_runs() {
    for (method, call, expected) in [
        ("verify", "bad.misbehav('loop')", "misbehave"),
        ("verify", "bad.misbehave()", "how"),
        ("verify", "bad.look_around('x', 70000)", "`port` is 70000, which does not fit in u16"),
        ("verify", "finite()", "every int is finite"),
        ("expect", "uniform(0, 1)", "use integers(min, max)"),
    ] {
        let project = hostile(r#"timeout = "10s""#, &case("wrong", method, call));
        project.kernjob("check").exits(2).says(expected).says("a.job.toml");
    }
    let project = hostile(r#"timeout = "10s""#, &case("core", "verify", "bad.misbehave('loop')"));
    project.write("bad.wasm", b"\0asm\x01\0\0\0");
    project.kernjob("check").exits(2).says("a core WebAssembly module").says("kernjob plugin new");
    project.kernjob("plugin show bad.wasm").exits(2).says("wasm32-wasip2");
}

#[test]
fn a_wrong_kernel_fails_every_standard_verifier() {
    let calls = [
        "finite()",
        "within(0, 99999)",
        "sorted()",
        "permutation_of(x)",
        "relative_error(x, 1e-6)",
        "psnr(x, 120)",
    ];
    let cases = calls.map(|call| case(call.split('(').next().unwrap(), "verify", call));
    let project = Project::with_job(&format!(
        r#"
        params = {{ n = 100000, fault = 70000.0 }}
        programs.ramp.code = """
        kernel void ramp(float fault, global float *z) {{
            size_t i = get_global_id(0);
            z[i] = i == 70000 ? fault : i;
        }}"""
        buffers.x = {{ type = "float", shape = "n", init = "[i] => i" }}
        buffers.z = {{ type = "float", shape = "n" }}
        steps = [{{ kernel = "ramp", global = "n" }}]
        {}
        "#,
        cases.concat()
    ));
    project.test().passes().says("relative_error");

    let failed = |fault| {
        let outcome = project.report(&format!("test --set fault={fault}"));
        outcome.fails("mismatch").says("z[70000]");
        outcome
            .verdicts()
            .into_iter()
            .filter(|verdict| verdict.ends_with("passed"))
            .collect::<Vec<_>>()
    };
    assert_eq!(failed("-inf"), [""; 0]);
    assert_eq!(failed("-1.0"), ["finite: passed"]);
}

#[test]
fn the_pinned_streams_hold_on_one_core_and_on_all() {
    let job = repository().join("jobs/standard-streams");
    for cores in [1, 5] {
        let project = Project::new().env("RAYON_NUM_THREADS", cores);
        project.report(&format!("test '{}'", job.display())).passes();
    }
}

/// Runs an example, then again with a fault in its kernel, which each of `messages` must report.
fn check_example(project: &Project, kernel: &str, [right, wrong]: [&str; 2], messages: &[&str]) {
    project.report("test plugins").passes();
    let outcome =
        project.edit(&format!("plugins/examples/{kernel}"), right, wrong).report("test plugins");
    messages.iter().fold(outcome.fails("mismatch"), |outcome, message| outcome.says(message));
}

/// Copies an example and builds it with its Makefile.
fn make(example: &str) -> Project {
    // No two builds of the Python example are the same, so a shared cache would only grow.
    let project = Project::new().with_own_cache();
    let folder = format!("plugins/examples/{example}");
    let componentize = repository().join("target/venv/bin/componentize-py");
    let folder = project.copy(&folder).path(&folder);
    succeed(
        Command::new("make")
            .arg("--always-make")
            .env("COMPONENTIZE", componentize)
            .current_dir(folder),
    );
    project
}

#[test]
fn the_rust_example_finds_a_wrong_solution() {
    let project = Project::new();
    project.copy("plugins/examples/sparse");
    project
        .write("target/wasm/wasm32-wasip2/release/sparse.wasm", fs::read(build("sparse")).unwrap());
    check_example(
        &project,
        "sparse/jacobi.cl",
        ["rest -=", "rest +="],
        &["of A x - b is", "residual"],
    );
}

#[test]
fn the_c_example_finds_a_wrong_checksum() {
    let project = make("c");
    project
        .kernjob("plugin show plugins/examples/c/plugin.wasm")
        .says("crc32(messages: array, polynomial: integer = 3988292384)");
    check_example(
        &project,
        "c/crc32.cl",
        ["i < len", "i < 1"],
        &["sums[0]", "is also element", "different"],
    );
    project.edit("plugins/examples/c/crc32.job.toml", "c.crc32(messages)", "c.crc32(row)");
    project.edit(
        "plugins/examples/c/crc32.job.toml",
        "[buffers]",
        "[buffers]\nrow = { type = \"uchar\", shape = 9, init = 0 }",
    );
    project.kernjob("check").exits(2).says("must be rows of uchar");
}

#[test]
fn the_python_example_finds_an_overflow() {
    let project = make("python");
    let fault = ["top = fmax(top, x[i])", "top = 0"];
    check_example(&project, "python/softmax.cl", fault, &["away from adding up to 1", "worst"]);
    let (kernel, job) =
        ("plugins/examples/python/softmax.cl", "plugins/examples/python/softmax.job.toml");
    project.edit(kernel, "exp(x[i] - top) / total", "i % 2 ? INFINITY : -INFINITY");
    project
        .report("test plugins")
        .exits(1)
        .says("the plugin raised ValueError")
        .says("functions.py:");
    project.edit(job, "py.softmax(x)", "py.softmax(x, temperature = 0)");
    project.kernjob("check").exits(2).says("the temperature must be greater than 0");
}

/// The code blocks of one language in the guide.
fn guide(language: &str) -> Vec<String> {
    let guide = fs::read_to_string(repository().join("docs/plugins.md")).unwrap();
    guide
        .split("```")
        .filter_map(|block| Some(block.strip_prefix(language)?.strip_prefix('\n')?.to_owned()))
        .collect()
}

#[test]
fn a_new_plugin_builds_and_passes_and_follows_the_guide() {
    let project = Project::new();
    project
        .kernjob("plugin new mine")
        .exits(0)
        .says("cargo build --release --target wasm32-wasip2");
    // The workspace's versions and build folder spare compiling the SDK's macros again.
    project.write("mine/Cargo.lock", fs::read(repository().join("Cargo.lock")).unwrap());
    LazyLock::force(&HOSTILE);
    std::os::unix::fs::symlink(repository().join("target/wasm"), project.path("mine/target"))
        .unwrap();
    let cargo = |arguments: &[&str]| {
        let mut cargo = Command::new("cargo");
        cargo.env_remove("CARGO_TARGET_DIR").current_dir(project.path("mine"));
        succeed(cargo.args(arguments))
    };
    let build = || cargo(&["build", "--release", "--target", "wasm32-wasip2"]);
    let test = || project.report("test mine/mine.job.toml");
    assert!(!build().stderr.contains("warning"));
    cargo(&["test"]).says("1 passed");
    test().passes();

    let functions =
        format!("use kernjob_sdk::*;\n{}export!(mean_is, row_sums, ", guide("rust").concat());
    project.edit("mine/src/lib.rs", "export!(", &functions);
    project.write("mine/mine.job.toml", project.read("mine/mine.job.toml") + &guide("toml")[0]);
    build();
    test().passes().says("mean");
    project.edit("mine/mine.job.toml", "mean_is(0)", "mean_is(1)");
    test().fails("mismatch").says("the mean is");
    project.edit("mine/mine.job.toml", "/ length(x[i])", "/ 9");
    test().fails("mismatch").says("has length 1.11");

    let shown = project.kernjob("plugin show mine/target/wasm32-wasip2/release/mine.wasm");
    shown.says(
        "mean_is(expected: number, tolerance: number = 0.05)\n      Passes if the mean is within",
    );
}

#[test]
fn a_new_plugin_overwrites_nothing_and_needs_a_usable_name() {
    let project = Project::new();
    project.write("mine/src/lib.rs", "precious");
    project.kernjob("plugin new mine").exits(2).says("mine already exists");
    assert_eq!(project.read("mine/src/lib.rs"), "precious");
    project.kernjob("plugin new '3d \"fun\"'").exits(2).says("cannot name a plugin");
    project.kernjob("plugin new tools/my-checks").exits(0);
    assert!(project.read("tools/my-checks/my-checks.job.toml").contains("my_checks.wasm"));
}

#[test]
fn the_manual_has_every_standard_function() {
    let manual = fs::read_to_string(repository().join("docs/standard-plugin.md")).unwrap();
    let shown = Project::new().kernjob("plugin show");
    shown
        .exits(0)
        .says("convolve(x: array, weights: array, border: text = 'clamp', flip: bool = true)");
    let signatures = shown
        .stdout
        .lines()
        .filter_map(|line| line.strip_prefix("  "))
        .filter(|line| !line.starts_with(' '));
    for signature in signatures {
        let kinds = [": array", ": number", ": integer", ": text", ": bool"];
        let call = kinds.iter().fold(signature.to_owned(), |call, kind| call.replace(kind, ""));
        assert!(manual.contains(&format!("`{call}`")), "{call}");
    }
}
