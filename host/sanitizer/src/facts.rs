//! What is known of a whole program, over all its units.

use std::collections::HashSet;

use kernjob_clc::{Kind, Node, Space, Unit};

use crate::builtins::Builtin;

pub(crate) struct Facts<'a> {
    /// The functions that it defines, and of those the kernels.
    defined: HashSet<&'a str>,
    kernels: HashSet<&'a str>,
    /// Those in which the whole work-group waits, directly or not.
    waiting: HashSet<&'a str>,
    called: HashSet<&'a str>,
    pub has_sub_group_barriers: bool,
    /// Whether atomics may order other accesses.
    pub has_fences: bool,
    pub has_global_variables: bool,
    /// Whether it may write a part of a word.
    pub has_narrow_writes: bool,
}

impl<'a> Facts<'a> {
    /// The error says what it has that cannot be rewritten.
    pub(crate) fn of(units: &'a [Unit]) -> Result<Self, String> {
        let declarations = || units.iter().flat_map(|unit| &unit.declarations);
        let nodes = || declarations().flat_map(Node::all);
        if nodes().any(|node| node.kind == Kind::BlockExpr) {
            return Err("it has blocks, as `enqueue_kernel` takes".to_owned());
        }
        let functions = || declarations().filter(|node| node.body().is_some());
        let called: HashSet<_> = nodes().filter_map(Node::callee).collect();
        let calls = |builtin| called.iter().any(|name| Builtin::named(name) == builtin);
        // OpenCL 2.0's atomics are ordered unless they say otherwise.
        let orders = |call: &Node| {
            let is_ordered = |name: &str| {
                ["load", "store", "fetch", "exchange", "flag"]
                    .iter()
                    .any(|word| name.contains(word))
            };
            let mut names = call.all().filter_map(|node| node.refers_to.as_ref());
            call.callee().is_some_and(|name| name.starts_with("atomic_") && is_ordered(name))
                && names.all(|used| used.name != "memory_order_relaxed")
        };
        let mut facts = Self {
            defined: functions().map(|function| &*function.name).collect(),
            kernels: functions()
                .filter(|function| function.is_kernel())
                .map(|kernel| &*kernel.name)
                .collect(),
            waiting: HashSet::new(),
            has_sub_group_barriers: calls(Builtin::SubGroupBarrier),
            has_fences: calls(Builtin::Fence) && calls(Builtin::Atomic) || nodes().any(orders),
            has_global_variables: nodes()
                .any(|node| node.kind == Kind::VarDecl && node.ty.space() == Space::Global),
            has_narrow_writes: called.iter().any(|name| name.starts_with("vstore"))
                || nodes()
                    .filter_map(target)
                    .any(|lvalue| ["char", "short", "half"].iter().any(|name| lvalue.ty.has(name))),
            called,
        };
        while let Some(next) = functions().find(|function| {
            !facts.waiting.contains(&*function.name) && facts.first_wait(function).is_some()
        }) {
            facts.waiting.insert(&next.name);
        }
        Ok(facts)
    }

    pub(crate) fn is_defined(&self, function: &str) -> bool {
        self.defined.contains(function)
    }

    /// Whether `function` is a kernel that another calls.
    pub(crate) fn is_called_kernel(&self, function: &str) -> bool {
        self.kernels.contains(function) && self.called.contains(function)
    }

    /// What `call` is, unless the program defines a function of that name.
    pub(crate) fn builtin(&self, call: &Node) -> Option<Builtin> {
        call.callee().filter(|name| !self.is_defined(name)).map(Builtin::named)
    }

    /// The first call in `node` that every work-item of a group must reach.
    pub(crate) fn first_wait<'n>(&self, node: &'n Node) -> Option<&'n Node> {
        node.all().find(|node| {
            self.builtin(node).is_some_and(Builtin::needs_the_group)
                || node.callee().is_some_and(|name| self.waiting.contains(name))
        })
    }
}

/// The variable that `node` names, if it is only a name.
pub(crate) fn variable(node: &Node) -> Option<u64> {
    let node = node.bare();
    let used = node.refers_to.as_ref().filter(|_| node.kind == Kind::DeclRefExpr)?;
    matches!(used.kind, Kind::VarDecl | Kind::ParmVarDecl).then_some(used.id)
}

/// The variable of which the lvalue `node` is all or a part.
pub(crate) fn whole_variable(node: &Node) -> Option<u64> {
    let node = node.bare();
    match node.kind {
        Kind::MemberExpr | Kind::ExtVectorElementExpr | Kind::ArraySubscriptExpr => {
            let whole = node.children[0].bare();
            whole_variable(whole).filter(|_| !whole.ty.is_pointer())
        }
        _ => variable(node),
    }
}

/// What `node` changes, if it is an assignment, `++` or `--`.
pub(crate) fn target(node: &Node) -> Option<&Node> {
    let changes = match node.kind {
        Kind::BinaryOperator => node.detail == "=",
        Kind::UnaryOperator => matches!(&*node.detail, "++" | "--"),
        kind => kind == Kind::CompoundAssignOperator,
    };
    node.children.first().filter(|_| changes)
}

/// The variables in `node` whose address is taken with `&`.
pub(crate) fn addressed(node: &Node) -> impl Iterator<Item = u64> {
    let addresses =
        node.all().filter(|node| node.kind == Kind::UnaryOperator && node.detail == "&");
    addresses.filter_map(|address| whole_variable(&address.children[0]))
}

/// The condition of an `if`, a loop, a `switch`, a `?:`, a `&&` or a `||`, and its position among the parts.
pub(crate) fn condition(node: &Node) -> Option<(usize, &Node)> {
    let position = match node.kind {
        Kind::IfStmt | Kind::WhileStmt | Kind::SwitchStmt | Kind::ConditionalOperator => 0,
        Kind::BinaryOperator if matches!(&*node.detail, "&&" | "||") => 0,
        Kind::DoStmt => 1,
        Kind::ForStmt => 2,
        _ => return None,
    };
    Some((position, &node.children[position]))
        .filter(|(_, condition)| condition.kind != Kind::Absent)
}

pub(crate) fn is_loop(node: &Node) -> bool {
    matches!(node.kind, Kind::ForStmt | Kind::WhileStmt | Kind::DoStmt)
}

/// The `return`, `break` and `continue` statements that leave `node`.
pub(crate) fn jumps(node: &Node) -> Vec<&Node> {
    if matches!(node.kind, Kind::ReturnStmt | Kind::BreakStmt | Kind::ContinueStmt) {
        return vec![node];
    }
    let leaves = |jump: &&Node| match jump.kind {
        Kind::BreakStmt => !is_loop(node) && node.kind != Kind::SwitchStmt,
        Kind::ContinueStmt => !is_loop(node),
        _ => true,
    };
    node.children.iter().flat_map(jumps).filter(leaves).collect()
}
