//! Structs and typedefs that a job takes from its program.

use crate::support::Project;

const JOB: &str = r#"
programs.main = { source = "k.cl", defines = { WIDTH = 2, COUNT = "{len(bodies)}" } }
buffers.bodies = { type = "Body", shape = 3, init.fields = { at.fields.x = "uniform(1, 2)", id = 5 } }
buffers.z = { type = "real", shape = 3 }
steps = [{ kernel = "k", global = 3, args.by = { factor = 2 } }]
checks = [{ buffer = "z", expect = "[i] => 2 * bodies.at.x[i] + bodies.id[i, 1, 2] + sizeof(Body)" }]
"#;

fn project() -> Project {
    let project = Project::with_job(JOB).with_own_cache();
    project.write(
        "k.h",
        "typedef float real;
        typedef unsigned short Row[3];
        struct Point { char flag; real x; };
        typedef struct { struct Point at; Row id[WIDTH]; struct { float3 v; } inner; enum { A } kind; } Body;
        struct __attribute__((packed)) Scale { char unused; real factor; };
        typedef struct { union { int i; float f; } either; } Mixed;",
    );
    project.write(
        "k.cl",
        "#include \"k.h\"
        kernel void k(global const Body *bodies, struct Scale by, global real *z) {
            int i = get_global_id(0);
            if (i < COUNT) z[i] = by.factor * bodies[i].at.x + bodies[i].id[1][2] + sizeof(Body);
        }",
    );
    project.edit("a.job.toml", "sizeof(Body)\"", "sizeof(Body)\", tolerance.rel = 1e-6");
    project
}

#[test]
fn types_come_from_the_source_and_follow_its_edits() {
    let project = project();
    project.test().passes();
    project
        .edit("k.h", "float real", "double real")
        .edit("k.h", "char flag;", "long flag[3];")
        .test()
        .passes();
    let project = project.env("KERNJOB_CLANG", "./no-clang");
    project.test().passes();
    project
        .edit("k.cl", "id[1][2]", "kind")
        .plain_test()
        .exits(2)
        .says("Clang is not installed")
        .says("[types]");
}

#[test]
fn a_wrong_kernel_fails_and_a_union_is_named() {
    let project = project();
    project.edit("k.cl", "id[1][2]", "kind").test().fails("mismatch");
    project.edit("a.job.toml", "\"real\"", "\"Mixed\"").test().exits(2).says("a union");
}
