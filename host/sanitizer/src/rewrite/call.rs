//! Calls: of the program's own functions, and of the built-ins that touch memory or wait.

use kernjob_clc::{Kind, Node, Space};

use super::Rewriter;
use super::access::{any_lane, hash, spaces, watch};
use super::function::inner_name;
use super::origin::has_origin;
use crate::builtins::Builtin;
use crate::map::Action;

/// A call whose arguments have been evaluated, by `code`.
struct Call<'a> {
    node: &'a Node,
    code: String,
    arguments: Vec<String>,
    /// For each argument that has one.
    origins: Vec<String>,
}

impl Call<'_> {
    fn text(&self) -> String {
        format!("{}({})", self.node.callee().unwrap_or_default(), self.arguments.join(", "))
    }
}

impl<'a> Rewriter<'a> {
    /// Whether `call` is of a function that the program defines, and not of a built-in of that name.
    pub(super) fn is_own_call(&self, call: &Node) -> bool {
        let used = call.children[0].bare().refers_to.as_ref();
        used.is_some_and(|used| {
            self.facts.is_defined(&used.name) && self.declarations.contains_key(&used.id)
        })
    }

    pub(super) fn call(&mut self, node: &'a Node) -> Option<String> {
        if self.is_own_call(node) {
            return Some(self.own_call(node));
        }
        let (builtin, arguments) = (Builtin::named(node.callee()?), &node.children[1..]);
        let pointer = arguments.iter().position(|argument| argument.ty.is_pointer());
        Some(match (builtin, pointer) {
            (Builtin::Barrier | Builtin::SubGroupBarrier, _) => {
                let (call, fences) = (self.render_parts(node), self.unit.text_of(&arguments[0]));
                match builtin {
                    Builtin::Barrier => {
                        format!("(kj_before_barrier(kj), {call}, kj_after_barrier(kj, {fences}))")
                    }
                    _ => {
                        let site = self.deciding(node, node);
                        format!(
                            "({{ if (kj_is_whole_sub_group(kj, {site})) {call}; kj_after_sub_barrier(kj, {fences}); }})"
                        )
                    }
                }
            }
            (Builtin::WaitForCopies, _) => {
                format!("({}, kj_after_copies(kj))", self.render_parts(node))
            }
            (Builtin::Copy, _) => self.copy(node),
            (Builtin::Multiply24, _) => self.multiply24(node),
            (Builtin::Image { writes }, _) => self.pixel(node, writes)?,
            (
                Builtin::Vector { .. }
                | Builtin::Atomic
                | Builtin::SecondResult
                | Builtin::Block { .. },
                Some(pointer),
            ) => self.through_a_pointer(node, builtin, pointer),
            _ => return None,
        })
    }

    /// The origins follow the arguments, which Clang evaluates in order.
    fn own_call(&mut self, node: &'a Node) -> String {
        let (name, arguments) = (node.callee().unwrap_or_default(), &node.children[1..]);
        let with_origins = arguments.iter().filter(|argument| has_origin(&argument.ty));
        let origins: Vec<_> = with_origins.map(|argument| self.origin(argument)).collect();
        let arguments: Vec<_> = arguments.iter().map(|argument| self.render(argument)).collect();
        let name = if self.facts.is_called_kernel(name) { &inner_name(name) } else { name };
        let call =
            format!("{name}({})", [arguments, vec!["kj".to_owned()], origins].concat().join(", "));
        let Some(holder) = self.function.origins.get(&node.id).cloned() else { return call };
        let mut code = String::new();
        let result = self.keep(&call, &mut code);
        format!("({{ {code}{holder} = kj->returned; {result}; }})")
    }

