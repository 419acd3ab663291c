//! A function's further parameters, and what it does before its body.

use std::collections::HashSet;
use std::ops::Range;

use kernjob_clc::{Kind, Node, Space};

use super::origin::{NOTHING, has_origin};
use super::variables::unset_variables;
use super::{Edits, Function, Rewriter};
use crate::builtins::Builtin;
use crate::facts::{addressed, condition, is_loop, variable};
use crate::map::Extra;

/// A kernel that another calls is there twice, once as a plain function of this name.
pub(super) fn inner_name(kernel: &str) -> String {
    format!("kj_inner_{kernel}")
}

impl<'a> Rewriter<'a> {
    pub(super) fn function(&mut self, function: &'a Node, edits: &mut Edits) {
        let Some(list) =
            self.parameter_list(function).filter(|_| self.facts.is_defined(&function.name))
        else {
            return;
        };
        if self.facts.is_called_kernel(&function.name) {
            let mut inner = Edits::new();
            self.rewrite(function, &list, false, &mut inner);
            let end = function.body().map_or(list.end + 1, |body| body.range.end);
            let text = self.apply(list.start..end, inner);
            let start = self.unit.text[..function.range.start]
                .rfind([';', '}', '\n'])
                .map_or(0, |at| at + 1);
            edits.push((
                start..start,
                format!("static void {}({text};\n", inner_name(&function.name)),
            ));
        }
        // A plain `inline` function has no body to link with, should it have grown too large to inline.
        if self.unit.text[function.range.start..function.name_at].contains("inline") {
            edits.push((
                function.range.start..function.range.start,
                "__attribute__((always_inline)) ".to_owned(),
            ));
        }
        self.rewrite(function, &list, function.is_kernel(), edits);
    }

    /// Rewrites a declaration in another function's body.
    pub(super) fn function_in_a_block(&mut self, function: &'a Node, edits: &mut Edits) {
        let outer = std::mem::take(&mut self.function);
        self.function(function, edits);
        self.function = outer;
    }

    /// What stands between the parentheses after its name.
    fn parameter_list(&self, function: &Node) -> Option<Range<usize>> {
        let start = function.name_at
            + self.unit.text.get(function.name_at..function.range.end)?.find('(')?
            + 1;
        let mut depth = 1;
        let len = self.unit.text[start..].find(|c| {
            depth += i32::from(c == '(') - i32::from(c == ')');
            depth == 0
        });
        Some(start..start + len?)
    }

    fn rewrite(
        &mut self,
        function: &'a Node,
        list: &Range<usize>,
        as_kernel: bool,
        edits: &mut Edits,
    ) {
        self.function = self.survey(function);
        let mut start = String::new();
        let added = if as_kernel {
            self.kernel_parameters(function, &mut start)
        } else {
            self.helper_parameters(function)
        };
        edits.push(match function.parts(Kind::ParmVarDecl).next() {
            Some(_) => (list.end..list.end, format!(", {added}")),
            None => (list.clone(), added),
        });
        let Some(body) = function.body() else { return };
        // A pointer whose address is taken can change unseen.
        let escaped: HashSet<_> = addressed(body).collect();
        self.function.origins.retain(|id, _| !escaped.contains(id));
        let pointers = body.all().filter(|node| node.kind == Kind::VarDecl && node.ty.is_pointer());
        for pointer in
            pointers.filter(|node| node.ty.space() == Space::Private && !escaped.contains(&node.id))
        {
            self.holder(pointer.id);
        }
        self.plan_votes(body);
        if as_kernel {
            start = self.start_of_kernel(function, body, start);
        }
        let mut inner = Edits::new();
        self.visit(body, &mut inner);
        self.output.most_kernel_objects =
            self.output.most_kernel_objects.max(self.function.objects);
        let holders: String = self
            .function
            .undeclared
            .iter()
            .map(|name| format!("kj_object {name} = {NOTHING}; "))
            .collect();
        edits.push((body.range.start + 1..body.range.start + 1, format!(" {holders}{start}")));
        edits.append(&mut inner);
    }

