//! `[[checks]]`.

use super::extending;

#[test]
fn each_comparison_passes_just_what_it_should() {
    let nan = "{ hex = '0100c07f' }";
    // The type, the one or more actual elements, the check, and whether it passes.
    let rows = [
        ("float", "[1]", "1.0000001", false),
        ("float", "[0.1]", "0.1", true),
        ("float", "[1000]", "1, tolerance.abs = 0.1", false),
        ("float", "[1.5]", "1, tolerance.abs = 0.5", true),
        ("float", "[0.4999]", "1, tolerance.abs = 0.5", false),
        ("float", "[-6]", "-4, tolerance.rel = 0.5", true),
        ("float", "[4]", "2, tolerance.rel = 0.5", false),
        ("float", "[7]", "4, tolerance = { abs = 1, rel = 0.5 }", true),
        ("float", "[7.01]", "4, tolerance = { abs = 1, rel = 0.5 }", false),
        ("float", "[1.0000002]", "1, tolerance.ulp = 2", true),
        ("float", "[1.0000002]", "1, tolerance.ulp = 1", false),
        ("float", "[1.0000002]", "1, tolerance = { ulp = 2, abs = 1e-9 }", true),
        ("float", "[-1e-45]", "1e-45, tolerance.ulp = 2", true),
        ("half", "[1.001]", "1, tolerance.ulp = 1", true),
        ("double", "[1.0000002]", "1, tolerance.ulp = 1000", false),
        ("float", "[1, 9, 9]", "1, tolerance.outliers = 2", true),
        ("float", "[1, 9, 9]", "1, tolerance.outliers = 1", false),
        ("float", "[nan, inf, -inf]", "[nan, inf, -inf]", true),
        ("float", "[1]", "nan, tolerance.abs = 1e38", false),
        ("float", "[nan]", "1, tolerance.abs = 1e38", false),
        ("float", "[-inf]", "inf, tolerance.rel = 9", false),
        ("float", "[3.4028235e38]", "inf, tolerance.ulp = 9", false),
        ("float", "[-0.0]", "0", true),
        ("float", "[-0.0]", "0, bits = true", false),
        ("float", "[-0.0]", "-0.0, bits = true", true),
        ("float", nan, "nan", true),
        ("float", nan, "{ hex = '0200c07f' }, bits = true", false),
        ("float", nan, "{ hex = '0100c07f' }, bits = true", true),
        ("long", "[9007199254740993]", "9007199254740992", false),
        ("long", "[9007199254740995]", "9007199254740993, tolerance.abs = 1", false),
        ("ulong", "['0xffffffffffffffff']", "0, tolerance.abs = 1", false),
        ("ulong", "['0xfffffffffffffffe']", "'0xffffffffffffffff', tolerance.abs = 1", true),
    ];
    let mut job = String::new();
    for (row, (element, actual, check, passes)) in rows.into_iter().enumerate() {
        let (verdict, len) =
            (if passes { "passed" } else { "mismatch" }, actual.split(',').count());
        job += &format!(
            "[[cases]]\nname = '{verdict}: {row}'
buffers.z = {{ type = '{element}', shape = {len}, init = {actual} }}
checks = [{{ buffer = 'z', expect = {check} }}]\n"
        );
    }
    extending(&job).test().ends_as_named();
}

#[test]
fn a_slice_covers_its_elements_and_no_others() {
    let project = extending(
        r#"buffers.z = { shape = [4, 3], init = [[9, 9, 9], [1, 2, 3], [4, 5, 0], [9, 9, 9]] }
buffers.right = { type = "long", shape = [4, 3], init = "[r, c] => 3 * r + c - 2" }
cases = [
    { name = "inside", checks = [{ buffer = "z", expect = "right", slice = ["1:-1", ":2"] }] },
    { name = "mismatch: a column more", checks = [{ name = "middle", buffer = "z", expect = "right", slice = ["1:-1", ":"] }] },
    { name = "by a result", checks = [{ buffer = "z", expect = "right", slice = ["1:result(z)[1, 1]"] }] },
    { name = "by indices", checks = [{ buffer = "z", expect = "[r, c] => 3 * r + c - 2", slice = ["1:2", ":"] }] },
    { name = "verified", checks = [{ buffer = "z", verify = "within(0, 5)", slice = ["1:-1"] }] },
    { name = "mismatch: verified", checks = [{ buffer = "z", verify = "within(1, 5)", slice = ["1:-1"] }] },
]"#,
    );
    let outcome = project.test();
    outcome.ends_as_named().case_says("a column more", &["middle", "z[2, 2] = 0"]);
    assert_eq!(outcome.case("mismatch: verified")["failures"][0]["indices"].to_string(), "[[2,2]]");
}

#[test]
fn after_sees_a_step_s_last_round_and_a_name_means_the_initial_contents() {
    let project = extending(
        r#"buffers.z.init = 7
buffers.y = { type = "long", init = [0] }
matrix.wrong = [0, 1]
steps = [
    { name = "first", kernel = "append", global = 1, args.value = 1 },
    { name = "loop", for.value = [2, 3], steps = [
        { name = "inner", kernel = "append", global = 1 },
        { kernel = "append", global = 1, args.value = 0 },
    ] },
    { copy = { from = "z", to = "y" } },
    { kernel = "add", global = 1, args.value = 1 },
]
cases = [
    { name = "first", checks = [{ buffer = "z", after = "first", expect = "10 * z + 1 + wrong" }] },
    { name = "inner", checks = [{ buffer = "z", after = "inner", expect = "71203 + wrong" }] },
    { name = "loop", checks = [{ buffer = "z", after = "loop", expect = "712030 + wrong" }] },
    { name = "oracle", checks = [{ buffer = "z", expect = "result(y) + 1 + wrong" }] },
]"#,
    );
    project.test().ends_as_named();
}

#[test]
fn a_failure_shows_the_first_the_worst_and_a_tolerance_that_passes() {
    let project = extending(
        "buffers.z = { type = 'float', shape = 40, init = '[i] => i == 30 ? 3.3 : i % 2 * 0.1' }
checks = [{ buffer = 'z', expect = 0, tolerance.abs = 0.01 }]",
    );
    let outcome = project.test();
    outcome.fails("mismatch").says("21 of 40").says("z[1] = 0.1").says("z[30] = 3.3");
    let advice = outcome.stderr.split_once("would pass: abs = ").unwrap().1;
    project.edit("a.job.toml", "0.01", advice.split([',', '\n']).next().unwrap()).test().passes();
}
