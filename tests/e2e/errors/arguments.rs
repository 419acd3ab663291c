//! Arguments that do not fit the kernel's signature.

use super::pin;

#[test]
fn arguments() {
    let given = [
        "{ n = 2.5 }",
        "{ n = -1 }",
        "{ a = '1 / n' }",
        "{ a = 1e39 }",
        "{ a = 'x' }",
        "{ x = 1 }",
        "{ x = 'y' }",
        "{ alpha = 1 }",
        "['n', 'a', 'x']",
        "{ a = { type = 'double', value = 1 } }",
        "{ x = { buffer = 'x', offset = 64, len = 64 } }",
        "{ x = { bufer = 'x' } }",
        "{ x = { local = 4 } }",
    ];
    let lines = given.map(|arguments| format!("args = {arguments}\nglobal ="));
    let mut mistakes: Vec<_> = lines.iter().map(|line| ("global =", line.as_str())).collect();
    mistakes.extend([
        ("\"float\"", "\"int\""),
        ("\"scale\"\nglobal", "\"other\"\nglobal"),
        ("\"scale\"\nglobal", "\"other\"\nargs = { tile = 256, corner = [1, 2, 3] }\nglobal"),
    ]);
    pin("arguments", "test", &mistakes);
}
