//! Notices a plugin that was edited and not built again, whose old code would give the verdict.

use std::path::Path;

use kernjob_job::{Plan, Problem};

/// A warning for each plugin that is older than one of its sources.
pub(super) fn plugins(plan: &Plan<'_>) -> Vec<Problem> {
    let is_plugin = |file: &Path| file.extension().is_some_and(|ending| ending == "wasm");
    plan.names
        .inputs()
        .iter()
        .filter(|file| is_plugin(file))
        .filter_map(|file| warning(file))
        .collect()
}

fn warning(plugin: &Path) -> Option<Problem> {
    let modified = |file: &Path| file.metadata().and_then(|metadata| metadata.modified()).ok();
    // Cargo lists the sources beside what it builds, as a rule for make.
    let rule = kernjob_job::read_text(&plugin.with_extension("d")).ok()?;
    let (sources, built) = (shlex::split(rule.split_once(": ")?.1)?, modified(plugin)?);
    let newer = sources
        .iter()
        .find(|source| modified(Path::new(source)).is_some_and(|time| time > built))?;
    let problem = Problem::new(format!("{} is older than {newer}", plugin.display()));
    Some(problem.help("build it again: `cargo build --release --target wasm32-wasip2`"))
}
