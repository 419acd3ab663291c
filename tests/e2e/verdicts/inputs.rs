//! A kernel gets the headers and images that its job means.

use crate::support::Project;

#[test]
fn each_source_includes_the_header_beside_it() {
    let project = Project::with_job(
        r#"programs.main = { source = ["lib/one.cl", "my app/two.cl"], include = "common" }
buffers.z = { type = "int", shape = 3 }
steps = [{ kernel = "put", global = 1 }]
checks = [{ buffer = "z", expect = [1, 2, 3] }]"#,
    );
    project.write("lib/one.cl", "constant int first =\n#include \"value.h\"\n;");
    project.write(
        "my app/two.cl",
        "kernel void put(global int *z) { z[0] = first; z[1] =\n#include \"value.h\"\n; z[2] =\n#include \"other.h\"\n; }",
    );
    project.write("lib/value.h", "1").write("my app/value.h", "2");
    project.write("lib/other.h", "9").write("common/other.h", "3");
    project.test().passes();
    project.kernjob("pack a.job.toml").exits(0);
    project.report("test a.kernjob.zip").passes();
    project.write("my app/value.h", "5").test().fails("mismatch").says("z[1] = 5");

    project.edit(
        "my app/two.cl",
        "#include \"value.h\"",
        "#define NAME \"value.h\"\n#include NAME",
    );
    project.kernjob("test").exits(2).says("different files called `value.h`");
}

#[test]
fn one_image_is_not_both_read_and_written() {
    let project = Project::with_job(
        r#"programs.main.code = """
kernel void add(read_only image2d_t a, read_only image2d_t b, write_only image2d_t sum) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(sum, at, read_imagef(a, at) + read_imagef(b, at));
}"""
buffers.a = { image = { order = "rgba", channel = "float" }, shape = [4, 4], init = 1 }
buffers.z = { image = { order = "rgba", channel = "float" }, shape = [4, 4], init = 1 }
steps = [{ for = { target = ["'z'"] }, steps = [{ kernel = "add", global = [4, 4], args = ["a", "a", { buffer = "{target}" }] }] }]
checks = [{ buffer = "z", expect = 2 }]"#,
    );
    project.test().passes();
    project.edit("a.job.toml", r#"["'z'"]"#, r#"["'z'", "'a'"]"#);
    project.kernjob("test").exits(2).says("reads the image `a` as `a` and writes it as `sum`");
}
