//! Says how a run differs from the one that a receipt records.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use kernjob_array::Array;
use kernjob_array::compare::{Differences, Tally, Tolerance, Tolerances};
use kernjob_os::paths;

use crate::digest::Digest;
use crate::receipt::{CaseRecord, Receipt};

/// Each key whose value differs, with the value then and now.
fn differing<'a, T: PartialEq>(
    then: &'a BTreeMap<String, T>,
    now: &'a BTreeMap<String, T>,
) -> impl Iterator<Item = (&'a String, Option<&'a T>, Option<&'a T>)> {
    let keys: BTreeSet<_> = then.keys().chain(now.keys()).collect();
    keys.into_iter().map(|key| (key, then.get(key), now.get(key))).filter(|(_, a, b)| a != b)
}

fn was(what: &str, then: Option<&String>, now: Option<&String>) -> String {
    let show = |value: Option<&String>| value.map_or("unset".into(), |text| format!("`{text}`"));
    format!("{what} has changed: it was {}, and is now {}", show(then), show(now))
}

impl Receipt {
    /// The recorded inputs that are not as they were, looked for beside `job`.
    pub fn changed_files(&self, job: &Path) -> Vec<String> {
        let mut digests = BTreeMap::new();
        let mut changes = BTreeSet::new();
        let inputs = self.cases.iter().flat_map(|case| &case.repeatable.inputs);
        for (name, then) in inputs.filter(|(name, _)| !name.starts_with(crate::paths::HIDDEN)) {
            let read = || Digest::of_path(&paths::folder_of(job).join(name));
            match (digests.entry(name).or_insert_with(read), then) {
                (Err(error), _) => {
                    changes.insert(format!("the input {name} is unreadable: {error}"))
                }
                (Ok(now), Some(then)) if now != then => changes.insert(has_changed(name)),
                _ => false,
            };
        }
        changes.into_iter().collect()
    }
}

fn has_changed(name: &str) -> String {
    format!("the input {name} has changed")
}

impl CaseRecord {
    /// The files and initial contents that differ in `now`.
    pub fn changed_inputs(&self, now: &Self) -> Vec<String> {
        let (then, now) = (&self.repeatable, &now.repeatable);
        let unknown = then.inputs.iter().filter(|(_, digest)| digest.is_none());
        let unknown =
            unknown.map(|(name, _)| format!("the input {name} changed during the recorded run"));
        let files = differing(&then.inputs, &now.inputs).filter_map(|change| match change {
            (_, Some(None), _) => None,
            (name, None, _) => Some(format!("the input {name} is new")),
            (name, _, None) => Some(format!("the input {name} is no longer read")),
            (name, ..) => Some(has_changed(name)),
        });
        let initial = differing(&then.initial, &now.initial)
            .map(|(name, ..)| format!("the initial contents of `{name}` differ"));
        unknown.chain(files).chain(initial).collect()
    }

    /// What else differs in `now` and could explain other results: devices, drivers and values.
    pub fn changed_circumstances(&self, now: &Self) -> Vec<String> {
        let mut changes = Vec::new();
        let mut note = |what: &str, then: Option<&String>, now: Option<&String>| {
            changes.extend((then != now).then(|| was(what, then, now)));
        };
        let (before, after) = (&self.circumstances, &now.circumstances);
        note("kernjob's version", Some(&before.kernjob), Some(&after.kernjob));
        for (name, then, now) in differing(&before.python, &after.python) {
            note(&format!("the version of {name}"), then, now);
        }
        for (then, now) in before.devices.iter().zip(&after.devices) {
            let [old, new] = [then, now].map(|device| {
                format!("{} {} ({})", device.platform, device.driver, device.platform_version)
            });
            note("the device", Some(&then.name), Some(&now.name));
            note("the driver", Some(&old), Some(&new));
            for (name, then, now) in differing(&then.variables, &now.variables) {
                note(&format!("the variable {name}"), then, now);
            }
        }
        let (then, now) = (&self.repeatable, &now.repeatable);
        note("the seed", Some(&then.seed.to_string()), Some(&now.seed.to_string()));
        for (name, then, now) in differing(&then.values, &now.values) {
            note(&format!("the value `{name}`"), then, now);
        }
        for (name, then, now) in differing(&then.programs, &now.programs) {
            let [then, now] = [then, now].map(|build| {
                build.map(|build| {
                    [&build.defines[..], &build.include, &build.options].concat().join(" ")
                })
            });
            note(&format!("the build of `{name}`"), then.as_ref(), now.as_ref());
        }
        changes
    }
}

/// How far a result has moved from the recorded one.
#[derive(Debug)]
pub struct Drift {
    /// Whether the job allows it.
    pub is_tolerated: bool,
    /// How many elements differ, and by how much.
    pub summary: String,
    /// The worst element.
    pub worst: Option<String>,
}

impl Drift {
    /// Compares two arrays of one type and shape. The job allows what any of `tolerances` does, or
    /// only equal values if there is none.
    pub fn between(label: &str, then: &Array, now: &Array, tolerances: &[Tolerances]) -> Self {
        let exact = Tolerance::default();
        let bits = Tolerance { bits: true, ..exact };
        let tally = |tolerance| Tally::of_arrays(now, then, tolerance);
        let passes = |allowed: &Tolerances| allowed.tally(now, then).passes(&allowed.fixed);
        let is_tolerated = if tolerances.is_empty() {
            passes(&exact.into())
        } else {
            tolerances.iter().any(passes)
        };
        let Differences { worst, needed, .. } = Differences::between(now, then, &exact);
        let amount = match tally(&exact) {
            Tally { misses: 0, .. } => "only in the sign of a zero or the bits of a NaN".to_owned(),
            Tally { non_finite: count @ 1.., .. } => {
                format!("and {count} of them are or were NaN or infinite")
            }
            _ if now.scalar().is_float() => {
                format!(
                    "by at most {:.2e} (rel {:.2e}, {} ulp)",
                    needed.abs, needed.rel, needed.ulp
                )
            }
            _ => format!("by at most {}", needed.ulp),
        };
        let summary = format!(
            "{} of {} elements of `{label}` differ from the recorded ones, {amount}: {} the job's tolerances",
            tally(&bits).misses,
            now.len(),
            if is_tolerated { "within" } else { "outside" },
        );
        let worst = worst.map(|(position, _)| {
            let [now_text, then_text] =
                [now, then].map(|array| array.get(position).show_as(array.scalar()));
            let index = kernjob_array::unravel(position, now.shape());
            format!("worst: {label}{index:?} = {now_text}, recorded {then_text}")
        });
        Self { is_tolerated, summary, worst }
    }
}
