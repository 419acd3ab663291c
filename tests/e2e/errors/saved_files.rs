//! Files as editors really save them give the clean file's result.

use super::{JOB, KERNEL, project};

/// With a byte order mark and Windows line ends.
fn from_notepad(text: &str) -> String {
    format!("\u{feff}{}", text.replace('\n', "\r\n"))
}

#[test]
fn a_byte_order_mark_and_windows_line_ends_change_nothing() {
    let project = project();
    let kernel = format!("#define TWO \\\n 2\n{KERNEL}");
    project.write("a.job.toml", from_notepad(JOB)).write("scale.cl", from_notepad(&kernel));
    project.test().passes();
    project.edit("scale.cl", "a * x", "b * x").test().fails("build").says("scale.cl:4:53");
    project.edit("a.job.toml", "a * x", "a * y").kernjob("check").exits(2).says("a.job.toml:19:15");
}

#[test]
fn a_latin_1_comment_changes_nothing() {
    let project = project();
    project.write("a.job.toml", [b"# caf\xe9\n", JOB.as_bytes()].concat());
    project.write("note.h", b"/* \xa9 Universit\xe9 */\n");
    project.write("scale.cl", [b"// 5 \xb5s\n#include \"note.h\"\n", KERNEL.as_bytes()].concat());
    project.test().passes();
}

#[test]
fn utf_16_is_read_or_named_as_the_cause() {
    let bytes: Vec<_> = from_notepad(JOB).encode_utf16().flat_map(u16::to_le_bytes).collect();
    let outcome = project().write("a.job.toml", bytes).kernjob("check");
    if outcome.code != Some(0) {
        outcome.exits(2).says("UTF-");
    }
}

#[test]
fn paths_may_have_spaces_accents_and_quotes() {
    let project = project();
    let job = "mes données/l'été 2.job.toml";
    project.write(job, JOB).write("mes données/mise à l'échelle.cl", KERNEL);
    project.edit(job, "scale.cl", "mise à l'échelle.cl");
    project.edit(job, "\"n\" }", "\"n\", save = \"résultat 1.npy\" }");
    project.report(&format!("run \"{job}\" --out 'à part'")).passes();
    assert!(project.path("à part/résultat 1.npy").is_file());

    let case = project.edit(job, "a * x", "x").report("test 'mes données'").case("default");
    let rerun = case["rerun"].as_str().unwrap().strip_prefix("kernjob ").unwrap();
    assert_eq!(project.report(rerun).fails("mismatch").cases()[0]["job"], job);
}
