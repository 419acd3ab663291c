use proptest::prelude::*;
use proptest::sample::{Index, select};

use super::*;
use crate::testing::{bits, from_bits, scalar, seeded};

fn element() -> impl Strategy<Value = Element> {
    let numeric = || {
        (scalar(), select(&Element::LANES[..]))
            .prop_map(|(scalar, lanes)| Element::Numeric(scalar, lanes))
    };
    let nested = (numeric(), numeric(), any::<bool>()).prop_map(|(a, b, packed)| {
        let inner = record(&[("a", a.clone(), &[]), ("b", b, &[2])], packed);
        record(&[("first", a, &[]), ("inner", inner, &[2])], packed)
    });
    prop_oneof![3 => numeric(), 1 => nested]
}

prop_compose! {
    fn buffer()(element in element(), shape in prop::collection::vec(1..4usize, 0..4), mut seed: u64) -> Loaded {
        let leaves = element.leaves().into_iter().map(|leaf| {
            let shape = leaf.shape_in(&shape);
            let values = (0..shape.iter().product()).map(|_: usize| {
                seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
                bits(leaf.scalar, seed)
            });
            from_bits(leaf.scalar, &values.collect::<Vec<_>>()).reshaped(&shape)
        });
        Loaded { leaves: leaves.collect(), element, shape }
    }
}

fn formats(buffer: &Loaded) -> impl Iterator<Item = Format> {
    let all = Format::EXTENSIONS.into_iter().map(|(format, _)| format);
    all.filter(|&format| {
        format != Format::Png || format.can_hold(&buffer.element, &buffer.shape).is_ok()
    })
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn what_is_saved_reads_back(buffer in buffer()) {
        let wanted = Wanted { element: Some(&buffer.element), shape: Some(&buffer.shape), ..ANYTHING };
        let mut texts = Vec::new();
        for format in formats(&buffer) {
            let loaded = read(format, &write(format, &buffer), wanted);
            texts.push((format, show(&loaded)));
            // Text does not keep a NaN's payload.
            if format != Format::Csv {
                prop_assert_eq!(write(Format::Bin, &loaded?), write(Format::Bin, &buffer), "{:?}", format);
            }
        }
        let expected = show(&Ok(buffer));
        for (format, text) in texts {
            prop_assert_eq!(&text, &expected, "{:?}", format);
        }
    }

    #[test]
    fn a_damaged_file_never_panics_and_a_short_one_is_refused(buffer in buffer(), at: Index, byte in prop_oneof![any::<u8>(), b' '..b'@']) {
        for format in formats(&buffer) {
            let wanted = Wanted { element: Some(&buffer.element), shape: Some(&buffer.shape), ..ANYTHING };
            let mut bytes = write(format, &buffer);
            let at = at.index(bytes.len().min(200));
            let short = read(format, &bytes[..at], wanted);
            prop_assert!(short.is_err() || matches!(format, Format::Csv | Format::Png), "{format:?}");
            bytes[at] = byte;
            if let Ok(loaded) = read(format, &bytes, wanted) {
                prop_assert_eq!(&loaded.shape, &buffer.shape);
            }
        }
    }

    #[test]
    fn arbitrary_bytes_never_panic(bytes in prop_oneof![any::<Vec<u8>>(), "[0-9,;. \t\r\n\"#aeé-]{0,24}".prop_map(String::into_bytes)]) {
        for (format, _) in Format::EXTENSIONS {
            prop_assert!(read(format, &bytes, ANYTHING).is_err() || format == Format::Csv);
        }
    }
}