    fn survey(&self, function: &'a Node) -> Function<'a> {
        let is_atomic = |node: &Node| self.facts.builtin(node) == Some(Builtin::Atomic);
        let swaps = |node: &Node| {
            is_atomic(node)
                && node
                    .callee()
                    .is_some_and(|name| name.contains("cmpxchg") || name.contains("compare"))
        };
        let calls_a_swap = |call: &Node| {
            let mut callees = self
                .unit
                .declarations
                .iter()
                .filter(|function| Some(&*function.name) == call.callee());
            callees.any(|function| function.all().any(swaps))
        };
        let retries = |node: &Node| {
            is_loop(node) && condition(node).is_some_and(|(_, test)| test.all().any(calls_a_swap))
        };
        // As in `old = *p; atomic_cmpxchg(p, old, …)` and `if (v > *p) atomic_max(p, v)`.
        let peeking = function.all().flat_map(|node| match node.kind {
            Kind::FunctionDecl if node.all().any(|node| swaps(node) || retries(node)) => vec![node],
            Kind::IfStmt if node.children[1].all().any(is_atomic) => {
                let keeps_a_bound = node.children[1]
                    .all()
                    .filter(|call| is_atomic(call))
                    .filter_map(Node::callee)
                    .any(|name| name.contains("_min") || name.contains("_max"));
                let tested = node.children[0].all().filter_map(variable).filter(|_| keeps_a_bound);
                tested
                    .filter_map(|id| self.declarations.get(&id).copied())
                    .chain([&node.children[0]])
                    .collect()
            }
            _ => Vec::new(),
        });
        // For vectors, both sides of a choice are computed.
        let choices = function.all().filter(|node| {
            node.kind == Kind::ConditionalOperator && node.children[0].ty.lanes > 1
                || node.callee() == Some("select")
        });
        let statements = function.all().flat_map(|node| match node.kind {
            Kind::CompoundStmt => &node.children[..],
            Kind::IfStmt => &node.children[1..],
            Kind::ForStmt | Kind::WhileStmt => &node.children[node.children.len() - 1..],
            _ => &[],
        });
        Function {
            unset: unset_variables(function),
            peeking: peeking.map(|node| node.range.clone()).collect(),
            choices: choices.map(|node| node.range.clone()).collect(),
            dropped: statements.map(|statement| statement.id).collect(),
            result_type: function.ty.written.split('(').next().unwrap_or_default().trim(),
            ..Function::default()
        }
    }

    fn helper_parameters(&mut self, function: &Node) -> String {
        let mut added = "kj_context kj".to_owned();
        for parameter in
            function.parts(Kind::ParmVarDecl).filter(|parameter| has_origin(&parameter.ty))
        {
            let name = self.name();
            added += &format!(", kj_object {name}");
            self.function.origins.insert(parameter.id, name);
        }
        added
    }

    /// Adds to `start` what turns them into objects.
    fn kernel_parameters(&mut self, kernel: &Node, start: &mut String) -> String {
        let (mut added, mut extras) =
            ("__global uint *kj_findings, uint4 kj_run".to_owned(), Vec::new());
        for (position, parameter) in kernel
            .parts(Kind::ParmVarDecl)
            .enumerate()
            .filter(|(_, parameter)| has_origin(&parameter.ty))
        {
            let (name, holder, number) = (
                &parameter.name,
                self.holder(parameter.id),
                self.number(parameter, Some(position)),
            );
            let (facts, cells, ty) =
                (format!("{holder}_facts"), format!("{holder}_cells"), &parameter.ty);
            // `void` and a struct that is only declared have no size.
            let has_size = !ty.resolved.contains("void") && !ty.resolved.contains("struct ");
            let id = format!(
                "kj_id({number}, {})",
                if has_size { format!("sizeof({name}[0])") } else { "1".to_owned() }
            );
            let (extra, object) = match ty.target_space() {
                _ if ty.is_image() => (None, format!("kj_new(0, 0, {number}, 0)")),
                _ if !ty.is_pointer() => {
                    (Some(Extra::Sampler), format!("kj_new(0, 0, 0, {facts}.y)"))
                }
                Space::Local => (
                    Some(Extra::Local),
                    format!("kj_local(kj, (__local uchar *){name}, {facts}.x, {cells}, {id})"),
                ),
                _ => (
                    Some(Extra::Buffer),
                    format!("kj_argument((ulong){name}, {facts}, {cells}, {id})"),
                ),
            };
            added += &match extra {
                Some(Extra::Buffer) => format!(", ulong2 {facts}, __global ulong *{cells}"),
                Some(Extra::Local) => format!(", ulong2 {facts}, __local ulong *{cells}"),
                Some(Extra::Sampler) => format!(", ulong2 {facts}"),
                None => String::new(),
            };
            *start += &if ty.is_pointer() {
                self.register(&holder, &object)
            } else {
                format!("{holder} = {object}; ")
            };
            extras.extend(extra.map(|extra| (position, extra)));
        }
        self.output.map.kernels.insert(kernel.name.clone(), extras);
        added
    }

    /// Puts `object` in `holder`, and where a pointer of unknown origin can find it.
    pub(super) fn register(&mut self, holder: &str, object: &str) -> String {
        self.function.objects += 1;
        format!(
            "{holder} = {object};\n#if KJ_OBJECTS\nkj->objects[{}] = {holder};\n#endif\n",
            self.function.objects - 1
        )
    }

    fn start_of_kernel(&mut self, kernel: &Node, body: &'a Node, parameters: String) -> String {
        let waits = self.facts.first_wait(body).is_some();
        let locals = self.move_local_memory(body);
        let has_local = !locals.is_empty()
            || self.output.map.kernels[&kernel.name]
                .iter()
                .any(|(_, extra)| *extra == Extra::Local);
        let (words, shared) =
            if waits { ("__local uint kj_shared[3]; ", "kj_shared") } else { ("", "0") };
        let wait = if waits || has_local { "kj_wait(); " } else { "" };
        format!(
            "{words}kj_state kj_own; kj_context kj = &kj_own; kj_start(kj, kj_findings, {shared}, kj_run); {parameters}{locals}{wait}"
        )
    }
}
