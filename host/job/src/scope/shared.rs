//! What the candidates of a search have in common, so that it is computed once.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};

use kernjob_array::Array;
use kernjob_expr::{Expr, Result, Usage};

use super::Names;
use crate::manifest::{Buffer, Check, Manifest, Source};

/// The inputs and references of a case that no tuned value bears on.
pub struct Shared<'a> {
    pub(super) names: &'a Names<'a>,
    /// The names whose meaning differs between candidates.
    varying: HashSet<&'a str>,
    /// Whether something that bears on every buffer differs: the seed, a struct or a plugin.
    all_vary: bool,
    references: Mutex<HashMap<(usize, String), Arc<Array>>>,
}

impl<'a> Shared<'a> {
    /// For candidates that differ from the case of `names` in the `tuned` values.
    pub fn new(names: &'a Names<'a>, tuned: impl IntoIterator<Item = &'a str>) -> Self {
        let manifest = names.case.manifest();
        let mut shared = Self {
            names,
            varying: tuned.into_iter().collect(),
            all_vary: false,
            references: Mutex::default(),
        };
        let lets = manifest.r#let.iter().map(|(name, value)| (name, vec![&value.value.0]));
        let definitions: Vec<_> = lets
            .chain(manifest.buffers.iter().map(|(name, buffer)| (name, of_buffer(&buffer.value))))
            .collect();
        while let Some((name, _)) = definitions
            .iter()
            .find(|(name, uses)| !shared.varying.contains(name.as_str()) && shared.bears_on(uses))
        {
            shared.varying.insert(name);
        }
        // A tuned macro may change a type that a program declares.
        let programs_have_types =
            names.program_types.lock().is_ok_and(|types| types.values().any(Option::is_some));
        shared.all_vary = programs_have_types || shared.bears_on(&of_everything(manifest));
        shared
    }

    fn bears_on(&self, expressions: &[&Expr]) -> bool {
        let mut mentions = expressions.iter().flat_map(|expr| expr.mentions());
        self.all_vary
            || mentions.any(|mention| {
                mention.usage == Usage::Result || self.varying.contains(mention.name)
            })
    }

    pub(super) fn has(&self, buffer: &str) -> bool {
        !self.all_vary && !self.varying.contains(buffer)
    }

    /// The reference for the leaf `label` of the check at `position`; nothing if it is not the
    /// same for all candidates.
    pub fn reference(
        &self,
        position: usize,
        label: &str,
        make: impl FnOnce() -> Result<Arc<Array>>,
    ) -> Result<Option<Arc<Array>>> {
        let check = &self.names.case.manifest().checks[position];
        if self.bears_on(&of_check(check)) || !self.has(label.split('.').next().unwrap_or(label)) {
            return Ok(None);
        }
        let mut references = self.references.lock().expect("making a reference does not panic");
        let key = (position, label.to_owned());
        if !references.contains_key(&key) {
            references.insert(key.clone(), make()?);
        }
        Ok(references.get(&key).cloned())
    }
}

fn of_buffer(buffer: &Buffer) -> Vec<&Expr> {
    let texts = buffer
        .r#type
        .iter()
        .chain(buffer.image.iter().flat_map(|image| image.order.iter().chain(&image.channel)));
    texts
        .flat_map(|text| text.expressions())
        .chain(buffer.shape.as_deref())
        .chain(buffer.layout.iter().flat_map(|layout| {
            layout.offset.as_deref().into_iter().chain(layout.strides.as_deref())
        }))
        .chain(buffer.init.iter().flat_map(Source::expressions))
        .collect()
}

fn of_check(check: &Check) -> Vec<&Expr> {
    let bounds = check.slice.0.iter().flat_map(|bounds| bounds.start.iter().chain(&bounds.end));
    check.expect.iter().flat_map(Source::expressions).chain(bounds).collect()
}

fn of_everything(manifest: &Manifest) -> Vec<&Expr> {
    let texts = manifest
        .types
        .values()
        .flat_map(|declared| &declared.value.fields)
        .chain(manifest.plugins.values().map(|plugin| &plugin.value.path));
    texts.flat_map(|text| text.expressions()).chain(manifest.seed.as_deref()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tests::NoPlugins;
    use crate::{Host, Job, Space};

    const JOB: &str = r#"
        params = { n = 4, tile = 1 }
        tune.tile = [1, 2]
        let.padded = "n * tile"
        buffers.fixed = { type = "int", shape = "n", init = "[i] => i" }
        buffers.wide = { type = "int", shape = "padded", init = "[i] => i" }
        buffers.derived = { type = "int", shape = "n", init = "[i] => wide[i]" }
        checks = [
            { buffer = "fixed", expect = "2 * fixed" },
            { buffer = "fixed", expect = "2 * derived" },
            { buffer = "fixed", expect = "result(derived)" },
            { buffer = "wide", expect = 0 },
        ]"#;

    #[test]
    fn what_no_tuned_value_bears_on_is_made_once() {
        let job = Job::parse("a.job.toml".as_ref(), JOB.to_owned(), &[]).unwrap();
        let host = || Host {
            plugins: &NoPlugins,
            types: &(),
            log: Default::default(),
            max_bytes: 1 << 20,
            shared: None,
        };
        let (case, alone) = (job.case(0), host());
        let names = Names::new(&case, None, Some(&alone));
        let (space, shared) = (Space::new(&names, &[]).unwrap(), Shared::new(&names, ["tile"]));
        let inputs = [0, 1].map(|position| {
            let (case, host) =
                (space.candidate(&[position]), Host { shared: Some(&shared), ..host() });
            let names = Names::new(&case, None, Some(&host));
            [0, 1, 2].map(|buffer| names.initial_contents(buffer).unwrap().remove(0))
        });
        assert_eq!(
            [0, 1, 2].map(|buffer| Arc::ptr_eq(&inputs[0][buffer], &inputs[1][buffer])),
            [true, false, false]
        );

        let mut made = Vec::new();
        for (position, label) in [(0, "fixed"), (1, "fixed"), (2, "fixed"), (3, "wide")].repeat(2) {
            let make = || {
                made.push(position);
                Ok(inputs[0][0].clone())
            };
            assert_eq!(shared.reference(position, label, make).unwrap().is_some(), position == 0);
        }
        assert_eq!(made, [0]);
    }
}
