//! OpenCL C as lines of tokens.

use std::rc::Rc;
use std::sync::LazyLock;

use regex::Regex;

static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let comment = r"/\*(?s:.*?)(?:\*/|\z)|//[^\n]*";
    let quoted = r#""(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'"#;
    let pattern =
        format!(r"{comment}|{quoted}|[[:word:]]+|##|&&|\|\||<<|>>|[<>=!]=|\.\.\.|\n|[^[:space:]]");
    Regex::new(&pattern).expect("the pattern is valid")
});

#[derive(Clone, Debug)]
pub(super) struct Token {
    pub text: Rc<str>,
    /// Whether it follows the token before with no space between.
    pub touches: bool,
    /// The macros that it came out of, which it does not call again.
    pub hidden: Rc<[Rc<str>]>,
}

impl Token {
    pub(super) fn is(&self, text: &str) -> bool {
        *self.text == *text
    }
}

pub(super) fn is_name(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
}

/// The tokens of each line, with continued lines joined and comments left out.
pub(super) fn lines(source: &str) -> Vec<Vec<Token>> {
    let source = source.replace("\\\r\n", "").replace("\\\n", "");
    let hidden: Rc<[Rc<str>]> = Rc::new([]);
    let (mut lines, mut line, mut end) = (Vec::new(), Vec::new(), 0);
    for found in TOKEN.find_iter(&source) {
        match found.as_str() {
            comment if comment.starts_with("//") || comment.starts_with("/*") => continue,
            "\n" => lines.push(std::mem::take(&mut line)),
            text => line.push(Token {
                text: text.into(),
                touches: found.start() == end,
                hidden: hidden.clone(),
            }),
        }
        end = found.end();
    }
    lines.push(line);
    lines
}
