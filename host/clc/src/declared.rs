//! The structs and typedefs that a source declares.

use serde::{Deserialize, Serialize};

use crate::{Kind, Node, Unit};

/// A type may be made of so many others. Nested structs multiply.
const MOST_PARTS: usize = 10_000;

/// A type, with every typedef of the source resolved.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Declared {
    /// One of the language's own, such as `float3` or `unsigned int`.
    BuiltIn(String),
    /// A struct.
    Struct {
        /// Its typedef, or else its tag.
        name: String,
        /// Whether it has no padding.
        is_packed: bool,
        /// The name and type of each field, and its sizes if it is an array.
        fields: Vec<(String, Declared, Vec<usize>)>,
    },
}

impl Unit {
    /// The struct or typedef called `name`, if there is one. The error says what it has that is no plain data.
    pub fn declared(&self, name: &str) -> Option<Result<Declared, String>> {
        let declarations = self.declarations.iter().flat_map(Node::all);
        let is_wanted = |node: &&Node| match node.kind {
            Kind::RecordDecl => node.parts(Kind::FieldDecl).next().is_some(),
            kind => matches!(kind, Kind::TypedefDecl | Kind::EnumDecl),
        };
        let mut search = Search { types: declarations.filter(is_wanted).collect(), parts: 0 };
        let node = search.named(name).or_else(|| search.named(&format!("struct {name}")))?;
        Some(search.resolve(node).and_then(|(declared, sizes)| match sizes[..] {
            [] => Ok(declared),
            _ => Err("it is an array".to_owned()),
        }))
    }
}

struct Search<'a> {
    types: Vec<&'a Node>,
    parts: usize,
}

impl<'a> Search<'a> {
    fn named(&self, name: &str) -> Option<&'a Node> {
        let is_it = |node: &&Node| match name.split_once(' ') {
            Some(("enum", tag)) => node.kind == Kind::EnumDecl && node.name == tag,
            Some((keyword, tag)) => {
                node.kind == Kind::RecordDecl && node.detail == keyword && node.name == tag
            }
            None => node.kind == Kind::TypedefDecl && node.name == name,
        };
        self.types.iter().copied().find(is_it)
    }

    /// The type of a typedef or a field, or a struct itself, with its sizes if it is an array.
    fn resolve(&mut self, node: &Node) -> Result<(Declared, Vec<usize>), String> {
        self.parts += 1;
        if self.parts > MOST_PARTS || node.is_invalid {
            return Err(format!(
                "`{}` {}",
                node.name,
                if node.is_invalid { "has an error" } else { "has too many parts" }
            ));
        }
        if matches!(node.kind, Kind::RecordDecl | Kind::EnumDecl) {
            return self.record(node, &node.name).map(|declared| (declared, Vec::new()));
        }
        if node.ty.resolved.contains('*') {
            return Err(format!("`{}` is a pointer", node.name));
        }
        let mut parts = node.ty.written.split('[');
        let words = parts.next().unwrap_or_default().split_whitespace();
        let base = Vec::from_iter(
            words.filter(|word| !matches!(*word, "const" | "volatile" | "__private")),
        )
        .join(" ");
        let sizes =
            parts.map(|size| size.trim_end_matches(']').parse().ok().filter(|&size| size > 0));
        let mut sizes: Vec<_> =
            sizes.collect::<Option<_>>().ok_or(format!("`{}` has no size", node.name))?;
        let is_inside = |inner: &&Node| {
            inner.kind != Kind::TypedefDecl
                && node.range.start <= inner.range.start
                && inner.range.end <= node.range.end
        };
        let declared = match (self.types.iter().copied().find(is_inside), self.named(&base)) {
            (Some(inner), _) => self.record(inner, &node.name)?,
            (_, Some(other)) if other.id != node.id => {
                let (declared, inner) = self.resolve(other)?;
                sizes.extend(inner);
                declared
            }
            _ => Declared::BuiltIn(base),
        };
        Ok((declared, sizes))
    }

    fn record(&mut self, record: &Node, name: &str) -> Result<Declared, String> {
        if record.kind == Kind::EnumDecl {
            let is_signed = record.all().any(|node| node.detail.starts_with('-'));
            return Ok(Declared::BuiltIn(if is_signed { "int" } else { "uint" }.to_owned()));
        }
        if record.detail == "union" {
            return Err(if name.is_empty() {
                "it has a union".to_owned()
            } else {
                format!("`{name}` is a union")
            });
        }
        let field = |field: &Node| {
            self.resolve(field).map(|(declared, sizes)| (field.name.clone(), declared, sizes))
        };
        let fields = record.parts(Kind::FieldDecl).map(field).collect::<Result<_, _>>()?;
        Ok(Declared::Struct {
            name: name.to_owned(),
            is_packed: record.parts(Kind::PackedAttr).next().is_some(),
            fields,
        })
    }
}
