//! A verdict can be trusted: no false pass, no false failure, no lost file and no hang.

mod caches;
mod drivers;
mod empty_tests;
mod exit_codes;
mod false_failures;
mod false_passes;
mod faults;
mod files;
mod guards;
mod hangs;
mod inputs;
mod large_jobs;
mod limits;
mod vendors;

use crate::support::Project;

/// Doubles `x` into `z`, with the bug that `fault` names.
const KERNEL: &str = r#"
kernel void twice(global float *z, global float *x, uint n, int fault) {
    size_t i = get_global_id(0);
    if (i >= n && fault != UNGUARDED) return;
    if (i >= n - 3 && fault == TAIL) return;
    z[i] = x[i] + x[i];
    if (i != 37) return;
    if (fault == WRONG) z[i] += 1;
    if (fault == NOT_A_NUMBER) z[i] = NAN;
    if (fault == BEFORE) z[-1] = 1;
    if (fault == INPUT) x[i] += 1;
    if (fault == WILD) *(global volatile float *)(size_t)(4 * n) = 1;
    if (fault == ENDLESS) while (*(global volatile float *)x == 0) {}
    if (fault == FLOOD) for (int line = 0; line < 100000; line++) printf("line %d of a flood of text\n", line);
}
"#;

const FAULTS: [&str; 10] = [
    "NONE",
    "WRONG",
    "NOT_A_NUMBER",
    "UNGUARDED",
    "TAIL",
    "BEFORE",
    "INPUT",
    "WILD",
    "ENDLESS",
    "FLOOD",
];

const BASE: &str = r#"
programs.main.source = "twice.cl"
let.fault = "NONE"
steps = [{ name = "double", kernel = "twice", global = 128, local = 64 }]
buffers.x = { type = "float", shape = "n", init = "[i] => i" }
buffers.z = { type = "float", shape = "n" }

[params]
n = 100
"#;

const CHECK: &str = "checks = [{ buffer = 'z', expect = '2 * x' }]\n";

/// A project whose job has `keys` on top of one that launches `twice` and checks nothing.
fn unchecked(keys: &str) -> Project {
    let project = Project::with_job(&format!("extends = ['base.toml']\n{keys}"));
    let numbered = FAULTS.iter().zip(0..).map(|(name, number)| format!("{name} = {number}\n"));
    project.write("base.toml", BASE.to_owned() + &numbered.collect::<String>());
    project.write("twice.cl", format!("enum {{ {} }};{KERNEL}", FAULTS.join(", ")));
    project
}

/// The same, with a check on `z`.
fn checked(keys: &str) -> Project {
    unchecked(&format!("{CHECK}{keys}"))
}
