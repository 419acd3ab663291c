//! The keys of a job file, as typed. Their comments are the descriptions that editors show.

mod allow;
mod argument;
mod buffer;
mod check;
mod device;
mod matrix;
mod plugin;
mod program;
mod scalars;
mod source;
mod step;

pub use allow::{Allow, FindingClass};
pub use argument::{Argument, Arguments, BufferArgument, SamplerArgument};
pub use buffer::{Access, Buffer, HostAccess, Image, Layout, StructType};
pub use check::{Bounds, Check, ExpectedFailure, FailureKind, Snapshot, Tolerance};
pub use device::{Device, DeviceType, Lock};
pub use matrix::{Axis, Matrix};
pub use plugin::Plugin;
pub use program::{Define, Program, Unwrap};
pub use scalars::{Expression, Literal, Text, Verbatim};
pub use source::{Bytes, Elements, Source};
pub use step::{Action, CopyStep, DeviceRoles, Launch, Loop, Step};

use crate::read::{schema_like, table};
use crate::{At, Named, Node, OneOrMany, Problems, Read};

table! {
    /// A kernjob job: OpenCL programs, buffers, launches and the checks that judge them.
    #[schemars(title = "kernjob job")]
    pub struct Manifest {
        /// The version of the job format: 1.
        format: Option<Expression>,
        /// In an entry of `[[cases]]`, the name of the case.
        name: Option<At<String>>,
        /// What the job is for.
        description: Option<String>,
        /// Words that `--tag` selects by.
        tags: Vec<String>,
        /// The seed of all random values. The default is 0.
        seed: Option<Expression>,
        /// How long the steps of one case may run, and each of its formulas. The default is "60s".
        timeout: Option<Text>,
        /// Whether the sanitizer checks the kernels' accesses. The default is true.
        sanitize: Option<bool>,
        /// Files that are merged beneath this one, in order.
        extends: OneOrMany<At<String>>,
        /// Literal numbers, booleans, text and lists, which `--set` can replace.
        params: Named<Literal>,
        /// Named expressions, in any order.
        r#let: Named<Expression>,
        /// Functions that any expression may call, such as "(r, c) => r * n + c".
        functions: Named<Verbatim>,
        /// A list of values for each name: one case for each combination.
        matrix: Matrix,
        /// Named variations. Each may have any of the job's own keys, and is crossed with the matrix.
        cases: Option<Cases>,
        /// What a device must offer. Where none does, the case is skipped.
        devices: Named<Device>,
        /// WebAssembly components whose functions prepare inputs and verify outputs.
        plugins: Named<Plugin>,
        /// The structs that buffers and arguments use.
        types: Named<StructType>,
        /// The OpenCL programs.
        programs: Named<Program>,
        /// The buffers and images.
        buffers: Named<Buffer>,
        /// What to do, in order.
        steps: Vec<Step>,
        /// What must hold afterwards.
        checks: Vec<Check>,
        /// Failures that are expected.
        xfail: Vec<ExpectedFailure>,
        /// Findings of the sanitizer that are no faults.
        allow: Vec<Allow>,
        /// The values of params that `kernjob tune` searches, written like `[matrix]`.
        tune: Matrix,
    }
}

/// Marks that a job has `[[cases]]`. Each is read as a manifest of its own, once merged.
#[derive(Debug)]
pub struct Cases;

schema_like!(Cases => Vec<Manifest>);

impl Read for Cases {
    fn read(_: &Node, _: &mut Problems) -> kernjob_expr::Result<Self> {
        Ok(Self)
    }
}

/// The JSON Schema of job files.
pub fn schema() -> String {
    let generator = schemars::generate::SchemaSettings::draft07().into_generator();
    format!("{:#}\n", generator.into_root_schema_for::<Manifest>().as_value())
}
