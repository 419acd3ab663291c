//! Checks that hold until the user has a reference: each fails a kernel that writes nothing.

use kernjob_import::write::{section, string, table};

/// A buffer that the kernel writes, or a field of one.
pub(super) struct Output {
    pub buffer: String,
    /// Such as `.pos`, or empty.
    pub field: String,
    pub is_float: bool,
    /// How many numbers it has in each element.
    pub numbers: usize,
    /// Whether it starts as poison.
    pub is_fresh: bool,
}

/// The checks of `outputs`, each as a table with this `header`. `input` serves as an example.
pub(super) fn write(header: &str, outputs: &[Output], input: Option<&str>) -> String {
    let has_fresh = outputs.iter().any(|output| output.is_fresh);
    let mut text = String::new();
    for (nth, Output { buffer, field, is_float, numbers, is_fresh }) in outputs.iter().enumerate() {
        let (name, result) = (format!("{buffer}{field}"), format!("result({buffer}){field}"));
        let known = if *is_fresh { input } else { Some(name.as_str()) };
        let example = known.map_or("0".to_owned(), |known| format!("2 * {known} + 1"));
        let mut keys = vec![("buffer", string(&name))];
        let mut real = vec![("expect", string(&example))];
        real.extend(is_float.then(|| ("tolerance", "{ rel = 1e-5, abs = 1e-6 }".to_owned())));
        if *is_fresh {
            keys.push(("expect", string(&format!("{result} == 0 ? 0 : {result}"))));
            text += &format!(
                "\n# This asks only that each element of `{name}` is written. Replace `expect`, as in:"
            );
        } else if !has_fresh && nth == 0 {
            let other = if *is_float { format!("{name} + 1") } else { format!("{name} ^ 1") };
            let times = if *numbers > 1 { format!("{numbers} * ") } else { String::new() };
            keys.push(("name", string(&format!("the kernel changes {name}"))));
            keys.push(("expect", string(&format!("{result} == {name} ? {other} : {result}"))));
            keys.push((
                "tolerance",
                table(&[("outliers", string(&format!("{times}len({buffer}) - 1")))]),
            ));
            text += &format!(
                "\n# This asks only that some element of `{name}` changes. Replace the last three lines, as in:"
            );
        } else {
            keys.append(&mut real);
            text += &format!(
                "\n# Say what `{name}` must hold:{}\n",
                commented(&section(header, &keys))
            );
            continue;
        }
        text.extend(real.iter().map(|(key, value)| format!("\n#   {key} = {value}")));
        text += &section(header, &keys);
    }
    text
}

/// `lines`, which starts with a line end, as comments.
pub(super) fn commented(lines: &str) -> String {
    lines.trim_end().replace('\n', "\n# ").replace("# \n", "#\n")
}
