//! Finds barriers that only some work-items reach, before they do.
//!
//! Counting at the barrier would not do: it may hang a GPU, and a CPU driver sends the whole group
//! the first work-item's way. So the group votes on each condition that decides whether it comes there.

use std::collections::HashMap;

use kernjob_clc::{Kind, Node};

use super::{Edits, Rewriter};
use crate::facts::{condition, is_loop, jumps};
use crate::map::Action;

#[derive(Default)]
pub(super) struct Votes<'a> {
    /// The conditions to vote on, each with the barrier that it decides about.
    conditions: HashMap<u64, (&'a Node, Kind)>,
    /// The statements that some work-items may jump out of, with the jumps that skip a barrier.
    exits: HashMap<u64, (&'a Node, Vec<&'a Node>)>,
    /// Those jumps, each with the name that its statement's variables start with.
    jumps: HashMap<u64, String>,
}

/// The barrier that each kind of jump would skip.
#[derive(Clone, Copy, Default)]
struct Skipped<'a> {
    by_continue: Option<&'a Node>,
    by_break: Option<&'a Node>,
    by_return: Option<&'a Node>,
}

impl<'a> Skipped<'a> {
    fn by(self, jump: &Node) -> Option<&'a Node> {
        match jump.kind {
            Kind::ContinueStmt => self.by_continue,
            Kind::BreakStmt => self.by_break,
            _ => self.by_return,
        }
    }
}

/// A jump's number in a vote, where 0 is for none.
fn choice(jump: &Node) -> u32 {
    match jump.kind {
        Kind::ReturnStmt => 1,
        Kind::BreakStmt => 2,
        _ => 3,
    }
}

impl<'a> Rewriter<'a> {
    pub(super) fn plan_votes(&mut self, body: &'a Node) {
        self.plan(body, Skipped::default());
    }

    /// The whole group comes to `node` together.
    fn plan(&mut self, node: &'a Node, skipped: Skipped<'a>) {
        let Some(inside) = self.facts.first_wait(node) else {
            let exits: Vec<_> =
                jumps(node).into_iter().filter(|jump| skipped.by(jump).is_some()).collect();
            if let Some(barrier) = exits.first().and_then(|jump| skipped.by(jump))
                && self.uniformity.may_leave_alone(node)
            {
                match node.kind {
                    // A label must stay within reach of its `switch`.
                    Kind::CaseStmt | Kind::DefaultStmt | Kind::LabelStmt => {
                        self.plan(&node.children[node.children.len() - 1], skipped)
                    }
                    _ => _ = self.function.votes.exits.insert(node.id, (barrier, exits)),
                }
            }
            return;
        };
        if let Some((position, condition)) =
            condition(node).filter(|(_, condition)| self.uniformity.varies(condition))
        {
            let decided = if is_loop(node) {
                Some(inside)
            } else {
                node.children[position + 1..].iter().find_map(|part| self.facts.first_wait(part))
            };
            self.function
                .votes
                .conditions
                .extend(decided.map(|barrier| (condition.id, (barrier, node.kind))));
        }
        let mut skipped = match node.kind {
            _ if is_loop(node) => {
                Skipped { by_continue: None, by_break: Some(inside), by_return: Some(inside) }
            }
            Kind::SwitchStmt => Skipped { by_break: None, ..skipped },
            _ => skipped,
        };
        for part in node.children.iter().rev() {
            self.plan(part, skipped);
            if let Some(barrier) =
                self.facts.first_wait(part).filter(|_| node.kind == Kind::CompoundStmt)
            {
                skipped = Skipped {
                    by_continue: Some(barrier),
                    by_break: Some(barrier),
                    by_return: Some(barrier),
                };
            }
        }
    }

