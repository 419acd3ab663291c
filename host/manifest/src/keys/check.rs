//! `[[checks]]` and `[[xfail]]`.

use kernjob_array::Number;
use kernjob_expr::{Expr, Result, Span};

use crate::read::{keyword, keywords, schema_like, table};
use crate::{At, Data, Expression, Node, OneOrMany, Problems, Read, Source, Text};

table! {
    /// A check on a buffer: one of `expect`, `verify` and `snapshot`.
    pub struct Check {
        /// A name for reports and snapshots.
        name: Option<Text>,
        /// The buffer, or a field of its structs such as "bodies.pos".
        buffer: Option<Text>,
        /// The values that it must hold, rounded to its type.
        expect: Option<Source>,
        /// A plugin's verifier, such as "sorted()".
        verify: Option<Expression>,
        /// Compares it with the accepted snapshot.
        snapshot: Option<Snapshot>,
        /// Checks it as it was after the step of this name; in a loop, after its last round.
        after: Option<At<String>>,
        /// Checks only a part: "start:end" for each axis. A negative bound counts from the end.
        slice: OneOrMany<Bounds>,
        /// How far an element may be off, also between runs and devices. Without one it must be equal.
        tolerance: Option<Tolerance>,
        /// Compares bit patterns, which tells zeros and NaN payloads apart.
        bits: bool,
    }
}

table! {
    /// An element passes if `|actual - expected| <= abs + rel * |expected|`, or if it is within `ulp`.
    pub struct Tolerance {
        /// An absolute distance. Like `rel` and `ulp`, it may be a formula for each element.
        abs: Option<Expression>,
        /// A distance as a fraction of the expected value.
        rel: Option<Expression>,
        /// A number of representable values of the element type.
        ulp: Option<Expression>,
        /// How many finite elements may miss.
        outliers: Option<Expression>,
        /// Compares bit patterns, which tells zeros and NaN payloads apart.
        bits: bool,
    }
}

/// How many snapshots a check keeps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Snapshot {
    /// One for all devices.
    Shared,
    /// One for each model of device.
    PerDevice,
}

/// `true`, or "per-device" to keep one snapshot for each model of device.
#[derive(schemars::JsonSchema)]
#[schemars(untagged, inline)]
#[expect(dead_code, reason = "only its schema is used")]
enum SnapshotSchema {
    Shared(bool),
    PerDevice(#[schemars(regex(pattern = "^per-device$"))] String),
}

schema_like!(Snapshot => SnapshotSchema);

impl Read for Snapshot {
    fn read(node: &Node, _: &mut Problems) -> Result<Self> {
        match &node.data {
            Data::Bool(true) => Ok(Self::Shared),
            Data::Text(word, _) => {
                keyword(word, &["per-device"], node.span).map(|_| Self::PerDevice)
            }
            _ => Err(node.span.error("`snapshot` must be `true` or \"per-device\"")),
        }
    }
}

/// The part of one axis that a check covers.
#[derive(Debug)]
pub struct Bounds {
    /// Where it stands.
    pub span: Span,
    /// As written, without spaces.
    pub text: String,
    /// The first index.
    pub start: Option<Expr>,
    /// One past the last index.
    pub end: Option<Expr>,
    /// Whether `start` stands alone, as the only index.
    pub is_single: bool,
}

#[derive(schemars::JsonSchema)]
#[schemars(untagged, inline)]
#[expect(dead_code, reason = "only its schema is used")]
enum BoundsSchema {
    Range(String),
    Index(i64),
}

schema_like!(Bounds => BoundsSchema);

impl Read for Bounds {
    fn read(node: &Node, problems: &mut Problems) -> Result<Self> {
        let span = node.span;
        let (text, origin) = match &node.data {
            Data::Text(text, origin) => (&**text, *origin),
            Data::Number(Number::Int(_)) => ("", kernjob_expr::Origin::Within(span)),
            _ => return Err(node.expected("bounds such as \"1:-1\"")),
        };
        let bound = |range: std::ops::Range<usize>| {
            let part = Some(&text[range.clone()]).filter(|part| !part.trim().is_empty());
            part.map(|part| node.expression(part, origin.skip(range.start))).transpose()
        };
        let written = if let Data::Number(index) = node.data {
            index.to_string()
        } else {
            text.split_whitespace().collect()
        };
        match separating_colons(text)[..] {
            [] => Ok(Self {
                span,
                start: Some(Expression::read(node, problems)?.0),
                end: None,
                text: written,
                is_single: true,
            }),
            [colon] => Ok(Self {
                span,
                start: bound(0..colon)?,
                end: bound(colon + 1..text.len())?,
                text: written,
                is_single: false,
            }),
            _ => Err(span.error("a slice cannot have a step, only a start and an end")),
        }
    }
}

/// The colons that belong to no `?`.
fn separating_colons(text: &str) -> Vec<usize> {
    let mut questions = 0;
    let separates = |&(_, mark): &(usize, &str)| {
        let separates = mark == ":" && questions == 0;
        questions += i32::from(mark == "?") - i32::from(mark == ":" && !separates);
        separates
    };
    text.match_indices(['?', ':']).filter(separates).map(|(at, _)| at).collect()
}

table! {
    /// A failure that is expected. Passing then fails, and so does a failure of another kind.
    pub struct ExpectedFailure {
        /// The kind of failure.
        kind: Option<FailureKind>,
        /// Why it is expected.
        reason: Option<Text>,
        /// The condition under which it is, such as "matches(platform.name, 'rusticl')".
        r#where: Option<Expression>,
    }
}

keywords! {
    /// The ways in which a case fails.
    pub enum FailureKind {
        /// A result is wrong, or a read-only buffer changed.
        Mismatch = "mismatch",
        /// Nothing wrote an element that is checked or saved.
        Unwritten = "unwritten",
        /// A kernel wrote just outside a buffer.
        OutOfBounds = "out-of-bounds",
        /// A snapshot is missing or differs.
        Snapshot = "snapshot",
        /// A program did not build.
        Build = "build",
        /// The driver refused a launch or a buffer.
        Launch = "launch",
        /// A plugin trapped or hit a limit.
        Plugin = "plugin",
        /// The driver or a kernel crashed.
        Crash = "crash",
        /// Time ran out, or a loop ran out of rounds before its `until` held.
        Timeout = "timeout",
        /// The sanitizer found a fault.
        Sanitizer = "sanitizer",
        /// Results differ from run to run.
        Nondeterministic = "nondeterministic",
        /// A kernel is slower than its baseline.
        Slower = "slower",
        /// A case passed that was expected to fail.
        UnexpectedPass = "unexpected-pass",
    }
}
