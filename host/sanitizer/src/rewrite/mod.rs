//! Rewrites a program, one function at a time.
//!
//! A rewrite is a list of edits to the text. Every `function` gets a context, and beside each pointer
//! travels its `origin`: the object that it points into. Each `access` and each `call` of a built-in
//! is checked against that. `variables` are poisoned, and `votes` guard the barriers.

mod access;
mod call;
mod function;
mod origin;
mod variables;
mod votes;

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use kernjob_clc::{Kind, Node, Space, Unit};

use crate::facts::{Facts, target};
use crate::intervals::undisturbed_reads;
use crate::map::{Action, Instrumented, Map, Object, Site};
use crate::uniform::Uniformity;

/// Objects are numbered in 16 bits. The rest go without a name.
const MOST_OBJECTS: usize = 0xffff;
const MOST_SITE_BYTES: usize = 120;

type Edits = Vec<(Range<usize>, String)>;

/// Rewrites the `units` of one program. The error says what cannot be.
pub fn instrument(units: &[Unit]) -> Result<Instrumented, String> {
    let (facts, mut output) = (&Facts::of(units)?, Output::default());
    let rewrite = |unit| {
        let uniformity = &Uniformity::of(unit, units.len() > 1, facts);
        let undisturbed =
            if units.len() == 1 { undisturbed_reads(unit, facts) } else { HashSet::new() };
        Rewriter { undisturbed, ..Rewriter::new(unit, facts, uniformity, &mut output) }.unit()
    };
    let units = units.iter().map(rewrite).collect();
    if output.has_late_local_memory {
        return Err(
            "it declares local memory after a `return`; move that to the kernel's start".to_owned()
        );
    }
    let settings = [
        ("OBJECTS", if output.has_unknown_origins { output.most_kernel_objects } else { 0 }),
        ("SUB_GROUPS", facts.has_sub_group_barriers.into()),
        ("NARROW_WRITES", facts.has_narrow_writes.into()),
        ("FENCES", facts.has_fences.into()),
        ("GLOBAL_VARIABLES", facts.has_global_variables.into()),
    ];
    let settings = settings.map(|(name, value)| format!("#define KJ_{name} {value}\n")).concat();
    Ok(Instrumented { settings, units, map: output.map })
}

/// What the units add up to.
#[derive(Default)]
struct Output {
    map: Map,
    /// Whether any access must find its object by its address.
    has_unknown_origins: bool,
    /// Whether local memory is declared where only some work-items may come.
    has_late_local_memory: bool,
    most_kernel_objects: usize,
}

struct Rewriter<'a> {
    unit: &'a Unit,
    facts: &'a Facts<'a>,
    uniformity: &'a Uniformity<'a>,
    output: &'a mut Output,
    /// The unit's variables, parameters and functions.
    declarations: HashMap<u64, &'a Node>,
    /// The arrays in structs whose length is no limit: those in unions, and short ones at the end.
    open_arrays: HashSet<u64>,
    /// The lvalues whose reads cannot race.
    undisturbed: HashSet<u64>,
    /// The number in the map of each variable that has one.
    numbers: HashMap<u64, usize>,
    names: usize,
    function: Function<'a>,
}

/// What is known of the function that is being rewritten.
#[derive(Default)]
struct Function<'a> {
    /// The variable that holds the origin of each pointer variable, and of some expressions.
    origins: HashMap<u64, String>,
    /// Those of them that are not parameters.
    undeclared: Vec<String>,
    /// The private variables that may be read before they are set.
    unset: HashSet<u64>,
    /// The parts of its text in which a read is meant to see what atomics write.
    peeking: Vec<Range<usize>>,
    /// The parts in which a quotient may be dropped.
    choices: Vec<Range<usize>>,
    /// The calls whose results are dropped.
    dropped: HashSet<u64>,
    votes: votes::Votes<'a>,
    /// How many objects a kernel has told the runtime of.
    objects: usize,
    /// The declarations of local memory that have moved to its start.
    moved: HashSet<u64>,
    result_type: &'a str,
}

impl<'a> Rewriter<'a> {
    fn new(
        unit: &'a Unit,
        facts: &'a Facts<'a>,
        uniformity: &'a Uniformity<'a>,
        output: &'a mut Output,
    ) -> Self {
        let nodes = || unit.declarations.iter().flat_map(Node::all);
        let named = nodes().filter(|node| {
            matches!(node.kind, Kind::VarDecl | Kind::ParmVarDecl | Kind::FunctionDecl)
        });
        let open_arrays = nodes().filter(|node| node.kind == Kind::RecordDecl).flat_map(|record| {
            let last = record.parts(Kind::FieldDecl).last().map(|field| field.id);
            let is_open = move |field: &&Node| {
                record.detail == "union" || Some(field.id) == last && field.ty.len() <= Some(1)
            };
            record.parts(Kind::FieldDecl).filter(is_open).map(|field| field.id)
        });
        Self {
            unit,
            facts,
            uniformity,
            output,
            declarations: named.map(|node| (node.id, node)).collect(),
            open_arrays: open_arrays.collect(),
            undisturbed: HashSet::new(),
            numbers: HashMap::new(),
            names: 0,
            function: Function::default(),
        }
    }

