//! Reads and writes of memory, and the divisions among the operators.

use kernjob_clc::{Kind, Node, Space};

use super::Rewriter;
use super::origin::UNKNOWN;
use crate::builtins::Builtin;
use crate::facts::{target, variable, whole_variable};
use crate::map::Action;

/// An lvalue that can be named twice: what it needs is evaluated once, by `code`.
struct Place<'a> {
    code: String,
    /// Without the lanes, which have no address.
    whole: String,
    /// The selection of lanes, as written.
    selection: String,
    /// Those lanes, and how many the vector has room for.
    lanes: Option<(Vec<usize>, usize)>,
    /// The pointer that leads to it, unless it is in a variable.
    pointer: Option<String>,
    /// Each index into a row or a field, with that array's length and the subscript.
    indices: Vec<(String, usize, &'a Node)>,
}

impl Place<'_> {
    fn text(&self) -> String {
        format!("{}{}", self.whole, self.selection)
    }

    /// The address and size of each unbroken run of its bytes.
    fn runs(&self) -> Vec<(String, String)> {
        let (start, size) = (format!("(ulong)&{}", self.whole), format!("sizeof({})", self.whole));
        let Some((lanes, room)) = &self.lanes else { return vec![(start, size)] };
        let mut lanes = lanes.clone();
        lanes.sort_unstable();
        lanes.dedup();
        let run = |run: &[usize]| {
            (
                format!("{start} + {size} / {room} * {}", run[0]),
                format!("{size} / {room} * {}", run.len()),
            )
        };
        lanes.chunk_by(|a, b| a + 1 == *b).map(run).collect()
    }
}

/// The runtime's flags for the spaces that an address in `space` may be in.
pub(super) fn spaces(space: Space) -> &'static str {
    match space {
        Space::Global => "KJ_GLOBAL",
        Space::Local => "KJ_LOCAL",
        Space::Generic => "KJ_GLOBAL | KJ_LOCAL | KJ_OTHER",
        Space::Private | Space::Constant => "KJ_OTHER",
    }
}

/// The runtime's hash of the variable `name`. The padding of a vector of three is left out.
pub(super) fn hash(name: &str, lanes: usize) -> String {
    format!("kj_hash(KJ_BYTES({name}), sizeof({name}){})", if lanes == 3 { " / 4 * 3" } else { "" })
}

/// Whether `test` holds for any lane of the variable `name`.
pub(super) fn any_lane(name: &str, lanes: usize, test: impl Fn(&str) -> String) -> String {
    let each = (0..lanes)
        .map(|lane| if lanes == 1 { test(name) } else { test(&format!("{name}.s{lane:x}")) });
    format!("({})", each.collect::<Vec<_>>().join(") | ("))
}

/// The lanes that `selection` takes of those in `from`.
fn select(from: &[usize], selection: &str) -> Vec<usize> {
    let half = from.len().div_ceil(2);
    let positions: Vec<_> = match selection {
        "lo" => (0..half).collect(),
        "hi" => (half..from.len()).collect(),
        "even" => (0..from.len()).step_by(2).collect(),
        "odd" => (1..from.len()).step_by(2).collect(),
        _ => match selection.strip_prefix(['s', 'S']) {
            Some(digits) => {
                digits.chars().filter_map(|digit| Some(digit.to_digit(16)? as usize)).collect()
            }
            None => selection
                .chars()
                .filter_map(|letter| "xyzw".find(letter).or("rgba".find(letter)))
                .collect(),
        },
    };
    positions.into_iter().filter_map(|position| from.get(position).copied()).collect()
}

/// The pointer and the index of a subscript, which C takes in either order.
fn subscript(node: &Node) -> (&Node, &Node) {
    let (first, second) = (&node.children[0], &node.children[1]);
    if second.ty.is_pointer() { (second, first) } else { (first, second) }
}

/// The array that `pointer` stands for, if it is one.
fn array(pointer: &Node) -> Option<&Node> {
    pointer.children.first().filter(|_| pointer.detail == "ArrayToPointerDecay")
}

/// Whether `lvalue` is sure to lie inside a variable.
fn is_inside_a_variable(lvalue: &Node) -> bool {
    match lvalue.kind {
        Kind::ParenExpr => is_inside_a_variable(&lvalue.children[0]),
        Kind::MemberExpr | Kind::ExtVectorElementExpr => {
            !lvalue.children[0].ty.is_pointer() && is_inside_a_variable(&lvalue.children[0])
        }
        Kind::ArraySubscriptExpr => {
            let (pointer, index) = subscript(lvalue);
            let index = index
                .bare()
                .detail
                .parse::<usize>()
                .ok()
                .filter(|_| index.bare().kind == Kind::IntegerLiteral);
            array(pointer).is_some_and(|array| {
                index.is_some() && index < array.ty.len() && is_inside_a_variable(array)
            })
        }
        _ => variable(lvalue).is_some(),
    }
}

