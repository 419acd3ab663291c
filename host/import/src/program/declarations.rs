//! Reads kernel signatures, and the typedefs and structs in them, from preprocessed code.
//!
//! What it cannot read is unknown. A job is checked against the driver's own signature when it runs.

use std::collections::HashMap;
use std::sync::Arc;

use kernjob_array::{Element, Field, Struct};

use super::brackets::{group, separator, split};
use super::tokens::is_name;
use crate::words::calculate;

const MAX_NESTING: usize = 16;

#[derive(Clone, Debug, Default)]
pub(crate) struct Type {
    /// The type of the value or of what it points to, if known.
    pub element: Option<Element>,
    pub is_void: bool,
    pub is_pointer: bool,
    pub is_local: bool,
}

impl Type {
    pub(crate) fn by_value(self) -> Option<Element> {
        self.element.filter(|_| !self.is_pointer)
    }

    /// Whether a job may pass a buffer of `given` without `reinterpret`.
    pub(crate) fn points_to(&self, given: &Element) -> bool {
        match (&self.element, given) {
            (Some(Element::Numeric(wanted, width)), Element::Numeric(scalar, lanes)) => {
                wanted == scalar && (*width == 3) == (*lanes == 3)
            }
            _ => self.is_void,
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Parameter {
    pub name: String,
    pub ty: Type,
}

/// The parameters of each kernel in `code`.
pub(super) fn kernels(code: &[&str]) -> HashMap<String, Vec<Parameter>> {
    let code = without_attributes(code);
    let mut scope = Types::default();
    let mut kernels = HashMap::new();
    let mut rest = &code[..];
    while let [first, after @ ..] = rest {
        rest = match *first {
            "kernel" | "__kernel" => {
                let open = after.iter().position(|token| *token == "(").unwrap_or(after.len());
                let (list, rest) = group(&after[open..]);
                let list = split(list, ",").filter(|parameter| *parameter != ["void"]);
                let parameters = list
                    .flat_map(|parameter| scope.declare(parameter, 0))
                    .map(|(parameter, _)| parameter);
                kernels.insert(
                    after[..open].last().copied().unwrap_or_default().to_owned(),
                    parameters.collect(),
                );
                rest
            }
            "typedef" | "struct"
                if *first == "typedef" || after.iter().take(3).any(|token| *token == "{") =>
            {
                let statement = &rest[..separator(rest, ";")];
                for (Parameter { name, ty }, dims) in scope.declare(statement, 0) {
                    scope
                        .named
                        .insert(name, if dims == Some(Vec::new()) { ty } else { Type::default() });
                }
                &rest[statement.len()..]
            }
            "{" => group(rest).1,
            _ => after,
        };
    }
    kernels
}

/// Of attributes only `packed` matters here. It stays, as a word that no name can be.
fn without_attributes<'a>(mut code: &[&'a str]) -> Vec<&'a str> {
    let mut kept = Vec::new();
    while let [first, after @ ..] = code {
        code = after;
        if first.starts_with("__attribute") {
            let (inside, rest) = group(after);
            kept.extend(
                inside.iter().any(|word| word.trim_matches('_') == "packed").then_some("@packed"),
            );
            code = rest;
        } else {
            kept.push(*first);
        }
    }
    kept
}

fn is_qualifier(word: &str) -> bool {
    let plain =
        matches!(word, "typedef" | "const" | "volatile" | "restrict" | "signed" | "@packed");
    let space = word.strip_prefix("__").unwrap_or(word);
    plain
        || matches!(
            space,
            "global"
                | "constant"
                | "private"
                | "restrict"
                | "restrict__"
                | "read_only"
                | "write_only"
                | "read_write"
        )
}

/// The typedefs, and the structs under `struct TAG`.
#[derive(Default)]
struct Types {
    named: HashMap<String, Type>,
    structs: usize,
}

