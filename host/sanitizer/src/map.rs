//! A rewritten program, and what its numbers mean.

use std::collections::HashMap;

use kernjob_clc::Space;
use serde::{Deserialize, Serialize};

const RUNTIME: [&str; 4] = [
    include_str!("runtime/core.cl"),
    include_str!("runtime/races.cl"),
    include_str!("runtime/accesses.cl"),
    include_str!("runtime/groups.cl"),
];

/// A program that checks its own accesses.
#[derive(Debug, Serialize, Deserialize)]
pub struct Instrumented {
    /// The macros that fit the runtime to it.
    pub(crate) settings: String,
    pub(crate) units: Vec<String>,
    /// What its findings refer to.
    pub map: Map,
}

impl Instrumented {
    /// Changes with the rewriter, so that no cache outlives one.
    pub const VERSION: [&str; 2] = [env!("CARGO_PKG_VERSION"), env!("KERNJOB_REWRITER")];

    /// The source of each unit, where a cell of shadow stands for `1 << local_shift` bytes of local memory.
    pub fn sources(&self, local_shift: u32, is_cpu: bool) -> impl Iterator<Item = String> {
        let runtime = format!(
            "#define KJ_LOCAL_SHIFT {local_shift}\n#define KJ_IS_CPU {}\n{}{}",
            u8::from(is_cpu),
            self.settings,
            RUNTIME.concat()
        );
        self.units.iter().map(move |unit| runtime.clone() + unit)
    }
}

/// The places and objects of a program, by the numbers that its findings use.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Map {
    /// Each place that is checked.
    pub sites: Vec<Site>,
    /// Each object, from number 1 on.
    pub(crate) objects: Vec<Object>,
    /// For each kernel, its parameters that need further arguments, with their positions.
    pub kernels: HashMap<String, Vec<(usize, Extra)>>,
}

/// A place in the source.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Site {
    /// Its file, as the compiler was told.
    pub file: String,
    /// Its line there.
    pub line: usize,
    /// Its text, with macros expanded.
    pub text: String,
    /// What happens there.
    pub action: Action,
}

/// What a site does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Action {
    /// It reads memory.
    Read,
    /// It writes memory, and may read it first.
    Write,
    /// It is an atomic operation.
    Atomic,
    /// It indexes a row or an array in a struct, to write or else to read.
    Index {
        /// Whether it writes.
        writes: bool,
    },
    /// It reads or writes an image with so many axes.
    Pixel {
        /// Whether it writes.
        writes: bool,
        /// The number of axes.
        axes: usize,
    },
    /// It divides integers.
    Divide,
    /// It is `mul24` or `mad24`.
    Multiply24,
    /// It decides whether the barrier at the site before it is reached.
    Decide,
    /// It is a barrier, or a call that has one.
    Wait,
}

/// What an access is meant for.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Object {
    /// Its name in the source.
    pub name: String,
    /// Where it lies.
    pub space: Space,
    /// Its position, if it is a kernel's parameter.
    pub parameter: Option<usize>,
    /// The sizes of an array's axes.
    pub shape: Vec<usize>,
}

/// What a kernel's parameter needs beside its argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Extra {
    /// Its facts, and its shadow.
    Buffer,
    /// Its facts, and local memory for its shadow.
    Local,
    /// Its facts.
    Sampler,
}