    fn evaluate_arguments(&mut self, node: &'a Node) -> Call<'a> {
        let mut call =
            Call { node, code: String::new(), arguments: Vec::new(), origins: Vec::new() };
        for argument in &node.children[1..] {
            // Its variable has the type that it is written with, before any conversion to `generic`.
            let argument = written(argument);
            call.origins.push(if has_origin(&argument.ty) {
                self.origin(argument)
            } else {
                String::new()
            });
            let rendered = self.render(argument);
            // No variable can hold these, and the order of an atomic must stay constant.
            let stays = has_origin(&argument.ty) && !argument.ty.is_pointer()
                || argument.ty.has("event_t")
                || argument.ty.written.starts_with("memory_");
            let kept = if stays { rendered } else { self.keep(&rendered, &mut call.code) };
            call.arguments.push(kept);
        }
        call
    }

    /// `call`, made only if `test` holds. `then` gets the variable that holds its result.
    fn guarded(
        &mut self,
        call: &Call<'_>,
        test: &str,
        then: impl FnOnce(&str) -> String,
    ) -> String {
        let (code, text, value) = (&call.code, call.text(), self.name());
        if call.node.ty.resolved == "void" {
            return format!("({{ {code}if ({test}) {text}; }})");
        }
        format!(
            "({{ {code}__auto_type {value} = KJ_ZERO({text}); if ({test}) {{ {value} = {text}; {}}} {value}; }})",
            then(&value)
        )
    }

    fn through_a_pointer(&mut self, node: &'a Node, builtin: Builtin, position: usize) -> String {
        let mut call = self.evaluate_arguments(node);
        let (pointer, space) = (
            call.arguments[position].clone(),
            written(&node.children[1 + position]).ty.target_space(),
        );
        let name = node.callee().unwrap_or_default();
        let (mut address, mut size) = (format!("(ulong){pointer}"), format!("sizeof(*{pointer})"));
        let mut alignment = size.clone();
        let (kind, action) = match builtin {
            Builtin::Atomic if name.contains("load") => ("KJ_PEEK", Action::Atomic),
            Builtin::Atomic => ("KJ_ATOMIC", Action::Atomic),
            Builtin::Vector { writes: false, .. } | Builtin::Block { writes: false } => {
                (self.reading(node, false), Action::Read)
            }
            _ => ("KJ_WRITE", Action::Write),
        };
        if let Builtin::Vector { lanes, stride, is_half, is_aligned, .. } = builtin {
            let scalar = if is_half { "2".to_owned() } else { size };
            address +=
                &format!(" + (size_t){} * {stride} * {scalar}", call.arguments[position - 1]);
            (size, alignment) = (
                format!("{lanes} * {scalar}"),
                format!("{} * {scalar}", if is_aligned { stride } else { 1 }),
            );
        }
        let data = usize::from(position == 0);
        let value = if action == Action::Write {
            hash(&call.arguments[data], node.children[1 + data].ty.lanes)
        } else {
            "0".to_owned()
        };
        let address = self.keep(&address, &mut call.code);
        let (site, object) = (
            self.site(node, action),
            self.object(&call.origins[position], space, &address, &mut call.code),
        );
        let start = format!("kj, {site}, {kind} | {}, {object}, {address}, {size}", spaces(space));
        let test = if let Builtin::Block { writes } = builtin {
            let (lanes, step) = (
                if writes { node.children[2].ty.lanes } else { node.ty.lanes },
                "get_max_sub_group_size()",
            );
            format!(
                "kj_access_many({start}, {lanes} * {step}, 1, get_sub_group_local_id(), {step}, {value})"
            )
        } else {
            format!("kj_access({start}, {address} % ({alignment}), {value})")
        };
        let synchronises = builtin == Builtin::Atomic
            && self.facts.has_fences
            && !self.function.dropped.contains(&node.id);
        self.guarded(&call, &test, |result| match builtin {
            Builtin::SecondResult => String::new(),
            // The poison does not survive being widened, so it is looked for where it lies.
            // Without `volatile`, PoCL shares the two loads, and crashes on one that is not aligned.
            Builtin::Vector { is_half: true, .. } => {
                format!("ushort kj_bits = ((const volatile {} ushort *){pointer})[({address} - (ulong){pointer}) / 2]; {}", keyword(space), watch(site, &object, &address, "kj_bits", 1))
            }
            _ => watch(site, &object, &address, result, node.ty.lanes) + if synchronises { "kj->has_synchronised = true; " } else { "" },
        })
    }

    /// A faulty copy becomes one of no elements, since the whole group must make it.
    fn copy(&mut self, node: &'a Node) -> String {
        let mut call = self.evaluate_arguments(node);
        let count = call.arguments[2].clone();
        let tests = [(0, "KJ_WRITE", Action::Write), (1, "KJ_READ", Action::Read)].map(|(side, kind, action)| {
            let (pointer, space) = (&call.arguments[side], node.children[1 + side].ty.target_space());
            let is_strided = call.arguments.len() == 5 && space == Space::Global;
            let (stride, address) = (if is_strided { &call.arguments[3] } else { "1" }, format!("(ulong){pointer}"));
            let (site, object) = (self.site(node, action), self.object(&call.origins[side], space, &address, &mut call.code));
            format!("kj_copy(kj, {site}, {kind} | {}, {object}, {address}, sizeof(*{pointer}), {count}, {stride})", spaces(space))
        });
        format!("({{ {}if (!({})) {count} = 0; {}; }})", call.code, tests.join(" & "), call.text())
    }

    fn multiply24(&mut self, node: &'a Node) -> String {
        let call = self.evaluate_arguments(node);
        let (ty, site) = (&node.ty, self.site(node, Action::Multiply24));
        let (scalar, bias) = if ty.has("unsigned") { ("uint", "0") } else { ("int", "0x800000u") };
        let too_wide = [0, 1].map(|position| {
            let lanes = node.children[1 + position].bare().ty.lanes;
            any_lane(&call.arguments[position], lanes, |lane| {
                format!("(uint)({scalar}){lane} + {bias} > 0xffffffu")
            })
        });
        format!(
            "({{ {}kj_arithmetic(kj, {site}, {}); {}; }})",
            call.code,
            too_wide.join(" | "),
            call.text()
        )
    }

    fn pixel(&mut self, node: &'a Node, writes: bool) -> Option<String> {
        let image = &node.children.get(1)?.ty.resolved;
        let axes =
            ["image1d", "image2d", "image3d"].iter().position(|name| image.contains(name))? + 1;
        let has_sampler = node.children[2].ty.has("sampler_t");
        let call = self.evaluate_arguments(node);
        let (image, position) = (&call.arguments[0], 1 + usize::from(has_sampler));
        let (at, is_scalar) =
            (&call.arguments[position], node.children[1 + position].bare().ty.lanes == 1);
        let axis = |(axis, name): (usize, &&str)| match axis < axes {
            true if is_scalar => (format!("(float){at}"), format!("get_image_{name}({image})")),
            true => (format!("(float){at}.s{axis}"), format!("get_image_{name}({image})")),
            false => ("0.0f".to_owned(), "1".to_owned()),
        };
        let (at, size): (Vec<_>, Vec<_>) =
            ["width", "height", "depth", ""].iter().enumerate().map(axis).unzip();
        let sampling = if has_sampler {
            format!("{}.flags", call.origins[1])
        } else {
            "KJ_NO_ADDRESSING".to_owned()
        };
        let site = self.site(node, Action::Pixel { writes, axes });
        let test = format!(
            "kj_pixel(kj, {site}, {}, {sampling}, (float4)({}), (int4)({}))",
            call.origins[0],
            at.join(", "),
            size.join(", ")
        );
        Some(self.guarded(&call, &test, |_| String::new()))
    }
}

/// `argument` without the casts that only fit it to a parameter.
fn written(argument: &Node) -> &Node {
    let is_fitting = argument.kind == Kind::ImplicitCastExpr
        && matches!(&*argument.detail, "AddressSpaceConversion" | "NoOp" | "BitCast");
    if is_fitting { written(&argument.children[0]) } else { argument }
}

fn keyword(space: Space) -> String {
    format!("__{space:?}").to_lowercase()
}
