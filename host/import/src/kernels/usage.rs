//! Follows a kernel's parameters through its variables and calls, to see how it uses each.
//!
//! Each statement is looked at once, in order, so this is evidence and no proof.

use std::collections::{BTreeSet, HashMap};

use kernjob_array::Element;
use kernjob_clc::{Kind, Node};

use super::sum::{Sum, Symbol};
use kernjob_clc::Types;

/// Past this many, calls are not followed.
const MOST_CALLS: usize = 2000;

/// What a kernel does with its parameters.
#[derive(Clone, Debug, Default)]
pub struct Usage {
    /// One for each parameter.
    pub parameters: Vec<Use>,
    /// For each axis, the parameter that the work-item's id must be below.
    pub limits: [Option<usize>; 3],
    /// Whether the size of its work-groups matters.
    pub has_groups: bool,
    /// The names of the fields that it assigns, of whichever struct.
    pub assigned_fields: BTreeSet<String>,
}

/// What a kernel does with one parameter.
#[derive(Clone, Debug, Default)]
pub struct Use {
    /// Whether it reads an element that it has not written.
    pub is_read: bool,
    /// The index of each write, where that is known.
    pub writes: Vec<Option<Sum>>,
    /// The same for every access.
    pub accesses: Vec<Option<Sum>>,
    /// Whether it is added to atomically.
    pub is_counter: bool,
    /// Whether its contents become an index, an integer divisor or a loop's condition.
    pub steers: bool,
    /// The type that the pointer is last cast to, or that an image's pixels are taken as.
    pub seen_as: Option<Element>,
}

#[derive(Clone, Default)]
struct Value {
    /// The parameters that it may point into.
    targets: BTreeSet<usize>,
    /// The number, or a pointer's offset in elements.
    sum: Option<Sum>,
    /// The parameters whose contents it was computed from.
    sources: BTreeSet<usize>,
}

impl Value {
    fn number(sum: Option<Sum>) -> Self {
        Self { sum, ..Self::default() }
    }

    /// Some mix of the two.
    fn with(&self, other: &Self) -> Self {
        let (targets, sources) = (&self.targets | &other.targets, &self.sources | &other.sources);
        Self { targets, sum: None, sources }
    }

    fn combined(&self, operator: &str, other: &Self) -> Self {
        let sum = self.sum.as_ref().zip(other.sum.as_ref()).and_then(|(a, b)| match operator {
            "+" => a.plus(b),
            "-" => a.plus(&b.times(&Sum::constant(-1))?),
            "*" => a.times(b),
            _ => None,
        });
        Self { sum, ..self.with(other) }
    }

    fn symbol(&self) -> Option<Symbol> {
        self.sum.as_ref()?.symbol()
    }
}

/// What an lvalue stands for.
enum Place {
    Variable(u64),
    /// A field, a lane or an element of a variable.
    Part(u64),
    Memory(Value),
}

struct Walk<'a> {
    functions: &'a HashMap<&'a str, &'a Node>,
    types: &'a Types,
    variables: HashMap<u64, Value>,
    returned: Option<Value>,
    calls: usize,
    usage: Usage,
}

/// The usage in `kernel`, which may call the `functions`.
pub(super) fn of(kernel: &Node, functions: &HashMap<&str, &Node>, types: &Types) -> Usage {
    let (variables, usage) = Default::default();
    let mut walk = Walk { functions, types, variables, returned: None, calls: 0, usage };
    let argument = |(position, parameter): (usize, &Node)| {
        if parameter.ty.is_pointer() || parameter.ty.is_image() {
            Value { targets: [position].into(), ..Value::number(Some(Sum::default())) }
        } else {
            Value::number(Some(Sum::of(Symbol::Parameter(position))))
        }
    };
    let arguments: Vec<_> = kernel.parts(Kind::ParmVarDecl).enumerate().map(argument).collect();
    walk.usage.parameters.resize(arguments.len(), Use::default());
    walk.enter(kernel, arguments);
    walk.usage
}

