use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use kernjob_array::compare::Tolerance;
use kernjob_array::{Array, Native};

use super::*;

fn evidence<T: Native>(shape: &[usize], actual: &[T], expected: &[T]) -> Evidence {
    let array = |values| Arc::new(Array::from_slice(values).unwrap());
    Evidence {
        label: "z".to_owned(),
        shape: shape.to_vec(),
        origin: vec![0; shape.len()],
        lanes: 1,
        is_image: false,
        actual: array(actual),
        expected: array(expected),
        tolerance: Tolerance::default().into(),
        tally: Default::default(),
    }
}

/// Zeros, but for a one at `flat`.
fn one_wrong(shape: &[usize], flat: usize) -> Picture {
    let zeros = vec![0u8; shape.iter().product()];
    let mut actual = zeros.clone();
    actual[flat] = 1;
    Picture::of(&evidence(shape, &actual, &zeros)).unwrap()
}

fn pixels(png: &str) -> Vec<[u8; 4]> {
    let file = std::io::Cursor::new(BASE64_STANDARD.decode(png).unwrap());
    let mut reader = png::Decoder::new(file).read_info().unwrap();
    let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
    reader.next_frame(&mut bytes).unwrap();
    bytes.as_chunks().0.to_vec()
}

fn bars(picture: &Picture) -> Vec<(&str, usize)> {
    picture
        .histogram
        .iter()
        .filter(|bar| bar.count > 0)
        .map(|bar| (&*bar.errors, bar.count))
        .collect()
}

#[test]
fn one_wrong_element_in_ten_million_shows_where_it_is() {
    let plot = one_wrong(&[10_000_000], 7_500_001).plot.unwrap();
    assert_eq!(plot.errors, "M750 1000v-1000");

    let picture = one_wrong(&[2500, 4000], 625 * 4000 + 3001);
    assert!(picture.bytes() < 10_000);
    let map = picture.map.unwrap();
    let coloured = pixels(&map.errors).into_iter().enumerate().filter(|(_, pixel)| pixel[3] > 0);
    assert_eq!(coloured.map(|(cell, _)| cell).collect::<Vec<_>>(), [64 * 256 + 192]);
    assert_eq!(
        map.rings.iter().map(|ring| ring.map(f32::round)).collect::<Vec<_>>(),
        [[75.0, 25.0]]
    );
}

#[test]
fn every_shape_can_be_drawn() {
    for shape in [&[][..], &[1], &[1, 1], &[251], &[1, 7, 1], &[257, 1], &[300, 2], &[2, 3, 1, 4]] {
        let picture = one_wrong(shape, shape.iter().product::<usize>() - 1);
        assert_eq!(picture.map.is_some(), shape.iter().filter(|&&size| size > 1).count() > 1);
        assert_eq!(picture.wrong, 1);
    }
}

#[test]
fn only_errors_outside_the_tolerance_count() {
    let actual = [0.05, 0.3, 0.4, 5.0, f64::NAN, f64::INFINITY, f64::NAN, f64::MAX];
    let expected = [0.0, 0.0, 0.0, 0.0, 0.0, 0.0, f64::NAN, f64::MAX];
    let tolerance = Tolerance { abs: 0.1, ..Tolerance::default() };
    let picture = Picture::of(&Evidence {
        tolerance: tolerance.into(),
        ..evidence(&[8], &actual, &expected)
    })
    .unwrap();
    assert_eq!(bars(&picture), [("0.25 to < 0.5", 2), ("4 to < 8", 1), ("NaN or infinite", 2)]);
    assert_eq!(picture.plot.unwrap().not_finite.matches('M').count(), 2);
}

#[test]
fn errors_that_subtraction_loses_are_kept() {
    let tolerance = Tolerance { bits: true, ..Tolerance::default() };
    let zeros = Picture::of(&Evidence {
        tolerance: tolerance.into(),
        ..evidence(&[1], &[-0.0f32], &[0.0])
    })
    .unwrap();
    assert_eq!(bars(&zeros), [("only the bits", 1)]);
    assert!(!zeros.plot.unwrap().errors.is_empty());
    let longs = Picture::of(&evidence(&[1], &[u64::MAX], &[u64::MAX - 1])).unwrap();
    assert_eq!(bars(&longs), [("1 to < 2", 1)]);
}

#[test]
fn an_image_keeps_its_colours_and_a_slice_its_indices() {
    let expected = [10u8, 20, 30, 255, 40, 50, 60, 255];
    let actual = [10, 20, 30, 255, 200, 50, 60, 0];
    let image = Evidence {
        lanes: 4,
        is_image: true,
        origin: vec![5, 8, 0],
        ..evidence(&[1, 2, 4], &actual, &expected)
    };
    let map = Picture::of(&image).unwrap().map.unwrap();
    assert_eq!(pixels(&map.expected.unwrap()), [[10, 20, 30, 255], [40, 50, 60, 255]]);
    assert_eq!(pixels(&map.actual.unwrap()), [[10, 20, 30, 255], [200, 50, 60, 255]]);
    assert_eq!(pixels(&map.errors).iter().map(|pixel| pixel[3]).collect::<Vec<_>>(), [0, 255]);
    assert_eq!((map.columns, &*map.rows[0]), ([8, 9], "5"));
}

#[test]
fn arrays_of_different_sizes_have_no_picture() {
    assert!(Picture::of(&evidence(&[2], &[1, 2], &[1, 2, 3])).is_none());
}
