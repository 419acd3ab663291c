//! Lays a case over its job, or a job over a file that it extends.

use std::sync::Arc;

use crate::{Data, Node};

/// The keys of which a program has exactly one.
const CODE_KEYS: [&str; 4] = ["source", "code", "spirv", "binary"];

/// `base` with the keys of `over` laid over it.
pub fn merge(base: &Node, over: &Node) -> Node {
    merge_at(&[], base, over)
}

fn merge_at(path: &[&str], base: &Node, over: &Node) -> Node {
    let data = match (path, &base.data, &over.data) {
        (["checks" | "xfail" | "allow"], Data::List(first), Data::List(more)) => {
            Data::List([&first[..], more].concat().into())
        }
        (["buffers", _, "init" | "image"], ..) => over.data.clone(),
        (_, Data::Table(beneath), Data::Table(above)) => {
            let mut merged = (**beneath).clone();
            if matches!(path, ["programs", _])
                && CODE_KEYS.iter().any(|key| above.contains_key(*key))
            {
                merged.retain(|key, _| !CODE_KEYS.contains(&key.as_str()));
            }
            for (key, (place, node)) in above.iter() {
                let node = match merged.get(key) {
                    Some((_, base)) => merge_at(&[path, &[key]].concat(), base, node),
                    None => node.clone(),
                };
                merged.insert(key.clone(), (*place, node));
            }
            Data::Table(Arc::new(merged))
        }
        _ => over.data.clone(),
    };
    Node { span: over.span, data, functions: None }
}