impl Walk<'_> {
    fn enter(&mut self, function: &Node, arguments: Vec<Value>) -> Value {
        self.variables.extend(function.parts(Kind::ParmVarDecl).map(|node| node.id).zip(arguments));
        let outer = self.returned.take();
        self.values(function.body());
        std::mem::replace(&mut self.returned, outer).unwrap_or_default()
    }

    fn values<'n>(&mut self, nodes: impl IntoIterator<Item = &'n Node>) -> Value {
        let values = nodes.into_iter().map(|node| self.value(node));
        values.reduce(|all, next| all.with(&next)).unwrap_or_default()
    }

    fn value(&mut self, node: &Node) -> Value {
        match (node.kind, &*node.detail, &node.children[..]) {
            (Kind::IntegerLiteral, digits, _) => {
                Value::number(digits.parse().ok().map(Sum::constant))
            }
            (Kind::UnaryExprOrTypeTraitExpr, ..) => Value::default(),
            (Kind::ImplicitCastExpr, "ArrayToPointerDecay", [of])
            | (Kind::UnaryOperator, "&", [of]) => match self.place(of) {
                Place::Memory(pointer) if node.detail == "&" => pointer,
                Place::Memory(pointer) => Value { sum: None, ..pointer },
                place => Value { sum: None, ..self.load(&place) },
            },
            (Kind::CStyleCastExpr, "BitCast", [pointer]) => {
                let (pointer, element) = (self.value(pointer), self.types.of(node).element);
                if element.as_ref().is_some_and(|element| element.size() > 1) {
                    self.note(&pointer.targets, |used| used.seen_as.clone_from(&element));
                }
                Value { sum: None, ..pointer }
            }
            (Kind::ImplicitCastExpr | Kind::CStyleCastExpr | Kind::ParenExpr, _, [inner]) => {
                self.value(inner)
            }
            (
                Kind::DeclRefExpr
                | Kind::ArraySubscriptExpr
                | Kind::MemberExpr
                | Kind::ExtVectorElementExpr,
                ..,
            )
            | (Kind::UnaryOperator, "*", _) => {
                let place = self.place(node);
                self.load(&place)
            }
            (Kind::VarDecl, _, parts) => {
                let value = self.values(parts);
                self.variables.insert(node.id, value);
                Value::default()
            }
            (Kind::BinaryOperator, "=", [target, source]) => {
                let value = self.value(source);
                self.assign(target, |_, _| value)
            }
            (Kind::CompoundAssignOperator, _, [target, rest @ ..])
            | (Kind::UnaryOperator, "++" | "--", [target, rest @ ..]) => {
                let operand = self.values(rest);
                self.assign(target, |walk, place| walk.load(place).with(&operand))
            }
            (Kind::BinaryOperator, operator, [left, right]) => {
                let (left, right) = (self.value(left), self.value(right));
                match operator {
                    "<" | ">=" => self.compare(&left, &right),
                    ">" | "<=" => self.compare(&right, &left),
                    "/" | "%" if node.ty.is_integer() => self.steer(&right),
                    _ => {}
                }
                left.combined(operator, &right)
            }
            (Kind::ForStmt, _, [start, _, condition, step, body]) => {
                self.value(start);
                self.repeat(condition, [body, step])
            }
            (Kind::WhileStmt, _, [condition, body]) | (Kind::DoStmt, _, [body, condition]) => {
                self.repeat(condition, [body])
            }
            (Kind::ReturnStmt, _, parts) => {
                let value = self.values(parts);
                self.returned =
                    Some(self.returned.as_ref().map(|old| old.with(&value)).unwrap_or(value));
                Value::default()
            }
            (Kind::CallExpr, _, [_, arguments @ ..]) => {
                let value = self.call(node.callee().unwrap_or_default(), arguments);
                if node.ty.is_pointer() {
                    value
                } else {
                    Value { targets: BTreeSet::new(), ..value }
                }
            }
            (.., parts) => Value { sum: None, ..self.values(parts) },
        }
    }

    fn place(&mut self, node: &Node) -> Place {
        match (node.kind, &node.children[..]) {
            (Kind::DeclRefExpr, _) => {
                Place::Variable(node.refers_to.as_ref().map_or(0, |used| used.id))
            }
            (Kind::ParenExpr, [inner]) => self.place(inner),
            (Kind::ArraySubscriptExpr, [base, index]) => {
                let index = self.value(index);
                self.steer(&index);
                if base.bare().ty.is_pointer() {
                    Place::Memory(self.value(base).combined("+", &index))
                } else {
                    self.part(base.bare())
                }
            }
            (Kind::MemberExpr | Kind::ExtVectorElementExpr | Kind::UnaryOperator, [base]) => {
                if base.ty.is_pointer() { Place::Memory(self.value(base)) } else { self.part(base) }
            }
            (Kind::MemberExpr | Kind::ExtVectorElementExpr | Kind::ArraySubscriptExpr, _) => {
                Place::Part(0)
            }
            (Kind::UnaryOperator, _) => Place::Part(0),
            _ => {
                let temporary = self.value(node);
                self.variables.insert(node.id, temporary);
                Place::Variable(node.id)
            }
        }
    }

    fn part(&mut self, whole: &Node) -> Place {
        match self.place(whole) {
            Place::Variable(id) => Place::Part(id),
            place => place,
        }
    }

    fn load(&mut self, place: &Place) -> Value {
        let variable = |id| self.variables.get(id).cloned().unwrap_or_default();
        match place {
            Place::Variable(id) => variable(id),
            Place::Part(id) => Value { sum: None, ..variable(id) },
            Place::Memory(pointer) => self.read(pointer),
        }
    }

    fn assign(&mut self, target: &Node, new: impl FnOnce(&mut Self, &Place) -> Value) -> Value {
        let fields = target.all().filter(|node| node.kind == Kind::MemberExpr);
        self.usage.assigned_fields.extend(fields.take(1).map(|field| field.name.clone()));
        let place = self.place(target);
        let value = new(self, &place);
        match place {
            Place::Memory(pointer) => self.write(&pointer),
            // The other branch of an `if` may have made it point elsewhere.
            Place::Variable(id) | Place::Part(id) => {
                let variable = self.variables.entry(id).or_default();
                *variable = Value { sum: value.sum.clone(), ..variable.with(&value) };
            }
        }
        value
    }

    fn read(&mut self, pointer: &Value) -> Value {
        self.steer(pointer);
        self.note(&pointer.targets, |used| {
            used.is_read |= pointer.sum.is_none() || !used.writes.contains(&pointer.sum);
            used.accesses.push(pointer.sum.clone());
        });
        Value { sources: &pointer.targets | &pointer.sources, ..Value::default() }
    }

    fn write(&mut self, pointer: &Value) {
        self.steer(pointer);
        self.note(&pointer.targets, |used| {
            used.writes.push(pointer.sum.clone());
            used.accesses.push(pointer.sum.clone());
        });
    }

    fn steer(&mut self, value: &Value) {
        self.note(&value.sources, |used| used.steers = true);
    }

    fn note(&mut self, positions: &BTreeSet<usize>, change: impl Fn(&mut Use)) {
        positions.iter().for_each(|&position| change(&mut self.usage.parameters[position]));
    }

    fn compare(&mut self, lesser: &Value, greater: &Value) {
        if let (Some(Symbol::Id(axis)), Some(Symbol::Parameter(limit))) =
            (lesser.symbol(), greater.symbol())
        {
            self.usage.limits[axis].get_or_insert(limit);
        }
    }

    fn repeat<const N: usize>(&mut self, condition: &Node, body: [&Node; N]) -> Value {
        let tested = self.value(condition);
        self.steer(&tested);
        if let [counter, limit] = &condition.children[..]
            && let Some(counter) = &counter.bare().refers_to
        {
            let limit = self.value(limit).sum.filter(|_| condition.detail == "<");
            let counted = limit.and_then(|limit| match limit.symbol() {
                Some(Symbol::Parameter(limit)) => Some(Sum::of(Symbol::Counter(limit))),
                // The last round reaches furthest.
                _ => Some(Sum::constant(limit.number()?.checked_sub(1)?)),
            });
            // A loop that starts at the work-item's id shares one range among all work-items.
            let counter = self.variables.entry(counter.id).or_default();
            if !matches!(counter.symbol(), Some(Symbol::Id(_))) {
                counter.sum = counted;
            }
        }
        self.values(body)
    }

    fn call(&mut self, name: &str, nodes: &[Node]) -> Value {
        let arguments: Vec<_> = nodes.iter().map(|node| self.value(node)).collect();
        if let Some(function) = self.functions.get(name).filter(|_| self.calls < MOST_CALLS) {
            self.calls += 1;
            return self.enter(function, arguments);
        }
        self.usage.has_groups |= ["get_local_", "get_group_", "barrier", "group_"]
            .iter()
            .any(|part| name.contains(part));
        let of_axis = |symbol: fn(usize) -> Symbol| {
            let axis = nodes.first().and_then(|axis| axis.bare().detail.parse().ok());
            Value::number(axis.filter(|axis| *axis < 3).map(|axis| Sum::of(symbol(axis))))
        };
        match (name, &arguments[..]) {
            ("get_global_id", _) => of_axis(Symbol::Id),
            ("get_group_id", _) => of_axis(Symbol::Group),
            ("get_local_id", _) => of_axis(Symbol::LocalId),
            ("get_local_size", _) => of_axis(Symbol::GroupSize),
            ("get_global_size", _) => of_axis(Symbol::GlobalSize),
            ("mul24", [a, b]) => a.combined("*", b),
            ("mad24", [a, b, c]) => a.combined("*", b).combined("+", c),
            _ if name.starts_with("get_image_") || name == "prefetch" => Value::default(),
            (_, [index, pointer]) if name.starts_with("vload") => {
                self.read(&vector_at(name, index, pointer))
            }
            (_, [_, index, pointer]) if name.starts_with("vstore") => {
                self.write(&vector_at(name, index, pointer));
                Value::default()
            }
            _ => self.builtin(name, &arguments),
        }
    }

    /// A function that reaches memory at places that are not known, if at all.
    fn builtin(&mut self, name: &str, arguments: &[Value]) -> Value {
        let mut result = Value::default();
        for (position, argument) in arguments.iter().enumerate() {
            result = result.with(argument);
            if argument.targets.is_empty() {
                continue;
            }
            let is_atomic = name.starts_with("atom");
            let pointer = if is_atomic { argument.clone() } else { argument.with(argument) };
            let has = |parts: &[&str]| parts.iter().any(|part| name.contains(part));
            let only_writes =
                has(&["write", "store", "sincos", "fract", "modf", "frexp", "remquo"])
                    || name.starts_with("async_") && position == 0;
            if !only_writes {
                result = result.with(&self.read(&pointer));
            }
            if only_writes || !has(&["read", "load", "async_"]) {
                self.write(&pointer);
            }
            let pixel = name.split_once("_image").and_then(|(_, suffix)| match suffix {
                "i" => Element::from_name("int4"),
                "ui" => Element::from_name("uint4"),
                _ => None,
            });
            self.note(&pointer.targets, |used| {
                used.is_counter |= is_atomic && has(&["_add", "_inc", "_max", "_or"]);
                used.seen_as = pixel.clone().or(used.seen_as.take());
            });
        }
        result
    }
}

/// Where the `vload` or `vstore` called `name` starts.
fn vector_at(name: &str, index: &Value, pointer: &Value) -> Value {
    let lanes = name.trim_matches(|c: char| !c.is_ascii_digit()).parse().unwrap_or(1);
    let offset = index.combined("*", &Value::number(Some(Sum::constant(lanes))));
    pointer.combined("+", &offset)
}
