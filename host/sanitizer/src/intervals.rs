//! Which reads of local memory no write can meet, since a barrier always lies between. They cannot
//! race, and they are most of a tiled kernel's work.
//!
//! An interval is all that can run from one barrier to the next, and has that barrier's id.

use std::collections::{BTreeSet, HashMap, HashSet};

use kernjob_clc::{Kind, Node, Space, Unit};

use crate::builtins::Builtin;
use crate::facts::{Facts, is_loop, target, whole_variable};

type Intervals = BTreeSet<u64>;

/// Past this many nodes, the search costs more than it saves.
const MOST_VISITS: usize = 1 << 20;

/// The lvalues in `unit` whose reads cannot race. No other unit may call its functions.
pub(crate) fn undisturbed_reads(unit: &Unit, facts: &Facts<'_>) -> HashSet<u64> {
    let functions = || unit.declarations.iter().filter(|function| function.body().is_some());
    let nodes = || functions().flat_map(Node::all);
    if nodes().all(|node| node.ty.space() != Space::Local)
        || nodes().any(|node| node.kind == Kind::GotoStmt)
    {
        return HashSet::new();
    }
    let mut walk = Walk {
        unit,
        facts,
        reads: HashMap::new(),
        writes: HashSet::new(),
        jumped: Intervals::new(),
        visits: 0,
    };
    functions()
        .filter(|function| function.is_kernel())
        .for_each(|kernel| _ = walk.visit(kernel, [kernel.id].into()));
    let is_undisturbed = |(read, intervals): &(Option<u64>, Intervals)| {
        walk.writes.iter().all(|(written, interval)| {
            !intervals.contains(interval) || read.zip(*written).is_some_and(|(a, b)| a != b)
        })
    };
    let reads = walk.reads.iter().filter(|_| walk.visits < MOST_VISITS);
    reads.filter(|(_, read)| is_undisturbed(read)).map(|(id, _)| *id).collect()
}

struct Walk<'a> {
    unit: &'a Unit,
    facts: &'a Facts<'a>,
    /// Each read's variable, unless it goes through a pointer, and the intervals that it may be in.
    reads: HashMap<u64, (Option<u64>, Intervals)>,
    writes: HashSet<(Option<u64>, u64)>,
    /// The intervals of the function's jumps so far. They are taken to land wherever any could.
    jumped: Intervals,
    visits: usize,
}

fn may_be_local(space: Space) -> bool {
    matches!(space, Space::Local | Space::Generic)
}

impl Walk<'_> {
    /// The intervals after `node`, from those before it.
    fn visit(&mut self, node: &Node, mut now: Intervals) -> Intervals {
        self.visits += 1;
        match node.kind {
            _ if self.visits >= MOST_VISITS => now,
            Kind::FunctionDecl => {
                let outer = std::mem::take(&mut self.jumped);
                let end = node.body().map_or(now.clone(), |body| self.visit(body, now));
                &end | &std::mem::replace(&mut self.jumped, outer)
            }
            Kind::CompoundStmt => node.children.iter().fold(now, |now, statement| {
                let is_barrier = self.facts.builtin(statement) == Some(Builtin::Barrier)
                    && self.orders_local_memory(&statement.children[1]);
                if is_barrier { [statement.id].into() } else { self.visit(statement, now) }
            }),
            // A label may be jumped to, past the barriers before it.
            Kind::CaseStmt | Kind::DefaultStmt => self.in_any_order(node, &now | &self.jumped),
            _ if is_loop(node) || node.kind == Kind::SwitchStmt => loop {
                self.jumped.extend(now.iter().filter(|_| node.kind == Kind::SwitchStmt));
                let after = &self.in_any_order(node, now.clone()) | &self.jumped;
                if after == now {
                    return now;
                }
                now = after;
            },
            _ => {
                let mut after = self.in_any_order(node, now);
                self.note(node, &after);
                let callee = node.callee();
                for function in
                    self.unit.declarations.iter().filter(|function| callee == Some(&function.name))
                {
                    after = &self.visit(function, after.clone()) | &after;
                }
                if matches!(node.kind, Kind::ReturnStmt | Kind::BreakStmt | Kind::ContinueStmt) {
                    self.jumped.extend(&after);
                }
                after
            }
        }
    }

    /// Each part may run or not, before or after any other.
    fn in_any_order(&mut self, node: &Node, mut now: Intervals) -> Intervals {
        loop {
            let after = node
                .children
                .iter()
                .fold(now.clone(), |all, part| &self.visit(part, now.clone()) | &all);
            if after == now {
                return now;
            }
            now = after;
        }
    }

    /// Whether `fences` is a plain list that has the local one.
    fn orders_local_memory(&self, fences: &Node) -> bool {
        let text = self.unit.text_of(fences);
        text.contains("CLK_LOCAL_MEM_FENCE")
            && text.chars().all(|c| c.is_ascii_uppercase() || "_|() \t\n".contains(c))
    }

    fn note(&mut self, node: &Node, now: &Intervals) {
        let writes_through =
            |argument: &Node| argument.ty.is_pointer() && may_be_local(argument.ty.target_space());
        let written = match self.facts.builtin(node) {
            Some(Builtin::Vector { writes: false, .. }) => None,
            Some(_) => node.children[1..].iter().any(writes_through).then_some(None),
            None => {
                target(node).filter(|lvalue| may_be_local(lvalue.ty.space())).map(whole_variable)
            }
        };
        self.writes.extend(
            written
                .iter()
                .flat_map(|&variable| now.iter().map(move |&interval| (variable, interval))),
        );
        if let Some(lvalue) = node
            .children
            .first()
            .filter(|lvalue| node.detail == "LValueToRValue" && lvalue.ty.space() == Space::Local)
        {
            self.reads
                .entry(lvalue.id)
                .or_insert_with(|| (whole_variable(lvalue), Intervals::new()))
                .1
                .extend(now);
        }
    }
}
