//! A cache never changes a verdict.

use std::fs::{self, File};
use std::path::PathBuf;

use serde_json::json;

use crate::support::{Outcome, Project};

const JOB: &str = r#"
programs.main = { source = "src/k.cl", include = ["first", "second"] }
buffers.z = { type = "int", shape = 1 }
steps = [{ kernel = "put", global = 1 }]
checks = [{ buffer = "z", expect = 1 }]
"#;

/// A project with an empty cache, whose kernel must write a `VALUE` of 1.
fn project(prelude: &str) -> Project {
    let project = Project::with_job(JOB).with_own_cache();
    let kernel = format!("{prelude}\nkernel void put(global int *z) {{ *z = VALUE; }}");
    project.write("src/k.cl", kernel).write("first/.keep", "");
    project.write("second/outer.h", "#include <value.h>");
    project.write("second/value.h", "#define VALUE 1");
    project
}

/// Changes the 1 in a file, and neither its size nor its time.
fn edit_unseen(project: &Project, name: &str) {
    let time = fs::metadata(project.path(name)).unwrap().modified().unwrap();
    project.edit(name, "1", "2");
    File::open(project.path(name)).unwrap().set_modified(time).unwrap();
}

fn entries(project: &Project) -> Vec<PathBuf> {
    let inside = |folder| fs::read_dir(folder).into_iter().flatten().map(|e| e.unwrap().path());
    inside(project.path(".cache")).flat_map(inside).collect()
}

#[test]
fn a_header_that_is_edited_or_shadowed_is_compiled_again() {
    let project = project("#include \"outer.h\"");
    project.test().passes();
    edit_unseen(&project, "second/value.h");
    project.test().fails("mismatch").says("z[0] = 2");
    project.write("first/value.h", "#define VALUE 3").test().fails("mismatch").says("z[0] = 3");
}

#[test]
fn a_header_that_a_macro_names_is_never_stale() {
    let project = project("#define HEADER \"value.h\"\n#include HEADER");
    project.test().passes();
    edit_unseen(&project, "second/value.h");
    project.test().fails("mismatch");
}

#[test]
fn a_header_in_the_working_folder_is_never_stale() {
    // PoCL searches there of its own accord.
    let project = project("#include \"here.h\"");
    project.write("here.h", "#define VALUE 1").test();
    edit_unseen(&project, "here.h");
    project.test().exits(1);
}

#[test]
fn the_source_the_options_and_driver_variables_are_in_the_key() {
    let project = project("#ifndef VALUE\n#define VALUE 1\n#endif");
    project.test().passes();
    project.edit("a.job.toml", "source", "options = '-DVALUE=4', source").test().says("z[0] = 4");
    let mut steered = project.write("a.job.toml", JOB).command("test");
    let output = steered.env("POCL_EXTRA_BUILD_FLAGS", "-DVALUE=5").output().unwrap();
    Outcome::from(output).exits(1).says("z[0] = 5");
    edit_unseen(&project, "src/k.cl");
    project.test().fails("mismatch");
}

#[test]
fn cold_warm_and_damaged_caches_say_the_same() {
    let project = project("#warning look here\n#define VALUE 2");
    let said = |arguments| {
        let case = project.report(arguments).case("default");
        json!([case["failures"], case["warnings"], case["output"]])
    };
    let cold = said("test --no-cache");
    assert!(cold[1].to_string().contains("look here"), "{cold}");
    assert!(entries(&project).is_empty());
    assert_eq!(said("test"), cold);
    assert!(!entries(&project).is_empty());
    assert_eq!(said("test"), cold);

    let damages: [fn(&mut Vec<u8>); 2] = [|bytes| bytes[500] ^= 1, |bytes| bytes.truncate(9)];
    for damage in damages {
        for entry in entries(&project) {
            let mut bytes = fs::read(&entry).unwrap();
            damage(&mut bytes);
            fs::write(entry, bytes).unwrap();
        }
        assert_eq!(said("test"), cold);
    }
    project.edit("a.job.toml", "\"int\"", "\"float\"").kernjob("test").exits(2).says("int *z");
}
