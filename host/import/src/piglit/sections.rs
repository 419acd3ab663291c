//! The `[config]` and `[test]` sections of a piglit test.

use kernjob_expr::Result;

use crate::words::{Word, Words};

/// The keys that `[config]` sets for every test, and that a test may set for itself.
const SHARED_KEYS: [&str; 7] = [
    "name",
    "kernel_name",
    "expect_test_fail",
    "dimensions",
    "global_size",
    "local_size",
    "global_offset",
];
const CONFIG_KEYS: [&str; 11] = [
    "clc_version_min",
    "clc_version_max",
    "platform_regex",
    "device_regex",
    "require_platform_extensions",
    "require_device_extensions",
    "need_image_support",
    "program_source_file",
    "program_binary_file",
    "build_options",
    "expect_build_fail",
];
const TEST_KEYS: [&str; 2] = ["arg_in", "arg_out"];

pub(super) struct Document<'a> {
    pub config: Section<'a>,
    pub tests: Vec<Section<'a>>,
    /// The text of `[program source]`.
    pub source: Option<&'a str>,
}

pub(super) struct Section<'a> {
    pub header: Word<'a>,
    pub entries: Vec<Entry<'a>>,
}

/// `key: value`, where the value may go on over several lines.
pub(super) struct Entry<'a> {
    pub key: Word<'a>,
    lines: Vec<Word<'a>>,
}

impl<'a> Document<'a> {
    pub(super) fn parse(text: Word<'a>) -> Result<Self> {
        let (mut config, mut tests, mut source) = (None, Vec::new(), None);
        let mut lines = text.lines().peekable();
        while let Some(line) = lines.next() {
            if line.text.is_empty() {
                continue;
            }
            let name =
                section_name(line).ok_or_else(|| line.error("expected `[config]` before this"))?;
            match (name.among("section", &["config", "test", "program source"])?, &config) {
                (0, None) => config = Some(Section::parse(line, &CONFIG_KEYS, &mut lines)?),
                (0, Some(_)) => return Err(line.error("there is a `[config]` already")),
                (1, None) => return Err(line.error("expected `[config]` before this")),
                (1, Some(_)) => tests.push(Section::parse(line, &TEST_KEYS, &mut lines)?),
                _ => {
                    // Code has `#` and brackets of its own, so only a known header ends it.
                    let ends = |line: &Word<'a>| {
                        section_name(*line).is_some_and(|name| name.is("config") || name.is("test"))
                    };
                    while lines.next_if(|line| !ends(line)).is_some() {}
                    let offset = |position: usize| position - text.span().start;
                    let end = lines.peek().map_or(text.span().end, |next| next.span().start);
                    let code = &text.text[offset(line.span().end)..offset(end)];
                    source = Some(code.split_once('\n').map_or("", |(_, code)| code));
                }
            }
        }
        let config = config.ok_or_else(|| {
            text.part(&text.text[..0]).error("this test has no `[config]` section")
        })?;
        Ok(Self { config, tests, source })
    }
}

fn section_name(line: Word<'_>) -> Option<Word<'_>> {
    Some(line.part(line.text.strip_prefix('[')?.strip_suffix(']')?.trim()))
}

impl<'a> Section<'a> {
    fn parse(
        header: Word<'a>,
        own_keys: &[&str],
        lines: &mut std::iter::Peekable<impl Iterator<Item = Word<'a>>>,
    ) -> Result<Self> {
        let known = [&SHARED_KEYS, own_keys].concat();
        let mut entries = Vec::new();
        while let Some(line) = lines.next_if(|line| section_name(*line).is_none()) {
            if line.text.is_empty() {
                continue;
            }
            let (key, mut last) = line.split_once(':').ok_or_else(|| {
                line.error("expected `key: value`")
                    .help("to continue a value on the next line, end the line with `\\`")
            })?;
            key.among(&format!("{} key", header.text), &known)?;
            let mut value = Vec::new();
            while let Some(continued) = last.text.strip_suffix('\\') {
                value.push(last.part(continued));
                last = lines.next().unwrap_or(last.part(&last.text[..0]));
            }
            value.push(last);
            if value.iter().all(|line| line.words().next().is_none()) {
                return Err(key.error(format!("`{}` has no value", key.text)));
            }
            entries.push(Entry { key, lines: value });
        }
        Ok(Self { header, entries })
    }

    /// As in piglit, the last entry for a key counts.
    pub(super) fn get(&self, key: &str) -> Option<&Entry<'a>> {
        self.entries.iter().rfind(|entry| entry.key.is(key))
    }
}

impl<'a> Entry<'a> {
    pub(super) fn text(&self) -> String {
        self.lines.iter().map(|line| line.text).collect::<String>().trim().to_owned()
    }

    pub(super) fn words(&self) -> Words<'a> {
        Words::new(self.lines.iter().flat_map(|line| line.words()), self.key.span())
    }

    /// The value, which must be one word.
    pub(super) fn word(&self) -> Result<Word<'a>> {
        let mut words = self.words();
        let word = words.next("a value")?;
        words.end().map(|()| word)
    }
}

pub(super) fn boolean(word: Word<'_>) -> Result<bool> {
    Ok(word.among("truth value", &["false", "true", "0", "1"])? % 2 == 1)
}

/// Whether `entry` is there and true.
pub(super) fn is_set(entry: Option<&Entry<'_>>) -> Result<bool> {
    entry.map_or(Ok(false), |entry| boolean(entry.word()?))
}
