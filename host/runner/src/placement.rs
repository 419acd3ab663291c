//! Finds a case its devices.

use kernjob_devices::Device;
use kernjob_engine::{Result, Stop};
use kernjob_job::{Case, Host, Names, Problem, manifest};

/// Where a case may run.
#[derive(Clone, Copy)]
pub(crate) enum Placement<'a> {
    /// On the best of these devices that suit it.
    On(&'a [&'a Device]),
    /// Once on each of these choices, with the results held against each other.
    Together(&'a [Vec<&'a Device>]),
    /// It is only searched for mistakes.
    Nowhere,
}

impl Placement<'_> {
    /// How many verdicts it gives.
    pub(crate) fn runs(self) -> usize {
        if let Self::Together(targets) = self { targets.len() } else { 1 }
    }
}

/// A device of its own for each table of `[devices]`, from `candidates`, which are best first.
/// They `are_named` if the user has asked for them.
pub(crate) fn choose<'a>(
    case: &Case<'_>,
    candidates: &[&'a Device],
    are_named: bool,
    host: &Host<'_>,
) -> Result<Vec<&'a Device>> {
    let tables = &case.manifest().devices;
    let roles: Vec<(&str, Option<&manifest::Device>)> = match tables.len() {
        0 => vec![("", None)],
        _ => tables.iter().map(|(name, wanted)| (name.as_str(), Some(&wanted.value))).collect(),
    };
    let mut suitable = Vec::new();
    for &(role, wanted) in &roles {
        let (mut fitting, mut reasons) = (Vec::new(), Vec::new());
        for &device in candidates {
            match Names::new(case, Some(&device.values), Some(host))
                .shortcoming(wanted, &device.info)?
            {
                Some(reason) => reasons.push(format!("{} {reason}", device.name())),
                None => fitting.push(device),
            }
        }
        let Some(&best) = fitting.first() else {
            let role = if roles.len() > 1 { format!("for `{role}`, ") } else { String::new() };
            return Err(Stop::Skipped(role + &reasons.join("; ")));
        };
        let names_a_device = |wanted: &manifest::Device| {
            wanted.r#type.is_some() || wanted.platform.is_some() || wanted.name.is_some()
        };
        if best.may_replace_a_gpu && !are_named && !wanted.is_some_and(names_a_device) {
            let help = "repair it, remove its `.icd` file, or choose a device yourself, as with `--device cpu`";
            let problem = Problem::new("a driver failed, and it may be the one for the GPU");
            return Err(problem.help(help).into());
        }
        // Cases spread over identical devices.
        let twins = fitting.iter().take_while(|device| device.is_twin_of(best)).count();
        fitting[..twins].sort_by_key(|device| device.load());
        suitable.push(fitting);
    }
    let mut chosen = Vec::new();
    if !assign(&suitable, &mut chosen) {
        return Err(Stop::Skipped(format!(
            "the job needs {} different devices, and not that many suit it",
            roles.len()
        )));
    }
    Ok(chosen)
}

/// Extends `chosen` with a device for each remaining role.
fn assign<'a>(suitable: &[Vec<&'a Device>], chosen: &mut Vec<&'a Device>) -> bool {
    let Some(options) = suitable.get(chosen.len()) else { return true };
    options.iter().any(|&device| {
        if chosen.iter().any(|taken| taken.id == device.id) {
            return false;
        }
        chosen.push(device);
        assign(suitable, chosen) || chosen.pop().is_none()
    })
}
