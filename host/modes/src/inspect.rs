//! `check`, `explain`, `build` and `init`: the modes that run no kernel of the job.

use std::collections::HashSet;
use std::io::Write;
use std::path::PathBuf;
use std::sync::OnceLock;

use kernjob_engine::{Result, Session, Signature};
use kernjob_events::Event;
use kernjob_job::{Problem, file_name_for};
use kernjob_os::write_file;
use kernjob_runner::{Demands, Mode, Needs, Outcome, Prepared};

use crate::saving::{refuse_input, refuse_link, resolved};

/// Finds the mistakes that show without a driver.
pub struct Check;

impl Mode for Check {
    fn demands(&self) -> Demands {
        Demands { no_device: true, ..Demands::default() }
    }

    fn run(&self, _: &Prepared<'_>, _: &mut Outcome) -> Result<()> {
        Ok(())
    }
}

fn build<'s, 'a>(case: &'s Prepared<'a>, outcome: &mut Outcome) -> Result<Session<'s, 'a>> {
    Session::build(case).inspect(|session| outcome.verdict.warnings.extend(session.warnings()))
}

/// Builds and binds, and tells what would run.
pub struct Explain;

impl Mode for Explain {
    fn run(&self, case: &Prepared<'_>, outcome: &mut Outcome) -> Result<()> {
        (case.context.emit)(Event::Explained(case.id.clone(), build(case, outcome)?.describe()?));
        Ok(())
    }
}

/// Builds, and keeps the signatures of the first case's kernels.
#[derive(Default)]
pub struct Signatures(pub OnceLock<Vec<Signature>>);

impl Mode for Signatures {
    fn run(&self, case: &Prepared<'_>, outcome: &mut Outcome) -> Result<()> {
        let _ = self.0.set(build(case, outcome)?.signatures()?);
        Ok(())
    }
}

/// Builds, and saves the programs' binaries.
pub struct Build {
    out: PathBuf,
    /// What any case of the job reads.
    inputs: OnceLock<HashSet<PathBuf>>,
}

impl Build {
    /// Saves them under `out`.
    pub fn new(out: PathBuf) -> Self {
        Self { out, inputs: OnceLock::new() }
    }
}

impl Mode for Build {
    fn run(&self, case: &Prepared<'_>, outcome: &mut Outcome) -> Result<()> {
        let (names, folder) = (&case.plan.names, case.folder_in(&self.out));
        let binaries = build(case, outcome)?.binaries()?;
        refuse_link(&self.out, &folder)?;
        for (index, binary) in binaries {
            let program = &case.plan.programs[index];
            let path = folder.join(format!("{}.bin", file_name_for(&program.name)));
            let of_job =
                self.inputs.get_or_init(|| resolved(Needs::of(names.case.job, None).files));
            refuse_input(&path, of_job, program.span)?;
            refuse_input(&path, &resolved(names.inputs()), program.span)?;
            if binary.is_empty() {
                return Err(Problem::new(format!(
                    "the driver gives no binary for `{}`",
                    program.name
                ))
                .into());
            }
            let written = std::fs::create_dir_all(&folder)
                .and_then(|()| write_file(&path, |file| file.write_all(&binary)));
            written.map_err(|error| Problem::cannot("write", &path, error))?;
            outcome.saved.push(path);
        }
        Ok(())
    }
}
