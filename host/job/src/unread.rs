//! Finds the values that nothing reads: misspelt ones, and keys of the job below the wrong header.

use std::cell::LazyCell;
use std::collections::HashSet;

use kernjob_expr::{Diagnostic, Error, Expr, Result, Span, suggest};

use crate::manifest::{Action, Arguments, Data, Manifest, Node, Step, Table};
use crate::{Files, Problem, Problems};

/// A value that no expression reads. A kernel's parameter of its name may still take it.
#[derive(Debug)]
pub(crate) struct Unread {
    /// Its name, or the names that one axis gives values to.
    names: Vec<String>,
    complaint: Diagnostic,
    is_mistake: bool,
    is_of_case: bool,
}

/// The values of `merged` that should be read and are not. `case` is the entry that is in it.
pub(crate) fn find(
    merged: &Node,
    case: Option<&Node>,
    problems: &mut Problems,
) -> Result<Vec<Unread>> {
    let read = LazyCell::new(|| Reads::of(merged));
    let job_keys = Manifest::keys();
    let (mut unread, mut is_sound) = (Vec::new(), true);
    for header in ["params", "let", "matrix"] {
        let Some(Ok(table)) = merged.get(header).map(Node::table) else { continue };
        let (is_axis, own) = (header == "matrix", case.and_then(|case| case.get(header)));
        for (key, (span, node)) in table.iter().filter(|(key, _)| !is_axis || *key != "where") {
            let is_job_key = job_keys.contains(&key.as_str());
            let is_of_case = own.is_some_and(|own| own.get(key).is_some());
            if !(is_job_key || is_axis || is_of_case) || problems.is_full() {
                continue;
            }
            let entry = first_entry(node).filter(|_| is_axis && !is_list_of_job(key, node));
            let names: Vec<_> =
                entry.map_or_else(|| vec![key.clone()], |entry| entry.keys().cloned().collect());
            let is_read = |name| {
                read.anywhere_else.contains(name) || !is_axis && read.by_matrix.contains(name)
            };
            if names.iter().any(is_read) {
                continue;
            }
            let (message, help) = if is_job_key {
                (
                    format!(
                        "`{key}` is below `[{header}]`, so it is not a key of the job, and nothing reads it"
                    ),
                    format!("move the job's `{key}` to the top of the file, above the first table"),
                )
            } else if is_axis {
                (
                    format!("nothing reads `{key}`, so each of its values runs the same test"),
                    format!(
                        "to make it a macro, write `defines.{0} = \"{{{0}}}\"` in the program",
                        names.first().unwrap_or(key)
                    ),
                )
            } else {
                let others = table.keys().filter(|other| *other != key).take(1000);
                (
                    format!("this case sets `{key}`, but nothing reads it"),
                    suggest(key, others)
                        .unwrap_or_else(|| "correct its name, or remove it".to_owned()),
                )
            };
            let complaint = Diagnostic { span: *span, message, help: Some(help) };
            let is_mistake = is_job_key || !is_axis;
            if is_mistake
                && entry.is_none()
                && !fits_a_parameter(
                    node,
                    header == "let" || is_axis && !matches!(node.data, Data::List(_)),
                )
            {
                problems.push(Error::Invalid(Box::new(complaint)));
                is_sound = false;
            } else {
                unread.push(Unread { names, complaint, is_mistake, is_of_case });
            }
        }
    }
    if is_sound { Ok(unread) } else { Err(Error::Deferred) }
}

/// An axis that one case reads is there for that case, and needs no warning in the others.
pub(crate) fn keep_common_axes(mut of_cases: Vec<&mut Vec<Unread>>) {
    let axes = |unread: &[Unread]| -> HashSet<Span> {
        unread.iter().map(|value| value.complaint.span).collect()
    };
    let each: Vec<_> = of_cases.iter().map(|unread| axes(unread)).collect();
    let common = each.into_iter().reduce(|all, next| &all & &next).unwrap_or_default();
    for unread in &mut of_cases {
        unread.retain(|value| {
            value.is_mistake || value.is_of_case || common.contains(&value.complaint.span)
        });
    }
}

