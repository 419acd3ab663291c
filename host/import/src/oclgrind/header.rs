//! The `<size=16 float fill=0 dump>` before an argument's values.

use kernjob_array::Scalar;
use kernjob_expr::{Result, Span};

use crate::words::{Word, Words};

const FLAGS: [&str; 6] = ["dump", "hex", "noinit", "null", "ro", "wo"];
const SETTINGS: [&str; 3] = ["size", "fill", "range"];

/// Words of which a header has at most one.
const EXCLUSIVE: [&[&str]; 4] =
    [&["fill", "range", "noinit", "null"], &["ro", "wo"], &["null", "size"], &["null", "dump"]];

#[derive(Default)]
pub(super) struct Header<'a> {
    pub span: Span,
    pub scalar: Option<Scalar>,
    /// In bytes.
    pub size: Option<usize>,
    pub fill: Option<Word<'a>>,
    pub range: Option<Word<'a>>,
    pub flags: Vec<Word<'a>>,
}

impl<'a> Header<'a> {
    pub(super) fn parse(parameter: &str, words: &mut Words<'a>) -> Result<Self> {
        let wanted = format!("a header such as `<size=4>` for `{parameter}`");
        let open = words.next(&wanted)?;
        if !open.is("<") {
            return Err(open.error(format!("expected {wanted}, found `{}`", open.text)));
        }
        let inside = words.take_while(|word| !word.is(">") && !word.is("<"));
        let close = words
            .next_if(|word| word.is(">"))
            .ok_or_else(|| open.error("this `<` is never closed"))?;
        let mut header = Self { span: open.span().to(close.span()), ..Self::default() };
        let mut seen: Vec<Word<'_>> = Vec::new();
        for word in inside {
            let (key, value) =
                word.split_once('=').map_or((word, None), |(key, value)| (key, Some(value)));
            header.set(key, value)?;
            let is_in = |group: &[&str], word: Word<'_>| group.iter().any(|member| word.is(member));
            let clashes = |other: &&Word<'_>| {
                other.is(key.text)
                    || EXCLUSIVE.iter().any(|group| is_in(group, key) && is_in(group, **other))
            };
            if let Some(other) = seen.iter().find(clashes) {
                return Err(key.error(format!("this header has `{}` already", other.text)));
            }
            seen.push(key);
        }
        Ok(header)
    }

    fn set(&mut self, key: Word<'a>, value: Option<Word<'a>>) -> Result<()> {
        let known = [&SETTINGS[..], &FLAGS, &Scalar::OPENCL.map(Scalar::name)].concat();
        let name = known[key.among("header word", &known)?];
        match (name, value, Scalar::from_name(name)) {
            ("size", Some(size), _) => self.size = Some(size.positive_size()?),
            ("fill", Some(_), _) => self.fill = value,
            ("range", Some(_), _) => self.range = value,
            ("size" | "fill" | "range", None, _) => {
                return Err(key.error(format!("expected `{name}=VALUE`, with no spaces")));
            }
            (_, Some(_), _) => return Err(key.error(format!("`{name}` takes no value"))),
            (_, _, Some(_)) if self.scalar.is_some() => {
                return Err(key.error("this header has a type already"));
            }
            (_, _, scalar @ Some(_)) => self.scalar = scalar,
            _ => self.flags.push(key),
        }
        Ok(())
    }

    pub(super) fn has(&self, flag: &str) -> bool {
        self.flags.iter().any(|word| word.is(flag))
    }
}
