//! A result says how it was made, and can be made again.

mod durability;
mod keeping;
mod packs;
mod receipts;
mod replay;

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::support::Project;

const JOB: &str = "jobs/a.job.toml";
const RUN: &str = "run jobs/a.job.toml";
const RECEIPT: &str = "out/a/receipt.json";
const REPLAY: &str = "replay out/a/receipt.json";

/// `DRIFT` and `SLIP` stand for what another driver might do; the tests pass them to PoCL.
const KERNEL: &str = r#"
#include "gain.h"
#ifndef DRIFT
#define DRIFT 0
#endif
#ifndef SLIP
#define SLIP 0
#endif
kernel void scale(global float *z, global int *k, global const float *x, global const float *w) {
    size_t i = get_global_id(0);
    z[i] = GAIN * x[i] + w[i % 2] + DRIFT;
    k[i] = 3 * i + (i == 5 ? SLIP : 0);
}
"#;

const BASE: &str = r#"
programs.main = { source = "scale.cl", include = ["include"] }
buffers.w = { type = "float", shape = 2, init = { file = "data/w.csv" } }
"#;

const KEYS: &str = r#"
extends = "../common/base.toml"
seed = 7
let.twice = "2 * n"
buffers.x = { type = "float", shape = "n", init = "uniform(1, 2)" }
buffers.z = { type = "float", shape = "n", save = "z.npy" }
buffers.k = { type = "int", shape = "n", save = "k.csv" }
steps = [{ kernel = "scale", global = "n", local = 4 }]
checks = [{ buffer = "z", expect = "[i] => 2 * x[i] + w[i % 2]", tolerance.abs = 1e-3 }]
params.n = 64
"#;

/// A job with more `keys`, whose other files lie above its folder.
fn project(keys: &str) -> Project {
    let project = Project::new();
    project
        .write(JOB, format!("{KEYS}{keys}"))
        .write("common/base.toml", BASE)
        .write("common/scale.cl", KERNEL)
        .write("common/include/gain.h", "#define GAIN 2 // a\n")
        .write("common/data/w.csv", "1\n2\n");
    project
}

fn receipt(project: &Project) -> Value {
    serde_json::from_str(&project.read(RECEIPT)).unwrap()
}

/// Every file below `folder`, with its contents.
fn contents(folder: &Path) -> Vec<(PathBuf, Vec<u8>)> {
    let mut paths: Vec<_> =
        fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    let read = |path: PathBuf| match path.is_dir() {
        true => contents(&path),
        false => vec![(path.clone(), fs::read(path).unwrap())],
    };
    paths.into_iter().flat_map(read).collect()
}
