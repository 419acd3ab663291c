//! Which values are sure to be the same for every work-item of a group. A barrier that depends only on
//! those needs no check, which spares the barriers that a check takes.

use std::collections::HashSet;

use kernjob_clc::{Kind, Node, Space, Unit};

use crate::builtins::Builtin;
use crate::facts::{Facts, addressed, condition, is_loop, jumps, target, variable, whole_variable};

pub(crate) struct Uniformity<'a> {
    facts: &'a Facts<'a>,
    unit: &'a Unit,
    /// The variables that may differ.
    varying: HashSet<u64>,
}

impl<'a> Uniformity<'a> {
    /// If `unit` `is_linked`, others may call its functions.
    pub(crate) fn of(unit: &'a Unit, is_linked: bool, facts: &'a Facts<'a>) -> Self {
        let mut this = Self { facts, unit, varying: HashSet::new() };
        let functions = || unit.declarations.iter().filter(|function| function.body().is_some());
        if functions().all(|function| facts.first_wait(function).is_none()) {
            return this;
        }
        for function in functions() {
            let has_goto = function.all().any(|node| node.kind == Kind::GotoStmt);
            let is_open = is_linked && !function.is_kernel();
            let unknown = function.all().filter(|node| match node.kind {
                Kind::VarDecl => has_goto || node.ty.is_array() || node.ty.space() == Space::Local,
                Kind::ParmVarDecl => has_goto || is_open,
                _ => false,
            });
            this.varying.extend(unknown.map(|node| node.id).chain(addressed(function)));
        }
        let mut known = usize::MAX;
        while known != this.varying.len() {
            known = this.varying.len();
            functions().for_each(|function| this.spread(function, false));
        }
        this
    }

    /// Marks what `node` gives a varying value, or changes in only some work-items.
    fn spread(&mut self, node: &Node, is_split: bool) {
        let changed = if node.kind == Kind::VarDecl {
            Some(node.id)
        } else {
            target(node).and_then(whole_variable)
        };
        if let Some(changed) =
            changed.filter(|_| is_split && node.kind != Kind::VarDecl || self.varies(node))
        {
            self.varying.insert(changed);
        }
        let callee = node.callee().filter(|name| self.facts.is_defined(name));
        for function in
            self.unit.declarations.iter().filter(|function| Some(&*function.name) == callee)
        {
            let pairs = function.parts(Kind::ParmVarDecl).zip(&node.children[1..]);
            let varying: Vec<_> = pairs
                .filter(|(_, argument)| self.varies(argument))
                .map(|(parameter, _)| parameter.id)
                .collect();
            self.varying.extend(varying);
        }
        let splits = condition(node).is_some_and(|(_, condition)| self.varies(condition))
            || (is_loop(node) || node.kind == Kind::SwitchStmt)
                && node.children.iter().any(|part| self.may_leave_alone(part));
        node.children.iter().for_each(|part| self.spread(part, is_split || splits));
    }

    /// Whether some work-items may jump out of `statement` while others do not.
    pub(crate) fn may_leave_alone(&self, statement: &Node) -> bool {
        let splits =
            |node: &Node| condition(node).is_some_and(|(_, condition)| self.varies(condition));
        !jumps(statement).is_empty()
            && statement.all().any(|node| splits(node) && !jumps(node).is_empty())
    }

    pub(crate) fn varies(&self, expression: &Node) -> bool {
        expression.all().any(|node| match node.kind {
            Kind::DeclRefExpr => variable(node).is_some_and(|id| self.varying.contains(&id)),
            Kind::CallExpr => {
                !matches!(self.facts.builtin(node), Some(Builtin::Other | Builtin::Multiply24))
            }
            // Memory may change between two work-items' reads, unless nothing can write it.
            Kind::ImplicitCastExpr if node.detail == "LValueToRValue" => {
                let ty = &node.children[0].ty;
                let is_fixed =
                    ty.space() == Space::Constant || ty.space() == Space::Global && ty.has("const");
                !is_fixed && (ty.space() != Space::Private || whole_variable(node).is_none())
            }
            _ => false,
        })
    }
}