/// Whether `lvalue` is in a variable or behind a pointer, and not a part of a value.
fn has_address(lvalue: &Node) -> bool {
    match lvalue.kind {
        Kind::ParenExpr => has_address(&lvalue.children[0]),
        Kind::MemberExpr | Kind::ExtVectorElementExpr => {
            lvalue.children[0].ty.is_pointer() || has_address(&lvalue.children[0])
        }
        Kind::ArraySubscriptExpr => match subscript(lvalue).0 {
            pointer if pointer.ty.is_pointer() => array(pointer).is_none_or(has_address),
            vector => has_address(vector),
        },
        Kind::UnaryOperator => lvalue.detail == "*",
        _ => variable(lvalue).is_some(),
    }
}

impl<'a> Rewriter<'a> {
    fn needs_a_check(&self, lvalue: &Node, reads: bool) -> bool {
        let ty = &lvalue.ty;
        let is_opaque = ty.is_image()
            || ["sampler_t", "event_t", "clk_event_t", "queue_t", "pipe"]
                .iter()
                .any(|name| ty.has(name));
        let may_be_unset =
            || whole_variable(lvalue).is_some_and(|id| self.function.unset.contains(&id));
        !is_opaque
            && has_address(lvalue)
            && (!is_inside_a_variable(lvalue)
                || ty.space() == Space::Local
                || reads && may_be_unset())
    }

    fn place(&mut self, lvalue: &'a Node) -> Place<'a> {
        let new = |code, whole, pointer| Place {
            code,
            whole,
            selection: String::new(),
            lanes: None,
            pointer,
            indices: Vec::new(),
        };
        let behind = |this: &mut Self, pointer: String| {
            let mut code = String::new();
            let name = this.keep(&pointer, &mut code);
            new(code, format!("(*{name})"), Some(name))
        };
        let within = |this: &mut Self, whole: &'a Node| match whole.ty.is_pointer() {
            true => {
                let pointer = this.render(whole);
                behind(this, pointer)
            }
            false => this.place(whole),
        };
        match lvalue.kind {
            Kind::ParenExpr => self.place(&lvalue.children[0]),
            Kind::UnaryOperator => within(self, &lvalue.children[0]),
            Kind::MemberExpr => {
                let mut place = within(self, &lvalue.children[0]);
                // An unnamed member's own members are named as if they were its parent's.
                place.whole.extend((!lvalue.name.is_empty()).then(|| format!(".{}", lvalue.name)));
                place
            }
            Kind::ExtVectorElementExpr => {
                let (vector, text) = (&lvalue.children[0], self.unit.text_of(lvalue));
                let selection = text.rsplit(['.', '>']).next().unwrap_or_default().trim();
                let mut place = within(self, vector);
                let count = vector.ty.lanes;
                // Behind `->` the number of lanes is not known, and the whole vector counts.
                let all = (count > 1).then(|| ((0..count).collect(), count.next_power_of_two()));
                let before = if place.selection.is_empty() { all } else { place.lanes };
                place.lanes = before.map(|(lanes, room)| (select(&lanes, selection), room));
                place.selection += &format!(".{selection}");
                place
            }
            Kind::ArraySubscriptExpr => {
                let (pointer, index) = subscript(lvalue);
                let whole =
                    array(pointer).or(Some(pointer).filter(|vector| !vector.ty.is_pointer()));
                let Some(whole) = whole else {
                    let sum = format!("({}) + ({})", self.render(pointer), self.render(index));
                    return behind(self, sum);
                };
                let (mut place, index) = (self.place(whole), self.render(index));
                let index = self.keep(&index, &mut place.code);
                if let Some(length) = whole.ty.len().filter(|_| self.has_own_bounds(whole.bare())) {
                    place.indices.push((index.clone(), length, lvalue));
                }
                // To write a lane by its subscript, NVIDIA reads and writes the whole vector. So all of it counts.
                if !whole.ty.is_array() && place.selection.is_empty() {
                    place.indices.push((index.clone(), whole.ty.lanes, lvalue));
                }
                *(if whole.ty.is_array() { &mut place.whole } else { &mut place.selection }) +=
                    &format!("[{index}]");
                place
            }
            _ => new(String::new(), self.unit.text_of(lvalue).to_owned(), None),
        }
    }

