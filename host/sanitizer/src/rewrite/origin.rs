//! The object that a pointer points into, as an expression that holds once the pointer is evaluated.
//!
//! Each pointer variable has another beside it for this, and so do images and samplers. Checking an
//! address against its own object finds an access that lands in another.

use kernjob_clc::{Kind, Node, Space, Type};

use super::Rewriter;
use crate::facts::variable;

/// The runtime looks for it by the address.
pub(super) const UNKNOWN: &str = "kj_new(0, 0, 0, KJ_UNKNOWN)";
/// No access to it is right.
pub(super) const NOTHING: &str = "kj_new(0, 0, 0, 0)";

pub(super) fn has_origin(ty: &Type) -> bool {
    ty.is_pointer() || ty.is_image() || ty.has("sampler_t")
}

impl<'a> Rewriter<'a> {
    /// Call it before `pointer` is rewritten, which then keeps what the origin needs.
    pub(super) fn origin(&mut self, pointer: &'a Node) -> String {
        let first = pointer.children.first();
        match (pointer.kind, &*pointer.detail, first) {
            (Kind::DeclRefExpr, ..) => self.origin_in(pointer),
            (_, "NullToPointer", _) => NOTHING.to_owned(),
            (_, "ArrayToPointerDecay" | "&", Some(lvalue)) => self.object_of(lvalue),
            (_, "LValueToRValue" | "++" | "--" | "+=" | "-=" | "=", Some(lvalue)) => {
                self.origin_in(lvalue)
            }
            (_, "IntToOCLSampler", Some(value)) if variable(value).is_some() => {
                self.origin_in(value)
            }
            (_, "IntToOCLSampler", _) => sampler(self.unit.text_of(pointer)),
            (_, "AddressSpaceConversion", _) | (Kind::ConditionalOperator, ..)
                if pointer.ty.is_pointer() =>
            {
                self.holder(pointer.id)
            }
            (Kind::CallExpr, ..) if self.is_own_call(pointer) => self.holder(pointer.id),
            // As in `(global float *)((ulong)p + offset)`.
            (_, "IntegralToPointer", Some(integer)) => {
                let mut casts = integer.all().filter(|node| node.detail == "PointerToIntegral");
                match (casts.next().map(|cast| &cast.children[0]), casts.next()) {
                    (Some(only), None)
                        if only.ty.target_space() == pointer.ty.target_space()
                            && variable(only).is_some() =>
                    {
                        self.origin(only)
                    }
                    _ => self.unknown(&pointer.ty),
                }
            }
            (Kind::BinaryOperator, "+" | "-" | ",", _)
            | (Kind::ParenExpr | Kind::ImplicitCastExpr | Kind::CStyleCastExpr, ..) => {
                match pointer.children.iter().rfind(|part| has_origin(&part.ty)) {
                    Some(inner) => self.origin(inner),
                    None => self.unknown(&pointer.ty),
                }
            }
            _ => self.unknown(&pointer.ty),
        }
    }

    fn unknown(&mut self, pointer: &Type) -> String {
        let is_findable = !matches!(pointer.target_space(), Space::Private | Space::Constant);
        self.output.has_unknown_origins |= is_findable && pointer.is_pointer();
        UNKNOWN.to_owned()
    }

    /// The origin of the pointer that `lvalue` holds.
    fn origin_in(&mut self, lvalue: &'a Node) -> String {
        let id = variable(lvalue);
        if let Some(origin) = id.and_then(|id| self.function.origins.get(&id)) {
            return origin.clone();
        }
        match id.and_then(|id| self.declarations.get(&id)) {
            Some(declared) if declared.ty.has("sampler_t") => sampler(self.unit.text_of(declared)),
            _ => self.unknown(&lvalue.ty),
        }
    }

