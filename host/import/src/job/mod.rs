//! A job on its way to TOML.

mod case;
mod values;

use std::collections::HashMap;
use std::path::Path;

pub(crate) use case::{Case, Range};
pub(crate) use values::{Values, cast};

use crate::Imported;
use crate::program::Program;
use crate::write::{Keys, Tables, section, string};

pub(crate) struct Job {
    pub description: String,
    pub device: Keys,
    pub program: Program,
    /// What the program's table has beside its files.
    pub build: Keys,
    pub xfail: Vec<Keys>,
    pub cases: Vec<Case>,
}

impl Job {
    pub(crate) fn new(input: &Path, program: Program) -> Self {
        let name = input.file_name().unwrap_or_default().to_string_lossy();
        let description = format!("Imported from {name}");
        Self { description, device: vec![], program, build: vec![], xfail: vec![], cases: vec![] }
    }

    pub(crate) fn finish(mut self) -> Imported {
        let is_unchecked = self.cases.iter().any(|case| case.tables.checks.is_empty());
        let mut text = format!("description = {}\n", string(&self.description));
        text += &section("[devices.main]", &self.device);
        text += &section("[programs.main]", &[self.program.keys, self.build].concat());
        let mut shared = take_shared(&mut self.cases);
        for layout in self.cases.iter().flat_map(|case| &case.structs) {
            shared.declare(&layout.name, layout);
        }
        shared.xfail.extend(self.xfail);
        text += &shared.write(None);
        make_names_unique(&mut self.cases);
        for case in self.cases.iter().filter(|case| !case.name.is_empty()) {
            text += &case.tables.write(Some(&case.name));
        }
        Imported { job: text, files: self.program.files, is_unchecked }
    }
}

/// Moves what all `cases` have in common to the job's own tables.
fn take_shared(cases: &mut [Case]) -> Tables {
    let mut shared = Tables::default();
    for (name, keys) in cases.first().map(|first| first.tables.buffers.clone()).unwrap_or_default()
    {
        let own: Option<Vec<&mut Keys>> = (cases.iter_mut())
            .map(|case| {
                case.tables.buffers.iter_mut().find(|(own, _)| *own == name).map(|(_, keys)| keys)
            })
            .collect();
        let Some(own) = own else { continue };
        let common: Keys =
            keys.into_iter().filter(|key| own.iter().all(|keys| keys.contains(key))).collect();
        own.into_iter().for_each(|keys| keys.retain(|key| !common.contains(key)));
        // A buffer with nothing in common is declared by each case.
        shared.buffers.push((name, common));
    }
    shared.step = take_if_equal(cases, |case| &mut case.tables.step);
    shared.checks = take_if_equal(cases, |case| &mut case.tables.checks);
    shared.xfail = take_if_equal(cases, |case| &mut case.tables.xfail);
    shared
}

fn take_if_equal<T: Default + PartialEq>(cases: &mut [Case], part: fn(&mut Case) -> &mut T) -> T {
    let parts: Vec<_> = cases.iter_mut().map(part).collect();
    if parts.iter().any(|part| *part != parts[0]) {
        return T::default();
    }
    parts.into_iter().map(std::mem::take).fold(T::default(), |_, part| part)
}

/// A job's cases must differ in more than letter case.
fn make_names_unique(cases: &mut [Case]) {
    let mut uses = HashMap::new();
    for case in cases {
        loop {
            let count = uses.entry(case.name.to_lowercase()).or_insert(0);
            *count += 1;
            if *count == 1 {
                break;
            }
            case.name = format!("{} ({count})", case.name);
        }
    }
}
