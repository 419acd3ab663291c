//! Turns Clang's types into a job's.
//!
//! One that a job cannot describe is unknown. A job is checked against the driver's own signature
//! when it runs.

use std::collections::HashMap;
use std::sync::Arc;

use kernjob_array::{Element, Field, Struct};

use crate::{Kind, Node, Space};

const MAX_NESTING: usize = 16;
const QUALIFIERS: [&str; 9] = [
    "const",
    "volatile",
    "restrict",
    "signed",
    "__private",
    "__global",
    "__local",
    "__constant",
    "__generic",
];

/// The type in a declaration.
#[derive(Clone, Debug, Default)]
pub struct Declared {
    /// The type of the value or of what it points to, if known.
    pub element: Option<Element>,
    /// Whether that is `void`.
    pub is_void: bool,
    /// Whether it is a pointer.
    pub is_pointer: bool,
    /// Whether it points to local memory.
    pub is_local: bool,
    /// For an array, its sizes.
    dims: Vec<usize>,
}

impl Declared {
    fn holding(element: Option<Element>) -> Self {
        Self { element, ..Self::default() }
    }

    /// Its type, unless it is a pointer.
    pub fn by_value(self) -> Option<Element> {
        self.element.filter(|_| !self.is_pointer)
    }

    /// Whether a job may pass a buffer of `given` without `reinterpret`.
    pub fn points_to(&self, given: &Element) -> bool {
        match (&self.element, given) {
            (Some(Element::Numeric(wanted, width)), Element::Numeric(scalar, lanes)) => {
                wanted == scalar && (*width == 3) == (*lanes == 3)
            }
            _ => self.is_void,
        }
    }
}

/// The typedefs, and the structs under `struct TAG`.
#[derive(Default)]
pub struct Types {
    named: HashMap<String, Declared>,
    structs: usize,
}

impl Types {
    /// Learns the types among `nodes`, and gives the fields among them if all are known.
    pub fn declare(&mut self, nodes: &[Node]) -> Option<Vec<Field>> {
        let (mut fields, mut last) = (Vec::new(), None::<(&Node, Declared)>);
        for (at, node) in nodes.iter().enumerate() {
            let holds = |outer: &Node, inner: &Node| outer.range.contains(&inner.range.start);
            // A struct with no tag is known only to the declarations that it stands in.
            let declared = |types: &Self| match &last {
                Some((record, ty)) if holds(node, record) => derived(Declared::clone(ty), node),
                _ => types.of(node),
            };
            match node.kind {
                Kind::RecordDecl => {
                    let names_it =
                        |next: &&Node| next.kind == Kind::TypedefDecl && holds(next, node);
                    let name = &nodes.get(at + 1).filter(names_it).unwrap_or(node).name;
                    let ty = Declared::holding(self.layout(node, name));
                    self.named.insert(format!("struct {}", node.name), ty.clone());
                    last = Some((node, ty));
                }
                Kind::EnumDecl => {
                    let is_signed = node.all().any(|part| part.detail.starts_with('-'));
                    let ty = Declared::holding(Element::from_opencl_name(if is_signed {
                        "int"
                    } else {
                        "uint"
                    }));
                    self.named.insert(format!("enum {}", node.name), ty.clone());
                    last = Some((node, ty));
                }
                Kind::TypedefDecl => _ = self.named.insert(node.name.clone(), declared(self)),
                Kind::FieldDecl => fields.push(field(&node.name, declared(self))),
                _ => {}
            }
        }
        fields.into_iter().collect()
    }

    /// The typedef or struct called `name`, if there is one: its type, if a buffer can hold it.
    pub fn named(&self, name: &str) -> Option<Option<Element>> {
        let declared =
            self.named.get(name).or_else(|| self.named.get(&format!("struct {name}")))?;
        Some(declared.clone().by_value().filter(|_| declared.dims.is_empty()))
    }

    /// The type that `node` is declared with.
    pub fn of(&self, node: &Node) -> Declared {
        let base = node.ty.written.split(['*', '[', '(']).next().unwrap_or_default();
        let is_name = |word: &&str| !QUALIFIERS.contains(word) && *word != "__attribute__";
        let name = base.split_whitespace().filter(is_name).collect::<Vec<_>>().join(" ");
        let base = match (self.named.get(&name), name.as_str()) {
            (Some(named), _) => named.clone(),
            // Clang puts `int` in the place of a type that it does not know.
            (_, "int") if node.is_invalid => Declared::default(),
            (_, "void") => Declared { is_void: true, ..Declared::default() },
            _ => Declared::holding(Element::from_opencl_name(&name.replace("unsigned ", "u"))),
        };
        derived(base, node)
    }

    fn layout(&mut self, record: &Node, name: &str) -> Option<Element> {
        self.structs += 1;
        let name =
            if name.is_empty() { format!("Struct{}", self.structs) } else { name.to_owned() };
        let fields = self.declare(&record.children).filter(|fields| !fields.is_empty())?;
        let is_packed = |node: &Node| node.parts(Kind::PackedAttr).next().is_some();
        let members = || record.parts(Kind::FieldDecl);
        let layout = Struct::new(&name, fields, is_packed(record) || members().any(is_packed))?;
        let offsets: Vec<_> = layout.fields.iter().map(|(_, offset)| *offset).collect();
        let element = Element::Struct(Arc::new(layout));
        // A job's struct has no `aligned`, so that must change nothing.
        let suits = |node: &Node, offset: usize| {
            let asked = node.parts(Kind::AlignedAttr).flat_map(|aligned| &aligned.children);
            let mut asked = asked.map(|bytes| bytes.detail.parse().unwrap_or(0));
            asked.all(|bytes| offset.is_multiple_of(bytes) && element.size().is_multiple_of(bytes))
        };
        let is_right = suits(record, 0) && members().zip(offsets).all(|(node, at)| suits(node, at));
        (record.detail == "struct" && is_right).then_some(element)
    }
}

/// The vector, array or pointer that the declaration `node` makes of `ty`.
fn derived(mut ty: Declared, node: &Node) -> Declared {
    if let Some(Element::Numeric(_, lanes @ 1)) = &mut ty.element {
        *lanes = node.ty.lanes;
    }
    let sizes = node.ty.written.split('[').skip(1);
    ty.dims.splice(..0, sizes.map(|size| size.trim_end_matches(']').parse().unwrap_or(0)));
    if node.ty.is_pointer() {
        ty.element = ty.element.filter(|_| ty.dims.is_empty());
        ty.is_local |= node.ty.target_space() == Space::Local;
        ty.is_pointer = true;
    }
    ty.is_local |= node.kind == Kind::TypedefDecl && node.ty.space() == Space::Local;
    ty
}

fn field(name: &str, ty: Declared) -> Option<Field> {
    let dims = ty.dims.clone();
    let element = ty.by_value().filter(|element| nesting(element) < MAX_NESTING)?;
    (!name.is_empty() && !dims.contains(&0)).then(|| Field { name: name.to_owned(), element, dims })
}

fn nesting(element: &Element) -> usize {
    let Element::Struct(layout) = element else { return 0 };
    1 + layout.fields.iter().map(|(field, _)| nesting(&field.element)).max().unwrap_or(0)
}
