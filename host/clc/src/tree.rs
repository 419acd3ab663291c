//! Clang's tree of a source, with each node's place in the preprocessed text.

use std::ops::Range;

use serde::Deserialize;

use crate::types::Type;

/// The kinds of node that kernjob tells apart.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[expect(missing_docs, reason = "the names are Clang's")]
pub enum Kind {
    // Declarations
    FunctionDecl,
    ParmVarDecl,
    VarDecl,
    TypedefDecl,
    RecordDecl,
    FieldDecl,
    EnumDecl,
    EnumConstantDecl,
    #[serde(alias = "DeviceKernelAttr")]
    OpenCLKernelAttr,
    PackedAttr,
    AlignedAttr,
    // Statements
    CompoundStmt,
    DeclStmt,
    IfStmt,
    ForStmt,
    WhileStmt,
    DoStmt,
    SwitchStmt,
    CaseStmt,
    DefaultStmt,
    ReturnStmt,
    BreakStmt,
    ContinueStmt,
    GotoStmt,
    LabelStmt,
    AttributedStmt,
    NullStmt,
    GCCAsmStmt,
    // Expressions
    DeclRefExpr,
    ParenExpr,
    ImplicitCastExpr,
    CStyleCastExpr,
    UnaryOperator,
    BinaryOperator,
    CompoundAssignOperator,
    ConditionalOperator,
    BinaryConditionalOperator,
    CallExpr,
    ArraySubscriptExpr,
    MemberExpr,
    ExtVectorElementExpr,
    IntegerLiteral,
    FloatingLiteral,
    CharacterLiteral,
    StringLiteral,
    UnaryExprOrTypeTraitExpr,
    ConstantExpr,
    InitListExpr,
    CompoundLiteralExpr,
    OpaqueValueExpr,
    StmtExpr,
    BlockExpr,
    /// A part that is left out, as in `for (;;)`.
    #[default]
    #[serde(skip)]
    Absent,
    #[serde(other)]
    Other,
}

/// What a name refers to.
#[derive(Clone, Debug)]
pub struct Declaration {
    /// The [`Node::id`] of its declaration.
    pub id: u64,
    /// That node's kind.
    pub kind: Kind,
    /// The name.
    pub name: String,
}

/// A declaration, a statement or an expression.
#[derive(Debug, Default)]
pub struct Node {
    /// Unique in its unit.
    pub id: u64,
    /// What it is.
    pub kind: Kind,
    /// Its text. Empty for what is only implied.
    pub range: Range<usize>,
    /// Where the name of a declaration stands.
    pub name_at: usize,
    /// The name of a declaration or a member.
    pub name: String,
    /// Its type.
    pub ty: Type,
    /// An operator's sign, a cast's kind, a storage class, `struct` or `union`, or a literal's value.
    pub detail: String,
    /// Whether an operator follows its operand, a member follows `->`, or a variable has an initialiser.
    pub flag: bool,
    /// Whether a declaration has an error, which only a tolerant Clang lets through.
    pub is_invalid: bool,
    /// For a use of a name, its declaration. For a member, the id is that of its field.
    pub refers_to: Option<Declaration>,
    /// Its parts, in order.
    pub children: Vec<Self>,
}

