//! Follows a source's directives, to find its headers and the code that a device would see.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use kernjob_job::read_text;

use super::macros::Macros;
use super::tokens::{self, Token};

const MAX_INCLUDE_DEPTH: usize = 32;
const MAX_INCLUDES: usize = 4096;

/// What an ordinary OpenCL 1.2 device defines.
const PREDEFINED: [&str; 10] = [
    "__OPENCL_VERSION__=120",
    "__OPENCL_C_VERSION__=120",
    "CL_VERSION_1_0=100",
    "CL_VERSION_1_1=110",
    "CL_VERSION_1_2=120",
    "__ENDIAN_LITTLE__",
    "__IMAGE_SUPPORT__",
    "cl_khr_fp64",
    "kernel_exec(size, type)=kernel",
    "__kernel_exec(size, type)=kernel",
];

#[derive(Default)]
pub(super) struct Preprocessor {
    /// The code that is compiled.
    pub code: Vec<Token>,
    /// Every header that is named, in branches not taken too: another device may take them.
    pub headers: BTreeSet<PathBuf>,
    folders: Vec<PathBuf>,
    macros: Macros,
    /// The headers with `#pragma once`.
    once: HashSet<PathBuf>,
    includes: usize,
}

/// How an open `#if` stands.
#[derive(Clone, Copy, PartialEq)]
enum Branch {
    Taken,
    Waiting,
    Done,
}

impl Preprocessor {
    /// `defines` are `NAME` or `NAME=VALUE`.
    pub(super) fn new(folders: Vec<PathBuf>, defines: &[String]) -> Self {
        let mut macros = Macros::default();
        for define in PREDEFINED.into_iter().chain(defines.iter().map(String::as_str)) {
            let (name, value) = define.split_once('=').unwrap_or((define, "1"));
            macros.define(&tokens::lines(&format!("{name} {value}"))[0]);
        }
        Self { folders, macros, ..Self::default() }
    }

    pub(super) fn read(&mut self, path: &Path, source: &str, outer: bool, depth: usize) {
        let mut branches = Vec::new();
        let mut code = Vec::new();
        for line in tokens::lines(source) {
            // An `#if` inside a branch that is not taken is done from the start.
            let is_live = branches.last().map_or(outer, |&branch| branch == Branch::Taken);
            let (directive, rest) = match &line[..] {
                [hash, directive, rest @ ..] if hash.is("#") => (&*directive.text, rest),
                _ => {
                    code.extend(line.into_iter().filter(|_| is_live));
                    continue;
                }
            };
            self.code.extend(self.macros.expand(std::mem::take(&mut code)));
            match (directive, rest) {
                ("if" | "ifdef" | "ifndef", _) if !is_live => branches.push(Branch::Done),
                ("if" | "ifdef" | "ifndef", _) => branches.push(self.branch(directive, rest)),
                ("elif" | "else", _) => match branches.last_mut() {
                    Some(open @ Branch::Waiting) => *open = self.branch(directive, rest),
                    Some(open) => *open = Branch::Done,
                    None => {}
                },
                ("endif", _) => _ = branches.pop(),
                ("include", _) => self.include(path, rest, is_live, depth),
                ("define", _) if is_live => self.macros.define(rest),
                ("undef", [name]) if is_live => self.macros.undefine(name),
                ("pragma", [word]) if is_live && word.is("once") => {
                    self.once.insert(path.to_owned());
                }
                _ => {}
            }
        }
        self.code.extend(self.macros.expand(code));
    }

    fn branch(&mut self, directive: &str, condition: &[Token]) -> Branch {
        let holds = match (directive, condition) {
            ("else", _) => true,
            ("ifdef", [name]) => self.macros.has(name),
            ("ifndef", [name]) => !self.macros.has(name),
            _ => self.macros.holds(condition),
        };
        if holds { Branch::Taken } else { Branch::Waiting }
    }

    /// A header that is not found is left for the compiler to report.
    fn include(&mut self, from: &Path, operand: &[Token], is_live: bool, depth: usize) {
        let is_bracketed = operand.first().is_some_and(|token| token.is("<"));
        let operand =
            if is_bracketed { operand.to_vec() } else { self.macros.expand(operand.to_vec()) };
        let name: String = operand.iter().map(|token| &*token.text).collect();
        let name = Path::new(name.trim_matches(['"', '<', '>']));
        let beside = from.parent().filter(|_| !is_bracketed);
        let folders = beside.into_iter().chain(self.folders.iter().map(PathBuf::as_path));
        let found =
            folders.map(|folder| super::normalize(&folder.join(name))).find(|path| path.is_file());
        let Some(path) = found.filter(|_| name.is_relative()) else { return };
        let is_new = self.headers.insert(path.clone());
        let matters = is_new || is_live && !self.once.contains(&path);
        if matters && depth < MAX_INCLUDE_DEPTH && self.includes < MAX_INCLUDES {
            self.includes += 1;
            self.read(&path, &read_text(&path).unwrap_or_default(), is_live, depth + 1);
        }
    }
}
