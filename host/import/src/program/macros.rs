//! Macros, as far as they can make a kernel's name or signature.

use std::collections::HashMap;
use std::rc::Rc;

use super::tokens::{Token, is_name};
use crate::words::calculate;

/// Past either limit, macros stay as they are written.
const MAX_TOKENS: usize = 2_000_000;
const MAX_NESTING: usize = 64;

struct Macro {
    parameters: Option<Vec<Rc<str>>>,
    body: Vec<Token>,
}

#[derive(Default)]
pub(super) struct Macros {
    defined: HashMap<Rc<str>, Rc<Macro>>,
    handled_tokens: usize,
}

impl Macros {
    /// Takes what follows `#define`.
    pub(super) fn define(&mut self, line: &[Token]) {
        let Some((name, mut body)) = line.split_first() else { return };
        let mut parameters = None;
        if body.first().is_some_and(|open| open.is("(") && open.touches) {
            let Some(close) = body.iter().position(|token| token.is(")")) else { return };
            let names = body[1..close].iter().filter(|token| !token.is(","));
            let name = |token: &Token| {
                if token.is("...") { "__VA_ARGS__".into() } else { token.text.clone() }
            };
            parameters = Some(names.map(name).collect());
            body = &body[close + 1..];
        }
        self.defined.insert(name.text.clone(), Rc::new(Macro { parameters, body: body.to_vec() }));
    }

    pub(super) fn undefine(&mut self, name: &Token) {
        self.defined.remove(&name.text);
    }

    pub(super) fn has(&self, name: &Token) -> bool {
        self.defined.contains_key(&name.text)
    }

    /// Whether the condition of an `#if` holds.
    pub(super) fn holds(&mut self, condition: &[Token]) -> bool {
        let mut tokens = Vec::new();
        let mut is_asked = false;
        for token in condition {
            if token.is("defined") {
                is_asked = true;
            } else if is_asked && is_name(&token.text) {
                is_asked = false;
                tokens.push(Token {
                    text: if self.has(token) { "1" } else { "0" }.into(),
                    ..token.clone()
                });
            } else {
                tokens.push(token.clone());
            }
        }
        let tokens = self.expand(tokens);
        let words: Vec<_> = tokens
            .iter()
            .map(|token| if is_name(&token.text) { "0" } else { &token.text })
            .collect();
        calculate(&words.join(" "))
            .is_some_and(|value| value.is_true(Default::default()).unwrap_or(false))
    }

    pub(super) fn expand(&mut self, tokens: Vec<Token>) -> Vec<Token> {
        self.expand_at(0, tokens)
    }

    fn expand_at(&mut self, depth: usize, mut pending: Vec<Token>) -> Vec<Token> {
        let mut done = Vec::new();
        pending.reverse();
        while let Some(token) = pending.pop() {
            match self.call(depth, &token, &mut pending) {
                Some(replacement) => pending.extend(replacement.into_iter().rev()),
                None => done.push(token),
            }
        }
        done
    }

    /// What `name` and its arguments, which lie reversed on `pending`, are replaced by.
    fn call(&mut self, depth: usize, name: &Token, pending: &mut Vec<Token>) -> Option<Vec<Token>> {
        let called = self.defined.get(&name.text)?.clone();
        let is_too_much =
            self.handled_tokens > MAX_TOKENS || depth + name.hidden.len() > MAX_NESTING;
        if is_too_much || name.hidden.contains(&name.text) {
            return None;
        }
        let parameters = called.parameters.as_deref();
        let arguments =
            parameters.map_or(Some(Vec::new()), |names| take_arguments(names.len(), pending))?;
        let hidden: Rc<[_]> = name.hidden.iter().chain([&name.text]).cloned().collect();
        let mut replacement: Vec<Token> = Vec::new();
        // Where the piece before a `##` starts, to tell if it is empty.
        let mut piece_start = 0;
        for (at, token) in called.body.iter().enumerate().filter(|(_, token)| !token.is("##")) {
            let is_paste = |at: usize| called.body.get(at).is_some_and(|token| token.is("##"));
            let (joins_left, joins_right) = (is_paste(at.wrapping_sub(1)), is_paste(at + 1));
            let position =
                parameters.and_then(|names| names.iter().position(|name| *name == token.text));
            let mut piece = match position
                .map(|position| arguments.get(position).cloned().unwrap_or_default())
            {
                Some(argument) if joins_left || joins_right => argument,
                Some(argument) => self.expand_at(depth + 1, argument),
                None => vec![Token { hidden: hidden.clone(), ..token.clone() }],
            };
            if !joins_left {
                piece_start = replacement.len();
            } else if let (Some(left), false) =
                (replacement[piece_start..].last_mut(), piece.is_empty())
            {
                left.text = format!("{}{}", left.text, piece.remove(0).text).into();
                self.handled_tokens += left.text.len();
            }
            self.handled_tokens += 1 + piece.len();
            if self.handled_tokens > MAX_TOKENS {
                break;
            }
            replacement.extend(piece);
        }
        Some(replacement)
    }
}

/// The `count` arguments of a call, of which the last takes all that remain.
fn take_arguments(count: usize, pending: &mut Vec<Token>) -> Option<Vec<Vec<Token>>> {
    pending.pop_if(|token| token.is("("))?;
    let (mut arguments, mut argument, mut depth) = (Vec::new(), Vec::new(), 0);
    while let Some(token) = pending.pop() {
        depth += i32::from(token.is("(")) - i32::from(token.is(")"));
        match depth {
            -1 => break,
            0 if token.is(",") && arguments.len() + 1 < count => {
                arguments.push(std::mem::take(&mut argument))
            }
            _ => argument.push(token),
        }
    }
    arguments.push(argument);
    Some(arguments)
}
