//! `spirv`, on the PoCL that `tests/setup.sh` installs.

use std::process::Command;

use crate::support::{Project, repository};

#[test]
fn a_module_runs_where_the_driver_takes_it_and_is_skipped_elsewhere() {
    let pocl = repository().join("target/pocl7");
    assert!(pocl.is_dir(), "run tests/setup.sh");
    // SPIR-V's integers have no sign, so both kinds of buffer must fit.
    let project = Project::with_job(
        r#"programs.main.spirv = "put.spv"
matrix = { wrong = [0, 1], integer = ["int", "uint"] }
buffers.z = { type = "{integer}", shape = 1 }
steps = [{ kernel = "put", global = 1, args = ["z", { type = "{integer}", value = "42 + wrong" }] }]
checks = [{ buffer = "z", expect = 42 }]"#,
    );
    project.write("put.spvasm", include_str!("put.spvasm"));
    let arguments = ["--target-env", "spv1.0", "put.spvasm", "-o", "put.spv"];
    project.tool(Command::new(pocl.join("bin/spirv-as")).args(arguments));
    project.kernjob("test --device pocl").exits(4).says("SPIR-V");

    let project = project.env("OCL_ICD_VENDORS", pocl.join("etc/OpenCL/vendors").display());
    project.test().ends_as_named();
    let broken = project.write("put.spv", PUT_IN_TEXT).kernjob("test");
    assert!(matches!(broken.code, Some(1 | 2)), "{broken:?}");
}

const PUT_IN_TEXT: &str = "kernel void put(global int *z, int value) { *z = value; }";
