//! A formula as a tolerance.

use super::extending;

const VALUES: &str = "buffers.z = { type = 'float', shape = 3, init = [1, 12, 130] }
buffers.x = { type = 'float', shape = 3, init = [1, 10, 100] }\n";

#[test]
fn each_element_has_its_own_tolerance() {
    let mut job = VALUES.to_owned();
    for (name, keys) in [
        ("passed: array", "tolerance.abs = '0.3 * x'"),
        ("mismatch: array", "tolerance.abs = '0.25 * x'"),
        ("passed: outlier", "tolerance = { abs = '0.25 * x', outliers = 1 }"),
        ("passed: index", "tolerance.rel = '[i] => 0.21 * i'"),
        ("mismatch: index", "tolerance.abs = '[i] => i == 1 ? 1.5 : 30'"),
        ("passed: slice", "slice = '2:', tolerance.abs = '[i] => 15 * i'"),
        ("passed: ulp", "tolerance.ulp = '[i] => i << 22'"),
        ("mismatch: ulp", "tolerance.ulp = '[i] => i << 20'"),
    ] {
        job += &format!(
            "[[cases]]\nname = '{name}'\nchecks = [{{ buffer = 'z', expect = 'x', {keys} }}]\n"
        );
    }
    let project = extending(&job);
    project.test().ends_as_named();
    project.plain_test().says("z[1] = 12.0, expected 10.0 (tolerance abs = 1.5)");
}

#[test]
fn where_the_expected_value_is_not_finite_the_formula_need_not_be() {
    let project = extending(
        "buffers.z = { type = 'float', shape = 3, init = [nan, inf, 11] }
buffers.x = { type = 'float', shape = 3, init = [nan, inf, 10] }
checks = [{ buffer = 'z', expect = 'x', tolerance.abs = '0.2 * fabs(x)' }]",
    );
    project.test().passes();
    project.edit("a.job.toml", "inf, 11", "5, 11").test().fails("mismatch");
}

#[test]
fn a_snapshot_is_held_to_the_formula() {
    let check = "checks = [{ buffer = 'z', snapshot = true, tolerance.abs = '0.1 * x' }]";
    let project = extending(&format!("{VALUES}{check}"));
    project.kernjob("test");
    project.kernjob("accept").exits(0);
    project.edit("a.job.toml", "12, 130", "12, 135").test().passes();
    project.edit("a.job.toml", "12, 135", "17, 135").test().fails("snapshot");
}

#[test]
fn repeats_and_devices_are_held_to_the_formula() {
    let job = |wide: usize| {
        format!(
        "buffers.z = {{ type = 'long', shape = 2, init = 0 }}
steps = [{{ kernel = 'put', global = 1, args = ['z', \"matches(platform.name, 'rusticl') ? 5 : 7\"] }}]
checks = [{{ buffer = 'z', verify = 'within(0, 9)', tolerance.abs = '[i] => i == {wide} ? 2 : 0' }}]")
    };
    let compared = |wide| {
        extending(&job(wide)).with_rusticl().kernjob("test --compare --repeat 2 --device all")
    };
    compared(0).exits(0);
    compared(1).exits(1).says("(tolerance 0)");
}

#[test]
fn a_tolerance_that_means_nothing_is_refused() {
    for (formula, message) in [
        ("x - 5", "this is -4.0 at element [0]"),
        ("fabs(result(z) - x)", "cannot read `result`"),
        ("1 / 128 * fabs(x)", "drops a remainder"),
        ("x * inf", "the expected value is finite there"),
        ("x * nan", "the expected value is finite there"),
        ("[r, c] => 1", "names 2 indices"),
    ] {
        let check =
            format!("checks = [{{ buffer = 'z', expect = 'x', tolerance.abs = '{formula}' }}]");
        extending(&format!("{VALUES}{check}")).plain_test().exits(2).says(message);
    }
}