impl Types {
    /// Each name in a declaration, with the sizes of its array if they are known.
    fn declare(
        &mut self,
        declaration: &[&str],
        depth: usize,
    ) -> Vec<(Parameter, Option<Vec<usize>>)> {
        let (ty, declarators) = self.specifiers(declaration, depth);
        let declare = |declarator: &[&str]| {
            let (before, mut brackets) = declarator.split_at(
                declarator.iter().position(|token| *token == "[").unwrap_or(declarator.len()),
            );
            let name = before
                .iter()
                .rfind(|word| is_name(word) && !is_qualifier(word))
                .copied()
                .unwrap_or_default();
            let is_pointer =
                ty.is_pointer || before.contains(&"*") || depth == 0 && !brackets.is_empty();
            let dims = std::iter::from_fn(|| {
                let size;
                (size, brackets) =
                    group(Some(brackets).filter(|brackets| brackets.starts_with(&["["]))?);
                Some(
                    calculate(&size.join(" "))
                        .and_then(|size| size.size(Default::default()).ok())
                        .filter(|&size| size > 0),
                )
            });
            (
                Parameter { name: name.to_owned(), ty: Type { is_pointer, ..ty.clone() } },
                dims.collect(),
            )
        };
        if declarators.is_empty() {
            vec![declare(&[])]
        } else {
            split(declarators, ",").map(declare).collect()
        }
    }

    /// The type that a declaration starts with, and the rest.
    fn specifiers<'a, 'b>(
        &mut self,
        mut code: &'a [&'b str],
        depth: usize,
    ) -> (Type, &'a [&'b str]) {
        let is_packed = code.contains(&"@packed");
        let (mut found, mut is_local, mut is_unsigned) = (None, false, false);
        while let [word, after @ ..] = code {
            let mut rest = after;
            match *word {
                "local" | "__local" => is_local = true,
                "unsigned" => is_unsigned = true,
                "int" if found.is_some() => {}
                _ if is_qualifier(word) => {}
                _ if found.is_some() || !is_name(word) => break,
                "struct" | "union" | "enum" => {
                    let element;
                    (element, rest) = self.tagged(after, is_packed, depth);
                    found = Some(Type {
                        element: match *word {
                            "struct" => element,
                            "enum" => Element::from_name("int"),
                            _ => None,
                        },
                        ..Type::default()
                    });
                }
                _ if is_unsigned && Element::from_name(word).is_none() => break,
                _ => {
                    let element = Element::from_name(word);
                    let own = || Type { element, is_void: *word == "void", ..Type::default() };
                    found = Some(self.named.get(*word).cloned().unwrap_or_else(own));
                }
            }
            code = rest;
        }
        let mut ty =
            found.unwrap_or_else(|| Type { element: Element::from_name("int"), ..Type::default() });
        ty.is_local |= is_local;
        if is_unsigned {
            ty.element = ty.element.and_then(|signed| Element::from_name(&format!("u{signed}")));
        }
        (ty, code)
    }

    /// The struct that follows the word `struct`, and the rest.
    fn tagged<'a, 'b>(
        &mut self,
        code: &'a [&'b str],
        is_packed: bool,
        depth: usize,
    ) -> (Option<Element>, &'a [&'b str]) {
        let code = code.strip_prefix(&["@packed"]).unwrap_or(code);
        let tag = code.first().copied().filter(|word| is_name(word));
        let code = &code[usize::from(tag.is_some())..];
        let key = format!("struct {}", tag.unwrap_or_default());
        if !code.starts_with(&["{"]) {
            return (self.named.get(&key).and_then(|ty| ty.element.clone()), code);
        }
        let (body, rest) = group(code);
        self.structs += 1;
        let typedef = rest.iter().copied().find(|word| is_name(word)).filter(|_| depth == 0);
        let name = typedef.or(tag).map_or_else(|| format!("Struct{}", self.structs), str::to_owned);
        let layout =
            self.fields(body, depth).and_then(|fields| Struct::new(&name, fields, is_packed));
        let element = layout.map(|layout| Element::Struct(Arc::new(layout)));
        self.named.insert(key, Type { element: element.clone(), ..Type::default() });
        (element, rest)
    }

    fn fields(&mut self, body: &[&str], depth: usize) -> Option<Vec<Field>> {
        if depth >= MAX_NESTING || body.is_empty() {
            return None;
        }
        let declared =
            split(body, ";").flat_map(|declaration| self.declare(declaration, depth + 1));
        let field = |(Parameter { name, ty }, dims): (Parameter, Option<_>)| {
            let element = ty
                .by_value()
                .filter(|element| !name.is_empty() && nesting(element) < MAX_NESTING)?;
            Some(Field { name, element, dims: dims? })
        };
        declared.map(field).collect()
    }
}

fn nesting(element: &Element) -> usize {
    let Element::Struct(layout) = element else { return 0 };
    1 + layout.fields.iter().map(|(field, _)| nesting(&field.element)).max().unwrap_or(0)
}
