use super::*;

#[track_caller]
fn gives(format: Format, bytes: &[u8], wanted: Wanted<'_>, expected: &str) {
    let found = show(&read(format, bytes, wanted));
    assert!(found.contains(expected), "{:?} gave {found}", String::from_utf8_lossy(bytes));
}

fn of(element: &Element) -> Wanted<'_> {
    Wanted { element: Some(element), ..ANYTHING }
}

fn npy(descr: &str, fortran: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let text = format!("{{'descr': {descr}, 'fortran_order': {fortran}, 'shape': {shape}}}\n");
    [b"\x93NUMPY\x02\0", &(text.len() as u32).to_le_bytes()[..], text.as_bytes(), data].concat()
}

#[test]
fn csv_as_people_save_it() {
    for text in [
        "1.5,2\n3,nan",
        "\u{feff}a,b\r\n1.5,2\r\n\r\n3,NaN\r\n",
        " 1.5 \t2\n3  nan\n",
        "1.5\t2\n3 nan\n",
        "\"a, m\", \"b, s\"\n1.5, \"2\"\n3, nan\n",
        "Results, 2024\n\nx;y\n1,5;2\n3;NAN\n",
        "# x y\n  1.5   2 # note\n 3 nan\n",
        "1,5\t2\r3\tnan\r",
        "\"1,5\",\"2\"\n\"3\",\"nan\"\n",
        ",a,b\n0,1.5,2\n1,3,nan\n",
    ] {
        gives(Format::Csv, text.as_bytes(), ANYTHING, "double [2, 2] 1.5 2.0 3.0 nan");
    }
    gives(Format::Csv, b"1;2.500\n2;3.250", ANYTHING, "double [2, 2] 1.0 2.5 2.0 3.25");
    gives(Format::Csv, b" 1  2\t3 \n4\t5 6", ANYTHING, "int [2, 3] 1 2 3 4 5 6");
    gives(Format::Csv, b"0,1\n0.5,2", ANYTHING, "double [2, 2] 0.0 1.0 0.5 2.0");
    let square = Wanted { shape: Some(&[2, 2]), ..ANYTHING };
    gives(Format::Csv, b"1,2\n,\n3,4\n,\n", square, "int [2, 2] 1 2 3 4");
    gives(Format::Csv, b"0,1\n0.5,2.0", square, "double [2, 2] 0.0 1.0 0.5 2.0");
    gives(Format::Csv, b"1\n2\n", ANYTHING, "int [2] 1 2");
    gives(Format::Csv, b"1,9007199254740993", ANYTHING, "long [2] 1 9007199254740993");
    gives(Format::Csv, b"1.500e+02", of(&numeric("uchar")), "uchar [1] 150");
    let body = record(&[("pos", numeric("float2"), &[]), ("id", numeric("int"), &[])], false);
    gives(Format::Csv, b"name,ID,pos.y,pos.x\nEarth,7,0.1,2\n", of(&body), "Body [1] 2.0 0.1 7");
}

#[test]
fn doubtful_csv_is_refused() {
    for (text, cause) in [
        ("1.O,2\n3,4", "line 1, column 1: `1.O` is not a number"),
        ("O.5\n3", "line 1, column 1"),
        ("1.5abc\n3", "line 1, column 1"),
        ("1,2\r\n\r\n3\r\n", "line 3 has 1 columns"),
        ("1,2\n#N/A,3", "line 2, column 1"),
        ("a,b\n1.5,2\n,\n3,4", "line 3: a row of only separators"),
        ("a;b\n;\n3;4", "line 2: a row of only separators"),
        ("1\t2\n\t\n", "line 2: a row of only separators"),
        ("0,1,2\n0.5,1.0,2.5", "line 1: this row could be values"),
        ("1 000\t2\n3\t4", "`1 000` is not a number"),
        ("1,,2", "the cell is empty"),
        ("x\n1\n\"\"\n3", "line 3, column 1: the cell is empty"),
        ("x\n\"\"\n3", "line 2, column 1: the cell is empty"),
        ("1;2\n4.000;5", "line 2: the point in `4.000` could mark"),
        ("about 1.5\n3", "line 1, column 1: `about 1.5` is not a number"),
        ("1,234;5", "decimals or thousands"),
        ("x\n1,5\n2,25", "two columns or mark the decimals"),
        ("1e999", "does not fit in double"),
    ] {
        gives(Format::Csv, text.as_bytes(), ANYTHING, cause);
    }
    gives(Format::Csv, b"2.5", of(&numeric("int")), "2.5 does not fit in int");
}

