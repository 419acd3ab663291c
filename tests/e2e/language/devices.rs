//! `[devices.NAME]`, with one device.

use super::extending;

#[test]
fn a_case_runs_on_a_device_that_meets_its_table_or_is_skipped_with_the_reason() {
    let project = extending(
        r#"checks = [{ buffer = "z", expect = 0 }]
cases = [
    { name = "by type", devices.main = { type = "cpu", lock = "none" } },
    { name = "by default", devices.main = { type = "default", lock = "shared" } },
    { name = "by platform", devices.main.platform = "PORTABLE comp" },
    { name = "by name", devices.main.name = "LLVMpipe" },
    { name = "by vendor", devices.main.vendor = "mesa" },
    { name = "by extension", devices.main.extensions = ["cl_khr_fp64"] },
    { name = "by condition", devices.main.where = "matches(platform.name, 'Portable') && device.local_mem_size >= 32768" },
    { name = "named in a step", devices.main.platform = "portable", steps = [{ kernel = "put", global = 1, args.value = 0, device = "main" }] },
    { name = "skipped: type", devices.main.type = "accelerator" },
    { name = "skipped: platform", devices.main.platform = "Babbage" },
    { name = "skipped: name", devices.main.name = "Engine" },
    { name = "skipped: vendor", devices.main.vendor = "Lovelace" },
    { name = "skipped: extension", devices.main.extensions = ["cl_khr_fp64", "cl_acme_steam"] },
    { name = "skipped: condition", devices.main.where = "device.local_mem_size < 0" },
]"#,
    );
    let outcome = project.with_rusticl().report("test --device cpu");
    (outcome.exits(0).ends_as_named())
        .case_says("by name", &["llvmpipe"])
        .case_says("by vendor", &["llvmpipe"])
        .case_says("skipped: type", &["accelerator"])
        .case_says("skipped: platform", &["Babbage"])
        .case_says("skipped: name", &["Engine"])
        .case_says("skipped: vendor", &["Lovelace"])
        .case_says("skipped: extension", &["cl_acme_steam"])
        .case_says("skipped: condition", &["local_mem_size"]);
    for name in ["by platform", "by extension", "by condition"] {
        assert!(!outcome.case(name)["device"].to_string().contains("llvmpipe"), "{name}");
    }
}
