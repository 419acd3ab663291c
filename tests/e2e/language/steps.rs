//! Loops, conditions, `set`, `swap` and `copy`.

use super::extending;

#[test]
fn loops_and_conditions_run_steps_in_order() {
    let project = extending(
        r#"matrix.wrong = [0, 1]
params.value = 9
checks = [{ buffer = "z", expect = "right + wrong" }]

[[cases]]
name = "a list, whose variable shadows a param"
steps = [{ for.value = [3, 1, 2], steps = [{ kernel = "append", global = 1 }] }, { kernel = "append", global = 1 }]
params.right = 3129

[[cases]]
name = "nested"
steps = [{ for.a = "range(1, 4)", steps = [{ for.value = "range(a, 0, -1)", steps = [{ kernel = "append", global = 1 }] }] }]
params.right = 121321

[[cases]]
name = "two variables"
steps = [{ for = { a = [0, 5], b = [1, 2] }, steps = [{ kernel = "append", global = 1, args.value = "a + b" }] }]
params.right = 1267

[[cases]]
name = "when"
steps = [{ for.value = "range(6)", steps = [{ kernel = "append", global = 1, when = "value % 2 && result(z)[0] < 10" }] }]
params.right = 13

[[cases]]
name = "until, in the last round"
steps = [{ for.t = "range(3)", until = "result(z)[0] > 20", steps = [{ kernel = "add", global = 1 }] }]
params.right = 27

[[cases]]
name = "until, after the first round"
steps = [{ for.t = "range(100)", until = "true", steps = [{ kernel = "add", global = 1 }] }]
params.right = 9

[[cases]]
name = "timeout: until never holds"
steps = [{ for.t = "range(2)", until = "result(z)[0] > 20", steps = [{ kernel = "add", global = 1 }] }]
params.right = 18
matrix.wrong = [0]

[[cases]]
name = "results in arguments, sizes and ranges"
steps = [
    { kernel = "put", global = 1, args.value = 2 },
    { for.t = "range(result(z)[0])", steps = [{ kernel = "append", global = "min(result(z)[0], 1)", args.value = "result(z)[0] % 7 + 1" }] },
]
params.right = 233

[[cases]]
name = "a kernel for each round"
steps = [{ for.op = ["'put'", "'append'", "'add'"], steps = [{ kernel = "{op}", global = 1 }] }]
params.right = 108

[[cases]]
name = "set"
steps = [{ for.t = [1, 2], steps = [{ kernel = "add", global = 1 }, { set = "z", value = "2 * result(z) + z + t" }] }]
params.right = 58

[[cases]]
name = "swap, an odd number of times"
buffers.y = { type = "long", init = [5] }
steps = [{ for.value = [1, 2, 3], steps = [{ kernel = "append", global = 1 }, { swap = ["z", "y"] }] }]
checks = [{ buffer = "y", expect = "y + 8" }]
params.right = 52

[[cases]]
name = "many launches"
steps = [{ for.value = "range(3000)", steps = [{ kernel = "add", global = 1 }] }]
params.right = 4498500"#,
    );
    project.test().ends_as_named();
}

#[test]
fn a_copy_takes_all_a_part_or_a_rectangle() {
    let copies = [
        ("[3, 4]", "", "a"),
        ("6", ", from_offset = 2, to_offset = 1, shape = 3", "[0, 3, 4, 5, 0, 0]"),
        (
            "[2, 3]",
            ", from_offset = [1, 2], to_offset = [0, 1], shape = [2, 2]",
            "[0, 7, 8, 0, 11, 12]",
        ),
        ("[2, 3]", ", shape = [2, 1]", "[1, 0, 0, 5, 0, 0]"),
    ];
    let mut job = "matrix.wrong = [0, 1]
buffers.a = { type = 'long', shape = [3, 4], init = '[r, c] => 4 * r + c + 1' }\n"
        .to_owned();
    for (number, (shape, keys, expected)) in copies.into_iter().enumerate() {
        let expected = if expected == "a" { "'a'" } else { expected };
        job += &format!(
            "[[cases]]\nname = '{number}'\nbuffers.z.shape = {shape}
steps = [{{ copy = {{ from = 'a', to = 'z'{keys} }} }}, {{ kernel = 'add', global = 1, args.value = 'wrong' }}]
checks = [{{ buffer = 'z', expect = {expected} }}]\n"
        );
    }
    extending(&job).test().ends_as_named();
}

#[test]
fn a_box_of_vectors_is_copied_and_so_are_images() {
    let project = extending(
        r#"matrix.wrong = [0, 1]
buffers.a = { type = "int4", shape = [2, 3, 4], init = "integers(1, 99)" }
buffers.b = { type = "int4", shape = [2, 2, 2], init = 0 }
steps = [
    { copy = { from = "a", to = "b", from_offset = [0, 1, "1 + wrong"], shape = [2, 2, 2] } },
    { kernel = "put", global = 1, args.value = 0 },
]
checks = [{ buffer = "b", expect = "[z, y, x, lane] => a[z, y + 1, x + 1, lane]" }, { buffer = "z", expect = 0 }]
cases = [
    { name = "buffers" },
    { name = "padded", buffers = { a.type = "int3", b.type = "int3" } },
    { name = "images", buffers = { a.image = { order = "rgba", channel = "signed_int32" }, b.image = { order = "rgba", channel = "signed_int32" } } },
]"#,
    );
    project.test().ends_as_named();
}
