//! `kernjob init`: a first job for the kernels of a program.

mod checks;
mod draft;
mod program;
mod sizes;

use std::fs::File;
use std::io::Write;
use std::path::Path;

use kernjob_engine::Signature;
use kernjob_import::kernels::{self, Kernels};
use kernjob_job::{EXTENSION, Job, Problem};
use kernjob_modes::Signatures;
use kernjob_report::{Exit, Purpose, print_error};
use kernjob_runner::{Options, Runner, Suite};

use crate::flags::{DeviceFlags, Flags, run_of};
use draft::Draft;
use program::Program;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    program: Program,
    /// Writes a job for this kernel alone, and names the job after it
    #[arg(long, short, value_name = "NAME")]
    kernel: Option<String>,
    #[command(flatten)]
    devices: DeviceFlags,
}

pub fn run(Arguments { program, kernel, devices }: &Arguments) -> Result<Exit, Problem> {
    let (code, settings, main) = (program.read()?, program.settings(), program.main());
    let (text, mut job) = (code.texts.join("\n"), program.table(&code));
    let stem = kernel
        .as_deref()
        .map_or(main.file_stem().unwrap_or_default().to_string_lossy(), Into::into);
    let path = main.with_file_name(format!("{stem}{EXTENSION}"));
    let open = quoted(&kernels::open_macros(&code.texts, &settings));
    let open =
        open.map(|names| format!("`#if` tests these macros, which are not defined: {names}"));

    let mut signatures = match build(&path, &job, devices)? {
        Ok(signatures) => signatures,
        Err(exit) => {
            if let Some(names) = quoted(&kernels::missing_names(&text, &settings)) {
                let help = "give each macro with `-D NAME=VALUE`, or put the file that defines it before the kernel's";
                let help = [help].into_iter().chain(open.as_deref()).collect::<Vec<_>>().join("\n");
                print_error(&Problem::new(format!("nothing defines {names}")).help(help));
            }
            return Ok(exit);
        }
    };
    let all: Vec<_> = signatures.iter().map(|signature| signature.name.clone()).collect();
    signatures.retain(|signature| kernel.as_ref().is_none_or(|name| *name == signature.name));
    if signatures.is_empty() {
        let wanted = kernel.as_ref().map(|name| format!(" `{name}`")).unwrap_or_default();
        let problem = Problem::new(format!("{} has no kernel{wanted}", main.display()));
        let help = quoted(&all).map(|names| format!("it has {names}")).or(open);
        return Err(help.into_iter().fold(problem, Problem::help));
    }
    let Ok(kernels) = kernels::read(&text, &settings).inspect_err(print_error) else {
        return Ok(Exit::Unavailable);
    };

    job.extend(open.map(|open| format!("# {open}\n")));
    let (tables, notes) = drafts(&signatures, &kernels)?;
    job += &tables;
    File::create_new(&path).and_then(|mut file| file.write_all(job.as_bytes())).map_err(
        |error| {
            Problem::cannot("write", &path, error)
                .help("kernjob never replaces a job: move the old one away first")
        },
    )?;
    let guesses =
        if job.contains("# guess") { "correct the lines marked `guess`, and " } else { "" };
    let _ = write!(
        std::io::stdout(),
        "wrote {0}\n{notes}next, {guesses}say in each check what the result must be\nrun it with: kernjob test {0}\n",
        path.display()
    );
    Ok(Exit::Success)
}

/// The kernels of the `program`, or how its build ended.
fn build(
    path: &Path,
    program: &str,
    devices: &DeviceFlags,
) -> Result<Result<Vec<Signature>, Exit>, Problem> {
    let flags = Flags { devices: devices.clone(), ..Flags::default() };
    let runner = Runner::new(Options { rerun: None, ..flags.options() }, Some(devices.discover()?));
    let signatures = Signatures::default();
    let exit = crate::session::reporting(
        run_of(Purpose::Init, runner.options()),
        &flags.reports,
        |emit| {
            let job = Job::parse(path, program.to_owned(), &[]);
            runner.run(
                &Suite::of(vec![job], vec![], &[], &flags.selection(), emit),
                &signatures,
                emit,
            );
        },
    )?;
    Ok(signatures.0.into_inner().ok_or(exit))
}

/// The job's tables, with a case for each kernel if there are several, and notes for the user.
fn drafts(signatures: &[Signature], kernels: &Kernels) -> Result<(String, String), Problem> {
    let (mut drafts, mut notes) = (Vec::new(), String::new());
    for signature in signatures {
        // Clang may not see a kernel that only this device's macros bring in.
        let mut kernel = kernels.get(&signature.name).cloned().unwrap_or_default();
        if kernel.usage.parameters.len() != signature.parameters.len() {
            kernel = Default::default();
            kernel.usage.parameters.resize(signature.parameters.len(), Default::default());
        }
        match Draft::new(signature, &kernel) {
            Some(draft) => drafts.push(draft.write(signatures.len() > 1)),
            None => {
                notes += &format!(
                    "`{}` gets no case, since it has no buffer to write to\n",
                    signature.name
                )
            }
        }
    }
    if drafts.is_empty() {
        let problem =
            Problem::new("no kernel has a buffer to write to, so there is nothing to check");
        return Err(problem.help("an output is a `global` pointer without `const`, or an image"));
    }
    if signatures.len() > 1 {
        notes +=
            "each kernel has one case; `--kernel NAME` gives one its own job, with edge values\n";
    }
    Ok((drafts.concat(), notes))
}

fn quoted(names: &[String]) -> Option<String> {
    (!names.is_empty()).then(|| format!("`{}`", names.join("`, `")))
}
