//! Where the lines of preprocessed text are from.

/// The file and line of each line of a text.
pub struct Lines {
    files: Vec<String>,
    /// Where each line starts, with the position of its file and its number there.
    starts: Vec<(usize, usize, usize)>,
}

impl Lines {
    /// The file and the line that the byte at `offset` is from.
    pub fn of(&self, offset: usize) -> (&str, usize) {
        let after = self.starts.partition_point(|&(start, ..)| start <= offset);
        let (_, file, line) = self.starts[after.saturating_sub(1)];
        (&self.files[file], line)
    }
}

/// `text` without the preprocessor's line markers, and what they said.
pub(crate) fn without_markers(text: &str) -> (String, Lines) {
    let mut lines = Lines { files: vec![String::new()], starts: vec![(0, 0, 1)] };
    let (mut kept, mut number) = (String::with_capacity(text.len()), 1);
    for line in text.split_inclusive('\n') {
        if let Some((first, file)) = marker(line) {
            lines.files.push(file);
            number = first;
            continue;
        }
        lines.starts.push((kept.len(), lines.files.len() - 1, number));
        kept += line;
        number += 1;
    }
    (kept, lines)
}

/// The parts of `# 12 "name" 1`. Clang escapes the name as C does, with octal for what is not ASCII.
fn marker(line: &str) -> Option<(usize, String)> {
    let (number, rest) = line.strip_prefix("# ")?.split_once(" \"")?;
    let (mut escaped, mut name) = (rest.rsplit_once('"')?.0, Vec::new());
    while let Some((before, after)) = escaped.split_once('\\') {
        name.extend(before.bytes());
        let octal = after.get(..3).and_then(|digits| u8::from_str_radix(digits, 8).ok());
        name.push(octal.or(after.bytes().next())?);
        escaped = after.get(if octal.is_some() { 3 } else { 1 }..)?;
    }
    name.extend(escaped.bytes());
    Some((number.parse().ok()?, String::from_utf8_lossy(&name).into_owned()))
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_line_keeps_its_place() {
        let (text, lines) =
            super::without_markers("# 3 \"a.cl\"\nx\ny\n# 1 \"/\\303\\251\\\"/b.h\" 1\nz\n");
        assert_eq!(text, "x\ny\nz\n");
        assert_eq!(
            [0, 3, 4].map(|offset| lines.of(offset)),
            [("a.cl", 3), ("a.cl", 4), ("/é\"/b.h", 1)]
        );
    }
}
