//! Mistakes in expressions, shapes, sources and steps.

use super::pin;

const INIT: &str = "\"[i] => i\"";

#[test]
fn expressions() {
    let mistakes = [
        ("a * x", "a * (x + 1"),
        ("a * x", "a * X"),
        ("a * x", "a * sqr(x)"),
        ("a * x", "x ** 2"),
        ("a * x", "(float)x"),
        ("a * x", "a * z"),
        ("global = \"n\"", "global = \"n / (n - 100)\""),
        ("global = \"n\"", "global = \"{n}\""),
        ("global = \"n\"", "global = \"device.max_compute_unit\""),
        ("[buffers]", "[let]\np = \"q\"\nq = \"p + 1\"\n[buffers]"),
        ("a = 2.5", "a = 2.5\nx = 1"),
        ("source =", "defines = { N = \"n\" }\nsource ="),
    ];
    pin("expressions", "test", &mistakes);
}

#[test]
fn shapes() {
    let mistakes = [
        (INIT, "[1, 2, 3]"),
        (INIT, "[[1, 2], [3]]"),
        ("\"n\" }", "[10, 10] }"),
        ("\"n\" }", "\"n - 100\" }"),
        ("a * x", "[r, c] => x[r]"),
        ("a * x", "[i] => x[i + 1]"),
        ("expect =", "slice = [\":\", \":\"]\nexpect ="),
        ("\"n\" }", "\"n\", image = { order = \"rgba\", channel = \"float\" } }"),
    ];
    pin("shapes", "test", &mistakes);
}

#[test]
fn sources() {
    let float = "\"float\", shape = \"n\", init = \"[i] => i\"";
    let mistakes = [
        (INIT, "{ file = \"x.npy\" }"),
        (INIT, "\"x.npy\""),
        (INIT, "\"unifrom(0, 1)\""),
        (INIT, "\"uniform(0, 1, 2)\""),
        (INIT, "\"2 * uniform(0, 1)\""),
        (INIT, "\"result(z)\""),
        (INIT, "\"[i] => i / n\""),
        (float, "\"uchar\", shape = \"n\", init = 256"),
        (float, "\"uchar\", shape = 2, init = { text = \"abc\" }"),
        ("expect = \"a * x\"", "verify = \"uniform(0, 1)\""),
        ("scale.cl", "sacle.cl"),
    ];
    pin("sources", "test", &mistakes);
}

#[test]
fn steps_and_checks() {
    let before = |step| format!("[[steps]]\n{step}\n[[checks]]");
    let mistakes = [
        ("kernel = \"scale\"", "kernel = \"scael\""),
        ("global = \"n\"", "global = 0"),
        ("global = \"n\"", "global = [10, 10]\nlocal = 5"),
        ("global = \"n\"", "global = \"n\"\ndevice = \"gpu\""),
        ("buffer = \"z\"", "buffer = \"y\""),
        ("expect =", "after = \"scael\"\nexpect ="),
        ("[[checks]]", &before("for = { t = 10 }\nsteps = [{ set = \"z\", value = 0 }]")),
        ("[[checks]]", &before("swap = [\"z\", \"s\"]\n[buffers.s]\ntype = \"int\"\nshape = 1")),
        ("[[checks]]", &before("copy = { from = \"x\", to = \"z\", to_offset = 1 }")),
    ];
    pin("steps", "test", &mistakes);
}