    fn unit(mut self) -> String {
        let mut edits = Edits::new();
        for function in self.unit.declarations.iter().filter(|node| node.kind == Kind::FunctionDecl)
        {
            self.function(function, &mut edits);
        }
        self.apply(0..self.unit.text.len(), edits)
    }

    /// The text in `range` after `edits`. Those at one place keep their order.
    fn apply(&self, range: Range<usize>, mut edits: Edits) -> String {
        edits.sort_by_key(|(range, _)| (range.start, range.end));
        let (mut text, mut done) = (String::new(), range.start);
        // Clang lists some expressions twice.
        for (place, new) in edits {
            if done <= place.start && place.end <= range.end {
                text.extend([&self.unit.text[done..place.start], &new]);
                done = place.end;
            }
        }
        text + &self.unit.text[done..range.end]
    }

    /// `node` as it is rewritten.
    fn render(&mut self, node: &'a Node) -> String {
        let mut edits = Edits::new();
        self.visit(node, &mut edits);
        self.apply(node.range.clone(), edits)
    }

    /// `node` as it is written, with its parts rewritten.
    fn render_parts(&mut self, node: &'a Node) -> String {
        let mut edits = Edits::new();
        node.children.iter().for_each(|part| self.visit(part, &mut edits));
        self.apply(node.range.clone(), edits)
    }

    fn visit(&mut self, node: &'a Node, edits: &mut Edits) {
        if self.vote(node, edits) {
            return;
        }
        let new = match node.kind {
            // These are never run, or must stay constant.
            Kind::UnaryExprOrTypeTraitExpr | Kind::ConstantExpr | Kind::OpaqueValueExpr => return,
            Kind::FunctionDecl => return self.function_in_a_block(node, edits),
            Kind::VarDecl => return self.variable(node, edits),
            Kind::CompoundStmt => return self.block(node, edits),
            Kind::CallExpr => self.call(node),
            Kind::ImplicitCastExpr if node.detail == "LValueToRValue" => self.read(node),
            Kind::BinaryOperator if matches!(&*node.detail, "/" | "%") => {
                return self.operands(node, edits);
            }
            _ if target(node).is_some() => match self.write(node) {
                None => return self.operands(node, edits),
                new => new,
            },
            _ => self.keep_origin(node),
        };
        match new {
            Some(new) => edits.push((node.range.clone(), new)),
            None => node.children.iter().for_each(|part| self.visit(part, edits)),
        }
    }

    /// Rewrites the operands of an operator that stays.
    fn operands(&mut self, node: &'a Node, edits: &mut Edits) {
        self.visit(&node.children[0], edits);
        if let Some(right) = node.children.get(1) {
            edits.push((right.range.clone(), self.right_operand(node)));
        }
    }

    /// A name that the program does not use.
    fn name(&mut self) -> String {
        self.names += 1;
        format!("kj_{}", self.names)
    }

    /// Adds to `code` a variable with the value of `expression`, and gives its name.
    fn keep(&mut self, expression: &str, code: &mut String) -> String {
        let name = self.name();
        *code += &format!("__auto_type {name} = ({expression}); ");
        name
    }

    fn site(&mut self, node: &Node, action: Action) -> usize {
        let ((file, line), text) = (self.unit.lines.of(node.range.start), self.unit.text_of(node));
        let text = text[..text.floor_char_boundary(MOST_SITE_BYTES)].to_owned();
        self.output.map.sites.push(Site { file: file.to_owned(), line, text, action });
        self.output.map.sites.len() - 1
    }

    /// The number of a variable, or of a kernel's `parameter`.
    fn number(&mut self, variable: &Node, parameter: Option<usize>) -> usize {
        let objects = &mut self.output.map.objects;
        *self.numbers.entry(variable.id).or_insert_with(|| {
            if objects.len() == MOST_OBJECTS {
                return 0;
            }
            let ty = &variable.ty;
            let sizes = ty.resolved.split('[').skip(1).filter(|_| ty.is_array());
            let shape = sizes.filter_map(|size| size.split(']').next()?.parse().ok()).collect();
            let space = match parameter {
                Some(_) if ty.is_pointer() => ty.target_space(),
                Some(_) => Space::Global,
                None => ty.space(),
            };
            objects.push(Object { name: variable.name.clone(), space, parameter, shape });
            objects.len()
        })
    }
}