    /// Rewrites `node` if a vote concerns it, or if it returns a pointer.
    pub(super) fn vote(&mut self, node: &'a Node, edits: &mut Edits) -> bool {
        if let Some((barrier, owner)) = self.function.votes.conditions.remove(&node.id) {
            let (site, value) = (self.deciding(node, barrier), self.render(node));
            let vote = match owner {
                Kind::SwitchStmt => format!("(int)kj_vote(kj, {site}, ({value}), 0x80000000u)"),
                _ => format!("kj_vote(kj, {site}, ({value}) ? 1 : 0, 0)"),
            };
            edits.push((node.range.clone(), vote));
        } else if let Some((barrier, exits)) = self.function.votes.exits.remove(&node.id) {
            edits.push((
                node.range.start..self.end_of(node),
                self.vote_on_exits(node, barrier, &exits),
            ));
        } else if let Some(name) = self.function.votes.jumps.remove(&node.id) {
            let kept = if self.function.result_type == "void" {
                String::new()
            } else {
                format!("{name}_result = ")
            };
            let result = self.result(node).map(|value| format!("{kept}{value}; "));
            let jump = format!(
                "{{ {}{name} = {}; goto {name}_end; }}",
                result.unwrap_or_default(),
                choice(node)
            );
            edits.push((node.range.start..self.end_of(node), jump));
        } else if node.kind == Kind::ReturnStmt && !node.children.is_empty() {
            let value = self.result(node).unwrap_or_default();
            edits.push((node.children[0].range.clone(), format!(" {value}")));
        } else {
            return false;
        }
        true
    }

    /// The value of a `return`.
    fn result(&mut self, jump: &'a Node) -> Option<String> {
        let value = jump.children.first()?;
        Some(match value.ty.is_pointer() {
            true => self.with_origin(value, &super::origin::spelling(&value.ty), "kj->returned"),
            false => format!("({})", self.render(value)),
        })
    }

    /// `statement`, whose jumps wait for a vote at its end.
    fn vote_on_exits(
        &mut self,
        statement: &'a Node,
        barrier: &'a Node,
        exits: &[&'a Node],
    ) -> String {
        let (name, mut inner) = (self.name(), Edits::new());
        self.function.votes.jumps.extend(exits.iter().map(|jump| (jump.id, name.clone())));
        self.visit(statement, &mut inner);
        let text = self.apply(statement.range.start..self.end_of(statement), inner);
        let (ty, site) = (self.function.result_type, self.deciding(exits[0], barrier));
        let (result, returned) = match ty {
            "void" => (String::new(), "return".to_owned()),
            _ => (
                format!("KJ_TYPE(*({ty} *)0) {name}_result = KJ_ZERO({name}_result); "),
                format!("return {name}_result"),
            ),
        };
        let taken = [(1, &*returned), (2, "break"), (3, "continue")].into_iter();
        let taken = taken.filter(|(number, _)| exits.iter().any(|jump| choice(jump) == *number));
        let jumps: String =
            taken.map(|(number, jump)| format!("if ({name} == {number}) {jump}; ")).collect();
        let out = choice(exits[0]);
        format!(
            "{{ uint {name} = 0; {result}\n{text}\n{name}_end: {name} = kj_vote(kj, {site}, {name}, {out}); {jumps}}}"
        )
    }

    /// The site of `decision`, which follows that of the `barrier` that it decides about.
    pub(super) fn deciding(&mut self, decision: &Node, mut barrier: &'a Node) -> usize {
        // It may be a call of a function that has the barrier.
        let functions = self.unit.declarations.iter();
        while let Some(inner) = (functions
            .clone()
            .filter(|function| Some(&*function.name) == barrier.callee()))
        .find_map(|function| {
            self.facts.first_wait(function).filter(|inner| inner.range.end < barrier.range.start)
        }) {
            barrier = inner;
        }
        self.site(barrier, Action::Wait);
        self.site(decision, Action::Decide)
    }

    /// Where `statement` ends. Clang leaves out most semicolons.
    fn end_of(&self, statement: &Node) -> usize {
        use Kind::*;
        let end = statement.range.end;
        match (statement.kind, statement.children.last()) {
            (CompoundStmt | DeclStmt | NullStmt, _) => end,
            (
                IfStmt | ForStmt | WhileStmt | SwitchStmt | LabelStmt | CaseStmt | DefaultStmt
                | AttributedStmt,
                Some(last),
            ) => self.end_of(last),
            _ => self.unit.text[end..].find(';').map_or(end, |len| end + len + 1),
        }
    }
}