    /// Whether an index must stay inside `array`, which may be a field or a row of something larger.
    fn has_own_bounds(&self, array: &Node) -> bool {
        match (array.kind, &array.refers_to) {
            (Kind::MemberExpr, Some(field)) => !self.open_arrays.contains(&field.id),
            // `tile[0][i]` is a common way to go through all the rows.
            (Kind::ArraySubscriptExpr, _) => match subscript(array).1.bare() {
                row if row.kind == Kind::IntegerLiteral => row.detail != "0",
                row => !self.is_constant(row),
            },
            _ => false,
        }
    }

    /// Adds to `code` a variable with the object that an access at `address` is meant for.
    pub(super) fn object(
        &mut self,
        origin: &str,
        space: Space,
        address: &str,
        code: &mut String,
    ) -> String {
        self.keep(&format!("kj_find(kj, {}, {origin}, {address})", spaces(space)), code)
    }

    /// The kind of a plain read at `node`.
    pub(super) fn reading(&self, node: &Node, is_volatile_global: bool) -> &'static str {
        let is_peek = is_volatile_global
            || self.function.peeking.iter().any(|range| range.contains(&node.range.start));
        if is_peek { "KJ_PEEK" } else { "KJ_READ" }
    }

    /// Prepares an access to `lvalue`. `value` is the variable that will hold what is read or written.
    /// Gives its place, the test of whether it may be carried out, and the watch for poison.
    fn access(
        &mut self,
        lvalue: &'a Node,
        reads: bool,
        writes: bool,
        value: &str,
    ) -> (Place<'a>, String, String) {
        let (origin, space) = (self.object_of(lvalue), lvalue.ty.space());
        let mut place = self.place(lvalue);
        let site = self.site(lvalue, if writes { Action::Write } else { Action::Read });
        let (runs, start) = (place.runs(), format!("(ulong)&{}", place.whole));
        let object = self.object(&origin, space, &start, &mut place.code);
        let read = self.reading(lvalue, space == Space::Global && lvalue.ty.has("volatile"));
        let (kinds, hash) = match (reads, writes) {
            (true, true) => ("KJ_READ | KJ_WRITE", "0".to_owned()),
            (true, false) => (read, "0".to_owned()),
            _ => ("KJ_WRITE", hash(value, lvalue.ty.lanes)),
        };
        let misalignment = place
            .pointer
            .as_ref()
            .map_or("0".to_owned(), |name| format!("(ulong){name} % __alignof__(*{name})"));
        let mut tests = Vec::new();
        for (index, length, subscript) in &place.indices {
            tests.push(format!(
                "kj_index(kj, {}, {index}, {length})",
                self.site(subscript, Action::Index { writes })
            ));
        }
        let followed =
            if self.undisturbed.contains(&lvalue.id) { "KJ_OTHER" } else { spaces(space) };
        let how = format!("{kinds} | {followed}");
        let is_checked = !is_inside_a_variable(lvalue) || space == Space::Local;
        tests.extend(runs.iter().filter(|_| is_checked).map(|(address, size)| {
            format!(
                "kj_access(kj, {site}, {how}, {object}, {address}, {size}, {misalignment}, {hash})"
            )
        }));
        let test = if tests.is_empty() { "true".to_owned() } else { tests.join(" && ") };
        let is_watched = !lvalue.ty.is_pointer()
            && space != Space::Constant
            && (origin != UNKNOWN || space != Space::Private);
        let watch = is_watched.then(|| watch(site, &object, &start, value, lvalue.ty.lanes));
        (place, test, watch.unwrap_or_default())
    }

    /// Rewrites the loading of a value.
    pub(super) fn read(&mut self, load: &'a Node) -> Option<String> {
        let lvalue = Some(&load.children[0]).filter(|lvalue| self.needs_a_check(lvalue, true))?;
        let value = self.name();
        let (place, test, watch) = self.access(lvalue, true, false, &value);
        let (code, text, may) = (&place.code, place.text(), self.name());
        Some(format!(
            "({{ {code}bool {may} = {test}; KJ_TYPE({text}) {value} = {may} ? {text} : KJ_ZERO({text}); if ({may}) {{ {watch}}} {value}; }})"
        ))
    }

    /// Rewrites an assignment, `++` or `--`.
    pub(super) fn write(&mut self, node: &'a Node) -> Option<String> {
        let (lvalue, sign) = (&node.children[0], &*node.detail);
        if !self.needs_a_check(lvalue, sign != "=") {
            return None;
        }
        let (value, mut first) = (self.name(), String::new());
        let mut right = node.children.get(1).map(|_| self.right_operand(node));
        // What has effects runs before the target is read. The rest stays, so that `z += a * b` still fuses.
        if let Some(right) = right
            .as_mut()
            .filter(|_| self.has_effects(&node.children[1]) && !lvalue.ty.is_pointer())
        {
            *right = self.keep(right, &mut first);
        }
        let (place, test, watch) = self.access(lvalue, sign != "=", true, &value);
        let (text, may, before) = (place.text(), self.name(), self.name());
        let start = format!("{first}{}KJ_TYPE({text}) {value}", place.code);
        let change = match right {
            Some(right) if sign == "=" => {
                return Some(format!(
                    "({{ {start} = ({right}); if ({test}) {text} = {value}; {value}; }})"
                ));
            }
            Some(right) => format!("{value} {sign} ({right})"),
            None => format!("{value}{sign}"),
        };
        let result = if node.kind == Kind::UnaryOperator && node.flag { &before } else { &value };
        Some(format!(
            "({{ {start} = KJ_ZERO({text}); bool {may} = {test}; if ({may}) {{ {value} = {text}; {watch}}} \
             __auto_type {before} = {value}; {change}; if ({may}) {text} = {value}; {result}; }})"
        ))
    }

    fn has_effects(&self, expression: &Node) -> bool {
        expression.all().any(|node| {
            target(node).is_some()
                || node.kind == Kind::CallExpr
                    && !matches!(
                        self.facts.builtin(node),
                        Some(Builtin::Other | Builtin::Vector { writes: false, .. })
                    )
        })
    }

    /// The second operand of `operator`, which may be a divisor, or a new value for a pointer variable.
    pub(super) fn right_operand(&mut self, operator: &'a Node) -> String {
        let (left, right) = (&operator.children[0], &operator.children[1]);
        if let Some(holder) = variable(left).and_then(|id| self.function.origins.get(&id)).cloned()
            && operator.detail == "="
        {
            return self.with_origin(
                right,
                &format!("KJ_TYPE({})", self.unit.text_of(left)),
                &holder,
            );
        }
        let divides = matches!(&*operator.detail, "/" | "%" | "/=" | "%=")
            && right.ty.is_integer()
            && left.ty.is_integer()
            && !self.function.choices.iter().any(|choice| choice.contains(&operator.range.start));
        let rendered = self.render(right);
        if !divides || self.is_constant(right) && right.bare().detail != "0" {
            return rendered;
        }
        // The text is still of the type that it has before any implied cast.
        let written = std::iter::successors(Some(right), |node| {
            node.children.first().filter(|_| node.kind == Kind::ImplicitCastExpr)
        });
        let (lanes, mut code) = (written.last().map_or(1, |node| node.ty.lanes), String::new());
        let (name, site) = (self.keep(&rendered, &mut code), self.site(operator, Action::Divide));
        let is_zero = any_lane(&name, lanes, |lane| format!("{lane} == 0"));
        format!("({{ {code}if (kj_arithmetic(kj, {site}, {is_zero})) {name} = 1; {name}; }})")
    }

    /// Whether the compiler may need the value of `expression`, as for the size of an array.
    fn is_constant(&self, expression: &Node) -> bool {
        let is_fixed = |declared: &&Node| {
            (declared.ty.has("const") || declared.ty.space() == Space::Constant)
                && declared.flag
                && !declared.ty.is_array()
                && declared.range.end <= expression.range.start
                && declared.children.iter().all(|value| self.is_constant(value))
        };
        match expression.kind {
            Kind::UnaryExprOrTypeTraitExpr => true,
            Kind::CallExpr => false,
            Kind::DeclRefExpr => variable(expression)
                .is_none_or(|id| self.declarations.get(&id).is_some_and(is_fixed)),
            _ => expression.children.iter().all(|part| self.is_constant(part)),
        }
    }
}

/// The statement that notes poison in the variable `value`, which was read at `address`.
pub(super) fn watch(site: usize, object: &str, address: &str, value: &str, lanes: usize) -> String {
    let padding = if lanes == 3 { " / 4 * 3" } else { "" };
    format!(
        "kj_watch(kj, {site}, {object}, {address}, KJ_BYTES({value}), sizeof({value}){padding}); "
    )
}
