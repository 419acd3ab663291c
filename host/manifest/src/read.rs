//! Reads typed values from the tree. One declaration gives a table its reader and its schema.

use indexmap::IndexMap;
use kernjob_expr::{Error, Result, Span};

use crate::{Data, Node, Problems};

/// A type that a job file can hold.
pub trait Read: Sized {
    /// Whether it can only be written as a table.
    const IS_TABLE: bool = false;

    /// A container notes its parts' errors in `problems`, and then gives [`Error::Deferred`].
    fn read(node: &Node, problems: &mut Problems) -> Result<Self>;
}

/// Declares a struct that is read from a table with these keys, each of which may be left out.
macro_rules! table {
    ($(#[$meta:meta])* $vis:vis struct $name:ident { $($(#[$doc:meta])* $key:ident: $type:ty,)* }) => {
        #[derive(Debug, Default, schemars::JsonSchema)]
        $(#[$meta])*
        #[schemars(deny_unknown_fields, transform = $crate::read::all_optional)]
        $vis struct $name {
            /// Where the table stands.
            #[schemars(skip)]
            pub span: kernjob_expr::Span,
            $($(#[$doc])* pub $key: $type,)*
        }

        impl $name {
            /// The keys that it takes.
            pub fn keys() -> Vec<&'static str> {
                vec![$($crate::read::key_name(stringify!($key))),*]
            }
        }

        impl $crate::Read for $name {
            const IS_TABLE: bool = true;

            fn read(node: &$crate::Node, problems: &mut $crate::Problems) -> kernjob_expr::Result<Self> {
                use $crate::read::{all, key_name, unknown_key, with_example};
                let mut table = Self { span: node.span, ..Self::default() };
                let _: Vec<()> = all(node.table()?, problems, |(key, (place, node)), problems| {
                    $(if key == key_name(stringify!($key)) {
                        return <$type>::read(node, problems).map(|value| table.$key = value).map_err(|error| with_example(error, key, node));
                    })*
                    Err(unknown_key(key, *place, &Self::keys()))
                })?;
                Ok(table)
            }
        }
    };
}

/// Declares an enum that is read from one of these words.
macro_rules! keywords {
    ($(#[$meta:meta])* $vis:vis enum $name:ident { $($(#[$doc:meta])* $variant:ident = $word:literal,)* }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, schemars::JsonSchema, serde::Serialize, serde::Deserialize)]
        $vis enum $name {
            $($(#[$doc])* #[serde(rename = $word)] $variant,)*
        }

        impl $name {
            /// The word in job files.
            pub fn word(self) -> &'static str {
                match self {
                    $(Self::$variant => $word,)*
                }
            }
        }

        impl $crate::Read for $name {
            fn read(node: &$crate::Node, _: &mut $crate::Problems) -> kernjob_expr::Result<Self> {
                let position = $crate::read::keyword(node.text()?.0, &[$($word),*], node.span)?;
                Ok([$(Self::$variant),*][position])
            }
        }
    };
}

/// Gives a type that is read by hand the schema of another.
macro_rules! schema_like {
    ($type:ty => $like:ty $(, for $generic:ident)?) => {
        impl$(<$generic: schemars::JsonSchema>)? schemars::JsonSchema for $type {
            fn inline_schema() -> bool {
                true
            }

            fn schema_name() -> std::borrow::Cow<'static, str> {
                <$like>::schema_name()
            }

            fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
                generator.subschema_for::<$like>()
            }
        }
    };
}

pub(crate) use {keywords, schema_like, table};

/// A case or an extended file may give any part of a table.
pub(crate) fn all_optional(schema: &mut schemars::Schema) {
    schema.remove("required");
}

pub(crate) fn unknown_key(key: &str, place: Span, known: &[&str]) -> Error {
    let belongs_at_the_top =
        ["description", "tags", "seed", "timeout", "sanitize", "extends", "format"].contains(&key);
    let help = belongs_at_the_top
        .then(|| format!("`{key}` belongs at the top of the file, above the first table"));
    place.unknown("key", key, known).help_if(help)
}

/// Shows how `key` is written, where people often give it a value of another sort.
pub(crate) fn with_example(error: Error, key: &str, node: &Node) -> Error {
    let example = match (key, &node.data) {
        ("tolerance", Data::Number(number)) => {
            format!("`{{ abs = {number} }}` or `{{ rel = {number} }}`")
        }
        ("tolerance", Data::Text(..)) => "`{ abs = \"…\" }` or `{ rel = \"…\" }`".to_owned(),
        ("timeout", Data::Number(number)) => format!("\"{number}s\""),
        _ => return error,
    };
    error.help(format!("write {example}"))
}

pub(crate) fn key_name(field: &str) -> &str {
    field.strip_prefix("r#").unwrap_or(field)
}

/// The position of `word` among the `known` ones, whatever its letter case and with `-` or `_`.
pub fn keyword(word: &str, known: &[&str], span: Span) -> Result<usize> {
    let plain = |word: &str| word.to_ascii_lowercase().replace('-', "_");
    known
        .iter()
        .position(|known| plain(known) == plain(word))
        .ok_or_else(|| span.unknown("value", word, known))
}

/// Reads every item, even after one fails, until there are more errors than anyone reads.
pub fn all<I, T, C: FromIterator<T>>(
    items: impl IntoIterator<Item = I>,
    problems: &mut Problems,
    mut read: impl FnMut(I, &mut Problems) -> Result<T>,
) -> Result<C> {
    let mut complete = true;
    let read = items.into_iter().filter_map(|item| {
        let result = if problems.is_full() { Err(Error::Deferred) } else { read(item, problems) };
        complete &= result.is_ok();
        problems.keep(result)
    });
    let collected = read.collect();
    if complete { Ok(collected) } else { Err(Error::Deferred) }
}

/// The one of `choices` that is present.
pub fn one_of<T, const N: usize>(
    what: &str,
    span: Span,
    choices: [(&str, Option<T>); N],
) -> Result<T> {
    let keys = choices.each_ref().map(|(key, _)| format!("`{key}`")).join(", ");
    let mut present = choices.into_iter().filter_map(|(key, value)| Some((key, value?)));
    match (present.next(), present.next()) {
        (Some((_, value)), None) => Ok(value),
        (Some((first, _)), Some((second, _))) => {
            Err(span.error(format!("{what} has both `{first}` and `{second}`")).help("keep one"))
        }
        (None, _) => Err(span.error(format!("{what} needs one of {keys}"))),
    }
}

/// A key that must be there.
pub fn required<T>(value: Option<T>, what: &str, key: &str, span: Span) -> Result<T> {
    value.ok_or_else(|| span.error(format!("{what} needs `{key}`")))
}

/// Refuses the keys of `node` that are not among those that `what` takes.
pub(crate) fn only_keys(node: &Node, what: &str, allowed: &[&str]) -> Result<()> {
    match node.table()?.iter().find(|(key, _)| !allowed.contains(&key.as_str())) {
        Some((key, (place, _))) => Err(place.error(format!("{what} takes no `{key}`"))),
        None => Ok(()),
    }
}

/// A value with its place.
#[derive(Clone, Debug)]
pub struct At<T> {
    /// The value.
    pub value: T,
    /// Where it stands; in a [`Named`], where its key does.
    pub span: Span,
}

/// A table whose keys the user chooses.
pub type Named<T> = IndexMap<String, At<T>>;

/// A list, or one item that stands for a list of one.
#[derive(Debug)]
pub struct OneOrMany<T>(pub Vec<T>);

#[derive(schemars::JsonSchema)]
#[schemars(untagged, inline)]
#[expect(dead_code, reason = "only its schema is used")]
enum OneOrManySchema<T> {
    One(T),
    Many(Vec<T>),
}

schema_like!(At<T> => T, for T);
schema_like!(OneOrMany<T> => OneOrManySchema<T>, for T);

impl<T> Default for OneOrMany<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T: Read> Read for At<T> {
    fn read(node: &Node, problems: &mut Problems) -> Result<Self> {
        Ok(Self { value: T::read(node, problems)?, span: node.span })
    }
}

impl<T: Read> Read for Named<T> {
    fn read(node: &Node, problems: &mut Problems) -> Result<Self> {
        all(node.table()?, problems, |(key, (place, node)), problems| {
            if T::IS_TABLE {
                let help = "give each entry a table with its own name, as in `[programs.NAME]`";
                node.table().map_err(|error| error.help(help))?;
            }
            Ok((key.clone(), At { value: T::read(node, problems)?, span: *place }))
        })
    }
}

impl<T: Read> Read for OneOrMany<T> {
    fn read(node: &Node, problems: &mut Problems) -> Result<Self> {
        match node.data {
            Data::List(_) => Vec::read(node, problems).map(Self),
            _ => Ok(Self(vec![T::read(node, problems)?])),
        }
    }
}

impl<T: Read> Read for Vec<T> {
    fn read(node: &Node, problems: &mut Problems) -> Result<Self> {
        all(node.list()?, problems, T::read)
    }
}

impl<T: Read> Read for Option<T> {
    fn read(node: &Node, problems: &mut Problems) -> Result<Self> {
        T::read(node, problems).map(Some)
    }
}

impl<T: Read> Read for Box<T> {
    fn read(node: &Node, problems: &mut Problems) -> Result<Self> {
        T::read(node, problems).map(Self::new)
    }
}

impl Read for String {
    fn read(node: &Node, _: &mut Problems) -> Result<Self> {
        Ok(node.text()?.0.to_owned())
    }
}

impl Read for bool {
    fn read(node: &Node, _: &mut Problems) -> Result<Self> {
        match node.data {
            Data::Bool(value) => Ok(value),
            _ => Err(node.expected("`true` or `false`")),
        }
    }
}
