//! The one grammar of `init`, `expect` and `set`.

use kernjob_array::{MAX_RANK, Number};
use kernjob_expr::{Expr, Result, Scope, Span};

use crate::read::{all, one_of, only_keys, required, schema_like, table};
use crate::{At, Data, Expression, Named, Node, Problems, Read, Text};

/// Where the elements of an array come from.
#[derive(Debug)]
pub enum Source {
    /// A number, a formula or a plugin's call.
    Expression(Expression),
    /// Exactly these elements.
    List(Elements),
    /// These elements, repeated.
    Cycle(Elements),
    /// These bytes, then zeros.
    Bytes(Bytes),
    /// A file's path, and the key of the array in it.
    File(Text, Option<Text>),
    /// A formula applied again and again.
    Iterate {
        /// How often.
        rounds: Expression,
        /// The first `prev`.
        from: Box<Source>,
        /// The formula.
        next: Expression,
    },
    /// A source for each field of a struct.
    Fields(At<Named<Source>>),
}

table! {
    /// A source written as a table.
    struct SourceTable {
        /// These elements, repeated.
        cycle: Option<Elements>,
        /// The bytes of this text, padded with zeros.
        text: Option<Text>,
        /// These bytes in hexadecimal, padded with zeros.
        hex: Option<Text>,
        /// A `.npy`, `.npz`, `.safetensors`, `.csv`, `.png` or raw `.bin` file.
        file: Option<Text>,
        /// Which array of the file.
        key: Option<Text>,
        /// How many times `next` is applied.
        iterate: Option<Expression>,
        /// The source that `iterate` starts from.
        from: Option<Box<Source>>,
        /// A formula in which `prev` is the round before.
        next: Option<Expression>,
        /// A source for each field of a struct. The other fields are zero.
        fields: Option<At<Named<Source>>>,
    }
}

/// A number for every element, a list of elements, a formula such as "2 * x + y" or
/// "[r, c] => a[c, r]", a plugin's call such as "uniform(-1, 1)", or a table.
#[derive(schemars::JsonSchema)]
#[schemars(untagged, rename = "Source")]
#[expect(dead_code, reason = "only its schema is used")]
enum SourceSchema {
    Expression(Expression),
    Table(Box<SourceTable>),
}

schema_like!(Source => SourceSchema);

impl Read for Source {
    fn read(node: &Node, problems: &mut Problems) -> Result<Self> {
        let table = match node.data {
            Data::List(_) => return Elements::read(node, problems).map(Self::List),
            Data::Text(ref text, _) if is_file_name(text) => {
                let error = node.span.error("a string here is a formula, not a file's name");
                return Err(error.help(format!("write `{{ file = \"{text}\" }}`")));
            }
            Data::Table(_) => SourceTable::read(node, problems)?,
            _ => return Expression::read(node, problems).map(Self::Expression),
        };
        let SourceTable { span, cycle, text, hex, file, key, iterate, from, next, fields } = table;
        let iterate = iterate.map(|rounds| {
            Ok(Self::Iterate {
                rounds,
                from: required(from, "`iterate`", "from", span)?,
                next: required(next, "`iterate`", "next", span)?,
            })
        });
        let source = one_of(
            "a source",
            span,
            [
                ("cycle", cycle.map(|elements| Ok(Self::Cycle(elements)))),
                ("text", text.map(|text| Bytes::new(text, false).map(Self::Bytes))),
                ("hex", hex.map(|digits| Bytes::new(digits, true).map(Self::Bytes))),
                ("file", file.map(|path| Ok(Self::File(path, key)))),
                ("iterate", iterate),
                ("fields", fields.map(|fields| Ok(Self::Fields(fields)))),
            ],
        )??;
        let keys: &[&str] = match source {
            Self::File(..) => &["file", "key"],
            Self::Iterate { .. } => &["iterate", "from", "next"],
            _ => &["cycle", "text", "hex", "fields"],
        };
        only_keys(node, "this source", keys).map(|()| source)
    }
}

/// `x.bin` may well be the field of a struct.
fn is_file_name(text: &str) -> bool {
    let text = text.to_lowercase();
    [".npy", ".npz", ".csv", ".safetensors", ".png"].iter().any(|ending| text.ends_with(ending))
}

/// Bytes that are written as text, or in hexadecimal.
#[derive(Debug)]
pub struct Bytes {
    text: Text,
    is_hex: bool,
}

impl Bytes {
    fn new(text: Text, is_hex: bool) -> Result<Self> {
        let bytes = Self { text, is_hex };
        if bytes.text.as_plain().is_some() {
            bytes.render(&())?;
        }
        Ok(bytes)
    }