fn first_entry(list: &Node) -> Option<&Table> {
    list.list().ok()?.first()?.table().ok()
}

/// Whether `list` is written as the job's own `key` would be.
fn is_list_of_job(key: &str, list: &Node) -> bool {
    let telling: &[&str] = match key {
        "steps" => &["kernel", "for", "set", "swap", "copy"],
        "checks" => &["buffer"],
        "xfail" => &["kind"],
        "allow" => &["finding"],
        "cases" => &["name"],
        _ => &[],
    };
    first_entry(list).is_some_and(|entry| telling.iter().any(|key| entry.contains_key(*key)))
}

fn fits_a_parameter(node: &Node, text_is_expression: bool) -> bool {
    match &node.data {
        Data::Number(_) | Data::Bool(_) => true,
        Data::Text(..) => text_is_expression,
        Data::List(items) => items.iter().all(|item| fits_a_parameter(item, text_is_expression)),
        Data::Table(_) => false,
    }
}

/// The names that a job's strings could read, as expressions or as text to fill in.
#[derive(Default)]
struct Reads {
    by_matrix: HashSet<String>,
    anywhere_else: HashSet<String>,
}

impl Reads {
    fn of(job: &Node) -> Self {
        let mut reads = Self::default();
        for (key, (_, node)) in job.table().into_iter().flatten() {
            match key.as_str() {
                "params" | "functions" | "cases" | "name" | "description" | "tags" | "extends" => {}
                "matrix" => collect(node, &mut reads.by_matrix),
                "programs" => {
                    let programs = node.table().into_iter().flatten();
                    let keys = programs
                        .flat_map(|(_, (_, program))| program.table().into_iter().flatten());
                    for (_, (_, node)) in keys.filter(|(key, _)| *key != "code") {
                        collect(node, &mut reads.anywhere_else);
                    }
                }
                _ => collect(node, &mut reads.anywhere_else),
            }
        }
        reads
    }
}

fn collect(node: &Node, names: &mut HashSet<String>) {
    match &node.data {
        Data::Number(_) | Data::Bool(_) => {}
        Data::List(items) => items.iter().for_each(|item| collect(item, names)),
        Data::Table(table) => table.values().for_each(|(_, node)| collect(node, names)),
        Data::Text(text, origin) => {
            let mut note = |expr: &Expr| {
                names.extend(expr.mentions().iter().map(|mention| mention.name.to_owned()))
            };
            match node.expression(text, *origin) {
                Ok(expr) => note(&expr),
                // A slice, a struct's field or text to fill in: any word in it may be a name.
                Err(_) => {
                    for word in text.split(|c: char| !c.is_alphanumeric() && c != '_') {
                        names.insert(word.to_owned());
                        names
                            .extend(node.functions.iter().flat_map(|all| all.reads(word)).cloned());
                    }
                }
            }
        }
    }
}

/// Refuses the mistakes that no kernel's parameter takes, and gives the rest as warnings.
pub(crate) fn check(
    unread: &[Unread],
    steps: &[Step],
    files: &Files,
    is_parameter: &dyn Fn(&str) -> bool,
) -> Result<Vec<Problem>> {
    let leaves_out = |step: &&Step, name: &str| match &step.action {
        Action::Launch(launch) => {
            matches!(&launch.args, Arguments::Named(given) if !given.contains_key(name))
        }
        _ => false,
    };
    let is_bound = |name: &String| {
        is_parameter(name) && Step::flatten(steps).iter().any(|step| leaves_out(step, name))
    };
    let unread = unread.iter().filter(|value| !value.names.iter().any(is_bound));
    unread
        .map(|Unread { complaint, is_mistake, .. }| match is_mistake {
            true => Err(Error::Invalid(Box::new(complaint.clone()))),
            false => Ok(files.problem(complaint)),
        })
        .collect()
}