impl Node {
    /// Itself and all that is in it, each before its parts.
    pub fn all(&self) -> impl Iterator<Item = &Self> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            pending.pop().inspect(|node| pending.extend(node.children.iter().rev()))
        })
    }

    /// Its parts of one kind.
    pub fn parts(&self, kind: Kind) -> impl Iterator<Item = &Self> {
        self.children.iter().filter(move |child| child.kind == kind)
    }

    /// The expression inside any parentheses and implied casts.
    pub fn bare(&self) -> &Self {
        match self.kind {
            Kind::ParenExpr | Kind::ImplicitCastExpr => self.children[0].bare(),
            _ => self,
        }
    }

    /// The name of the function that it calls, if it is a call.
    pub fn callee(&self) -> Option<&str> {
        let function = self.children.first().filter(|_| self.kind == Kind::CallExpr)?;
        Some(&function.bare().refers_to.as_ref()?.name)
    }

    /// The body of a function that has one.
    pub fn body(&self) -> Option<&Self> {
        self.parts(Kind::CompoundStmt).next().filter(|_| self.kind == Kind::FunctionDecl)
    }

    /// Whether it declares a kernel.
    pub fn is_kernel(&self) -> bool {
        self.parts(Kind::OpenCLKernelAttr).next().is_some()
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Json {
    id: String,
    kind: Kind,
    loc: Location,
    range: Ends,
    name: String,
    r#type: JsonType,
    #[serde(alias = "castKind", alias = "storageClass", alias = "tagUsed")]
    opcode: String,
    value: serde_json::Value,
    #[serde(alias = "isArrow")]
    is_postfix: bool,
    init: Option<String>,
    is_implicit: bool,
    is_invalid: bool,
    referenced_decl: Option<Box<Json>>,
    referenced_member_decl: Option<String>,
    inner: Vec<Json>,
    /// Takes the place of `inner` in a list that leaves elements out.
    #[serde(rename = "array_filler")]
    array_filler: Vec<Json>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct JsonType {
    qual_type: String,
    desugared_qual_type: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Ends {
    begin: Location,
    end: Location,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Location {
    offset: usize,
    tok_len: usize,
    expansion_loc: Option<Box<Location>>,
}

impl Location {
    fn token(&self) -> Range<usize> {
        self.expansion_loc
            .as_ref()
            .map_or(self.offset..self.offset + self.tok_len, |used| used.token())
    }
}

/// The declarations in `json` of `text`, which follows `start` bytes of others.
pub(crate) fn read(json: &[u8], start: usize, text: &str) -> Result<Vec<Node>, String> {
    let mut reader = serde_json::Deserializer::from_slice(json);
    reader.disable_recursion_limit();
    let unit = Json::deserialize(&mut reader).map_err(|error| error.to_string())?;
    let own = unit.inner.into_iter().skip_while(|node| node.name != "kernjob_start").skip(1);
    Ok(own.filter(|node| !node.is_implicit).map(|node| convert(node, start, text)).collect())
}

fn convert(json: Json, start: usize, text: &str) -> Node {
    let id = |text: &str| u64::from_str_radix(text.trim_start_matches("0x"), 16).unwrap_or(0);
    let (begin, end) = (json.range.begin.token().start, json.range.end.token().end);
    let is_own = start <= begin && begin <= end && end <= start + text.len();
    let member =
        json.referenced_member_decl.map(|field| (id(&field), Kind::FieldDecl, json.name.clone()));
    let used = json.referenced_decl.map(|used| (id(&used.id), used.kind, used.name));
    let mut node = Node {
        id: id(&json.id),
        kind: json.kind,
        range: if is_own { begin - start..end - start } else { 0..0 },
        name_at: json.loc.token().start.saturating_sub(start),
        name: json.name,
        ty: Type::new(json.r#type.qual_type, json.r#type.desugared_qual_type),
        detail: if let serde_json::Value::String(value) = json.value { value } else { json.opcode },
        flag: json.is_postfix || json.init.is_some(),
        is_invalid: json.is_invalid,
        refers_to: used.or(member).map(|(id, kind, name)| Declaration { id, kind, name }),
        children: json
            .array_filler
            .into_iter()
            .chain(json.inner)
            .map(|child| convert(child, start, text))
            .collect(),
    };
    // Clang ends `(float4)(1)`, and all that ends with it, before the last parenthesis.
    if is_own {
        node.range.end =
            node.children.iter().map(|child| child.range.end).fold(end - start, usize::max);
    }
    let count = |sign| text[node.range.clone()].matches(sign).count();
    if node.kind == Kind::CStyleCastExpr && node.ty.lanes > 1 && count('(') > count(')') {
        node.range.end += text[node.range.end..].find(')').map_or(0, |len| len + 1);
    }
    node
}
