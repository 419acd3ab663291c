//! Reads the structs and typedefs of a program, through Clang or from the cache.

use std::collections::HashMap;
use std::sync::Mutex;

use kernjob_array::Element;
use kernjob_cache::{Cache, Key};
use kernjob_clc::{Clang, Dialect, Source, Types};
use kernjob_expr::{Result, Span};
use kernjob_job::{Code, Program, ProgramTypes};
use kernjob_os::linux::INSTALL_CLANG;

use super::request;

/// The types of all the programs of a run.
pub struct SourceTypes<'a> {
    cache: &'a Cache,
    known: Mutex<HashMap<Key, Option<Element>>>,
}

impl<'a> SourceTypes<'a> {
    /// With what it has read kept in `cache`.
    pub fn new(cache: &'a Cache) -> Self {
        Self { cache, known: Mutex::default() }
    }
}

impl ProgramTypes for SourceTypes<'_> {
    fn find(&self, program: &Program, name: &str, span: Span) -> Result<Option<Element>> {
        let (unit, headers) = request::unit(program, &mut (0..));
        let contents: Vec<_> = headers.found.iter().map(|(_, contents)| contents).collect();
        let mut texts = contents
            .iter()
            .map(|bytes| String::from_utf8_lossy(bytes))
            .chain([(&*unit.text).into()]);
        let is_mentioned = texts.any(|text| text.contains(name.trim_start_matches("struct ")));
        if !matches!(program.code, Code::Source(_)) || !is_mentioned || headers.mistake().is_some()
        {
            return Ok(None);
        }
        let key = Key::new("element", &(&unit, contents, name, env!("CARGO_PKG_VERSION")));
        let mut known = self.known.lock().expect("reading a type does not panic");
        if let Some(declared) = known.get(&key).cloned().or_else(|| self.cache.load(key)) {
            return Ok(declared);
        }
        let unreadable = |why: &dyn std::fmt::Display| {
            span.error(format!("cannot take `{name}` from the program `{}`: {why}", program.name))
        };
        let clang = Clang::find().map_err(|error| {
            unreadable(&error)
                .help(format!("install it, or describe the type in `[types]`\n{INSTALL_CLANG}"))
        })?;
        let options: Vec<_> = program.options.iter().map(String::as_str).collect();
        let standard = options.iter().find_map(|option| option.strip_prefix("-cl-std="));
        let dialect =
            Dialect { standard: standard.unwrap_or("CL1.2").to_owned(), ..Dialect::default() };
        // The device's compiler has the last word: each type is held against it when it is passed.
        let parsed = clang.tolerant().parse(
            Source { text: &unit.text, include: &unit.include, options: &options },
            &dialect,
        );
        let mut types = Types::default();
        types.declare(&parsed.map_err(|error| unreadable(&error))?.declarations);
        let no_data = || {
            let why =
                "it is an array, or it has an error, a union, a pointer, a `bool` or `aligned`";
            unreadable(&why).help("describe its bytes in `[types]`")
        };
        let declared = types.named(name).map(|element| element.ok_or_else(no_data)).transpose()?;
        if headers.is_complete {
            self.cache.save(key, &declared);
        }
        known.insert(key, declared.clone());
        Ok(declared)
    }
}