    /// The bytes, with every expression filled in.
    pub fn render(&self, scope: &dyn Scope) -> Result<Vec<u8>> {
        let (text, span) = (self.text.render(scope)?, self.text.span);
        if self.is_hex {
            let digits: String = text.split_whitespace().collect();
            hex::decode(digits.trim_start_matches("0x"))
                .map_err(|error| span.error(format!("these are not bytes in hexadecimal: {error}")))
        } else if text.contains(char::REPLACEMENT_CHARACTER) {
            Err(span
                .error("this text is not UTF-8")
                .help("save the job as UTF-8, or give the bytes as `hex`"))
        } else {
            Ok(text.into_bytes())
        }
    }
}

impl Source {
    /// Where it stands.
    pub fn span(&self) -> Span {
        match self {
            Self::Expression(expr) | Self::Iterate { next: expr, .. } => expr.span,
            Self::List(elements) | Self::Cycle(elements) => elements.span,
            Self::Bytes(bytes) => bytes.text.span,
            Self::File(path, _) => path.span,
            Self::Fields(fields) => fields.span,
        }
    }

    /// The expressions in it.
    pub fn expressions(&self) -> Vec<&Expr> {
        match self {
            Self::Expression(expr) => vec![expr],
            Self::List(elements) | Self::Cycle(elements) => {
                elements.computed.iter().map(|(_, expr)| expr).collect()
            }
            Self::Bytes(bytes) => bytes.text.expressions().collect(),
            Self::File(path, key) => {
                [path].into_iter().chain(key).flat_map(|text| text.expressions()).collect()
            }
            Self::Iterate { rounds, from, next } => {
                [vec![&rounds.0, &next.0], from.expressions()].concat()
            }
            Self::Fields(fields) => {
                fields.value.values().flat_map(|field| field.value.expressions()).collect()
            }
        }
    }
}

/// A list of elements, flat or nested.
#[derive(Debug)]
pub struct Elements {
    /// Where it stands.
    pub span: Span,
    /// The length at each level of nesting.
    pub shape: Vec<usize>,
    /// Shared with every case that has this list.
    list: Node,
    /// The elements that are expressions, with their positions.
    pub computed: Vec<(usize, Expr)>,
}

schema_like!(Elements => Vec<Expression>);

impl Read for Elements {
    fn read(node: &Node, problems: &mut Problems) -> Result<Self> {
        let mut shape = vec![node.list()?.len()];
        let mut first = node.list()?.first();
        while let Some(Data::List(row)) = first.map(|node| &node.data) {
            shape.push(row.len());
            first = row.first();
        }
        if shape.contains(&0) || shape.len() > MAX_RANK {
            return Err(node.span.error(format!(
                "a list of elements cannot be empty, or nest deeper than {MAX_RANK}"
            )));
        }
        let mut elements =
            Self { span: node.span, shape, list: node.clone(), computed: Vec::new() };
        elements.take(node, 0, &mut 0, problems)?;
        Ok(elements)
    }
}

impl Elements {
    /// The elements in order, with their places. Computed ones are 0 here.
    pub fn numbers(&self) -> impl Iterator<Item = (Number, Span)> {
        let mut rows = vec![std::slice::from_ref(&self.list)];
        for _ in &self.shape {
            rows = rows.into_iter().flatten().flat_map(Node::list).collect();
        }
        rows.into_iter().flatten().map(|node| match node.data {
            Data::Number(number) => (number, node.span),
            _ => (Number::Int(0), node.span),
        })
    }

    /// Checks the items of `node` from `position` on, and parses those that are expressions.
    fn take(
        &mut self,
        node: &Node,
        level: usize,
        position: &mut usize,
        problems: &mut Problems,
    ) -> Result<()> {
        match (&node.data, self.shape.get(level)) {
            (Data::List(row), Some(&len)) if row.len() == len => {
                return all(row.iter(), problems, |item, problems| {
                    self.take(item, level + 1, position, problems)
                });
            }
            (Data::List(row), Some(len)) => {
                let message = format!("this row has length {}, but the first has {len}", row.len());
                return Err(node.span.error(message));
            }
            (Data::Table(_), _) => {
                return Err(node
                    .expected("a number")
                    .help("give structs as `{ fields = { mass = [1, 2] } }`"));
            }
            (_, Some(_)) => return Err(node.expected("a list, as the first row is")),
            (Data::List(_), None) => return Err(node.expected("a number, as the first element is")),
            (Data::Number(_), None) => {}
            _ => self.computed.push((*position, Expression::read(node, problems)?.0)),
        }
        *position += 1;
        Ok(())
    }
}
