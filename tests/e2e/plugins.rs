//! Plugins through the binary: hostile ones, and the standard one.

mod authoring;
mod compiling;
mod python;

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
        ("blame", "reported element 8, outside an array of 8"),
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
