//! Declarations in a function: pointers get their origins, and what is not set gets poison.

use std::collections::HashSet;

use kernjob_clc::{Kind, Node, Space};

use super::origin::spelling;
use super::{Edits, Rewriter};
use crate::facts::variable;

/// The private variables of `function` that may be read before they are set.
pub(super) fn unset_variables(function: &Node) -> HashSet<u64> {
    let blocks = || function.all().filter(|node| node.kind == Kind::CompoundStmt);
    let declared = blocks()
        .flat_map(|block| block.parts(Kind::DeclStmt))
        .flat_map(|statement| statement.parts(Kind::VarDecl));
    // Poison is no value of these types.
    let takes_poison = |node: &&Node| {
        let ty = &node.ty;
        !node.flag
            && node.detail.is_empty()
            && ty.space() == Space::Private
            && !ty.resolved.contains('*')
            && !["bool", "const", "event_t", "clk_event_t", "sampler_t", "queue_t"]
                .iter()
                .any(|word| ty.has(word))
    };
    let mut unset: HashSet<_> = declared.filter(takes_poison).map(|node| node.id).collect();
    let uses: Vec<_> = (function.all().filter(|node| node.kind == Kind::DeclRefExpr))
        .filter_map(|node| {
            Some((variable(node).filter(|id| unset.contains(id))?, node.range.start))
        })
        .collect();
    // One is safe if a statement sets it, and all its other uses come later in that block.
    for block in blocks() {
        for statement in &block.children {
            let first =
                if statement.kind == Kind::ForStmt { &statement.children[0] } else { statement };
            if first.kind == Kind::BinaryOperator
                && first.detail == "="
                && let Some(id) = variable(&first.children[0]).filter(|id| unset.contains(id))
                && uses.iter().all(|&(used, at)| {
                    used != id
                        || at == first.range.start
                        || (first.range.end..block.range.end).contains(&at)
                })
            {
                unset.remove(&id);
            }
        }
    }
    unset
}

fn local_variables(statement: &Node) -> impl Iterator<Item = &Node> {
    statement.parts(Kind::VarDecl).filter(|node| node.ty.space() == Space::Local)
}

impl<'a> Rewriter<'a> {
    pub(super) fn block(&mut self, block: &'a Node, edits: &mut Edits) {
        for statement in &block.children {
            if self.function.moved.contains(&statement.id) {
                edits.push((statement.range.clone(), String::new()));
                continue;
            }
            self.visit(statement, edits);
            if statement.kind == Kind::DeclStmt {
                let unset = statement
                    .parts(Kind::VarDecl)
                    .filter(|node| self.function.unset.contains(&node.id));
                let mut code: String = unset
                    .map(|Node { name, .. }| {
                        format!(" kj_fill(KJ_BYTES({name}), sizeof({name}), kj->poison);")
                    })
                    .collect();
                if local_variables(statement).next().is_some() {
                    code += &(self.local_memory(statement) + "kj_wait(); ");
                    // As in `local float tile[16], *p = tile;`, whose object is only now known.
                    for pointer in statement.parts(Kind::VarDecl).filter(|node| node.flag) {
                        if let Some(holder) = self.function.origins.get(&pointer.id).cloned() {
                            code += &format!("{holder} = {}; ", self.origin(&pointer.children[0]));
                        }
                    }
                }
                edits.push((statement.range.end..statement.range.end, code));
            }
        }
    }

    pub(super) fn variable(&mut self, declared: &'a Node, edits: &mut Edits) {
        let is_constant = declared.ty.space() != Space::Private || declared.ty.has("sampler_t");
        let Some(value) = declared.children.first().filter(|_| declared.flag && !is_constant)
        else {
            return;
        };
        match self.function.origins.get(&declared.id).cloned() {
            Some(holder) => {
                let pointer = if value.kind == Kind::InitListExpr {
                    value.children.first().unwrap_or(value)
                } else {
                    value
                };
                let is_inferred = self.unit.text_of(declared).contains("__auto_type");
                let ty = if is_inferred {
                    "__auto_type".to_owned()
                } else {
                    format!("KJ_TYPE({})", declared.name)
                };
                edits.push((pointer.range.clone(), self.with_origin(pointer, &ty, &holder)));
            }
            None => self.visit(value, edits),
        }
    }

    /// The shadow and the objects for the local variables that `statement` declares.
    fn local_memory(&mut self, statement: &Node) -> String {
        let each = local_variables(statement).map(|declared| {
            // Addresses are even, so this id is free.
            let (name, holder, id) =
                (&declared.name, self.holder(declared.id ^ 1), self.variable_id(declared));
            let object = format!(
                "kj_local(kj, (__local uchar *)&{name}, sizeof({name}), {holder}_cells, {id})"
            );
            format!(
                " __local ulong {holder}_cells[(sizeof({name}) >> KJ_LOCAL_SHIFT) + 1]; {}",
                self.register(&holder, &object)
            )
        });
        each.collect()
    }

    /// The declarations of local memory in a kernel's `body`, for its start, where the whole group is
    /// sure to come by. One that needs an earlier type, or would hide a name, stays where it is.
    pub(super) fn move_local_memory(&mut self, body: &'a Node) -> String {
        let (mut code, mut earlier) = (String::new(), HashSet::new());
        for statement in body.parts(Kind::DeclStmt) {
            // Clang's spelling has the values of the constants that give its sizes.
            let respelt = local_variables(statement).map(|Node { ty, name, .. }| {
                format!("{} {name} __attribute__((aligned(128))); ", spelling(ty))
            });
            let spellings = [self.unit.text_of(statement).to_owned(), respelt.collect()];
            let hides_a_name = |local: &Node| {
                let mut before = body.all().take_while(|node| node.id != statement.id);
                before
                    .any(|node| node.refers_to.as_ref().is_some_and(|used| used.name == local.name))
            };
            let stands_alone = |text: &String| {
                text.split(|c: char| !c.is_alphanumeric() && c != '_')
                    .all(|word| !earlier.contains(word))
            };
            if local_variables(statement).count() == statement.children.len()
                && !local_variables(statement).any(hides_a_name)
                && let Some(text) = spellings.into_iter().find(stands_alone)
            {
                code += &(text + &self.local_memory(statement));
                self.function.moved.insert(statement.id);
            } else {
                // Its poison takes a barrier, at which the kernel's own votes may not have the whole group.
                let mut before = body.all().take_while(|node| node.id != statement.id);
                let mut after =
                    body.children.iter().filter(|later| later.range.start > statement.range.start);
                self.output.has_late_local_memory |= local_variables(statement).next().is_some()
                    && before.any(|node| node.kind == Kind::ReturnStmt)
                    && after.all(|later| self.facts.first_wait(later).is_none());
                earlier.extend(
                    statement.all().map(|node| &*node.name).filter(|name| !name.is_empty()),
                );
            }
        }
        code
    }
}