#[test]
fn npy_in_any_order_and_with_any_lie() {
    let nested = format!("{}1{}", "(".repeat(99), ")".repeat(99));
    for (bytes, expected) in [
        (npy("'|u1'", "True", "(2L, 3L)", &[1, 4, 2, 5, 3, 6]), "uchar [2, 3] 1 2 3 4 5 6"),
        (npy("'>f2'", "False", "()", &[0x3c, 0]), "half [1] 1.0"),
        (npy("'|b1'", "False", "(2,)", &[1, 0]), "uchar [2] 1 0"),
        (npy("'<f4'", "False", "(9999999999,)", &[0]), "but 1 bytes follow"),
        (npy("'<f4'", "False", "(9999999999, 9999999999)", &[0]), "more elements than"),
        (npy("'|u1'", "False", &format!("({})", "1,".repeat(17)), &[0]), "more than 16 axes"),
        (npy("'|u1'", "False", &nested, &[0]), "too deeply nested"),
    ] {
        gives(Format::Npy, &bytes, ANYTHING, expected);
    }
    let aligned = npy("[('b', '|u1'), ('', '|V1'), ('a', '>i2')]", "False", "(1,)", &[5, 9, 1, 0]);
    let body = record(&[("a", numeric("int"), &[]), ("b", numeric("float"), &[])], false);
    gives(Format::Npy, &aligned, of(&body), "Body [1] 256 5.0");
    gives(Format::Npy, &aligned, ANYTHING, "several arrays: `b`, `a`");
}

#[test]
fn shapes_and_types_must_fit() {
    let bytes = npy("'|u1'", "False", "(2, 3)", &[1, 2, 3, 4, 200, 6]);
    gives(Format::Npy, &bytes, Wanted { shape: Some(&[6]), ..ANYTHING }, "uchar [6]");
    gives(Format::Npy, &bytes, Wanted { shape: Some(&[3, 2]), ..ANYTHING }, "but the buffer has");
    gives(Format::Npy, &bytes, of(&numeric("float3")), "float3 [2]");
    gives(Format::Npy, &bytes, of(&numeric("char")), "200 at index [1, 1]");
    gives(Format::Npy, &bytes, Wanted { max_bytes: 5, ..ANYTHING }, "memory limit");
    assert_eq!(
        show(&Format::Npy.read(&std::env::temp_dir(), ANYTHING)),
        "it is not a regular file"
    );
}

#[test]
fn pictures_gain_channels_but_lose_nothing() {
    let picture = |pixel: [u8; 3]| {
        let leaves = vec![Array::from_slice(&pixel).unwrap()];
        write(Format::Png, &Loaded { element: numeric("uchar3"), shape: vec![1, 1], leaves })
    };
    let grey = Wanted { shape: Some(&[1, 1]), element: Some(&numeric("uchar")), ..ANYTHING };
    gives(Format::Png, &picture([1, 2, 3]), of(&numeric("uchar4")), "uchar4 [1, 1] 1 2 3 255");
    gives(Format::Png, &picture([7, 7, 7]), grey, "uchar [1, 1] 7");
    gives(Format::Png, &picture([1, 2, 3]), grey, "the pixel (1, 2, 3) at index [0, 0]");
    gives(Format::Png, &picture([1, 2, 3]), Wanted { max_bytes: 2, ..ANYTHING }, "memory limit");
}

#[test]
fn a_transparent_colour_is_a_channel_only_where_one_is_asked_for() {
    use ::png::{BitDepth, ColorType, Encoder};
    let picture = |color, depth, clear: &[u8], samples: &[u8]| {
        let mut bytes = Vec::new();
        let mut encoder = Encoder::new(&mut bytes, 2, 1);
        encoder.set_color(color);
        encoder.set_depth(depth);
        encoder.set_trns(clear);
        if color == ColorType::Indexed {
            encoder.set_palette(&[1, 2, 3, 4, 5, 6]);
        }
        encoder.write_header().unwrap().write_image_data(samples).unwrap();
        bytes
    };
    let grey = picture(ColorType::Grayscale, BitDepth::Eight, &[0, 7], &[7, 9]);
    gives(Format::Png, &grey, ANYTHING, "uchar [1, 2] 7 9");
    gives(Format::Png, &grey, of(&numeric("uchar2")), "uchar2 [1, 2] 7 0 9 255");
    gives(Format::Png, &grey, of(&numeric("uchar3")), "uchar3 [1, 2] 7 7 7 9 9 9");
    let deep = picture(ColorType::Grayscale, BitDepth::Sixteen, &[1, 0], &[1, 0, 0, 9]);
    gives(Format::Png, &deep, ANYTHING, "ushort [1, 2] 256 9");
    let shallow = picture(ColorType::Grayscale, BitDepth::Two, &[0, 1], &[0b0111_0000]);
    gives(Format::Png, &shallow, ANYTHING, "uchar [1, 2] 85 255");
    gives(Format::Png, &shallow, of(&numeric("uchar2")), "uchar2 [1, 2] 85 0 255 255");
    let colour = picture(ColorType::Rgb, BitDepth::Eight, &[0, 1, 0, 2, 0, 3], &[1, 2, 3, 4, 5, 6]);
    gives(Format::Png, &colour, ANYTHING, "uchar3 [1, 2] 1 2 3 4 5 6");
    gives(Format::Png, &colour, of(&numeric("uchar4")), "uchar4 [1, 2] 1 2 3 0 4 5 6 255");
    let palette = picture(ColorType::Indexed, BitDepth::One, &[9], &[0b0100_0000]);
    gives(Format::Png, &palette, ANYTHING, "uchar4 [1, 2] 1 2 3 9 4 5 6 255");
    gives(Format::Png, &palette, of(&numeric("uchar3")), "the palette's colour (1, 2, 3, 9)");
}