    /// The object that `lvalue` is, or is a part of.
    pub(super) fn object_of(&mut self, lvalue: &'a Node) -> String {
        match lvalue.kind {
            Kind::DeclRefExpr => {
                variable(lvalue).map_or(UNKNOWN.to_owned(), |id| self.variable_object(id))
            }
            Kind::ParenExpr
            | Kind::MemberExpr
            | Kind::ExtVectorElementExpr
            | Kind::ArraySubscriptExpr
            | Kind::UnaryOperator => {
                match lvalue
                    .children
                    .iter()
                    .find(|part| part.ty.is_pointer() && lvalue.kind != Kind::ParenExpr)
                {
                    Some(pointer) => self.origin(pointer),
                    None => self.object_of(&lvalue.children[0]),
                }
            }
            _ => UNKNOWN.to_owned(),
        }
    }

    fn variable_object(&mut self, id: u64) -> String {
        let Some(&declared) =
            self.declarations.get(&id).filter(|declared| declared.ty.len() != Some(0))
        else {
            return UNKNOWN.to_owned();
        };
        if declared.ty.space() == Space::Local {
            return self.holder(id ^ 1);
        }
        let flags = if self.function.unset.contains(&id) {
            "KJ_MAY_BE_UNSET | kj->poison << 8"
        } else {
            "0"
        };
        format!(
            "kj_new((ulong)&{0}, sizeof({0}), {1}, {flags})",
            declared.name,
            self.variable_id(declared)
        )
    }

    /// The runtime's id of a variable.
    pub(super) fn variable_id(&mut self, declared: &Node) -> String {
        let axes =
            if declared.ty.is_array() { declared.ty.resolved.matches('[').count() } else { 0 };
        format!(
            "kj_id({}, sizeof({}{}))",
            self.number(declared, None),
            declared.name,
            "[0]".repeat(axes)
        )
    }

    /// The variable that holds the origin for the node `id`.
    pub(super) fn holder(&mut self, id: u64) -> String {
        if let Some(known) = self.function.origins.get(&id) {
            return known.clone();
        }
        let name = self.name();
        self.function.undeclared.push(name.clone());
        self.function.origins.insert(id, name.clone());
        name
    }

    /// `pointer` as a value of the type `ty`, which leaves its origin in `holder`.
    pub(super) fn with_origin(&mut self, pointer: &'a Node, ty: &str, holder: &str) -> String {
        let (origin, name) = (self.origin(pointer), self.name());
        format!("({{ {ty} {name} = ({}); {holder} = {origin}; {name}; }})", self.render(pointer))
    }

    /// Rewrites a `?:` or a cast whose origin has been asked for.
    pub(super) fn keep_origin(&mut self, node: &'a Node) -> Option<String> {
        let holder = self.function.origins.get(&node.id)?.clone();
        if let [condition, first, second] = &node.children[..] {
            let condition = self.render(condition);
            let [first, second] = [first, second]
                .map(|branch| self.with_origin(branch, &spelling(&branch.ty), &holder));
            return Some(format!("(({condition}) ? {first} : {second})"));
        }
        let (inner, ty, mut code) = (&node.children[0], spelling(&node.ty), String::new());
        let (origin, rendered) = (self.origin(inner), self.render(inner));
        let name = self.keep(&rendered, &mut code);
        Some(format!(
            "({{ {code}{holder} = kj_moved({origin}, (ulong){name}, (ulong)({ty}){name}); ({ty}){name}; }})"
        ))
    }
}

/// A type in a form that can stand before a name.
pub(super) fn spelling(ty: &Type) -> String {
    format!("__typeof__({})", ty.written)
}

/// A sampler that the source describes with `text`. One given as a number is trusted.
fn sampler(text: &str) -> String {
    let has_no_addressing =
        text.contains("CLK_") && !text.contains("CLAMP") && !text.contains("REPEAT");
    let flags =
        [(has_no_addressing, "KJ_NO_ADDRESSING"), (text.contains("COORDS_TRUE"), "KJ_NORMALISED")];
    let flags: String =
        flags.iter().filter(|(is_set, _)| *is_set).map(|(_, flag)| format!(" | {flag}")).collect();
    format!("kj_new(0, 0, 0, 0{flags})")
}
