//! A case resolved for one device.

mod allow;
mod check;
mod code;
mod copy;
mod device;
mod extensions;
mod program;
mod steps;
mod tolerance;

use std::path::Path;
use std::time::Duration;

use kernjob_expr::Result;

use allow::Allowance;
pub use allow::file_and_line;
pub use check::{Check, Method};
pub use code::{Code, SourceFile, unwrap_raw_strings};
pub use copy::CopyPlan;
pub use program::{Program, split_options};

use crate::manifest::read::{all, required};
use crate::manifest::{ExpectedFailure, FailureKind, FindingClass, Step};
use crate::{Buffer, Case, DeviceValues, Frame, Host, Names, Problems};

/// Everything about a case that can be known before its programs are built.
pub struct Plan<'a> {
    /// Its values and buffers.
    pub names: Names<'a>,
    /// How long its kernels may run.
    pub timeout: Duration,
    /// Its programs.
    pub programs: Vec<Program>,
    /// Its steps, whose expressions may wait for loop variables and results.
    pub steps: &'a [Step],
    /// Its checks.
    pub checks: Vec<Check<'a>>,
    /// The failures that it expects on this device, each with its reason.
    pub expected_failures: Vec<(FailureKind, String)>,
    /// False if the job leaves the sanitizer out.
    pub sanitize: bool,
    allowances: Vec<Allowance>,
}

impl<'a> Plan<'a> {
    /// Resolves `case`. Without a device it finds every mistake that does not depend on one, and is
    /// [deferred](Problems::is_deferred) if anything does.
    pub fn new(
        case: &'a Case<'a>,
        device: Option<&'a DeviceValues>,
        host: &'a Host<'a>,
    ) -> Result<Self, Problems> {
        let manifest = case.manifest();
        let names = Names::new(case, device, Some(host));
        let mut problems = Problems::default();
        let timeout = problems.keep(names.timeout());
        names.resolve_all(&mut problems);
        device::validate(&names, &mut problems);
        steps::validate(&manifest.steps, &names, &mut problems);
        problems.keep(case.snapshots());
        problems.keep(crate::Space::new(&names, &[]));
        let programs = program::resolve_all(&names, &mut problems);
        let named_steps = Step::flatten(&manifest.steps)
            .into_iter()
            .filter_map(|step| Some(step.name.as_ref()?.value.as_str()))
            .collect();
        let checks = all(&manifest.checks, &mut problems, |check, problems| {
            Check::new(check, &named_steps, &names, problems)
        });
        let expected: Result<Vec<_>> =
            all(&manifest.xfail, &mut problems, |expected, _| expected_failure(expected, &names));
        let allowances =
            all(&manifest.allow, &mut problems, |allow, _| Allowance::new(allow, &names));
        let allowances = problems.keep(allowances).unwrap_or_default();
        match (timeout, problems.keep(programs), problems.keep(checks), problems.keep(expected)) {
            (Some(timeout), Some(programs), Some(checks), Some(expected)) => {
                let expected_failures = expected.into_iter().flatten().collect();
                problems.or(Self {
                    names,
                    timeout,
                    programs,
                    steps: &manifest.steps,
                    checks,
                    expected_failures,
                    sanitize: manifest.sanitize.unwrap_or(true),
                    allowances,
                })
            }
            _ => Err(problems),
        }
    }

    /// Whether `[[allow]]` excuses a finding in a launch of `kernel`, at this line of `file`.
    pub fn allows(&self, class: FindingClass, kernel: &str, file: &Path, line: usize) -> bool {
        self.allowances.iter().any(|allowance| allowance.covers(class, kernel, file, line))
    }

    /// Every buffer, in the order of the file.
    pub fn buffers(&self) -> impl Iterator<Item = &Buffer> {
        (0..self.names.case.manifest().buffers.len()).map(|index| self.buffer(index))
    }

    /// The buffer at `index`.
    pub fn buffer(&self, index: usize) -> &Buffer {
        self.names.buffer(index).expect("a plan's buffers are all resolved")
    }
}

fn expected_failure(
    expected: &ExpectedFailure,
    names: &Names<'_>,
) -> Result<Option<(FailureKind, String)>> {
    let kind = required(expected.kind, "`[[xfail]]`", "kind", expected.span)?;
    let reason = required(expected.reason.as_ref(), "`[[xfail]]`", "reason", expected.span)?;
    let Some(condition) = &expected.r#where else { return Ok(Some((kind, reason.render(names)?))) };
    Frame::new(names).check_names([&condition.0])?;
    condition.holds(names)?.then(|| Ok((kind, reason.render(names)?))).transpose()
}
